"""Unwinding synthetic stacks of each architecture, by tables that its own assembler made."""

from collections import namedtuple

import pytest
from perfdata_builder import BASIC, CALLCHAIN, REGS_USER, STACK_USER, Event, Packer, Recording
from script_text import script, stacks, symbols
from support import execute, tool

# Registers by the assembler's names, then by their numbers in perf_regs.h.
Abi = namedtuple("Abi", "compiler word frame_name return_name frame link sp pc bias", defaults=[0])
CLANG = "clang -fuse-ld=lld --target="
ABIS = {
    "x86_64": Abi(CLANG + "x86_64-linux", "Q", "%rbx", "%rip", 1, None, 7, 8),
    "i686": Abi(CLANG + "i686-linux", "I", "%edi", "%eip", 5, None, 7, 8),
    "aarch64": Abi(CLANG + "aarch64-linux", "Q", "x29", "x30", 29, 30, 31, 32),
    "armv7l": Abi(CLANG + "armv7-linux-gnueabi", "I", "r7", "lr", 7, 14, 13, 15),
    "ppc64le": Abi(CLANG + "powerpc64le-linux", "Q", "r31", "lr", 31, 36, 1, 32),
    "riscv64": Abi(CLANG + "riscv64-linux -mno-relax", "Q", "s0", "ra", 8, 1, 2, 0),
    "s390x": Abi("s390x-linux-gnu-gcc", "Q", "%r11", "%r14", 11, 14, 15, 33, bias=160),
}
STACK = 0x7000_0000
NAMES = ["leaf", "framed", "plain", "_start"]


def assemble(folder, abi, rules):
    source = ".cfi_sections .debug_frame\n.text\n" + "".join(
        f".globl {name}\n.type {name},%function\n{name}:\n.cfi_startproc\n{rules[name]}\n"
        f".skip 16\n.cfi_endproc\n.size {name},16\n"
        for name in NAMES
    )
    (folder / "code.s").write_text(source)
    compiler, *flags = abi.compiler.split()
    if "-fuse-ld=lld" in flags:
        tool("ld.lld")
    execute(tool(compiler), *flags, "-nostdlib", "-static", "-o", "code", "code.s", cwd=folder)
    listed = execute(tool("readelf"), "-lsW", folder / "code").stdout.splitlines()
    rows = [line.split() for line in listed if line]
    segment = next(row for row in rows if row[0] == "LOAD" and "E" in row)
    starts = {row[-1]: int(row[1], 16) for row in rows if row[-1] in NAMES}
    return starts, [int(segment[column], 16) for column in (2, 4, 1)]


def unwind(folder, arch, *, leaf_rule="", copied=512):
    abi = ABIS[arch]
    pack = Packer(big_endian=arch == "s390x")
    size = len(pack(abi.word, 0))
    rules = {
        "leaf": leaf_rule,
        "framed": f".cfi_def_cfa {abi.frame_name},32\n.cfi_offset {abi.return_name},-16",
        "plain": f".cfi_def_cfa_offset {64 + abi.bias}\n.cfi_offset {abi.return_name},-8",
        "_start": f".cfi_undefined {abi.return_name}",
    }
    starts, (start, length, offset) = assemble(folder, abi, rules)
    # Each call is its function's last instruction.
    returns = {name: address + 16 for name, address in starts.items()}
    registers = {abi.pc: starts["leaf"] + 4, abi.sp: STACK, abi.frame: STACK + 224}
    slots = {256 - 16: returns["plain"], 256 + 64 - 8: returns["_start"]}
    if abi.link is None:
        slots[0] = returns["framed"]
    else:
        registers[abi.link] = returns["framed"]
    stack = b"".join(pack(abi.word, slots.get(at, 0)) for at in range(0, copied, size))
    values = [value for _, value in sorted(registers.items())]

    sample_type = BASIC | CALLCHAIN | REGS_USER | STACK_USER
    event = Event(sample_type=sample_type, regs_user=sum(1 << n for n in registers), stack_user=512)
    recording = Recording(event, arch=arch)
    recording.mmap2(1, start, length, str(folder / "code"), offset)
    recording.sample(registers[abi.pc], registers=values, stack=stack)
    data = recording.to_bytes(big_endian=pack.big_endian)
    if size == 4:
        data = data.replace(pack.words(2, *values), pack.words(1, *values))
    (folder / "perf.data").write_bytes(data)
    (frames,) = stacks(script(folder / "perf.data"))
    return symbols(frames)


@pytest.mark.parametrize("arch", ABIS)
def test_whole_stack(tmp_path, arch):
    assert unwind(tmp_path, arch) == NAMES


def test_stack_ends_where_its_copy_does(tmp_path):
    assert unwind(tmp_path, "x86_64", copied=256) == NAMES[:3]


@pytest.mark.parametrize(
    "operations, depth",
    [
        ([0x77, 0, 0x31, 0x33, 0x24, 0x22], 4),  # rsp + (1 << 3)
        ([0x77, 8, 0x31, 0x28, 1, 0, 0x30], 4),  # A branch over "push 0"
        ([0x2F, 0xFD, 0xFF], 1),  # A loop
        ([0x77, 8] + [0x96] * 255, 4),  # As long as is allowed
        ([0x77, 8] + [0x96] * 256, 1),
        ([0x22], 1),  # A sum of nothing
        ([0x30, 0x06], 1),  # A read outside the stack
    ],
)
def test_frame_address_expressions(tmp_path, operations, depth):
    length = [0x80 | len(operations) & 0x7F, len(operations) >> 7]
    rule = ".cfi_escape " + ",".join(map(str, [0x0F, *length, *operations]))
    assert unwind(tmp_path, "x86_64", leaf_rule=rule) == NAMES[:depth]
