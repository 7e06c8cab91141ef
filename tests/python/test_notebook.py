"""%%gpujob, and results as annotated source."""

import os
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from gpujobd import PATIENCE, ROOT

HOSTILE = "</pre><script>alert(1)</script>\x1b]0;title\x07"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.blocks = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.blocks.append(data)


def test_what_a_user_wrote_stays_text(client):
    source = f"__global__ void k() {{\n  oops;  // {HOSTILE}\n}}"
    failed = client.run(source, filename="<img src=x>.cu", block=1)
    printed = client.exec(["sh", "-c", 'printf %s "$0" >&2; false', HOSTILE])
    for result in (failed, printed):
        page = Page(result._repr_html_())
        assert page.tags == {"div", "pre"}
        assert "<script>alert(1)</script>\\x1b]0;title\\x07" in "".join(page.blocks)
        with pytest.raises(Exception, match=r"\\x1b\]0;title") as raised:
            result.raise_for_errors()
        assert "\x1b" not in str(raised.value)


def test_of_a_long_file_only_the_surroundings_of_a_finding_show(client):
    source = "// filler\n" * 500 + "__global__ void k() { oops; }"
    blocks = Page(client.run(source, block=1)._repr_html_()).blocks
    assert len(blocks) < 12
    assert blocks[-2].startswith(" 501 | __global__")
    assert blocks[-1].startswith("error: ")


def test_the_example_notebook_runs(configured, monkeypatch):
    nbclient = pytest.importorskip("nbclient", reason="Jupyter's nbclient is not installed")
    nbformat = pytest.importorskip("nbformat")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    notebook = nbformat.read(ROOT / "docs/examples/tour.ipynb", as_version=4)
    mistakes = ["%%gpujob --grid 1\n//", "%%gpujob run(blok=1)\n//", "%%gpujob run(warm=1)\n//"]
    mistakes += ["%%gpujob run(mode='check')\n//"]
    coloured = r'__global__ void k(int n) { printf("\r\33[1m%d\33[2J", n); }'
    more = ["run = 7", f"%%gpujob run(block=1, args=[run])\n{coloured}", *mistakes]
    notebook.cells += map(nbformat.v4.new_code_cell, more)
    nbclient.NotebookClient(notebook, timeout=PATIENCE, allow_errors=True).execute()

    cells = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    setup, kernel, equal, race, conflict, program, many, _, live, *refused = cells
    assert not setup
    assert kernel[-1].data["text/plain"].startswith("succeeded")
    assert equal[-1].data["text/plain"] == "True"
    blocks = Page(race[-1].data["text/html"]).blocks
    below = blocks[blocks.index("   5 |   data[threadIdx.x] = tile[63 - threadIdx.x];") + 1]
    assert "[shared-race]" in below
    assert "[bank-conflict]" in conflict[-1].data["text/html"]
    assert "hello from thread 1" in "".join(output.get("text", "") for output in program)
    assert "3/3 jobs" in "".join(output.get("text", "") for output in many)
    assert many[-1].data["text/plain"] == "['right', 'mismatch', 'compile']"
    assert live[0].text == "\r\x1b[1m7\\x1b[2J"
    said = ["write %%gpujob", "mean `block`", "`warm`", "`mode` does not go"]
    for outputs, words in zip(refused, said, strict=True):
        assert words in str(outputs)
