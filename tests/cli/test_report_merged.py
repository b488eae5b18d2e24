"""One report on many recordings, as the ranks of a parallel job leave them."""

import csv
import io
import resource
import shutil

import pytest
from perfdata_builder import Event
from report_stacks import Stacks, body
from support import run, run_json


def write_ranks(folder, *ranks):
    """Each is a Stacks. They must share their list of functions, as there is one kallsyms."""
    paths = [rank.recording.write(folder / f"r{number}.data") for number, rank in enumerate(ranks)]
    return [*ranks[0].arguments()[2:], *(path.name for path in paths)]


def new_ranks(folder, *event_lists):
    ranks = [Stacks(folder, *map(Event, names)) for names in event_lists]
    for rank in ranks:
        rank.functions = ranks[0].functions
    return ranks


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def job(tmp_path):
    ranks = new_ranks(tmp_path, [], [], [])
    ranks[0].add_all({"main;solve": 100, "main;wait": 60})
    ranks[1].add_all({"main;solve": 400})
    ranks[2].add_all({"main;wait": 30, "main;solve": 100})
    return write_ranks(tmp_path, *ranks)


def balances(event):
    keys = ("symbol", "period", "min", "mean", "max", "imbalance", "max_file")
    return [tuple(row[key] for key in keys) for row in event["rows"]]


def test_json(job):
    result = run_json("report", *job)
    (event,) = result["events"]
    assert result["files"] == job[2:] and (event["samples"], event["period"]) == (5, 690)
    assert balances(event) == [
        ("solve", 600, 100, 200, 400, 1, "r1.data"),
        ("wait", 90, 0, 30, 60, 1, "r0.data"),
    ]
    assert run_json("report", *job[:2], "-i", job[2], "-i", job[3], job[4]) == result


def test_children(job):
    (event,) = run_json("report", *job, "--children")["events"]
    assert balances(event)[0] == ("main", 0, 130, 230, 400, pytest.approx(400 / 230 - 1), "r1.data")


def test_table_csv_and_folded(job):
    assert [line.split() for line in body(run("report", *job, "-s", "sym").stdout)] == [
        "86.96% 600 100 200.0 400 100.0% r1.data [k] solve".split(),
        "13.04% 90 0 30.0 60 100.0% r0.data [k] wait".split(),
    ]
    text = run("report", *job, "-s", "sym", "--format", "csv", "--percent-limit", 50).stdout
    assert list(csv.reader(io.StringIO(text))) == [
        "event percent samples period symbol min mean max imbalance max_file".split(),
        "cycles 86.96 3 600 solve 100 200.00 400 1.0000 r1.data".split(),
    ]
    folded = run("report", *job, "--format", "folded").stdout
    assert folded == "demo;main;solve 600\ndemo;main;wait 90\n"


def test_events_pair_by_name(tmp_path):
    ranks = new_ranks(tmp_path, ["cycles", "faults"], ["faults", "cycles:pp"], ["faults"])
    ranks[0].add("a", 1, event=0).add("a", 20, event=1)
    ranks[1].add("a", 40, event=0).add("a", 2, event=1)
    ranks[2].add("a", 80)
    words = write_ranks(tmp_path, *ranks)
    events = run_json("report", *words)["events"]
    assert [(each["name"], each["period"]) for each in events] == [("cycles", 3), ("faults", 140)]
    assert "only 2 of the 3 files recorded cycles" in run("report", *words).stderr
    result = run("report", *words, "--format", "folded")
    assert result.stdout == "demo;a 3\n" and "r2.data did not record cycles" in result.stderr


def test_many_files_need_few_descriptors_and_warn_once(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.recording.mmap2(1, 0x400000, 0x1000, "/no/such/program")
    stacks.recording.sample(0x400010, period=7)
    first = stacks.recording.write(tmp_path / "first")
    paths = [shutil.copy(first, f"{rank}.data") for rank in range(200)]
    result = run(
        "report", *paths, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
    )
    assert body(result.stdout)[0].split()[:7] == "100.00% 1400 7 7.0 7 0.0% 0.data".split()
    assert result.stderr.count("/no/such/program") == 1


@pytest.mark.parametrize(
    "words, message",
    [
        (["--format", "pprof"], "--format pprof takes one recording"),
        (["--format", "html"], "--format html takes one recording"),
        (["--stats"], "--stats takes one recording"),
        (["-g", "graph"], "call trees are not merged"),
        (["missing.data"], "missing.data"),
        (["kallsyms"], "kallsyms"),
        (["-o", "./r1.data"], "would overwrite the recording"),
    ],
)
def test_refusals(job, tmp_path, words, message):
    result = run("report", *job, *words, status=None)
    assert result.returncode and not result.stdout and message in result.stderr
    assert (tmp_path / "r1.data").stat().st_size
