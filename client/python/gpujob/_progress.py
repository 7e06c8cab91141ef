"""The progress bar of `map`."""

import sys
import time

from ._result import Result

_WIDTH = 24
_REDRAW_SECONDS = 0.1


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell, where a line can be redrawn."""
    in_notebook = type(sys.stderr).__module__.startswith(("ipykernel", "google.colab"))
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    def __init__(self, total: int | None, shown: bool) -> None:
        self._total, self._shown = total, shown
        self._done = self._failed = self._drawn_width = 0
        self._began = time.monotonic()
        self._drawn_at = 0.0

    def count(self, result: Result) -> None:
        self._done += 1
        self._failed += not result.ok
        if time.monotonic() - self._drawn_at >= _REDRAW_SECONDS:
            self.draw()

    def close(self) -> None:
        self.draw("\n")

    def draw(self, end: str = "") -> None:
        if not self._shown:
            return
        self._drawn_at = time.monotonic()
        rate = self._done / max(self._drawn_at - self._began, 1e-3)
        parts = [f"{self._done} jobs", f"{self._failed} failed", f"{rate:.1f}/s"]
        if self._total:
            bar = "#" * (_WIDTH * self._done // self._total)
            parts[0] = f"[{bar:-<{_WIDTH}}] {self._done}/{self._total} jobs"
            if 0 < self._done < self._total:
                minutes, seconds = divmod(round((self._total - self._done) / rate), 60)
                parts.append(f"{minutes}:{seconds:02} left")
        line = ", ".join(parts)
        print(f"\r{line:<{self._drawn_width}}", end=end, file=sys.stderr, flush=True)
        self._drawn_width = len(line)
