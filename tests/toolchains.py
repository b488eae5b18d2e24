"""Programs with inlined calls, built by any compiler, and synthetic samples all over them."""

import platform
import re
from pathlib import Path

from binaries import build_id, map_code, readelf
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, Event, Recording
from support import execute, run, tool

SOURCE = """volatile long sum_of_NAME;
INLINE void step_NAME(long n) { while (n--) sum_of_NAME += n; }
INLINE void walk_NAME(long n) { step_NAME(n); step_NAME(n * 3); }
__attribute__((noinline)) void NAME(long n) { if (n > 3) walk_NAME(n); }
"""
INLINE = "static inline __attribute__((always_inline))"
MAIN = "void one(long), two(long); int main(int n, char **words) { one(n); two(n); }\n"


def compile_program(compiler, flags):
    for name in "one", "two":
        Path(f"{name}.c").write_text(SOURCE.replace("NAME", name).replace("INLINE", INLINE))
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
