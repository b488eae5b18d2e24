"""stat and record under a real Open MPI, with rank r doing r + 1 units of work."""

import os

import pytest
from support import PMUKIT, execute, run_json, tool

RANKS = 3
PAGES = 2000
SOURCE = f"""
#include <stdlib.h>
#include <sys/prctl.h>
static volatile char pages[{RANKS * PAGES}][65536];
int main(void)
{{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int i = 0; i < {PAGES} * (atoi(getenv("OMPI_COMM_WORLD_RANK")) + 1); i++)
        pages[i][0] = 1;
}}
"""


@pytest.fixture
def mpirun(tmp_path):
    (tmp_path / "work.c").write_text(SOURCE)
    execute(tool("cc"), "-g", "work.c", "-o", "work", cwd=tmp_path)
    words = [tool("mpirun"), "-n", RANKS, "--oversubscribe", "--mca", "oob_tcp_if_include", "lo"]
    words += ["--mca", "plm_rsh_agent", "false"] + ["--allow-run-as-root"] * (os.geteuid() == 0)

    def launch(*arguments):
        execute(*words, PMUKIT, *arguments, "-e", "page-faults:u", "./work", cwd=tmp_path)
        return sorted(tmp_path.glob("rank-*"))

    return launch


def test_counts_merge_across_ranks(mpirun):
    files = mpirun("stat", "-o", "rank-%r-%h-%p")
    assert [path.name.split("-")[1] for path in files] == ["0", "1", "2"]
    (faults,) = run_json("metrics", *files)["counts"]
    expected = {"min": PAGES, "mean": 2 * PAGES, "max": 3 * PAGES, "value": 6 * PAGES}
    assert {key: faults[key] for key in expected} == pytest.approx(expected, rel=0.1)
    assert faults["imbalance"] == pytest.approx(0.5, abs=0.03)
    assert faults["max_file"] == str(files[2])


def test_recordings_merge_across_ranks(mpirun):
    files = mpirun("record", "-c", 1, "-o", "rank-%r")
    (event,) = run_json("report", "--sort", "symbol", *files)["events"]
    keys = ["symbol", "period", "min", "mean", "max", "imbalance", "max_file"]
    expected = ["main", 6 * PAGES, PAGES, 2 * PAGES, 3 * PAGES, 0.5, str(files[2])]
    assert [event["rows"][0][key] for key in keys] == pytest.approx(expected, rel=0.01)
