"""Children, call trees, source lines and inlined calls."""

import random
import re

import pytest
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, Event, Recording
from report_stacks import Stacks, body
from support import execute, run_json, tool

SMALL = {"main;parse;read": 50, "main;parse": 20, "main;emit;read": 27, "main;emit;write": 3}


@pytest.fixture
def small(tmp_path):
    return Stacks(tmp_path).add_all(SMALL)


def test_children_are_asked_for_in_json(small):
    assert small.table("symbol") == [("read", 77), ("parse", 20), ("write", 3)]
    assert "children_period" not in small.events()[0]["rows"][0]
    rows = small.events("--children")[0]["rows"]
    assert [
        (row["symbol"], row["samples"], row["period"], row["children_period"]) for row in rows
    ] == [
        ("main", 0, 0, 100),
        ("read", 2, 77, 77),
        ("parse", 1, 20, 70),
        ("emit", 0, 0, 30),
        ("write", 1, 3, 3),
    ]


def test_recursion_counts_once(tmp_path):
    stacks = Stacks(tmp_path).add_all({"main;f;g;f;g;f": 3, "main;f;f": 1})
    table = stacks.table("symbol", "--children", value="children_period")
    assert table == [("main", 4), ("f", 4), ("g", 3)]
    assert stacks.table("dso", "--children", value="children_period") == [("[kernel.kallsyms]", 4)]


def test_max_stack(small):
    table = small.table("symbol", "--children", "--max-stack", "2", value="children_period")
    assert dict(table)["main"] == 20


def test_default_tree(small):
    assert small.lines("--percent-limit", "90") == [
        "   100.00%     0.00%  demo     [kernel.kallsyms]  [k] main",
        "            |",
        "            ---main",
    ]
    assert small.lines("--percent-limit", "90", "-g", "graph,5")[3:] == [
        "               |",
        "               |--70.00%--parse",
        "               |          |",
        "               |           --50.00%--read",
        "               |",
        "                --30.00%--emit",
        "                          |",
        "                           --27.00%--read",
    ]


def test_callers_of_self(small):
    assert small.lines("--no-children", "-s", "sym", "--percent-limit", "25") == [
        "    77.00%  [k] read",
        "            |",
        "            |--50.00%--parse",
        "            |          main",
        "            |",
        "             --27.00%--emit",
        "                       main",
    ]


def test_folded_counts(small):
    assert small.lines("--no-children", "-s", "comm", "-g", "folded,0,caller,period")[1:] == [
        f"{period} {stack}" for stack, period in sorted(SMALL.items(), key=lambda item: -item[1])
    ]


def test_a_bare_g(small):
    assert small.lines("-g") == small.lines("-g", "--stdio") == small.lines()


def test_a_very_deep_stack(tmp_path):
    stacks = Stacks(tmp_path).add(";".join(["f", "g"] * 4000))
    assert len(stacks.lines("--no-children")) == 8002


@pytest.mark.parametrize(
    "view",
    [
        "",
        "--no-children",
        "-g graph,3,callee",
        "-g fractal,20,caller",
        "--no-children -g fractal,10",
        "--no-children -s sym",
        "--no-children -g folded,1,caller",
        "--no-children -g graph,0,count",
        "-s comm,dso",
    ],
)
def test_trees_match_perf(tmp_path, view):
    """Random periods leave no ties, which perf breaks by the order of arrival."""
    choose = random.Random(2)
    stacks = Stacks(tmp_path)
    for _ in range(60):
        inner = choose.choices("abcde", k=choose.randint(1, 5))
        stacks.add(";".join(["main", *inner]), choose.randint(1, 10**6))
    perf = execute(tool("perf"), "report", "--stdio", *stacks.arguments(), *view.split())
    # Now and then perf marks the remainder of a fractal tree as inlined.
    expected = perf.stdout.replace("[...] (inlined)", "[...]")
    assert stacks.lines(*view.split()) == body(expected)


SOURCE = """\
static inline __attribute__((always_inline)) void inner(void) {
    __asm__ volatile("spot: nop");
}
void outer(void) {
    inner();
}
"""


@pytest.fixture
def inlined(tmp_path):
    """One sample in `inner`, which is inlined into `outer`."""
    library = tmp_path / "demo.so"
    (tmp_path / "demo.c").write_text(SOURCE)
    execute(tool("cc"), "-g", "-shared", "-fPIC", "-o", library, tmp_path / "demo.c")
    spot = int(re.search(r"(\w+) t spot", execute(tool("nm"), library).stdout)[1], 16)
    execute(tool("objcopy"), "--strip-symbol=spot", library)
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    recording.mmap2(1, 0x10000000, 0x100000, str(library))
    recording.sample(0x10000000 + spot, callchain=[CONTEXT_USER, 0x10000000 + spot])
    path = recording.write(tmp_path / "perf.data")
    return lambda *arguments: run_json("report", path, *arguments)["events"][0]["rows"]


def test_source_lines(inlined, tmp_path):
    (row,) = inlined("-s", "srcline,srcfile")
    assert (row["srcline"], row["srcfile"]) == ("demo.c:2", "demo.c")
    assert inlined("-s", "srcfile", "--full-source-path")[0]["srcfile"] == str(tmp_path / "demo.c")


def test_inlined_calls(inlined):
    assert [row["symbol"] for row in inlined("--children")] == ["outer"]
    rows = inlined("--children", "--inline")
    assert [(row["symbol"], row["samples"], row.get("inlined")) for row in rows] == [
        ("inner", 0, True),
        ("outer", 1, None),
    ]
