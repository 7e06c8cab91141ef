"""Keeps what a job says from steering a terminal."""

import re

# All but tabs and line feeds, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LIVE_CONTROLS = re.compile(f"(?!\r|\x1b\\[[0-9;]*m){_CONTROLS.pattern}")


def printable(text: str, *, live: bool = False) -> str:
    """With control characters spelt out. `live` output keeps its colours and carriage returns."""
    controls = _LIVE_CONTROLS if live else _CONTROLS
    return controls.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
