"""Patterns as .gitignore has them."""

import re
from collections.abc import Iterable

_PARTS = re.compile(r"(?:^|(?<=/))\*\*+(?:/|$)|\*+|\?|\\.|\[[!^]?+\]?+(?:\[:\w+:\]|[^]])*\]|.")
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
    "space": r"\s",
}


def _translate(part: str) -> str:
    if part.startswith("**") and part.endswith("/"):
        return "(?:.*/)?"
    if part.startswith("*"):
        return "[^/]*"
    if part == "?":
        return "[^/]"
    if part.startswith("[") and len(part) > 2:
        members = re.sub(r"\[:(\w+):\]", lambda name: _CLASSES.get(name[1], ""), part[1:-1])
        return f"(?!/)[{re.sub('^!', '^', members).replace('[', re.escape('['))}]"
    return re.escape(part[-1])


class IgnoreRules:
    def __init__(self, lines: Iterable[str]) -> None:
        self._rules: list[tuple[re.Pattern[str], bool, bool]] = []
        for line in lines:
            pattern = re.sub(r"(?<!\\) +$", "", line)
            if not pattern or pattern.startswith("#"):
                continue
            ignores, folders_only = not pattern.startswith("!"), pattern.endswith("/")
            pattern = pattern.removeprefix("!").removesuffix("/")
            form = "" if "/" in pattern else "(?:.*/)?"
            form += "".join(map(_translate, _PARTS.findall(pattern.removeprefix("/"))))
            if pattern.endswith("/**"):
                form += ".+"
            try:
                self._rules.append((re.compile(form, re.DOTALL), ignores, folders_only))
            except re.error:
                continue  # As for git, a malformed pattern matches nothing.

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether they ignore `path`, which is relative to them. None if they are silent on it."""
        for form, ignores, folders_only in reversed(self._rules):
            if (is_folder or not folders_only) and form.fullmatch(path):
                return ignores
        return None
