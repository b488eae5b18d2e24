"""Where `annotate` finds machine code other than in a binary. Recordings are synthetic."""

import os
import platform
import re
import struct
from pathlib import Path

import pytest
from binaries import addresses, assemble, build_id, map_code
from jitdump_builder import JitDump
from perfdata_builder import KERNEL, Event, Recording
from support import run, write_tree
from toolchains import compile_program

TEXT, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000


def returning(number):
    """mov $number, %eax; ret"""
    return b"\xb8" + struct.pack("<I", number) + b"\xc3"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing(name, path="perf.data", **options):
    result = run("annotate", "--stdio", "-i", path, name, **options)
    return (result.stdout + result.stderr).lower()


def test_code_from_a_jitdump_and_a_library_before_and_after_embed():
    dump, recording = JitDump(), Recording(Event(clock=1))
    dump.move(20, dump.load(10, 0x1000, 6, "first", returning(0x1111)), 0x1000, 0x2000)
    dump.load(30, 0x1000, 6, "second", returning(0x2222))
    Path("jit-1.dump").write_bytes(dump.data)
    source = f".globl third; third: .byte {','.join(map(str, returning(0x3333)))}; .size third, 6"
    library = assemble(Path("a.so").resolve(), source, compiler="x86_64-linux-gnu-gcc")
    recording.mmap2(1, 0x900000, 0x1000, os.path.abspath("jit-1.dump"), time=1)
    recording.mmap2(1, 0x1000, 0x10000, "//anon", time=2)
    third = map_code(recording, library, time=3) + addresses(library)["third"]
    for address in 0x2000, 0x1000, third:
        recording.sample(address)
    run("embed", "-i", recording.write(Path("perf.data")), "-o", "whole.data")
    numbers = {"first": "0x1111", "second": "0x2222", "third": "0x3333"}
    assert all(number in listing(name) for name, number in numbers.items())
    os.unlink("jit-1.dump")
    library.unlink()
    assert all(number in listing(name, "whole.data") for name, number in numbers.items())


def core_file(pieces):
    header = b"\x7fELF\2\1\1".ljust(16, b"\0")
    header += struct.pack("<HHI3QI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, len(pieces), 0, 0, 0)
    for index, address in enumerate(pieces):
        header += struct.pack("<II6Q", 1, 5, 4096 * (index + 1), address, 0, 4096, 4096, 4096)
    return b"".join(part.ljust(4096, b"\0") for part in (header, *pieces.values()))


def test_the_kernel_and_a_module_from_a_kcore_folder():
    recording = Recording()
    recording.mmap(-1, TEXT, 4096, "[kernel.kallsyms]_text", TEXT, cpumode=KERNEL)
    recording.mmap(-1, MODULE, 4096, "[demo]", cpumode=KERNEL)
    for address in TEXT + 16, MODULE:
        recording.sample(address, cpumode=KERNEL)
    symbols = [(TEXT, "_text"), (TEXT + 16, "work"), (TEXT + 22, "next")]
    symbols += [(MODULE, "probe\t[demo]"), (MODULE + 6, "last\t[demo]")]
    text = "".join(f"{address:x} t {name}\n" for address, name in symbols)
    write_tree(Path("folder"), {"kcore_dir/kallsyms": text})
    recording.write(Path("folder/data"))
    assert "cannot open folder/kcore_dir/kcore" in listing("work", "folder", status=2)
    pieces = {TEXT: bytes(16) + returning(0x1111), MODULE: returning(0x2222)}
    Path("folder/kcore_dir/kcore").write_bytes(core_file(pieces))
    assert "0x1111" in listing("work", "folder") and "0x2222" in listing("probe", "folder")


def test_unsampled_instructions_keep_their_lines_after_embed():
    program, recording = compile_program("gcc", ""), Recording(arch=platform.machine())
    start = map_code(recording, program, build_id=build_id(program)) + addresses(program)["one"]
    recording.sample(start + 4)
    run("embed", "-i", recording.write(Path("perf.data")), "-o", "whole.data")
    before = re.findall(r"one\.c:\d", listing("one"))
    program.unlink()
    assert len(set(before)) > 1 and re.findall(r"one\.c:\d", listing("one", "whole.data")) == before
