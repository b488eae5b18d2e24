"""`stat` shows the regions of a program that has them."""

import csv
import json
import os
import resource
import sys

import pytest
from counting import stat_rows
from live_faults import attempt, limit
from support import BUILD, ROOT, execute, run, tool

FORMAT = "pmukit-regions-1"
ONE = 0x3FF0000000000000
INFINITY = 0x7FF0000000000000
VALUE = ["event", "e", "", 1, 1, ONE, ONE, ""]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    sanitizers = next(option["value"] for option in options if option["name"] == "b_sanitize")
    flags = [] if sanitizers == "none" else [f"-fsanitize={sanitizers}"]
    flags += [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lpmukit"]
    path = tmp_path_factory.mktemp("regions") / "example"
    execute(tool("cc"), "-o", path, ROOT / "examples/library/regions.c", *flags)
    return path


@pytest.fixture(autouse=True)
def catalog(monkeypatch):
    monkeypatch.setenv("PMUKIT_CATALOG", str(BUILD / "pmukit.catalog"))


def region_rows(*arguments, **options):
    return [row for row in stat_rows(*arguments, **options) if "region" in row]


def sender(*fields):
    """A command that sends these fields to stat."""
    message = "".join(f"{field}\0" for field in fields)
    code = f"import os; open(os.environ['PMUKIT_REGIONS'], 'a').write({message!r})"
    return ["-e", "task-clock", "--", sys.executable, "-c", code]


def test_regions_count_the_events_of_stat(example):
    whole, outer, inner = stat_rows("-e", "minor-faults", example)
    assert [(row["region"], row["calls"]) for row in (outer, inner)] == [
        ("work", 1),
        ("work/fill", 3),
    ]
    assert inner["event"].startswith("minor-faults") and inner["status"] == "measured"
    assert 0 < inner["value"] <= outer["value"] < float(whole["counter-value"])


def test_text_and_csv(example):
    text = run("stat", "-e", "page-faults,user_time", example).stderr
    assert "region work/fill, 3 calls" in text
    assert text.count("user_time in regions: it is known only for a whole process") == 1
    rows = list(csv.reader(run("stat", "-x,", "-e", "page-faults", example).stderr.splitlines()))
    assert [(row[0], *row[2:5], *row[8:]) for row in rows[1:]] == [
        ("region", "work", "1", "event", "100.00", "measured"),
        ("region", "work/fill", "3", "event", "100.00", "measured"),
    ]


def test_each_process_of_the_last_run_is_shown(example):
    rows = region_rows("-r", "2", "-e", "page-faults", "sh", "-c", f"{example} & {example}; wait")
    assert len(rows) == 4 and len({row["pid"] for row in rows}) == 2


def test_a_program_without_regions_shows_none():
    assert "egion" not in run("stat", "true").stderr


def test_a_stale_path_is_not_written(example, tmp_path):
    with open(tmp_path / "other", "w") as other:
        execute(example, env={"PMUKIT_REGIONS": f"/proc/{os.getpid()}/fd/{other.fileno()}"})
    assert (tmp_path / "other").read_text() == ""


def test_a_process_that_never_reports_is_named():
    (row,) = region_rows(
        *sender(FORMAT, "started", 7, FORMAT, "started", 8, FORMAT, "totals", 7, "end")
    )
    assert "process 8" in row["reason"]


@pytest.mark.parametrize(
    "fields",
    [
        ["pmukit-regions-2", "started", 1],
        [FORMAT, "totals", 1, "region", "r", 1, *VALUE],
        [FORMAT, "totals", 1, "region", "r", 1, "event", "e", "", 9, 1, ONE, ONE, "", "end"],
        [FORMAT, "totals", 1, "region", "r", 1, "event", "e", "", 1, 1, INFINITY, ONE, "", "end"],
        [FORMAT, "totals", 1, "region", "r" * 4097, 1, *VALUE, "end"],
    ],
)
def test_a_damaged_report_gives_no_values(fields):
    (row,) = region_rows(*sender(*fields))
    assert row["region"] is None and "damaged" in row["reason"]


def test_reports_past_the_limit_are_not_read():
    (row,) = region_rows("-e", "task-clock", "sh", "-c", "truncate -s 1T $PMUKIT_REGIONS")
    assert "limit of 64 MiB" in row["reason"]


@pytest.mark.parametrize("size", [0, 100])
def test_a_report_that_passes_the_size_limit_does_not_kill_the_program(example, size):
    result = attempt("stat", example, prepare=limit(resource.RLIMIT_FSIZE, size), status=0)
    assert ("could not report" in result.stderr) == bool(size)


def test_regions_that_cannot_be_written_are_a_failure(example, tmp_path):
    words = ["stat", "-j", "-e", "faults", "-o", tmp_path / "out"]
    script = f"for n in 1 2 3 4 5 6; do {example}; done"
    result = attempt(*words, "sh", "-c", script, prepare=limit(resource.RLIMIT_FSIZE, 1500))
    assert result.returncode == 125 and "File too large" in result.stderr
    assert "counter-value" in (tmp_path / "out").read_text()


def test_names_stay_text():
    command = sender(FORMAT, "totals", 1, "region", "=a,\x1b\n", 1, *VALUE, "end")
    assert "region =a,\\x1b\\x0a, 1 call\n" in run("stat", *command).stderr
    assert "region,1,\"'=a," in run("stat", "-x,", *command).stderr
