"""Names for code that was compiled as it ran. Recordings are synthetic unless said."""

import os
import platform
import random
from collections import Counter
from pathlib import Path

import pytest
from binaries import build
from jitdump_builder import V8_MARK, JitDump
from perfdata_builder import Event, Recording
from support import run, run_json, tool

CLOCK_MONOTONIC = 1
MAP_SHARED, MAP_PRIVATE = 1, 2
UNKNOWN = "[unknown]"


@pytest.fixture
def script(tmp_path):
    """What `script` shows for samples, each an address and a time, and its warnings."""

    def shown(samples, *, dump=None, map=None, clock=CLOCK_MONOTONIC, fields="ip,sym", **memory):
        recording = Recording(Event(clock=clock))
        (tmp_path / "tmp").mkdir(exist_ok=True)
        if dump:
            (tmp_path / "jit-7.dump").write_bytes(dump.data)
            recording.mmap2(1, 0x900000, 0x1000, "/jit-7.dump", time=1)
        if map is not None:
            (tmp_path / "tmp/perf-1.map").write_bytes(map.encode())
        recording.mmap2(1, 0x1000, 0x10000, memory.pop("path", "//anon"), time=2, **memory)
        for address, time in samples:
            recording.sample(address, time=time)
        path = recording.write(tmp_path / "perf.data")
        result = run("script", "-i", path, "-F", fields, "--symfs", tmp_path)
        lines = [line.strip() for line in result.stdout.splitlines()]
        if fields == "ip,sym":
            assert [int(line.split()[0], 16) for line in lines] == [at for at, _ in samples]
            lines = [line.split(None, 1)[1] for line in lines]
        return lines, result.stderr

    return shown


def in_turn(addresses):
    return [(address, 10 + index) for index, address in enumerate(addresses)]


def test_later_lines_of_a_map_override_with_a_warning(script):
    text = "1000 100 old\n1200 10 gone\n1040 10 inner\n11f0 40 over it\n1000 8 f\n"
    places = {0x1000: "f", 0x1008: "old", 0x1040: "inner", 0x1050: "old", 0x1100: UNKNOWN}
    places |= {0x1200: "over it", 0x1230: UNKNOWN}
    names, warnings = script(in_turn(places), map=text)
    assert names == list(places.values())
    assert "may be wrong: it reused addresses" in warnings and "--perf-prof" in warnings


def test_overlaps_that_change_no_sampled_name_get_no_warning(script):
    text = "1000 10 f\n1000 10 f\n2000 10 g\n2000 10 h\n"
    assert script(in_turn([0x1008]), map=text) == (["f"], "")


@pytest.mark.parametrize(
    "text",
    ["\ufeff10a0 1f a b\r\n\r\n", "0x00000000000010A0 0x1F a b", "1 1 f\r 10a0\t1f  a b \n"],
)
def test_maps_as_runtimes_and_editors_write_them(script, text):
    assert script(in_turn([0x10BE, 0x10BF]), map=text) == (["a b", UNKNOWN], "")


def test_bad_lines_are_skipped_with_a_warning(script):
    names, warnings = script(in_turn([0x1000, 0x1010]), map="1000 10 f\nnonsense\n1010 1")
    assert names == ["f", UNKNOWN] and "perf-1.map:2: skipped 2 lines" in warnings


def test_an_empty_map_gets_a_warning(script):
    assert "perf-1.map is empty" in script([(0x1000, 10)], map="")[1]


def test_a_large_shuffled_map_with_a_very_long_line(script):
    names = {0x1000 + 4 * index: f"function {index}" for index in range(16000)}
    names[0x2000] = "x" * 200_000
    lines = [f"{address:x} 4 {name}\r\n" for address, name in names.items()]
    random.Random(1).shuffle(lines)
    assert script(in_turn(names), map="".join(lines)) == (list(names.values()), "")


@pytest.mark.parametrize(
    "path, protection, flags",
    [
        ("/memfd:doublemapper (deleted)", 5, MAP_SHARED),
        ("/memfd:code (deleted)", 5, MAP_PRIVATE),
        ("/dev/zero (deleted)", 7, MAP_SHARED),
        ("/dev/shm/code", 5, MAP_SHARED),
        ("/SYSV00000000 (deleted)", 7, MAP_SHARED),
        ("/tmp/#1234 (deleted)", 5, MAP_PRIVATE),
        ("[anon:dalvik-jit-code-cache]", 5, MAP_PRIVATE),
        ("/cache.bin", 5, MAP_PRIVATE),
    ],
)
def test_code_in_any_kind_of_mapping(tmp_path, script, path, protection, flags):
    (tmp_path / "cache.bin").write_bytes(bytes(64))
    memory = {"path": path, "protection": protection, "flags": flags}
    assert script([(0x2008, 10)], map="2000 10 f\n", **memory) == (["f"], "")


def test_code_in_a_programs_own_data(script):
    memory = {"path": "/bin/vm", "protection": 7, "build_id": bytes(range(20))}
    assert script([(0x2008, 10)], map="2000 10 f\n", **memory) == (["f"], "")


def test_a_deleted_library_is_not_taken_for_the_jits(script):
    _, warnings = script([(0x2008, 10)], map="50000 10 f\n", path="/lib/a.so (deleted)")
    assert "no symbols for a.so" in warnings


def reusing(**form):
    dump = JitDump(**form)
    first = dump.load(100, 0x1000, 0x40, "first")
    dump.record(4, 150, bytes(24))
    dump.move(200, first, 0x1000, 0x2000)
    dump.load(400, 0x1020, 0x40, "third")
    dump.load(300, 0x1000, 0x40, "second")
    return dump


@pytest.mark.parametrize("big_endian", [False, True])
def test_a_jitdump_names_code_by_time_and_follows_moves(script, big_endian):
    expected = {
        (0x1030, 99): UNKNOWN,
        (0x1030, 100): "first",
        (0x2030, 199): UNKNOWN,
        (0x2030, 200): "first",
        (0x1030, 300): "second",
        (0x1030, 400): "third",
        (0x1010, 401): "second",
        (0x3000, 402): "only in the map",
    }
    text = "1000 40 second\n3000 8 only in the map\n"
    shown = script(expected, dump=reusing(big_endian=big_endian), map=text)
    assert shown == (list(expected.values()), "")
    rows = run_json("report", "-i", "perf.data", "--symfs", ".", "--sort", "symbol")
    counts = {row["symbol"]: row["samples"] for row in rows["events"][0]["rows"]}
    assert (counts["first"], counts["second"], counts["third"]) == (2, 2, 1)


def test_random_histories_agree_with_a_plain_search(script):
    chance, dump, loads = random.Random(2), JitDump(), []
    for time in range(10, 3000, 10):
        loads.append((time, 0x1000 + chance.randrange(0x800), chance.choice([1, 16, 60, 700])))
        dump.load(*loads[-1], f"f{time}")
    samples = [(0x1000 + chance.randrange(0x900), time) for time in range(5, 3100)]

    def name(address, now):
        held = [time for time, at, size in loads if time <= now and at <= address < at + size]
        return f"f{max(held)}" if held else UNKNOWN

    assert script(samples, dump=dump)[0] == [name(*sample) for sample in samples]


@pytest.mark.parametrize(
    "clock, flags, fix", [(None, 0, "-k monotonic"), (4, 0, "-k monotonic"), (1, 1, "TIMESTAMP")]
)
def test_another_clock_gives_the_last_name_with_a_warning(script, clock, flags, fix):
    assert script([(0x2000, 10)], dump=reusing(flags=flags), clock=clock) == (["first"], "")
    names, warnings = script([(0x1000, 110)], dump=reusing(flags=flags), clock=clock)
    assert names == ["second"] and "may be wrong" in warnings and fix in warnings


def test_a_cut_jitdump_keeps_its_start_with_a_warning(script):
    dump = reusing()
    dump.data = dump.data[:-5]
    names, warnings = script([(0x1000, 110)], dump=dump)
    assert names == ["first"] and "jit-7.dump is cut short" in warnings


def test_the_jitdump_of_a_later_run_gives_no_names(script):
    dump = JitDump()
    dump.load(60 * 10**9, 0x1000, 16, "later")
    names, warnings = script([(0x1000, 110)], dump=dump)
    assert names == [UNKNOWN] and "a later run" in warnings


@pytest.mark.parametrize("mark, added", [(0, 0), (0, 64), (V8_MARK, 64)])
def test_source_lines_move_with_their_code(script, mark, added):
    dump = JitDump(mark=mark)
    rows = [(added, 3, b"/src/a.x"), (added + 8, 4, b"\xff"), (added + 70, 9, b"/src/b.x")]
    dump.lines(100, 0x1000, rows)
    dump.move(200, dump.load(100, 0x1000, 0x80, "f"), 0x1000, 0x2000)
    samples = [(0x1007, 110), (0x1008, 120), (0x2045, 210), (0x2046, 220)]
    lines, _ = script(samples, dump=dump, fields="ip,srcline")
    assert lines[1::2] == ["a.x:3", "a.x:4", "a.x:4", "b.x:9"]


def test_file_names_that_v8_freed_before_it_wrote_them(script):
    own, other = b"/srv/application/main.js", b"/srv/application/util.js"
    freed = [b"E\xd4\x02" + bytes(13) + name[16:] for name in (own, other, other + b"on", own)]
    dump = JitDump(mark=V8_MARK)
    dump.lines(100, 0x1000, [(64 + 8 * row, 1 + row, name) for row, name in enumerate(freed)])
    dump.load(100, 0x1000, 0x80, f"JS:*f {own.decode()}:1:13")
    samples = [(0x1000 + 8 * row, 110 + row) for row in range(4)]
    lines, _ = script(samples, dump=dump, fields="ip,srcline")
    assert [line for line in lines if ".js" in line] == ["main.js:1", "main.js:4"]


PHASES = """
function phase(name) {
  for (let k = 0; k < 4; k++) {
    let f = eval(`(function ${name}${k}(n) {
      let s = ${k}; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; })`);
    for (let i = 0; i < 1000; i++) f(20000);
    f = null; gc();
  }
}
function hot(n) {
  let s = 0;
  for (let i = 0; i < n; i++) s = (s * 31 + i) % 1000003;
  return s;
}
phase('early'); for (let i = 0; i < 4; i++) gc();
console.log(Number(process.hrtime.bigint()) / 1e9, process.pid);
phase('late');
for (let i = 0; i < 500; i++) hot(20000);
"""


def test_real_node_by_time_and_by_line():
    Path("phases.js").write_text(PHASES)
    node = (tool("node"), "--expose-gc", "--perf-prof", "phases.js")
    recorded = run("record", "-q", "-e", "cpu-clock:u", "-k", "monotonic", "-F", 2000, *node)
    middle, pid = recorded.stdout.split()
    assert not os.path.exists(f"/tmp/perf-{pid}.map")

    def samples(key, *options):
        found = Counter()
        for row in run_json("report", "--sort", key, *options)["events"][0]["rows"]:
            found[row[key].split()[0].split(":", key == "symbol")[-1].lstrip("*^~+")] += row[
                "samples"
            ]
        return found

    before, after = (samples("symbol", "--time", span) for span in (f",{middle}", f"{middle},"))
    for k in range(4):
        assert before[f"early{k}"] and not before[f"late{k}"]
        assert after[f"late{k}"] and not after[f"early{k}"]
    assert samples("srcline")["phases.js:12"] > after["hot"] / 2 > 0


TRAMPOLINE = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
volatile long sum;
void hot(void) { for (long i = 0; i < 100000000; i++) sum += i; }
int main(void) {
    FILE *dump = fopen("jit-1.dump", "r");
    char *code = mmap((void *)0x70000000, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
    memcpy(code, "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3", 11);
    ((void (*)(void (*)(void)))code)(hot);
    return sum == 1;
}
"""
# As Python 3.13 writes it for the same code: the stack is 8 bytes deeper from offset 4 to 10.
EH_FRAME = bytes.fromhex(
    "1400000000000000 017a520001781001 1b0c070890010000"
    "140000001c000000 d0ffffff0b000000 00440e10460e0800"
)


def record_through_trampoline():
    dump = JitDump()
    dump.record(4, 1, dump.pack.words(len(EH_FRAME) + 24, 24, 0) + EH_FRAME + bytes(24))
    dump.load(1, 0x70000000, 11, "py::call")
    Path("jit-1.dump").write_bytes(dump.data)
    program = build(Path("app").resolve(), TRAMPOLINE, "-O1", "-fomit-frame-pointer")
    run("record", "-q", "-e", "cpu-clock:u", "-F", 500, "--call-graph", "dwarf", program)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
def test_a_real_stack_is_unwound_by_the_jitdumps_rules():
    record_through_trampoline()
    assert ";main;py::call;hot " in run("report", "--format", "folded").stdout


def test_a_jitdump_that_lags_behind_a_pipe_gets_a_warning():
    dump, recording = reusing(), Recording(Event(clock=CLOCK_MONOTONIC))
    Path("jit-7.dump").write_bytes(dump.data[:-5])
    recording.mmap2(1, 0x900000, 0x1000, os.path.abspath("jit-7.dump"), time=1)
    recording.mmap2(1, 0x1000, 0x10000, "//anon", time=2)
    recording.sample(0x1000, time=500)
    result = run("script", "-i", "-", input=recording.to_bytes(pipe=True), text=False)
    assert b"first" in result.stdout and b"written later than its samples" in result.stderr


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
