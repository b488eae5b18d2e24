"""The same counts as perf: on other people's recordings, and on fresh ones."""

import platform
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from binaries import map_code, readelf
from perfdata_builder import Recording
from support import ROOT, execute, program, run_json, shared_cases, tool

SEPARATOR = "\x01"


def perf_counts(path, keys, env=None):
    """One Counter for each event with samples, or None if perf cannot read the file."""
    words = [
        tool("perf"),
        "report",
        "-f",
        "-i",
        path,
        "--stdio",
        "-n",
        "--no-children",
        "-g",
        "none",
    ]
    words += ["--no-branch-stack", "--no-group", "--no-itrace", "-t", SEPARATOR, "--sort", keys]
    # Without widths perf cuts names to the shortest column.
    result = execute(*words, "-w", "9,12,300,300", status=None, env=env)
    # perf exits with 0 after some failures.
    if result.returncode or "failed to process" in result.stderr or "feature ID" in result.stderr:
        return None
    tables = []
    for line in result.stdout.splitlines():
        if line.startswith("# Samples:"):
            tables.append(Counter())
        elif SEPARATOR in line and not line.startswith("#"):
            _, samples, *cells = (cell.strip() for cell in line.split(SEPARATOR))
            tables[-1][tuple(cells[: len(keys.split(","))])] += int(samples)
    return [table for table in tables if table]


def our_counts(path, keys):
    tables = []
    for event in run_json("report", "-i", path, "--no-branch-stack", "--sort", keys)["events"]:
        tables.append(Counter())
        for row in event["rows"]:
            tables[-1][tuple(row[key].strip() for key in keys.split(","))] += row["samples"]
    return [table for table in tables if table]


@pytest.mark.parametrize(
    "path", shared_cases("recordings/public/*.data") + shared_cases("recordings/guests/*/*.data")
)
def test_counts_by_event_comm_and_dso(path, tmp_path):
    expected = perf_counts(path, "comm,dso", {"HOME": str(tmp_path)})
    if expected is None:
        pytest.skip("this perf cannot read it")
    assert our_counts(path, "comm,dso") == expected


def named_symbols(table):
    """perf puts the privilege level before a name. Rows that are only an address are summed."""
    named = Counter()
    for (dso, symbol), samples in table.items():
        name = symbol[4:] if symbol.startswith(("[.] ", "[k] ")) else symbol
        # perf 6.1 leaves some PLT stubs unnamed, and takes others for their neighbours.
        is_stub = name.endswith(("@plt", ".plt")) or name == "_init"
        named[dso, "" if is_stub or name.startswith(("0x", "0000")) else name] += samples
    return named


@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6"])
def test_symbol_counts_of_samples_all_over_a_library(library, tmp_path):
    binary = Path(execute(tool("gcc"), f"-print-file-name={library}").stdout.strip()).resolve()
    recording = Recording(arch=platform.machine())
    recording.hostname = platform.node()
    base = map_code(recording, binary)
    start, size = re.search(r"\.text +PROGBITS +(\w+) \w+ (\w+)", readelf("-S", binary)).groups()
    for offset in range(0, int(size, 16), 128):
        recording.sample(base + int(start, 16) + offset, pid=1, tid=1)
    path = recording.write(tmp_path / "perf.data")
    (expected,) = perf_counts(path, "dso,symbol", {"HOME": str(tmp_path)})
    assert len(named_symbols(expected)) > 100
    assert named_symbols(our_counts(path, "dso,symbol")[0]) == named_symbols(expected)


WORKLOADS = {
    "compile": lambda: [tool("gcc"), "-O2", "-S", "-o", "/dev/null", ROOT / "bench/regions.c"]
    + ["-D_GNU_SOURCE", f"-I{ROOT}/include", f"-I{ROOT}/src"],
    "threads": lambda: [program("busy_threads")],
    "python": lambda: [
        sys.executable,
        "-c",
        "import json; [json.dumps([i]) for i in range(99999)]",
    ],
}


@pytest.mark.parametrize("workload", WORKLOADS)
def test_symbol_counts_of_a_fresh_recording(workload, tmp_path):
    path, home = tmp_path / "perf.data", {"HOME": str(tmp_path)}
    words = [tool("perf"), "record", "--no-bpf-event", "-e", "cpu-clock", "-F", "10000", "-o", path]
    if execute(*words, "--", *WORKLOADS[workload](), status=None, env=home).returncode:
        pytest.skip("perf cannot record here")
    (expected,), (found,) = perf_counts(path, "dso,symbol", home), our_counts(path, "dso,symbol")
    assert sum(found.values()) == sum(expected.values()) > 100
    # Where symbols overlap, the tools may choose differently, and a live sample can land there.
    differing = named_symbols(found) - named_symbols(expected)
    assert sum(differing.values()) <= 2 + sum(found.values()) // 100, differing
