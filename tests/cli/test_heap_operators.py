"""C++ under the heap library: one record for each new, with the program's own call site."""

import struct
import sys

import pytest
from support import BUILD, execute, tool

SOURCE = r"""
#include <cstdio>
#include <new>
struct alignas(256) wide { char bytes[768]; };
struct plain { char bytes[1001]; };
extern "C" int work()
{
    volatile size_t too_much = size_t(-1) / 4;
    try { delete[] new char[too_much]; return 1; } catch (std::bad_alloc &) {}
    if (new (std::nothrow) char[too_much]) return 2;
    delete new plain;
    delete[] new char[1002];
    delete[] new (std::nothrow) char[1003];
    wide *aligned = new wide;
    if (size_t(aligned) % 256) return 3;
    delete aligned;
    printf("%zu\n", size_t(&work));
    return fflush(stdout);
}
int main() { return work(); }
"""
FREE, ALLOCATE = 1, 2
UNIT = 4096


def records(log):
    offset = UNIT
    while offset < len(log):
        size = UNIT
        if log[offset : offset + 4] == b"CHNK":
            (size,) = struct.unpack_from("<Q", log, offset + 8)
            words = iter(struct.unpack_from(f"<{size // 8 - 2}Q", log, offset + 16))
            while stamp := next(words, 0):
                yield stamp % 4, *(next(words) for _ in range(3 if stamp % 4 == ALLOCATE else 1))
        offset += size


@pytest.mark.parametrize("loaded_by_c", [False, True])
def test_new_is_logged_once_and_still_throws(tmp_path, loaded_by_c):
    binary, log = tmp_path / "work", tmp_path / "log"
    flags = ["-shared", "-fPIC"] if loaded_by_c else []
    execute(tool("g++"), "-std=c++17", *flags, "-o", binary, "-xc++", "-", input=SOURCE)
    log.write_bytes(struct.pack("=32xQ", 1 << 16).ljust(UNIT, b"\0"))
    loader = [sys.executable, "-c", "import ctypes, sys; exit(ctypes.CDLL(sys.argv[1]).work())"]
    env = {"LD_PRELOAD": str(BUILD / "pmukit-heap.so"), "PMUKIT_HEAP_LOG": str(log)}
    start = int(execute(*(loader if loaded_by_c else []), binary, env=env).stdout)
    logged = list(records(log.read_bytes()))
    own = [i for i, r in enumerate(logged) if r[0] == ALLOCATE and 0 < r[3] - start < 1024]
    assert [logged[i][2] for i in own] == [1001, 1002, 1003, 768]
    assert own == list(range(own[0], own[0] + 8, 2))
    assert [logged[i + 1] for i in own] == [(FREE, logged[i][1]) for i in own]
