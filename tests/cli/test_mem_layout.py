"""`mem layout`, and fields that are known by type only."""

import csv
import io
import platform
import random
import re

import pytest
from binaries import addresses, build, map_code
from counting import needs_counters
from perfdata_builder import ADDR, BASIC, CPU, DATA_SRC, RAW_EVENT, Event, Recording
from support import BUILD, execute, run, strict_json, tool

LOAD, STORE = 0x200200142, 0x200200144
TYPES = """
struct base { long references; };
struct wide {
    struct base head; char flag; long first; char cold[200]; unsigned low : 3, high : 9;
    union { int small; long large; }; int second; char tail[];
} wide;
struct queue { long limit, produced, written, consumed; char name[8]; } queue;
struct tight { long a, b; } tight;
"""
needs_timer = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    source = TYPES + "int main(void) {}"
    return build(tmp_path_factory.mktemp("built") / "types", source, "-g", "-fPIC", "-shared")


@pytest.fixture
def layout(binary, tmp_path):
    def report(accesses, *options, **fixed):
        """An access is a variable, an offset, a thread and a data source."""
        data = Recording(Event("mem", RAW_EVENT, 0x1CD, BASIC | ADDR | DATA_SRC | CPU))
        base, places = map_code(data, binary), addresses(binary)
        for name, offset, thread, source in accesses * 40:
            where = {"address": base + places[name] + offset, "tid": 1 + thread, "cpu": thread}
            data.sample(0x1000, data_source=source, **where | fixed)
        return run("mem", "layout", "-i", data.write(tmp_path / "perf.data"), *options)

    return report


def only_type(result):
    (found,) = strict_json(result.stdout)["types"]
    return found


def test_holes_heat_and_an_order_that_the_compiler_agrees_with(layout, tmp_path):
    found = only_type(layout([("wide", 16, 0, LOAD)] * 3 + [("wide", 240, 0, LOAD)], "--json"))
    assert [(f["field"], f["offset"], f["percent"]) for f in found["fields"]] == [
        ("head", 0, 0), ("flag", 8, 0), (None, 9, 0), ("first", 16, 75), ("cold", 24, 0),
        ("high|low", 224, 0), (None, 226, 0), ("large|small", 232, 0), ("second", 240, 25),
        ("tail", 244, 0),
    ]  # fmt: skip
    order = [field["field"] for field in found["proposal"]]
    assert order[:3] == ["head", "first", "second"] and order[-1] == "tail"
    members = {
        "head": "long head", "flag": "char flag", "first": "long first", "cold": "char cold[200]",
        "high|low": "short bits", "large|small": "long large", "second": "int second",
        "tail": "char tail[]",
    }  # fmt: skip
    source = "struct s {" + "".join(members[name] + ";" for name in order) + "};"
    source += f'_Static_assert(sizeof(struct s) == {found["proposed_size"]}, "");'
    for field in found["proposal"]:
        name = members[field["field"]].split()[1].split("[")[0]
        source += f'_Static_assert(__builtin_offsetof(struct s, {name}) == {field["offset"]}, "");'
    execute(tool("gcc"), "-fsyntax-only", "-xc", "-", input=source)


def test_each_writer_gets_a_line_and_readers_another(layout):
    writes = [("queue", 8, 0, STORE), ("queue", 24, 1, STORE), ("queue", 16, 0, STORE)]
    found = only_type(layout([*writes, ("queue", 0, 0, LOAD), ("queue", 0, 1, LOAD)], "--json"))
    lines = {field["field"]: field["line"] for field in found["proposal"]}
    assert lines == {"limit": 0, "name": 0, "produced": 1, "written": 1, "consumed": 2}
    assert "alignas(64)" in found["advice"] and found["proposed_size"] == 192


@pytest.mark.parametrize("threads", [2, 4])
def test_tasks_that_move_between_threads_are_still_different_writers(layout, threads):
    """Half the tasks write each field, and they change threads every few samples."""
    choose, accesses = random.Random(1), []
    for _ in range(20):
        tasks = choose.sample([0, 8] * (threads // 2), threads)
        for _ in range(10):
            order = choose.sample(range(threads), threads) if threads > 2 else [0, 1]
            accesses += [("tight", tasks[thread], thread, STORE) for thread in order]
    found = only_type(layout(accesses, "--json"))
    assert {field["line"] for field in found["proposal"]} == {0, 1}


def test_tasks_that_move_between_any_two_samples_are_too(layout):
    choose = random.Random(1)
    accesses = [("tight", 8 * (n % 2), choose.randrange(2), STORE) for n in range(200)]
    assert {field["line"] for field in only_type(layout(accesses, "--json"))["proposal"]} == {0, 1}


def test_fields_that_every_thread_writes_stay_together(layout):
    choose = random.Random(1)
    accesses = [("tight", choose.choice([0, 8]), n % 2, STORE) for n in range(200)]
    assert not only_type(layout(accesses, "--json"))["proposal"]


def test_fields_that_keep_threads_apart_stay_apart(layout):
    found = only_type(layout([("wide", 16, 0, LOAD), ("wide", 240, 1, LOAD)], "--json"))
    assert not found["proposal"] and "false sharing" in found["advice"]


def test_writers_that_never_met_are_no_all_clear(layout):
    accesses = [("tight", 0, 0, STORE)] + [("tight", 8, 0, STORE)]
    assert "free CPUs" not in only_type(layout(accesses, "--json"))["advice"]
    accesses += [("tight", offset, 1, STORE) for offset in (0, 8)]
    assert "free CPUs" in only_type(layout(accesses, "--json", cpu=0))["advice"]


def test_one_thread_needs_no_padding(layout):
    found = only_type(layout([("tight", 0, 0, STORE), ("tight", 8, 0, STORE)], "--json"))
    assert not found["proposal"] and "No better order" in found["advice"]


def test_formats_and_choosing_a_type(layout):
    accesses = [("tight", 0, 0, LOAD), ("wide", 16, 0, LOAD)]
    result = layout(accesses, "--format", "csv", "--type", "struct tight")
    rows = [
        (r["type"], r["field"], r["percent"]) for r in csv.DictReader(io.StringIO(result.stdout))
    ]
    assert rows == [("tight", "a", "100.00"), ("tight", "b", "0.00")]
    text = layout(accesses).stdout
    assert "(hole)" in text and "wide: 248 bytes" in text
    assert "no sample is in a type named 'x'" in layout(accesses, "--type", "x").stderr


def record(folder, program, scale):
    run(
        "mem", "record", "--method", "timer", "-F", 2000, "-o", folder / "perf.data", program, scale
    )
    return folder / "perf.data"


@needs_counters
@needs_timer
def test_a_lost_address_still_has_a_field_and_says_so(tmp_path):
    data = record(tmp_path, BUILD / "examples" / "linked_list", 0.1)
    result = run("mem", "report", "-i", data, "--json", "--sort", "type,field")
    (event,) = strict_json(result.stdout)["events"]
    row = event["rows"][0]
    assert (row["type"], row["field"], row["object"]) == ("node", "node.next", None)
    assert event["unresolved"] >= event["type_only"] >= row["type_only"] > row["samples"] / 2
    assert re.search(r"\[type only\] +node\.next", run("mem", "report", "-i", data).stdout)


@needs_counters
@needs_timer
@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_a_temporary_has_the_type_of_the_member_that_it_came_from(tmp_path, flags):
    source = """
    struct link { long pad; struct hop *hop; };
    struct hop { long pad[2]; struct link *link; };
    struct link link; struct hop hop;
    struct link *volatile start = &link;
    int main(void) {
        link.hop = &hop, hop.link = &link;
        struct link *at = start;
        for (int i = 0; i < 30000000; i++) at = at->hop->link;
        return !at;
    }
    """
    data = record(tmp_path, build(tmp_path / "hops", source, "-g", flags), 1)
    result = run("mem", "report", "-i", data, "--json", "--sort", "field")
    (event,) = strict_json(result.stdout)["events"]
    assert {"link.hop", "hop.link"} <= {row["field"] for row in event["rows"]}
