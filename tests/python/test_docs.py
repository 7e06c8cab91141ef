"""The examples in the manual do what it says."""

import json
import re
import shutil
from pathlib import Path

import gpujob
import pytest
from gpujobd import KERNELS, ROOT, Lab
from samples import need, output_of, run_script

GUIDE = ROOT / "docs/python.md"


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_guide_runs_from_top_to_bottom(configured, kernels):
    assert "finished succeeded" in run_script("\n".join(blocks_of(GUIDE, "python")))


def test_the_guide_names_every_option_and_export():
    words = set(re.findall(r"\w+", " ".join(re.findall("`[^`\n]+`", GUIDE.read_text()))))
    assert {*gpujob.Options.__annotations__, *gpujob.__all__} - words == set()


@pytest.mark.parametrize(("kernel", "code"), [("missing_barrier", 1), ("missing_barrier_fixed", 0)])
def test_the_workflow_fails_on_a_race(configured, kernel, code):
    workflow = (ROOT / "docs/examples/check-kernels.yml").read_text()
    Path("src").mkdir()
    shutil.copy(KERNELS / f"faults/{kernel}.cu", "src/reverse.cu")
    output_of("sh", "-c", re.search("- run: (.*)", workflow)[1], code=code)
    (run,) = json.loads(Path(re.search("sarif_file: (.*)", workflow)[1]).read_text())["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["shared-race"] * code


def test_the_call_with_grpcurl(namespaces, monkeypatch):
    need("grpcurl")
    with Lab() as lab:
        monkeypatch.setenv("GPUJOB_TOKEN", lab.token("ada"))
        monkeypatch.setenv("GPUJOB_SERVER", lab.address)
        shutil.copy(lab.folder / "state/certificate.pem", ".")
        printed = output_of("sh", "-c", *blocks_of(ROOT / "docs/grpc.md", "sh"))
    assert '"outcome": "SUCCEEDED"' in printed
    assert r'"stdout": "42\n"' in printed
