"""The manual's commands that take seconds or need large programs."""

import os
import platform

import pytest
from manual import SLOW_PAGES, run_page
from script_text import threads_overlapped
from support import run

ATTEMPTS = 5
VERDICT = "false-sharing in counters"


@pytest.mark.parametrize("page", [page for page in SLOW_PAGES if page != "walkthrough"])
def test_commands(page, tmp_path):
    assert run_page(page, tmp_path)


def contention_report(folder):
    """Threads contend only while both run, which a busy machine may not allow."""
    for _ in range(ATTEMPTS):
        run("c2c", "record", "./slow", "0.3", cwd=folder)
        report = run("c2c", "report", cwd=folder).stdout
        if VERDICT in report or threads_overlapped(folder):
            return report
    pytest.skip("the machine is too busy to run two threads at once")


def test_the_walkthrough_finds_the_line_and_fixes_it(tmp_path):
    if platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two x86-64 CPUs")
    outputs = run_page("walkthrough", tmp_path)
    before, after = outputs["pmukit c2c report"]
    assert "false-sharing" not in after
    assert VERDICT in before or VERDICT in contention_report(tmp_path)
