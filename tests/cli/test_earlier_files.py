"""Files that pmukit 0.1.0 wrote or read. The expected values are those that it reported."""

import os
from pathlib import Path

import pytest
from support import FIXTURES, run, run_json, write_tree

FILES = FIXTURES / "release-0.1"


@pytest.mark.parametrize(
    "name, events",
    [
        ("stacks", [("cpu-clock:u", 31, 62_000_000)]),
        ("compressed", [("cpu-clock:u", 33, 66_000_000), ("page-faults:u", 5, 189)]),
        ("pipe", [("cpu-clock:u", 33, 66_000_000)]),
    ],
)
def test_a_recording_opens_whole(name, events):
    report = run_json("report", "-i", FILES / f"{name}.data", "--sort", "comm")
    assert [(e["name"], e["samples"], e["period"]) for e in report["events"]] == events
    assert {row["comm"] for event in report["events"] for row in event["rows"]} == {"demo"}
    assert not {notice["kind"] for notice in report["notices"]} & {"cut-file", "skipped-data"}


def test_its_stacks_have_their_callers(tmp_path):
    options = "--symfs", tmp_path, "--children", "--sort", "dso"
    (event,) = run_json("report", "-i", FILES / "stacks.data", *options)["events"]
    rows = {row["dso"]: (row["samples"], row["children_period"]) for row in event["rows"]}
    assert rows == {"demo": (31, 62_000_000), "libc.so.6": (0, 62_000_000)}


def test_a_recording_finds_its_heap_log(tmp_path):
    options = "--symfs", tmp_path, "--sort", "object", "--format", "csv"
    lines = run("mem", "report", "-i", FILES / "heap.data", *options).stdout.splitlines()
    assert lines[1] == "page-faults:u,first-touch,41.74,48,48,,,,,,heap: demo+0x1175"


def test_a_metrics_file_gives_its_metrics():
    text = (FILES / "metrics.txt").read_text()
    write_tree(Path(os.environ["XDG_CONFIG_HOME"]), {"pmukit/metrics.txt": text})
    counts = "6000,,page-faults,1,100.00\n4,,context-switches,1,100.00\n"
    result = run_json("metrics", "--cpu", "broadwell", "-M", "mine", "-", input=counts)
    (metric,) = result["metrics"]
    assert (metric["name"], metric["value"]) == ("faults_per_switch", 1500)
    assert metric["over_threshold"]
