"""Real programs from each compiler and linker, with DWARF in each form. Samples are synthetic."""

import os
import platform
import re
import shutil
from pathlib import Path

import pytest
from binaries import addresses, build_id, map_code, readelf, split_debug
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, Event, Recording
from support import execute, run, tool

SOURCE = """volatile long sum_of_NAME;
static inline __attribute__((always_inline)) void step_NAME(long n) { while (n--) sum_of_NAME += n; }
static inline __attribute__((always_inline)) void walk_NAME(long n) { step_NAME(n); step_NAME(n * 3); }
__attribute__((noinline)) void NAME(long n) { if (n > 3) walk_NAME(n); }
"""
REAL_HOME = os.environ.get("HOME", "")  # Where rustup keeps its compilers.
MAIN = "void one(long), two(long); int main(int n, char **words) { one(n); two(n); }\n"
RUST = """#[inline(always)]
fn step_one(n: u64) -> u64 { (0..n).fold(0, |sum, i| std::hint::black_box(sum + i)) }
#[inline(never)]
pub fn one(n: u64) -> u64 { step_one(n) + 1 }
fn main() { std::process::exit(one(std::env::args().count() as u64) as i32); }
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compile_program(compiler, flags):
    for name in "one", "two":
        Path(f"{name}.c").write_text(SOURCE.replace("NAME", name))
    Path("main.c").write_text(MAIN)
    if linker := re.search(r"-fuse-ld=(\w+)", flags):
        tool(f"ld.{linker[1]}")
    words = (tool(compiler), "-O2", "-g", *flags.split())
    execute(*words, "-c", "main.c", "one.c", "two.c")
    execute(*words, "-Wl,--build-id", "main.o", "one.o", "two.o", "-o", "app")
    return Path("app").resolve()


def sample_functions(path, *patterns, arch=platform.machine()):
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN), arch=arch)
    base = map_code(recording, path, build_id=build_id(path))
    for pattern in patterns:
        start, size = re.search(
            rf"(?m): (\w+) +(\d+) FUNC .* {pattern}$", readelf("-s", path)
        ).groups()
        for place in range(base + int(start, 16), base + int(start, 16) + int(size), 2):
            recording.sample(place, callchain=[CONTEXT_USER, place])
    recording.write(Path("perf.data"))


def stacks():
    result = run("script", "-F", "ip,sym,srcline", "--inline")
    found = [re.findall(r"(?m)^\s+\w+ (.*)\n  (\S+)", text) for text in result.stdout.split("\n\n")]
    return {" < ".join(map(" ".join, frames)) for frames in found}, result.stderr


def check_inlined_calls():
    found, warnings = stacks()
    for name in "one", "two":
        assert f"step_{name} {name}.c:2 < walk_{name} {name}.c:3 < {name} {name}.c:4" in found
    assert warnings == ""


@pytest.mark.parametrize(
    "compiler, flags, then",
    [
        ("gcc", "-gz=zlib-gnu", ""),
        ("gcc", "-fuse-ld=gold -gz=zlib -gdwarf-4", ""),
        ("gcc", "-Wl,--compress-debug-sections=zstd", ""),
        ("gcc", "-fuse-ld=mold -Wl,--compress-debug-sections=zstd", ""),
        ("gcc", "-gdwarf64 -flto -fno-inline-functions", ""),
        ("clang", "-fuse-ld=lld -gline-tables-only -ffunction-sections -Wl,--gc-sections", ""),
        ("gcc", "-gsplit-dwarf", ""),
        ("gcc", "-gsplit-dwarf -gdwarf-4 -gz=zlib-gnu", ""),
        ("gcc", "-gsplit-dwarf -gz -fdebug-types-section", ""),
        ("gcc", "-gsplit-dwarf", "objcopy --compress-debug-sections=zstd one.dwo"),
        ("clang", "-gsplit-dwarf=single -fuse-ld=lld", ""),
        ("gcc", "-gsplit-dwarf -gdwarf-4", "dwp -e app"),
        ("clang", "-gsplit-dwarf -gdwarf-4 -fuse-ld=mold", "llvm-dwp -e app -o app.dwp"),
        ("clang", "-gsplit-dwarf -gdwarf-5 -fuse-ld=lld", "llvm-dwp -e app -o app.dwp"),
        ("gcc", "", "dwz -m shared app copy"),
        ("gcc", "", "dwz -5 -m shared app copy"),
    ],
)
def test_forms_of_dwarf(compiler, flags, then):
    path = compile_program(compiler, flags)
    shutil.copy(path, "copy")
    if then:
        execute(tool(then.split()[0]), *then.split()[1:])
    if "dwp" in then:
        for name in Path().glob("*.dwo"):
            name.unlink()
    sample_functions(path, r"one\S*", r"two\S*")
    check_inlined_calls()


def test_a_package_of_the_other_byte_order():
    path = compile_program("s390x-linux-gnu-gcc", "-gsplit-dwarf -gdwarf-4")
    execute(tool("s390x-linux-gnu-dwp"), "-e", "app")
    for name in Path().glob("*.dwo"):
        name.unlink()
    sample_functions(path, "one", "two", arch="s390x")
    check_inlined_calls()


def test_a_compressed_package_beside_a_stripped_binary():
    path = compile_program("gcc", "-gsplit-dwarf -gdwarf-4")
    execute(tool("dwp"), "-e", "app")
    execute(tool("objcopy"), "--compress-debug-sections=zstd", "app.dwp")
    sample_functions(path, "one", "two")
    split_debug(path, Path(".debug/app.debug"))
    for name in Path().glob("*.dwo"):
        name.unlink()
    check_inlined_calls()


@pytest.mark.parametrize(
    "fate, cause", [("gone", "there is no one.dwo"), ("stale", "another build")]
)
def test_split_dwarf_that_is_missing_or_stale_leaves_lines_and_a_warning(fate, cause):
    sample_functions(compile_program("gcc", "-gsplit-dwarf"), "one")
    os.unlink("one.dwo")
    if fate == "stale":
        os.rename("two.dwo", "one.dwo")
    found, warnings = stacks()
    assert "one one.c:2" in found and cause in warnings


def test_damaged_compression_gets_a_warning():
    path = compile_program("gcc", "-Wl,--compress-debug-sections=zstd")
    sample_functions(path, "one")
    path.write_bytes(path.read_bytes().replace(b"\x28\xb5\x2f\xfd", bytes(4)))
    assert "is damaged, or compressed in an unknown way" in stacks()[1]


def test_mini_debug_info_as_fedora_makes_it():
    path = compile_program("gcc", "-Wl,--export-dynamic-symbol=two")
    sample_functions(path, "one", "two")
    execute(tool("objcopy"), "--only-keep-debug", "app", "whole")
    execute("objcopy", "-S", "--keep-symbol=one", "whole", "mini")
    assert "two" not in addresses("mini")
    execute(tool("xz"), "mini")
    execute("objcopy", "-S", "--add-section", ".gnu_debugdata=mini.xz", "app")
    assert set(run("script", "-G", "-F", "ip,sym").stdout.split()[1::2]) == {"one", "two"}


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-Csymbol-mangling-version=v0 -Csplit-debuginfo=packed",
        "-Csplit-debuginfo=unpacked -Ccodegen-units=4",
    ],
)
def test_rust(flags):
    Path("app.rs").write_text(RUST)
    execute(tool("rustc"), "-O", "-g", *flags.split(), "app.rs", env={"HOME": REAL_HOME})
    sample_functions(Path("app").resolve(), r"\S*3app3one\S*")
    found, warnings = stacks()
    assert any(text.endswith("app::step_one app.rs:2 < app::one app.rs:4") for text in found), found
    assert warnings == ""
