"""Small binaries built for a test, and what binutils says is in them."""

import re

from support import execute, tool

PROGRAM = """
#include <stdio.h>
static int __attribute__((noinline)) hidden(int x) { return puts("hidden") + x; }
int __attribute__((noinline)) work(int x) { return hidden(x) * 3; }
int main(int count, char **words) { return work(count); }
"""


def build(path, source=PROGRAM, *flags, compiler="gcc", language="c"):
    path.parent.mkdir(parents=True, exist_ok=True)
    words = [tool(compiler), "-Wl,--build-id", "-x", language, "-", "-o", path, *flags]
    execute(*words, input=source)
    return path


def assemble(path, source, *flags, compiler="gcc"):
    flags = ("-nostdlib", "-shared", *flags)
    return build(path, source, *flags, compiler=compiler, language="assembler")


def readelf(option, path):
    return execute(tool("readelf"), "-W", option, path).stdout


def build_id(path):
    return bytes.fromhex(re.search(r"Build ID: (\w+)", readelf("-n", path))[1])


def addresses(path):
    rows = re.findall(r"^ *\d+: ([0-9a-f]+) .* (\S+)$", readelf("-s", path), re.MULTILINE)
    return {name: int(address, 16) for address, name in rows}


def code_segment(path):
    """Its offset in the file, its address and its size."""
    row = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ [R ][W ]E", readelf("-l", path))
    return [int(number, 16) for number in row.groups()]


def map_code(recording, path, *, name=None, base=0x7F0000000000, pid=1, **options):
    """Maps the code as a loader does, so that its address A is at base + A."""
    offset, address, size = code_segment(path)
    slack = offset % 4096
    place = (base + address - slack, size + slack, str(name or path), offset - slack)
    recording.mmap2(pid, *place, **options)
    return base


def split_debug(path, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    execute(tool("objcopy"), "--only-keep-debug", path, debug)
    execute(tool("objcopy"), "--strip-all", f"--add-gnu-debuglink={debug}", path)
