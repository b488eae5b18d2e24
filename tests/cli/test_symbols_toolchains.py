"""Real programs from each compiler and linker, with DWARF in each form. Samples are synthetic."""

import os
import shutil
from pathlib import Path

import pytest
from binaries import addresses, split_debug
from support import execute, run, tool
from toolchains import check_inlined_calls, compile_program, sample_functions, stacks


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
