"""One problem in a user's code."""

from dataclasses import dataclass, field
from typing import Literal, Self

from ._terminal import printable
from .v1 import finding_pb2
from .v1.finding_pb2 import Location


@dataclass(frozen=True)
class Finding:
    """`str()` gives it in a compiler's form. `proto` has the threads, the element and the rest."""

    kind: str
    severity: Literal["error", "warning"]
    message: str
    file: str
    line: int  # From 1; 0 when unknown.
    detail: str
    hint: str
    count: int
    proto: finding_pb2.Finding = field(repr=False, hash=False)

    @classmethod
    def _of(cls, proto: finding_pb2.Finding) -> Self:
        return cls(
            kind=proto.kind,
            severity="error" if proto.severity == finding_pb2.Finding.ERROR else "warning",
            message=proto.message,
            file=proto.location.file,
            line=proto.location.line,
            detail=proto.detail,
            hint=proto.hint,
            count=proto.count,
            proto=proto,
        )

    def __str__(self) -> str:
        place = self.proto.location
        lines = [f"{_prefix(place)}{self.severity}: {self.message} [{self.kind}]", *_quote(place)]
        lines += [f"  {line}" for line in particulars(self)]
        for related in self.proto.related:
            lines += [f"{_prefix(related)}note: {related.label or 'related'}", *_quote(related)]
        if self.hint:
            lines.append("  hint: " + self.hint.replace("\n", "\n        "))
        return printable("\n".join(lines))


def particulars(finding: Finding) -> list[str]:
    lines = finding.detail.splitlines()
    at_least = "at least " if finding.proto.count_is_minimum else ""
    # The detail of unwritten output has the number already.
    if (finding.count > 1 or at_least) and finding.kind != "unwritten-output":
        lines.append(f"seen {at_least}{finding.count} time{'s' if finding.count > 1 else ''}")
    return lines


def _prefix(place: Location) -> str:
    if not place.file:
        return ""
    return f"{place.file}:{place.line}: " if place.line else f"{place.file}: "


def _quote(place: Location) -> list[str]:
    if not (place.text and place.line):
        return []
    lines = [f"{place.line:>5} | {place.text}"]
    before = place.text.encode()[: place.column - 1].decode(errors="ignore")
    if 0 < place.column <= len(place.text.encode()) + 1:
        lines.append("      | " + "".join(c if c == "\t" else " " for c in before) + "^")
    return lines
