"""C++ under the heap library: every form of new is logged, with the program's own call site."""

import sys

import pytest
from binaries import build
from counting import needs_counters
from support import run, strict_json

SOURCE = r"""
#include <cstring>
#include <new>
struct alignas(256) wide { char bytes[1 << 20]; };
struct plain { char bytes[1 << 20]; };
template <typename T> T *touch(T *block) { return (T *)memset((void *)block, 1, 1 << 20); }
extern "C" int work()
{
    volatile size_t too_much = size_t(-1) / 4;
    try { delete[] new char[too_much]; return 1; } catch (std::bad_alloc &) {}
    if (new (std::nothrow) char[too_much]) return 2;
    plain *one = touch(new plain);
    char *many = touch(new char[1 << 20]);
    char *quiet = touch(new (std::nothrow) char[1 << 20]);
    wide *aligned = touch(new wide);
    delete one, delete[] many, delete[] quiet, delete aligned;
    return size_t(aligned) % 256;
}
int main() { return work(); }
"""


@needs_counters
@pytest.mark.parametrize("loaded_by_c", [False, True])
def test_new_is_logged_and_still_throws(tmp_path, loaded_by_c):
    flags = ["-g", "-std=c++17", *(["-shared", "-fPIC"] if loaded_by_c else [])]
    binary = build(tmp_path / "work", SOURCE, *flags, compiler="g++", language="c++")
    loader = [sys.executable, "-c", "import ctypes, sys; exit(ctypes.CDLL(sys.argv[1]).work())"]
    command = [*(loader if loaded_by_c else []), binary]
    run("mem", "record", "--heap", "--method", "faults", "--", *command, cwd=tmp_path)
    (event,) = strict_json(run("mem", "report", "--json", cwd=tmp_path).stdout)["events"]
    sites = {row["object"] for row in event["rows"] if "heap: work" in str(row["object"])}
    assert sites == {f"heap: work (<stdin>:{line})" for line in range(12, 16)}
