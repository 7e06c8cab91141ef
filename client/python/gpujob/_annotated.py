"""A result as annotated source, for a notebook.

Styles are inline and colours translucent, so it suits any theme and any viewer that drops <style>.
"""

import html
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from . import _summary
from ._directives import decode
from ._finding import Finding, particulars
from ._sources import COMPILED
from ._terminal import printable
from .v1 import job_pb2

_COLOURS = {
    "error": "220,50,47",
    "warning": "203,140,0",
    "note": "110,130,150",
    "good": "40,160,70",
}
_MOST_LINES = 120  # Of a longer file, only the surroundings of what is marked show.
_SURROUNDINGS = 4
_MOST_PRINTED = 10_000


def _block(text: str, style: str = "") -> str:
    # The class keeps Jupyter from reading $...$ as mathematics.
    return (
        '<pre class="tex2jax_ignore mathjax_ignore" style="margin:0;padding:0 6px;text-align:left;'
        f'white-space:pre-wrap;background:none;{style}">{html.escape(printable(text))}</pre>'
    )


def _box(text: str, tone: str) -> str:
    colour = _COLOURS[tone]
    style = f"margin:3px 0;border-left:3px solid rgb({colour});background:rgba({colour},.12)"
    return _block(text, style)


def _explain(finding: Finding) -> str:
    lines = [f"{finding.severity}: {finding.message} [{finding.kind}]", *particulars(finding)]
    if finding.hint:
        lines.append(f"hint: {finding.hint}")
    return _box("\n".join(lines), finding.severity)


def render(
    job: job_pb2.Job, findings: Sequence[Finding], sources: Mapping[str, bytes], *, printed: bool
) -> str:
    texts = {
        name: decode(data).rstrip().split("\n")
        for name, data in sources.items()
        if not name.lower().endswith(COMPILED[1:])
    }
    boxes: defaultdict[str, defaultdict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    unplaced = []
    for finding in findings:
        if not 0 < finding.line <= len(texts.get(finding.file, ())):
            unplaced.append(_box(str(finding), finding.severity))
            continue
        boxes[finding.file][finding.line].append(_explain(finding))
        for place in finding.proto.related:
            boxes[place.file][place.line].append(_box(f"note: {place.label or 'related'}", "note"))
    heat: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for line in (line for profile in job.profiles for line in profile.lines):
        heat[line.location.file][line.location.line] += line.instructions

    tone = "good" if job.outcome == job_pb2.SUCCEEDED else "error"
    parts = [_box(_summary.verdict(job), tone), *map(_block, _summary.remarks(job)), *unplaced]
    for position, (name, lines) in enumerate(texts.items()):
        if position == 0 or name in boxes or name in heat:
            title = f"{name}, with each line's share of the instructions" if heat[name] else name
            parts.append(_block(title, "margin-top:6px;font-weight:bold"))
            parts += _listing(lines, boxes[name], heat[name])
    for text in filter(None, (job.stdout, job.stderr) if printed else ()):
        cut = "[...]\n" if len(text) > _MOST_PRINTED else ""
        parts.append(_box(cut + text[-_MOST_PRINTED:], "note"))
    return f'<div class="gpujob-result">{"".join(parts)}</div>'


def _listing(lines: list[str], boxes: Mapping[int, list[str]], heat: Counter[int]) -> Iterator[str]:
    marked = {*boxes, *(number for number, _ in heat.most_common(10))} or {1}
    near = {line + step for line in marked for step in range(-_SURROUNDINGS, _SURROUNDINGS + 1)}
    total = heat.total()
    for number, line in enumerate(lines, start=1):
        if len(lines) > _MOST_LINES and number not in near:
            if number - 1 in near or number == 1:
                yield _block("   ...")
            continue
        if number == 1 and not line:  # In a cell, that of the magic.
            continue
        share = heat[number] / (total or 1)
        gutter = f"{number:>4}" + (f"{f'{share:.0%}' if share else '':>5}" if total else "")
        shade = f"background:rgba({_COLOURS['warning']},{share / 2:.2f})" if share else ""
        yield _block(f"{gutter} | {line}", shade)
        yield from boxes.get(number, ())
