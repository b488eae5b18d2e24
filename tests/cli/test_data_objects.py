"""`mem report` names the object and the field at addresses that the compiler itself worked out."""

import re

import pytest
from perfdata_builder import ADDR, BASIC, KERNEL, REGS_USER, SOFTWARE, Event, Recording
from support import execute, run, strict_json, tool

PID = 10
PAGE = 4096
BUILDS = [
    ("gcc", "-O0 -no-pie"),
    ("gcc", "-O2 -gdwarf-4"),
    ("gcc", "-O2 -fPIC -shared"),
    ("clang", "-O2 -fdebug-types-section"),
    ("clang", "-O0 -gdwarf-4"),
    ("s390x-linux-gnu-gcc", "-O2 -gdwarf-4 -nostdlib -shared -fPIC"),
    ("powerpc64le-linux-gnu-gcc", "-O2 -nostdlib -shared -fPIC"),
]

C_TYPES = """
struct inner { int low, high; };
typedef struct { char tag; long value; struct inner pairs[3][2]; } cell;
struct mixed {
    char first; unsigned ready : 1, count : 15; char gap; unsigned char alone : 3;
    union { long whole; struct { int left, right; }; };
    union { char small; long large; } either;
};
cell cells[5000];
volatile struct mixed mixed = { 1 };
const struct inner constant = { 1, 2 };
struct { int x, y; } one, two;
long plain[100];
struct { long n; union { struct { int __lock, __owner; } __data; char __size[40]; } m; } lk;
"""
# The variable, the offset in it, and the field.
C_PROBES = [
    ("cells", "offsetof(cell, tag)", "cell.tag"),
    ("cells", "3", "cell.(padding)"),
    ("cells", "4999 * sizeof(cell) + offsetof(cell, value) + 7", "cell.value"),
    ("cells", "900 * sizeof(cell) + offsetof(cell, pairs[2][1].high)", "cell.pairs.high"),
    ("mixed", "0", "mixed.first"),
    ("mixed", "2", "mixed.{ready|count}"),
    ("mixed", "offsetof(struct mixed, gap)", "mixed.gap"),
    ("mixed", "offsetof(struct mixed, gap) + 1", "mixed.alone"),
    ("mixed", "offsetof(struct mixed, right)", "mixed.{whole|right}"),
    ("mixed", "offsetof(struct mixed, either)", "mixed.either.{small|large}"),
    ("mixed", "offsetof(struct mixed, either) + 4", "mixed.either.large"),
    ("constant", "4", "inner.high"),
    ("one", "4", "one.y"),
    ("two", "0", "two.x"),
    ("plain", "80", None),
    ("lk", "12", "lk.m"),
    ("lk", "40", "lk.m"),
]
CXX_TYPES = """
struct empty {};
struct base { virtual ~base() {} int id; };
namespace app { struct derived : empty, base { static int shared; int own; }; }
struct diamond : virtual base { long near; };
app::derived derived;
diamond far;
struct atomic { long _M_i; };
struct totals { atomic in, out; } totals;
"""
CXX_PROBES = [
    ("derived", "0", "app::derived.(vtable pointer)"),
    ("derived", "8", "app::derived.id"),
    ("derived", "12", "app::derived.own"),
    ("far", "8", "diamond.near"),
    ("far", "24", None),
    ("totals", "8", "totals.out"),
]


def compile_source(folder, compiler, flags, source):
    path = folder / ("demo.cc" if "++" in compiler else "demo.c")
    path.write_text(source)
    execute(tool(compiler), "-g", "-w", *flags.split(), path, "-o", folder / "demo")
    return folder / "demo"


def symbols_of(binary):
    rows = [line.split() for line in execute(tool("nm"), binary).stdout.splitlines()]
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


def evaluate(folder, compiler, types, probes):
    """The offsets, from a native program: all of the 64-bit targets lay these types out alike."""
    prints = "".join(f'printf("%zu ", (size_t)({offset}));' for _, offset, _ in probes)
    source = f"#include <stddef.h>\n#include <stdio.h>\n{types}int main() {{ {prints} }}"
    binary = compile_source(folder, "g++" if "++" in compiler else "gcc", "", source)
    return [int(word) for word in execute(binary).stdout.split()]


def new_recording(arch="x86_64", **event):
    options = {"type": SOFTWARE, "config": 2, "sample_type": BASIC | ADDR, **event}
    recording = Recording(Event("page-faults", **options), arch=arch)
    recording.comm(PID, "demo")
    return recording


def load(recording, binary, with_data):
    """Maps it as the kernel does, with .bss as part of [heap]. Returns the bias."""
    text = execute(tool("readelf"), "-lW", binary).stdout
    bias = 0 if "EXEC (" in text else 0x555500000000
    for *numbers, flags in re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+) (\S+) (...)", text):
        offset, address, in_file, in_memory = (int(number, 16) for number in numbers)
        start, end = bias + address & -PAGE, bias + address + in_file + PAGE - 1 & -PAGE
        protection = 1 | 2 * ("W" in flags) | 4 * ("E" in flags)
        if with_data or "E" in flags:
            recording.mmap2(
                PID, start, end - start, str(binary), offset & -PAGE, protection=protection
            )
        if with_data and in_memory > in_file:
            recording.mmap2(PID, end, in_memory + 64 * PAGE & -PAGE, "[heap]", protection=3)
    return bias


def places(path):
    report = strict_json(
        run("mem", "report", "-i", path, "--json", "--sort", "object,field").stdout
    )
    return [
        (row["object"], row["field"] if "." in (row["field"] or "") else None, row["period"])
        for event in report["events"]
        for row in event["rows"]
    ]


def look_up(recording, folder, samples, **form):
    """The object and field of each sample, which is told from the others by a bit of the period."""
    for index, sample in enumerate(samples):
        recording.sample(**{"pid": PID, "period": 1 << index, **sample})
    rows = places(recording.write(folder / "perf.data", **form))
    return [next(row[:2] for row in rows if row[2] >> bit & 1) for bit in range(len(samples))]


def check_globals(folder, compiler, flags, types, probes, with_data=True):
    offsets = evaluate(folder, compiler, types, probes)
    binary = compile_source(folder, compiler, flags, types + "int main() { return 0; }")
    arch = {"s390x": "s390x", "powerpc64le": "ppc64le"}.get(compiler.split("-")[0], "x86_64")
    recording = new_recording(arch)
    bias, symbols = load(recording, binary, with_data), symbols_of(binary)
    samples = [
        {"ip": bias + symbols["main"], "address": bias + symbols[name] + offset}
        for (name, _, _), offset in zip(probes, offsets)
    ]
    found = look_up(recording, folder, samples, big_endian=arch == "s390x")
    assert found == [(name, field) for name, _, field in probes]


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_fields_of_globals(tmp_path, compiler, flags):
    check_globals(tmp_path, compiler, flags, C_TYPES, C_PROBES)


def test_globals_need_no_data_mappings(tmp_path):
    check_globals(tmp_path, "gcc", "-O2", C_TYPES, C_PROBES, with_data=False)


@pytest.mark.parametrize("compiler, flags", [("g++", "-O0"), ("clang++", "-O2")])
def test_fields_of_classes(tmp_path, compiler, flags):
    check_globals(tmp_path, compiler, flags, CXX_TYPES, CXX_PROBES)


def test_without_debug_information_objects_have_no_fields(tmp_path):
    probes = [(name, offset, None) for name, offset, _ in C_PROBES]
    check_globals(tmp_path, "gcc", "-O2 -g0", C_TYPES, probes)
    assert "build it with -g" in run("mem", "report", "-i", tmp_path / "perf.data").stderr


def test_a_static_and_the_heap_past_it(tmp_path):
    source = "int main() { static volatile struct pair { int a, b; } kept; return kept.b++; }"
    binary = compile_source(tmp_path, "gcc", "-O0", source)
    recording = new_recording()
    bias, symbols = load(recording, binary, True), symbols_of(binary)
    addresses = [symbols["kept.0"] + 4, symbols["_end"] + 2 * PAGE]
    found = look_up(recording, tmp_path, [{"address": bias + address} for address in addresses])
    assert found == [("kept", "pair.b"), ("[heap]", None)]


def test_stacks_mappings_and_the_rest(tmp_path):
    stack, anonymous, file = 0x7FFC00000000, 0x7F0000000000, 0x7E0000000000
    recording = new_recording(sample_type=BASIC | ADDR | REGS_USER, regs_user=1 << 7)
    recording.mmap2(PID, stack, 33 * PAGE, "[stack]", protection=3)
    recording.mmap2(PID, anonymous, 64 * PAGE, "//anon", protection=3)
    recording.mmap2(PID, file, PAGE, "/data/table.bin", protection=1)
    recording.fork(PID, PID, tid=11)
    cases = [
        ("[stack]", {"address": stack + 8}),
        ("[stack]", {"address": stack - 500 * PAGE}),
        (None, {"address": stack - (1 << 30)}),
        ("[anon]", {"address": anonymous + PAGE}),
        ("[anon]", {"address": anonymous, "tid": 11, "registers": [anonymous + 9 * PAGE]}),
        (
            "[thread stack]",
            {"address": anonymous + 8 * PAGE, "tid": 11, "registers": [anonymous + 7 * PAGE]},
        ),
        (
            "[anon]",
            {"address": anonymous + 63 * PAGE, "tid": 11, "registers": [anonymous + 7 * PAGE]},
        ),
        ("table.bin", {"address": file + 8}),
        (None, {"address": file + PAGE}),
        ("[kernel]", {"address": 0xFFFF888000001000, "cpumode": KERNEL}),
    ]
    found = look_up(recording, tmp_path, [sample for _, sample in cases])
    assert [name for name, _ in found] == [name for name, _ in cases]


# Every block is fresh from the kernel, and every store is the first touch of its page.
HEAP_SOURCE = """#include <stdlib.h>
#define COUNT 64
struct page { char before[5000]; volatile long hot; char after[3184]; };
struct packet { long length; volatile char bytes[]; };
struct page *global;
struct holder { long count; struct page *pages; } holder;
__attribute__((noinline)) void touch(volatile char *bytes) {
    for (int i = 0; i < COUNT; i++) bytes[i * sizeof(struct page) + 5000] = 1;
}
__attribute__((noinline)) void use(struct page *page) { page->hot = 1; }
void *volatile opaque;
int main() {
    struct page *local = (struct page *)malloc(COUNT * sizeof(struct page));
    touch((char *)local);
    global = (struct page *)malloc(COUNT * sizeof(struct page));
    touch((char *)global);
    holder.pages = (struct page *)malloc(COUNT * sizeof(struct page));
    touch((char *)holder.pages);
    struct page *odd = (struct page *)malloc(COUNT * sizeof(struct page) + 24);
    touch((char *)odd);
    struct packet *packet = (struct packet *)malloc(COUNT * sizeof(struct page) + 3);
    touch((char *)packet);
    opaque = malloc(COUNT * sizeof(struct page));
    touch((char *)opaque);
    return !local + !odd + !packet;
}
"""
CXX_HEAP_SOURCE = """#include <vector>
struct page { char before[5000]; volatile long hot; char after[3184]; page() { hot = 1; } };
struct base { virtual ~base() {} long id; };
struct derived : base { volatile char bytes[1 << 19]; derived() { for (auto &b : bytes) b = 1; } };
base *volatile kept;
int main() {
    std::vector<page> pages(64);
    kept = new derived;
    return pages[3].hot - 1;
}
"""


def record_heap(folder, compiler, flags, source):
    """The most touched field of each allocation site, by its line."""
    binary = compile_source(folder, compiler, flags, source)
    path = folder / "perf.data"
    result = run(
        "mem", "record", "--heap", "--method", "faults", "-o", path, "--", binary, status=None
    )
    if result.returncode == 125 and "perf_event_paranoid" in result.stderr:
        pytest.skip("may not sample")
    assert result.returncode == 0, result.stderr
    sites = {}
    for name, field, _ in places(path):
        if match := re.fullmatch(r"heap: main \(demo\.cc?:(\d+)\)", name):
            sites.setdefault(int(match[1]), field)
    return sites


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_heap_blocks_take_the_type_that_receives_them(tmp_path, compiler, flags):
    assert record_heap(tmp_path, compiler, flags, HEAP_SOURCE) == {
        13: "page.hot",
        15: "page.hot",
        17: "page.hot",
        19: None,
        21: "packet.bytes",
        23: None,
    }


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_containers_are_named_after_their_user(tmp_path, compiler):
    sites = record_heap(tmp_path, compiler, "-O2", CXX_HEAP_SOURCE)
    assert sites[7] == "page.hot"
    assert sites[8] in (None, "derived.bytes")
