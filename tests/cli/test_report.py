"""Rows: sort keys, filters and formats, on synthetic recordings with known answers."""

import csv
import io
import random

import pytest
from perfdata_builder import (
    BASIC,
    BRANCH_ANY,
    BRANCH_STACK,
    CALLCHAIN,
    CONTEXT_USER,
    IP,
    Event,
    Recording,
)
from report_stacks import Stacks, body
from support import run, run_json, strict_json

SECOND = 10**9


@pytest.fixture
def stacks(tmp_path):
    return Stacks(tmp_path)


@pytest.fixture
def mixed(stacks):
    """Each period is a power of two, so a sum says which samples are in it."""
    stacks.recording.comm(20, "make")
    stacks.recording.comm(20, "worker", tid=21)
    stacks.recording.mmap2(20, 0x400000, 0x1000, "/no/such/make")
    stacks.add("a", 1, pid=1, cpu=0, time=SECOND)
    stacks.add("b", 2, pid=20, cpu=1, time=SECOND + SECOND // 20)
    stacks.add("a", 4, pid=20, tid=21, cpu=2, time=2 * SECOND)
    stacks.recording.sample(0x400123, period=8, pid=20, cpu=2, time=3 * SECOND)
    return stacks


@pytest.fixture
def branches(tmp_path):
    event = Event(sample_type=BASIC | BRANCH_STACK, branch_sample_type=BRANCH_ANY)
    stacks = Stacks(tmp_path, event)
    stacks.add_branches(("a", "b", False), ("a", "b", True), ("a", "b", False), ("b", "c", False))
    return stacks


def test_percentages_follow_periods(stacks):
    stacks.add("a", 100).add("a", 100).add("a", 100).add("b", 700)
    assert stacks.run("--no-children", "-g", "none", "-n", "--show-total-period").stdout == (
        "# Total Lost Samples: 0\n#\n"
        "# Samples: 4  of event 'cycles'\n"
        "# Event count (approx.): 1000\n#\n"
        "# Overhead       Samples        Period  Command  Shared Object      Symbol\n"
        "# ........  ............  ............  .......  .................  ......\n#\n"
        "    70.00%             1           700  demo     [kernel.kallsyms]  [k] b\n"
        "    30.00%             3           300  demo     [kernel.kallsyms]  [k] a\n\n"
    )
    place = {"comm": "demo", "dso": "[kernel.kallsyms]"}
    rows = [
        {"samples": 1, "period": 700, **place, "symbol": "b"},
        {"samples": 3, "period": 300, **place, "symbol": "a"},
    ]
    assert stacks.events() == [{"name": "cycles", "samples": 4, "period": 1000, "rows": rows}]


def test_events_are_never_added(tmp_path):
    stacks = Stacks(tmp_path, Event("cycles"), Event("instructions", config=1), Event("idle"))
    stacks.add("a", 10, event=0).add("a", 300, event=1).add("b", 100, event=1)
    assert [[row["period"] for row in event["rows"]] for event in stacks.events()] == [
        [10],
        [300, 100],
        [],
    ]
    assert stacks.lines("-s", "sym", "-t", "|") == ["100.00%|[k] a", "75.00%|[k] a", "25.00%|[k] b"]


@pytest.mark.parametrize(
    "keys, rows",
    [
        ("comm", [("make", 10), ("worker", 4), ("demo", 1)]),
        ("pid", [(20, 14), (1, 1)]),
        ("tid", [(20, 10), (21, 4), (1, 1)]),
        ("cpu", [(2, 12), (1, 2), (0, 1)]),
        ("dso", [("make", 8), ("[kernel.kallsyms]", 7)]),
        ("symbol", [("0x0000000000000123", 8), ("a", 5), ("b", 2)]),
        ("srcline", [("make[123]", 8), ("a+0x10", 5), ("b+0x10", 2)]),
        ("srcfile", [("[unknown]", 15)]),
        ("time", [(3, 8), (2, 4), (1, 3)]),
        ("pid,cpu", [(20, 2, 12), (20, 1, 2), (1, 0, 1)]),
    ],
)
def test_sort_keys(mixed, keys, rows):
    assert mixed.table(keys) == rows


def test_time_quantum(mixed):
    assert mixed.table("time", "--time-quantum", "50ms")[2:] == [(1.05, 2), (1, 1)]
    assert mixed.table("time", "--time-quantum", "2s") == [(2, 12), (0, 3)]


def test_sort_keys_as_people_type_them(mixed):
    assert mixed.events("-s", "overhead, Sym,,COMM,symbol") == mixed.events("-s", "symbol,comm")


@pytest.mark.parametrize(
    "arguments, period",
    [
        (["--comms", "demo, worker"], 5),
        (["--pid", "20"], 14),
        (["--tid", "21,1"], 5),
        (["-C", "0-1"], 3),
        (["--dsos", "make"], 8),
        (["--dsos", "/no/such/make"], 8),
        (["--symbols", "a"], 5),
        (["--time", "1.05,2"], 6),
        (["--time", ",1.049999999"], 1),
        (["--time", "2,"], 12),
        (["--pid", "20", "--symbols", "a,b", "-C", "2"], 4),
    ],
)
def test_filters(mixed, arguments, period):
    (event,) = mixed.events(*arguments)
    assert event["period"] == sum(row["period"] for row in event["rows"]) == period


def test_filtered_percentages(mixed):
    flat = ["--no-children", "-g", "none", "-s", "comm", "-t", " ", "--comms", "make"]
    assert mixed.lines(*flat) == ["66.67% make"]
    assert mixed.lines(*flat, "--percentage", "relative") == ["100.00% make"]
    assert "# The filters keep 2 of 4\n" in mixed.run(*flat).stdout
    assert "passes the filters" in mixed.run("--comms", "absent").stderr


def test_percent_limit(mixed):
    assert mixed.table("comm", "--percent-limit", "20") == [("make", 10), ("worker", 4)]


def test_branch_keys(branches):
    assert branches.table("symbol_from,symbol_to") == [("a", "b", 3), ("b", "c", 1)]
    assert branches.table("mispredict") == [(False, 3), (True, 1)]
    assert branches.table("dso_from,dso_to") == [("[kernel.kallsyms]", "[kernel.kallsyms]", 4)]
    assert branches.table("symbol_from", "--symbols", "c") == [("b", 1)]


def test_only_the_table_turns_to_branches_by_itself(branches):
    assert branches.lines("-t", "|")[0] == "75.00%|demo|[kernel.kallsyms]|[k] a|[k] b"
    assert branches.lines("-t", "|", "--no-branch-stack") == [
        "100.00%|demo|[kernel.kallsyms]|[k] b"
    ]
    assert branches.events()[0]["samples"] == 1
    assert branches.events("-b")[0]["samples"] == 4


def test_csv(stacks):
    stacks.add("main;a", 300).add("main", 100)
    assert stacks.run("--format", "csv", "-s", "sym", "--children").stdout == (
        "event,percent,samples,period,children_percent,children_period,symbol\n"
        "cycles,25.00,1,100,100.00,400,main\n"
        "cycles,75.00,1,300,75.00,300,a\n"
    )


def test_names_stay_text(stacks):
    name = '=1,"\x1b[2J\n'
    stacks.recording.comm(1, name)
    stacks.add("a")
    assert '=1,"\\x1b[2J\\x0a' in stacks.run().stdout
    assert stacks.table("comm") == [(name, 1)]
    (row,) = csv.DictReader(io.StringIO(stacks.run("--format", "csv").stdout))
    assert row["comm"] == "'=1,\"\\x1b[2J\n"
    assert stacks.lines("-s", "comm", "-t", ",", "-g", "none")[0].count(",") == 2


def test_stats(mixed):
    stats = run_json("report", "--stats", *mixed.arguments())
    assert stats["events"] == [{"name": "cycles", "samples": 4}]
    assert stats["records"] == {"MMAP": 1, "COMM": 3, "SAMPLE": 4, "MMAP2": 1}
    result = mixed.run("--stats")
    assert "          SAMPLE events:          4  (44.4%)\n" in result.stdout
    assert result.stderr == ""
    assert "event,cycles,4\n" in mixed.run("--stats", "--format", "csv").stdout


def test_header(mixed):
    assert "# hostname : synthetic\n" in mixed.run("--header").stdout
    assert mixed.lines("--header-only") == []
    header = run_json("report", "--header-only", *mixed.arguments())["header"]
    assert (header["hostname"], header["events"]) == ("synthetic", ["cycles"])
    assert "#" not in mixed.run("-q").stdout


def test_no_samples(stacks):
    assert "has no samples" in stacks.run().stderr
    assert stacks.events() == [{"name": "cycles", "samples": 0, "period": 0, "rows": []}]


def test_periods_of_zero_give_no_nan(stacks):
    assert stacks.add("main;a", 0).lines("-g", "fractal")[0].split()[:2] == ["0.00%", "0.00%"]


def test_default_input(stacks, tmp_path):
    piped = stacks.add("a").recording.to_bytes(pipe=True)

    def samples():
        output = run("report", "--json", cwd=tmp_path, input=piped, text=False).stdout
        return strict_json(output)["events"][0]["samples"]

    assert samples() == 1
    stacks.add("a").recording.write(tmp_path / "perf.data")
    assert samples() == 2


def test_output_file(mixed, tmp_path):
    assert mixed.run("-o", tmp_path / "out").stdout == ""
    assert (tmp_path / "out").read_text() == mixed.run().stdout
    assert "overwrite" in mixed.run("-o", tmp_path / "stacks.data", status=2).stderr
    assert "cannot write" in mixed.run("-o", "/dev/full", status=2).stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["-s", "colour"], "unknown sort key 'colour'"),
        (["-s", "dso_to"], "no branch records"),
        (["-g", "upside-down"], "not 'upside-down'"),
        (["--pid", "make"], "--pid takes numbers"),
        (["--comms", ","], "--comms is empty"),
        (["--time", "5,4"], "ends before it starts"),
        (["--time", "10-20"], "in seconds"),
        (["--time", "99999999999999999999"], "in seconds"),
        (["--time-quantum", "0"], "--time-quantum takes"),
        (["--percent-limit", "nan"], "--percent-limit takes"),
        (["--json", "--format", "csv"], "disagree"),
        (["other.data"], "cannot open other.data"),
    ],
)
def test_misuse(mixed, arguments, message):
    assert message in mixed.run(*arguments, status=2).stderr


def test_fields_that_were_not_sampled(tmp_path):
    stacks = Stacks(tmp_path, Event(sample_type=IP)).add("a")
    assert stacks.table("cpu,pid", value="samples") == [(None, None, 1)]
    assert "their CPU" in stacks.run("-C", "0", status=2).stderr
    assert "their time" in stacks.run("--time", "1,2", status=2).stderr
    assert "no call stacks" in stacks.run("-g").stderr


@pytest.mark.parametrize("caller, warns", [(0x400200, False), (0x7, True)])
def test_broken_stacks(tmp_path, caller, warns):
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    recording.mmap2(1, 0x400000, 0x1000, "/no/such/demo")
    recording.sample(0x400100, callchain=[CONTEXT_USER, 0x400100, caller])
    result = run("report", recording.write(tmp_path / "perf.data"))
    assert ("-fno-omit-frame-pointer" in result.stderr) == warns


def test_threads_and_storage_never_change_a_report(stacks):
    choose = random.Random(1)
    for _ in range(3000):
        stack = ";".join(choose.choices("abcdefgh", k=choose.randint(1, 5)))
        stacks.add(stack, tid=choose.randint(1, 4))
    stacks.recording.records += stacks.recording.records[2:] * 14
    arguments = stacks.arguments()
    for view in (["-g", "fractal,5"], ["-g", "folded,0"], ["--json", "--children"]):
        reports = {run("report", *arguments, *view, "--threads", n).stdout for n in (1, 2, 7)}
        assert len(reports) == 1 and len(body(reports.pop())) > 30


@pytest.mark.parametrize("compression", [81, 83])
def test_compression_never_changes_a_report(mixed, compression):
    plain = mixed.run().stdout
    assert run("report", *mixed.arguments(compression=compression)).stdout == plain


def test_slices_of_time_come_in_order(stacks):
    stacks.add("a", 1, time=SECOND).add("b", 30, time=SECOND).add("a", 69, time=2 * SECOND)

    def shares(*options):
        return [line.split()[0] for line in stacks.lines("--no-children", "-g", "none", *options)]

    assert shares("--sort", "time,symbol") == ["30.00%", "1.00%", "69.00%"]
    assert shares("--sort", "time,symbol", "--percent-limit", 2) == ["30.00%", "69.00%"]
    assert shares("--sort", "symbol,time")[0] == "69.00%"
    assert stacks.table("time,symbol") == [(2, "a", 69), (1, "b", 30), (1, "a", 1)]
    assert stacks.lines("--sort", "time,symbol", "-g", "folded,2")[-1] == "69.00% a"


def test_the_share_with_no_symbol_is_told(mixed):
    assert "53% of cycles fell in code with no symbol: 53% in make\n" in mixed.run().stderr
    assert "no symbol:" not in mixed.add("a", 1000).run().stderr


def test_ties_go_by_each_key_in_turn(tmp_path):
    """No CPU is -1, which fills a word: the other keys cannot share it."""
    stacks = Stacks(tmp_path, Event())
    rows = [(pid, None, name, 1) for pid in (3, 40, 500) for name in "abc"]
    for pid, _, name, _ in random.Random(1).sample(rows, len(rows)):
        stacks.add(name, pid=pid)
    assert stacks.table("pid,cpu,symbol") == rows
