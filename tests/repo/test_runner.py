"""The account that scripts/test gives, of suites that are made up here."""

import shutil
import signal
import subprocess
import sys

import pytest
from gpujobd import PATIENCE, ROOT

THREE_KINDS = """
import pytest

def test_right(): pass
def test_wrong(): assert 2 + 2 == 5
def test_left_out(): pytest.skip("there is no moon")
"""
CTRL_C = """
import os, signal, time

def test_cut_short():
    os.killpg(0, signal.SIGINT)
    time.sleep(100)
"""


@pytest.fixture
def account(tmp_path):
    def run(**suites):
        shutil.copy(ROOT / "tests/run.py", tmp_path)
        for name, text in suites.items():
            (tmp_path / name).mkdir()
            (tmp_path / name / "test_it.py").write_text(text)
        ran = subprocess.run(
            [sys.executable, "run.py", "--bin", "bin", *suites],
            cwd=tmp_path,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        assert ran.stderr == ""
        return ran.returncode, ran.stdout.rpartition("\n\n")[2].splitlines()

    return run


def test_it_counts_all_suites_and_names_failures_and_reasons(account):
    assert account(e2e=THREE_KINDS, repo="def test_right(): pass") == (
        1,
        [
            "skipped 1: there is no moon",
            "FAILED e2e: e2e.test_it.test_wrong",
            "2 passed, 1 failed, 1 skipped",
        ],
    )


def test_a_suite_without_tests_fails(account):
    assert account(e2e="") == (
        1,
        ["FAILED e2e: ended with status 5", "0 passed, 1 failed, 0 skipped"],
    )


def test_after_ctrl_c_it_accounts_for_what_has_run(account):
    assert account(e2e=THREE_KINDS + CTRL_C, repo="def test_right(): pass") == (
        1,
        [
            "skipped 1: there is no moon",
            "FAILED e2e: e2e.test_it.test_wrong",
            "FAILED the run: it was interrupted",
            "1 passed, 2 failed, 1 skipped",
        ],
    )


def test_ctrl_c_is_one_failure(account):
    assert account(e2e=CTRL_C) == (
        1,
        ["FAILED the run: it was interrupted", "0 passed, 1 failed, 0 skipped"],
    )
