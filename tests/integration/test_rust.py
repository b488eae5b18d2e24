"""Rust's names and inlined calls, with DWARF whole, split and packed."""

import os
from pathlib import Path

import pytest
from support import execute, tool
from toolchains import sample_functions, stacks

REAL_HOME = os.environ.get("HOME", "")  # Where rustup keeps its compilers.
RUST = """#[inline(always)]
fn step_one(n: u64) -> u64 { (0..n).fold(0, |sum, i| std::hint::black_box(sum + i)) }
#[inline(never)]
pub fn one(n: u64) -> u64 { step_one(n) + 1 }
fn main() { std::process::exit(one(std::env::args().count() as u64) as i32); }
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
