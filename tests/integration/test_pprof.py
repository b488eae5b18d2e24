"""Exports as Go's own pprof reads them."""

import re

import binaries
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, Event, Recording
from report_stacks import Stacks
from support import execute, run, tool

SOURCE = """volatile int sink;
static inline __attribute__((always_inline)) void inner(void) { sink = 1; }
void outer(void) { inner(); }
int main(void) { outer(); }
"""


def export(folder, *arguments):
    path = folder / "profile.pb.gz"
    run("report", *arguments, "--format", "pprof", "-o", path)
    offline = {"GOPROXY": "off", "GOFLAGS": "", "GOTOOLCHAIN": "local"}
    return lambda *words: execute(tool("go"), "tool", "pprof", *words, path, env=offline).stdout


def top(text):
    """Each name's flat and cumulative value."""
    rows = [line.split(None, 5) for line in text.split("cum%\n")[1].splitlines()]
    return {row[5]: (row[0], row[3]) for row in rows}


def test_periods_and_labels(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.recording.comm(20, b"odd\x1b\xff", tid=21)
    stacks.add("main;a", 100).add("main;a", 100).add("main;a", 100, pid=0)
    stacks.add("main;b", 700, pid=20, tid=21)
    pprof = export(tmp_path, *stacks.arguments())
    assert top(pprof("-top")) == {"b": ("700", "700"), "a": ("300", "300"), "main": ("0", "1000")}
    assert list(top(pprof("-top", "-tagfocus", "tid=21"))) == ["b", "main"]
    tags = pprof("-tags")
    assert r"(70.00%): odd\x1b\xff" in tags and "(20.00%): demo" in tags
    assert "(10.00%): 0" in tags and "(70.00%): 20" in tags


def test_each_event_is_a_sample_type(tmp_path):
    stacks = Stacks(tmp_path, Event("idle"), Event("cpu-clock", type=1), Event("cycles"))
    stacks.add("a", 5_000_000, event=1).add("b", 40, event=2)
    pprof = export(tmp_path, *stacks.arguments())
    assert "\ncpu-clock/nanoseconds[dflt] cycles/count\n" in pprof("-raw")
    assert top(pprof("-top")) == {"a": ("5ms", "5ms")}
    assert top(pprof("-top", "-sample_index=cycles")) == {"b": ("40", "40")}


def test_mappings_lines_and_inlined_calls(tmp_path):
    program = binaries.build(tmp_path / "program", SOURCE, "-g", "-O1", "-fno-inline")
    build_id, addresses = binaries.build_id(program), binaries.addresses(program)
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    base = binaries.map_code(recording, program, build_id=build_id)
    recording.mmap2(1, 0x400000, 0x1000, "/no/such/library.so")
    chain = [base + addresses["outer"], base + addresses["main"] + 1]
    recording.sample(chain[0], period=9, callchain=[CONTEXT_USER, *chain])
    recording.sample(0x400010, period=20)
    pprof = export(tmp_path, recording.write(tmp_path / "perf.data"))
    raw = pprof("-raw")
    offset, address, size = binaries.code_segment(program)
    assert f"\n1: {address:#x}/{address + size:#x}/{offset:#x} {program} {build_id.hex()}" in raw
    assert f": {addresses['outer']:#x} M=1 inner " in raw
    lines = {
        re.sub(r" \S*stdin>", "", key): row for key, row in top(pprof("-top", "-lines")).items()
    }
    assert lines == {
        "inner:2 (inline)": ("9", "9"),
        "outer:3": ("0", "9"),
        "main:4": ("0", "9"),
        "[library.so]": ("20", "20"),
    }


def test_no_samples(tmp_path):
    assert "cycles/count" in export(tmp_path, *Stacks(tmp_path).arguments())("-raw")
