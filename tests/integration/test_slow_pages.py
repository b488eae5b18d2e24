"""The manual's commands that take seconds or need large programs."""

import os
import platform

import pytest
from manual import SLOW_PAGES, run_page


@pytest.mark.parametrize("page", [page for page in SLOW_PAGES if page != "walkthrough"])
def test_commands(page, tmp_path):
    assert run_page(page, tmp_path)


def test_the_walkthrough_finds_the_line_and_fixes_it(tmp_path):
    if platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two x86-64 CPUs")
    outputs = run_page("walkthrough", tmp_path)
    before, after = outputs["pmukit c2c report"]
    assert "false-sharing in counters" in before
    assert "false-sharing" not in after
