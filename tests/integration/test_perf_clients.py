"""Programs that call perf, with pmukit under that name."""

import os
import re

import pytest
from support import PMUKIT, execute, tool


@pytest.fixture
def perf(tmp_path):
    (tmp_path / "link").mkdir()
    (tmp_path / "link/perf").symlink_to(PMUKIT)
    return tmp_path / "link/perf"


def test_bolt_optimises_from_our_recording(perf, tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <stdio.h>\n"
        "__attribute__((noinline)) unsigned step(unsigned x)\n"
        "{ return x % 97 ? x * 3 + 1 : x / 2 + 7; }\n"
        "int main(void) { unsigned x = 1;\n"
        '  for (int i = 0; i < 50000000; i++) x = step(x); printf("%u\\n", x); }\n'
    )
    options = {"cwd": tmp_path, "env": {"PATH": f"{perf.parent}:{os.environ['PATH']}"}}
    execute("gcc", "-O2", "-Wl,--emit-relocs", "-o", "app", "app.c", **options)
    answer = execute(
        perf, "record", "-o", "perf.data", "-e", "cpu-clock:u", "./app", **options
    ).stdout
    words = ["-aggregate-only", "-nl", "-p", "perf.data", "-o", "app.fdata", "app"]
    execute(tool("perf2bolt-16"), *words, **options)
    assert re.search(r"^1 step \w+ [1-9]", (tmp_path / "app.fdata").read_text(), re.M)
    words = ["app", "-o", "bolted", "-data=app.fdata", "-reorder-blocks=ext-tsp"]
    said = execute(tool("llvm-bolt-16"), *words, **options).stdout
    assert re.search(r"[1-9]\d* out of \d+ functions .* have non-empty execution profile", said)
    assert execute("./bolted", **options).stdout == answer
