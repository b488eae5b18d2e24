"""A recording with its names embedded gives the same reports with no other file."""

import os
import re
import resource
import shutil
import struct
from pathlib import Path

import perfdata_builder as b
import pytest
from binaries import addresses, build, build_id, map_code
from containers import forget_cache, hottest
from counting import needs_counters
from jitdump_builder import JitDump
from live_faults import limit
from perfdata_builder import Event, Recording
from support import FIXTURES, execute, run, shared_cases, tool

TEXT = 0xFFFFFFFF81000000
SOURCE = """
#include <time.h>
namespace shop {
static inline __attribute__((always_inline)) void weigh() {
    for (volatile int i = 0; i < 1000000;) i = i + 1;
}
void __attribute__((noinline)) pack(int) { weigh(); }
void __attribute__((noinline)) never_sampled() { asm(""); }
}
int main() { while (clock() < CLOCKS_PER_SEC / 20) shop::pack(1); }
"""
VIEWS = [
    "script",
    "script -F +srcline --inline --no-demangle",
    "report --sort comm,dso,symbol,srcline --children",
    "report --format folded --inline",
    "report --stats",
]
STORED = FIXTURES / "recordings" / "embedded-1.data"
only_on_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86-64 code")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shop(path):
    flags = ["-O1", "-g", f"-fdebug-prefix-map={Path.cwd()}=/src"]
    return build(Path(path), f'#line 1 "shop.cc"\n{SOURCE}', *flags, compiler="g++", language="c++")


def views(path, *options):
    results = [run(*view.split(), "-i", path, *options) for view in VIEWS]
    return [(one.stdout + one.stderr).replace(str(path), "FILE") for one in results]


def synthetic(**form):
    """A copied stack, the kernel, and a file-backed JIT that reuses an address, under root/."""
    program = shop("root/bin/shop")
    at = addresses(program)
    fields = b.BASIC | b.CALLCHAIN | b.REGS_USER | b.STACK_USER
    recording = Recording(Event(sample_type=fields, regs_user=0x1C0, stack_user=32, clock=1))
    recording.mmap(-1, TEXT, 1 << 24, "[kernel.kallsyms]_text", TEXT, cpumode=b.KERNEL)
    recording.comm(1, "shop")
    base = map_code(recording, program, name="/bin/shop", build_id=build_id(program))
    recording.mmap2(1, 0x900000, 0x1000, "/jit-1.dump")
    recording.mmap2(1, 0x1000, 0x1000, "/cache.bin")
    dump = JitDump()
    dump.lines(100, 0x1000, [(0, 7, b"early.js"), (0x40, 8, b"early.js")])
    dump.load(100, 0x1000, 0x40, "early")
    dump.load(10**6, 0x1000, 0x40, "late")
    Path("root/jit-1.dump").write_bytes(dump.data)
    Path("root/cache.bin").write_bytes(bytes(64))
    Path("root/kallsyms").write_text(
        f"{TEXT:x} T _text\n{TEXT + 256:x} T do_work\n{TEXT + 4096:x} T _etext\n"
    )
    ip, order = base + at["_ZN4shop4packEi"], ">" if form.get("big_endian") else "<"
    stack = struct.pack(f"{order}4Q", base + at["main"] + 1, 0, 0, 0)
    user = {"registers": [0, 0x7000, ip], "stack": stack}
    recording.sample(ip, **user)
    recording.sample(TEXT + 300, cpumode=b.KERNEL, callchain=[b.CONTEXT_KERNEL, TEXT + 300], **user)
    for time in 10**5, 10**7:
        recording.sample(0x1010, time=time, callchain=[b.CONTEXT_USER, 0x1010])
    return recording.write(Path("plain.data"), **form)


WITH_FILES = ["--symfs", "root", "--kallsyms", "root/kallsyms"]


def assert_is_the_shop(path):
    folded = run("report", "-i", path, "--format", "folded").stdout
    assert sorted(line.split()[0] for line in folded.splitlines()) == [
        "shop;early",
        "shop;late",
        "shop;main;shop::pack;weigh",
        "shop;main;shop::pack;weigh;do_work",
    ]
    lines = run("report", "-i", path, "--sort", "srcline").stdout
    assert "shop.cc:5" in lines and "early.js:7" in lines


@only_on_x86
@pytest.mark.parametrize(
    "form",
    [{}, {"pipe": True, "compression": 81}, {"big_endian": True}],
    ids=["file", "zstd stream", "big-endian"],
)
def test_every_kind_of_name_in_every_form_of_file(form):
    plain = synthetic(**form)
    before = views(plain, *WITH_FILES)
    run("embed", "-i", plain, "-o", "whole.data", *WITH_FILES)
    shutil.rmtree("root")
    assert views("whole.data") == before
    assert_is_the_shop("whole.data")
    assert Path("whole.data").read_bytes().startswith(plain.read_bytes())


def test_version_1_stays_readable_and_can_be_embedded_again():
    assert_is_the_shop(STORED)
    run("embed", "-i", shutil.copy(STORED, "same.data"), "-o", "same.data")
    assert_is_the_shop("same.data")
    assert Path("same.data").read_bytes().count(b"PMUKTAIL") == 1


def test_only_what_was_sampled_is_disclosed():
    data = STORED.read_bytes()
    start, size = struct.unpack("<QQ", data[-24:-8])
    frame = data[start + 56 : start + 48 + size]
    plain = execute(tool("zstd"), "-d", input=frame, text=False).stdout
    assert b"4pack" in plain and b"never_sampled" not in plain


@pytest.mark.parametrize(
    "where, byte, words", [(48, 9, "newer pmukit"), (99, 0, "damaged"), (-15, 99, "damaged")]
)
def test_names_that_cannot_be_read_cost_no_sample(where, byte, words):
    data = bytearray(STORED.read_bytes())
    data[where if where < 0 else struct.unpack("<Q", data[-24:-16])[0] + where] = byte
    Path("perf.data").write_bytes(data)
    result = run("script", "-F", "ip,sym", "-G")
    assert words in result.stderr and len(result.stdout.splitlines()) == 4


@only_on_x86
def test_a_missing_binary_is_named_and_can_be_given_later():
    plain = synthetic()
    os.rename("root/bin", "bin")
    result = run("embed", "-i", plain, "-o", "perf.data", *WITH_FILES)
    assert "no symbols for shop" in result.stderr and "no symbols for shop" in run("report").stderr
    folded = run("report", "--format", "folded", "--symfs", ".").stdout
    assert "shop::pack;weigh;do_work" in folded


def test_doubts_about_names_are_kept():
    recording = Recording(Event())
    recording.mmap2(1, 0x1000, 0x1000, "//anon")
    recording.sample(0x1008)
    Path("tmp").mkdir()
    Path("tmp/perf-1.map").write_text("1000 10 old\n1000 10 new\n")
    run("embed", "-i", recording.write(Path("plain.data")), "-o", "perf.data", "--symfs", ".")
    assert hottest() == "new" and "may be wrong" in run("report").stderr


def test_a_failure_leaves_the_earlier_output():
    Path("out").write_text("earlier")
    run("embed", "-i", "missing", "-o", "out", status=2)
    run(
        "embed",
        "-i",
        STORED,
        "-o",
        "out",
        status=None,
        preexec_fn=limit(resource.RLIMIT_FSIZE, 500),
    )
    assert Path("out").read_text() == "earlier"


@needs_counters
@pytest.mark.parametrize("options", ["--call-graph dwarf -z", "-g -N"])
def test_a_real_recording_outlives_its_program(options):
    shop("shop")
    env = {"TMPDIR": str(Path.cwd())}
    run("record", "-e", "cpu-clock", "--embed", *options.split(), "./shop", env=env)
    data = Path("perf.data").read_bytes()
    Path("plain.data").write_bytes(data[: struct.unpack("<Q", data[-24:-16])[0]])
    before = views("plain.data")
    os.remove("shop")
    forget_cache()
    Path("empty").mkdir()
    assert views("perf.data", "--symfs", "empty") == before and hottest() == "shop::pack"
    assert not list(Path().glob("pmukit-*"))


@needs_counters
@pytest.mark.parametrize("output", ["plain.data", "-"])
def test_perf_reads_the_same_samples(output):
    result = run("record", "-e", "cpu-clock:u", "-o", output, shop("shop").resolve(), text=False)
    if output == "-":
        Path("plain.data").write_bytes(result.stdout)
    run("embed", "-i", output, "-o", "whole.data", input=result.stdout, text=False)
    plain, whole = (execute(tool("perf"), "script", "-i", f"{n}.data") for n in ("plain", "whole"))
    assert "shop::pack" in whole.stdout and (whole.stdout, whole.stderr) == (plain.stdout, "")
    assert Path("whole.data").stat().st_mode & 0o077 == 0


DATA = """
#include <pthread.h>
#include <stdlib.h>
struct node { struct node *next; char cold[100]; long value; };
struct { long mine, yours; } counts;
void *count(void *own) {
    for (int i = 0; i < 3000000; i++) __sync_fetch_and_add((long *)own, 1);
    return own;
}
__attribute__((noinline)) void visit(volatile struct node *node) { node->value += !node->next; }
int main(void) {
    struct node *nodes = calloc(65536, sizeof(*nodes));
    pthread_t other;
    pthread_create(&other, 0, count, &counts.yours), count(&counts.mine), pthread_join(other, 0);
    for (int i = 0; i < 3000000; i++) visit(&nodes[i * 37 % 65536]);
    return !counts.mine;
}
"""
DATA_VIEWS = [
    "mem report",
    "mem report --json --sort object,field,type,address,srcline",
    "mem report --heap-stacks --sort object --symbols visit",
    "mem layout --json",
    "c2c report --json",
    "annotate --stdio",
]


@needs_counters
@only_on_x86
def test_data_has_its_names_without_the_program_or_the_heap_log():
    def data_views(*options):
        results = [run(*view.split(), *options) for view in DATA_VIEWS]
        return [one.stdout + one.stderr for one in results]

    program = build(Path("data"), DATA, "-O1", "-g", "-pthread", "-fno-builtin")
    run("mem", "record", "-N", "--heap", "--method", "timer", "-F", 2000, program.resolve())
    before = data_views()
    assert "heap: main" in before[1] and '"value"' in before[3] and "node.value" in before[5]
    Path("empty").mkdir()
    run("embed", "-o", "perf.data")
    program.unlink()
    os.remove("perf.data.heap")
    assert data_views("--symfs", "empty") == before
    run("embed", "-o", "perf.data", "--symfs", "empty")
    assert data_views("--symfs", "empty") == before


def test_the_accesses_of_version_1_stay_readable():
    stored = STORED.with_name("embedded-accesses-1.data")
    assert re.search(r"heap: main .* node\.value", run("mem", "report", "-i", stored).stdout)
    assert "node: 120 bytes, 4 in holes" in run("mem", "layout", "-i", stored).stdout


@pytest.mark.parametrize("lost", [1, 72, 150])
def test_a_file_that_was_cut_in_its_names_says_so(lost):
    Path("perf.data").write_bytes(STORED.read_bytes()[:-lost])
    result = run("script", "-F", "ip,sym", "-G")
    assert "cut short, so the names" in result.stderr and len(result.stdout.splitlines()) == 4


@pytest.mark.parametrize("path", shared_cases("recordings/**/*.data*"))
def test_other_peoples_recordings_read_the_same(path):
    if run("embed", "-i", path, "-o", "whole.data", status=None).returncode:
        assert path.is_dir() or run("script", "-i", path, status=None).returncode
    else:
        assert run("script", "-i", "whole.data").stdout == run("script", "-i", path).stdout
