"""Reads code just well enough to find its headers and its main(). The server gets the bytes."""

import re
from collections.abc import Iterator

_TOKENS = re.compile(
    r"""
      ^[ \t\f\v]*\#[ \t]*include(?:_next)?[ \t]*(?:"[^"\n]*"|<[^>\n]*>)
    | (?P<comment>//[^\n]* | /\*.*?(?:\*/|\Z))
    | (?P<raw>\b(?:u8|L)?R"(?P<fence>[^(\s]{0,16})\(.*?\)(?P=fence)")
    | \b\d[\w']*
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DIRECTIVE = re.compile(
    r"""^[ \t\f\v]*\#[ \t]*(?:include(?:_next)?|define[ \t]+(?P<macro>\w+))[ \t]*
        (?P<operand>"[^"\n]*"|<[^>\n]*>|\w+)""",
    re.VERBOSE | re.MULTILINE,
)
_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"')
_MAIN = re.compile(r"\b(?!return\b)\w+\s+main\s*\(")


def decode(data: bytes) -> str:
    """As the server reads it: UTF-8, UTF-16 or an 8-bit encoding, with any line ends."""
    for parity, mark, encoding in ((1, b"\xff\xfe", "utf-16-le"), (0, b"\xfe\xff", "utf-16-be")):
        if data.startswith(mark) or data[parity::2].count(0) * 4 > len(data):
            text = data.decode(encoding, "replace")
            break
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("utf-8" if data.startswith(b"\xef\xbb\xbf") else "cp1252", "replace")
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))


def _without_comments(data: bytes) -> str:
    text = decode(data).replace("\\\n", "")
    return _TOKENS.sub(lambda token: " " if token["comment"] or token["raw"] else token[0], text)


def directives(data: bytes) -> Iterator[tuple[str | None, str]]:
    """The macro and the value of each #define, and None and the operand of each #include."""
    for found in _DIRECTIVE.finditer(_without_comments(data)):
        yield found["macro"], found["operand"]


def declares_main(data: bytes) -> bool:
    return bool(_MAIN.search(_STRING.sub('""', _without_comments(data))))


def declares_kernel(data: bytes, name: str) -> bool:
    head = rf"\b(__global__|entry)\b[^;{{]*\b{re.escape(name)}\s*\("
    return bool(re.search(head, _without_comments(data)))
