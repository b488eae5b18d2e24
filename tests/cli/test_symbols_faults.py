"""Recordings and binaries that name files which would hang, fill the memory or mislead."""

import gzip
import lzma
import os
import platform
import re
import resource
import shutil
import socket
import struct
from pathlib import Path

import pytest
from binaries import PROGRAM, addresses, assemble, build, map_code, readelf
from counting import needs_root
from perfdata_builder import ADDR, BASIC, KERNEL, SOFTWARE, Event, Recording
from support import PMUKIT, execute, run, tool

SOURCE = """
struct pair { long first, second; } pairs[8];
static inline __attribute__((always_inline)) long inner(int x) { return pairs[x].second; }
long work(int x) { return inner(x); }
"""
LIBRARY = ("-shared", "-fPIC", "-nostdlib", "-g", "-O2")
NOBODY = 65534
slow = pytest.mark.skipif(
    not os.environ.get("PMUKIT_ALL_FAULTS"), reason="needs PMUKIT_ALL_FAULTS=1"
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "a.so", SOURCE, *LIBRARY)


def faults():
    recording = Recording(Event("page-faults", SOFTWARE, 2, BASIC | ADDR), arch=platform.machine())
    recording.hostname = platform.node()
    return recording


def record(path, **options):
    """One sample in work(), at pairs[0].second."""
    recording, symbols = faults(), addresses(path)
    base = map_code(recording, path, **options)
    recording.sample(base + symbols["work"], address=base + symbols["pairs"] + 8)
    return recording.write(Path("perf.data"))


def record_module(path, offset):
    recording, start = faults(), 0xFFFFFFFFC0000000
    recording.mmap(-1, start, 0x10000, str(path), cpumode=KERNEL)
    recording.sample(start + offset, cpumode=KERNEL)
    recording.write(Path("perf.data"))


def section_offset(path, name):
    return int(re.search(rf" \.{name} +\w+ +\w+ (\w+)", readelf("-S", path))[1], 16)


def traced_report(*options, **env):
    """The system calls of `mem report`."""
    if execute(tool("strace"), "true", status=None).returncode:
        pytest.skip("needs to trace a process")
    words = ["strace", "-fy", "-o", "calls", *options, PMUKIT, "mem", "report"]
    assert "pair.second" in execute(*words, env={"ASAN_OPTIONS": "detect_leaks=0", **env}).stdout
    return Path("calls").read_text()


def sparse(path, size=1 << 36):
    try:
        os.truncate(path, size)
    except OSError:
        pytest.skip("needs a file system with large sparse files")


@pytest.mark.parametrize(
    "path, cause",
    [
        ("/dev/null", "not a regular file"),
        ("/proc/self/pagemap", "an interface of the kernel"),
        ("/sys/kernel/notes", "an interface of the kernel"),
    ],
)
def test_devices_and_kernel_files_are_not_read(library, path, cause):
    if not os.path.exists(path):
        pytest.skip(f"needs {path}")
    record(library, name=path)
    assert f"{path} is {cause}" in run("report").stderr


def test_a_sparse_binary_is_refused(library):
    record(shutil.copy(library, "a.so"))
    sparse("a.so")
    assert "limit of 256 MiB of holes" in run("report").stderr


@pytest.mark.parametrize("command", ["report", "script", "mem report", "c2c report"])
@pytest.mark.parametrize("cause", ["No such file", "is another build"])
def test_every_report_names_a_deleted_or_rebuilt_binary(library, command, cause):
    if cause == "No such file":
        record(library, name="/gone/a.so", build_id=bytes(range(20)))
    else:
        record(library, build_id=bytes(range(20)))
    result = run(*command.split())
    assert re.search(f"no symbols for a.so: .*{cause}.*--symfs", result.stderr)
    assert "work" not in result.stdout and "pairs" not in result.stdout


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink("/proc/self/pagemap", path)])
def test_a_debug_link_to_a_stream(tmp_path, make):
    path = build(tmp_path / "a.so", SOURCE, *LIBRARY, "-Wl,--build-id=none")
    Path("a.debug").write_text("debug")
    execute(tool("objcopy"), "--strip-debug", "--add-gnu-debuglink=a.debug", path)
    os.unlink("a.debug")
    make("a.debug")
    record(path)
    assert "work" in run("report", "--sort", "symbol,srcline").stdout


def test_split_dwarf_is_used_unless_it_is_a_fifo(tmp_path):
    Path("a.c").write_text(SOURCE)
    execute(tool("gcc"), "-c", "a.c", "-gsplit-dwarf", *LIBRARY)
    execute("gcc", "a.o", "-o", "a.so", *LIBRARY)
    record(tmp_path / "a.so")
    assert "pair.second" in run("mem", "report").stdout
    os.unlink("a.dwo")
    os.mkfifo("a.dwo")
    for command in ["mem", "report"], ["report", "--sort", "srcline"]:
        result = run(*command)
        assert "a.dwo is not a regular file" in result.stderr and "a.c:" in result.stdout


def test_shared_dwarf_is_used_only_if_it_is_the_right_file(tmp_path, library):
    copies = [shutil.copy(library, tmp_path / name) for name in ("a.so", "b.so")]
    execute(tool("dwz"), "-m", "shared.debug", *copies)
    record(copies[0])
    assert "pair.second" in run("mem", "report").stdout
    for make in os.mkfifo, lambda path: shutil.copy(library, path):
        os.unlink("shared.debug")
        make("shared.debug")
        result = run("mem", "report")
        assert "no file shared.debug has the build id" in result.stderr
        assert "pairs" in result.stdout and "pair.second" not in result.stdout


def test_the_relocations_of_dwarf_are_not_read(tmp_path):
    """A kernel keeps them, and they are larger than the DWARF."""
    path = build(tmp_path / "a.so", SOURCE, *LIBRARY, "-Wl,--emit-relocs")
    record(path)
    offset = section_offset(path, "rela?.debug_info")
    calls = traced_report("-P", path, "-e", "trace=pread64")
    assert "pread64(" in calls and f", {offset}) = " not in calls


def zstd(data):
    return execute(tool("zstd"), "-c", input=data, text=False).stdout


@pytest.mark.parametrize(
    "suffix, pack",
    [
        ("xz", lambda data: lzma.compress(data, preset=0)),
        ("gz", lambda data: gzip.compress(data, 6)),
        ("zst", zstd),
    ],
)
def test_a_module_may_unpack_only_so_far(tmp_path, library, suffix, pack):
    path = tmp_path / f"demo.ko.{suffix}"
    record_module(path, addresses(library)["work"])
    path.write_bytes(pack(library.read_bytes()))
    assert "work" in run("report").stdout
    path.write_bytes(pack(library.read_bytes() + bytes(64 << 20)))
    assert "limit of 64 times its size" in run("report").stderr


def test_a_packed_module_may_be_only_so_large(tmp_path):
    path = tmp_path / "demo.ko.xz"
    record_module(path, 0)
    path.write_text("Less of it than the limit is a hole." * 1000)
    sparse(path, (256 << 20) + 1)
    assert "larger than the limit of 256 MiB" in run("report").stderr


def test_sections_that_overlap(tmp_path, library):
    data = bytearray(library.read_bytes())
    if data[4] != 2:
        pytest.skip("needs a 64-bit compiler")
    (headers,) = struct.unpack_from("=Q", data, 40)
    for section in 1, 2, 3:
        struct.pack_into("=2Q", data, headers + 64 * section + 24, 0, len(data))
    (tmp_path / "a.so").write_bytes(data)
    record(library, name=tmp_path / "a.so")
    assert "its sections overlap" in run("report").stderr


def test_a_compressed_section_may_claim_only_so_much(tmp_path):
    path = build(tmp_path / "a.so", SOURCE, *LIBRARY, "-gz")
    record(path)
    assert "pair.second" in run("mem", "report").stdout
    offset = section_offset(path, "debug_info")
    data = bytearray(path.read_bytes())
    struct.pack_into("=Q", data, offset + 8, 1 << 30)
    path.write_bytes(data)
    assert "limit of 64 times its size" in run("report").stderr


@slow
def test_symbols_in_more_sections_than_a_symbol_can_number(tmp_path):
    source = "".join(f'.section .s{index},"ax"\n.byte 0\n' for index in range(65300))
    source += ".type work, %function\nwork: .zero 4\n.size work, 4\n"
    tool("ld.lld")
    path = assemble(tmp_path / "a.so", source, "-fuse-ld=lld")
    recording = faults()
    recording.sample(map_code(recording, path) + addresses(path)["work"])
    assert "work" in run("script", "-i", recording.write(Path("perf.data"))).stdout


def with_dwarf(path, entries, ranges=""):
    """A library whose one unit holds `entries`, in DWARF 4. Their abbreviations are as numbered."""
    abbreviations = [
        "1, 0x11, 1, 0x11, 1, 0x12, 0x0b",  # The unit, with its start and length.
        "2, 0x0b, 1, 0x01, 0x13",  # A block, with its sibling.
        "3, 0x2e, 0, 0x55, 0x17",  # A function, with its ranges.
        "4, 0x34, 0, 0x02, 0x18, 0x49, 0x13",  # A variable, with its place and type.
        "5, 0x13, 1, 0x0b, 0x0b",  # A struct, with its size.
        "6, 0x0d, 0, 0x03, 0x08, 0x49, 0x13",  # A member, with its name and type.
        "7, 0x33, 0",  # A part with variants.
        "8, 0x1c, 0, 0x49, 0x13",  # A base class, with its type.
        "9, 0x24, 0, 0x0b, 0x0b",  # A plain type, with its size.
    ]
    source = f"""
    .text; .type work, %function; work: .zero 8; .size work, 8
    .data; .type pairs, %object; pairs: .zero 16; .size pairs, 16
    .section .debug_abbrev; .byte {", 0, 0, ".join(abbreviations)}, 0, 0, 0
    .section .debug_ranges; {ranges}
    .section .debug_info
    .Lunit: .4byte .Lend - .Lunit - 4; .2byte 4; .4byte 0; .byte 8, 1; .8byte work; .byte 8
    {entries}
    .Lend:
    """
    return assemble(path, source)


def test_siblings_that_lead_back_into_the_children(tmp_path):
    blocks = ".rept 600; .byte 2; .4byte . + 4 - .Lunit; .endr; .zero 601"
    record(with_dwarf(tmp_path / "a.so", blocks))
    assert "pairs" in run("mem", "report", timeout=30).stdout


def test_types_that_contain_each_other(tmp_path):
    types = """
    .byte 4, 9, 3; .8byte pairs; .4byte .La - .Lunit
    .La: .byte 5, 16, 7, 6; .asciz "__b"; .4byte .Lb - .Lunit; .byte 0
    .Lb: .byte 5, 16, 7, 6; .asciz "__a"; .4byte .La - .Lunit; .byte 0, 0
    """
    record(with_dwarf(tmp_path / "a.so", types))
    assert "pairs.__b.__a.__b" in run("mem", "report").stdout


@pytest.mark.parametrize("bases, is_named", [(1, True), (70, False)])
def test_members_are_inherited_only_so_often(tmp_path, bases, is_named):
    """Each `hidden` is a class with 60,000 inherited members. The last base comes after them."""
    types = f"""
    .byte 4, 9, 3; .8byte pairs; .4byte .Lall - .Lunit
    .Lplain: .byte 9, 16
    .Lwide: .byte 5, 1; .rept 60000; .byte 6; .asciz "m"; .4byte .Lplain - .Lunit; .endr; .byte 0
    .Lheirs: .rept {bases}; .byte 5, 1, 8; .4byte .Lwide - .Lunit; .byte 0; .endr
    .Llast: .byte 5, 16, 6; .asciz "wanted"; .4byte .Lplain - .Lunit; .byte 0
    .Lall: .byte 5, 16; heir = 0
    .rept {bases}; .byte 6; .asciz "hidden"; .4byte .Lheirs + 8 * heir - .Lunit; heir = heir + 1
    .endr
    .byte 8; .4byte .Llast - .Lunit; .byte 0, 0
    """
    record(with_dwarf(tmp_path / "a.so", types))
    shown = run("mem", "report").stdout
    assert "pairs" in shown and ("wanted" in shown) == is_named


@slow
def test_functions_that_all_name_one_long_list_of_ranges(tmp_path):
    functions = ".rept 4200; .byte 3; .4byte 0; .endr; .byte 0"
    record(with_dwarf(tmp_path / "a.so", functions, ".rept 4100; .8byte 1, 2; .endr; .zero 16"))
    assert "limit of 16777216 address ranges" in run("mem", "report", status=2).stderr


def test_too_many_segments(tmp_path, library):
    data = bytearray(library.read_bytes())
    if data[4] != 2:
        pytest.skip("needs a 64-bit compiler")
    struct.pack_into("=Q", data, 32, len(data))
    struct.pack_into("=H", data, 56, 1025)
    (tmp_path / "a.so").write_bytes(data + struct.pack("=2I6Q", 1, 5, 0, 0, 0, 1, 1, 1) * 1025)
    record(library, name=tmp_path / "a.so")
    assert "limit of 1024 segments" in run("report").stderr


def test_dwarf_of_more_binaries_than_descriptors(tmp_path, library):
    recording, symbols = faults(), addresses(library)
    for index in range(1, 201):
        shutil.copy(library, f"{index}.so")
        base = index << 24
        recording.mmap2(1, base, 0x2000, str(tmp_path / f"{index}.so"))
        recording.sample(base + symbols["work"], address=base + symbols["pairs"] + 8)
    recording.write(Path("perf.data"))
    limit = resource.RLIMIT_NOFILE, (24, 24)
    words = ["mem", "report", "--sort", "field,srcline"]
    result = run(*words, preexec_fn=lambda: resource.setrlimit(*limit))
    assert re.search(r"100.00% +pair.second +<stdin>:[34]", result.stdout) and not result.stderr


def test_nothing_that_a_recording_names_is_run_or_loaded(tmp_path):
    path = build(tmp_path / "demo", SOURCE + PROGRAM.replace("work", "other"), "-g")
    record(path)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        calls = traced_report("-e", "trace=execve,connect,mmap", DEBUGINFOD_URLS=url)
    assert {Path(name).name for name in re.findall(r'execve\("([^"]+)', calls)} == {
        "pmukit",
        "pmukit-full",
    }
    assert "connect(" not in calls and str(path) not in calls


@pytest.fixture
def jit_map():
    """The map of a process that cannot exist, and a recording that needs it."""
    pid = (1 << 23) + os.getpid()
    recording, path = faults(), Path(f"/tmp/perf-{pid}.map")
    recording.mmap2(pid, 0x1000, 0x1000, "//anon", 0x1000)
    recording.sample(0x1000, pid=pid)
    recording.write(Path("perf.data"))
    path.write_text("1000 10 compiled\n")
    yield path
    path.unlink()


@needs_root
def test_another_users_jit_map_is_not_trusted(jit_map):
    assert "compiled" in run("report").stdout
    os.chown(jit_map, NOBODY, NOBODY)
    result = run("report", env={"SUDO_UID": "1000"})
    assert "compiled" not in result.stdout and f"belongs to user {NOBODY}" in result.stderr
    assert "compiled" in run("report", env={"SUDO_UID": str(NOBODY)}).stdout
    os.chown("perf.data", NOBODY, NOBODY)
    assert "compiled" in run("report").stdout


@pytest.mark.parametrize("size, cause", [(1 << 29, "256 MiB of holes"), (1 << 31, "1024 MiB")])
def test_a_huge_jit_map_is_refused(jit_map, size, cause):
    sparse(jit_map, size)
    assert f"limit of {cause}" in run("report").stderr


def test_a_jit_map_that_is_a_fifo(jit_map):
    jit_map.unlink()
    os.mkfifo(jit_map)
    assert "not a regular file" in run("report").stderr
