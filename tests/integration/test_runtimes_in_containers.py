"""Real programs have their hot function named with no flag, wherever they ran, and after embed."""

import os
import re
import shutil
from pathlib import Path

import pytest
from containers import container, forget_cache, rows
from counting import needs_counters
from support import execute, run, tool

pytestmark = needs_counters

GO = """package main
//go:noinline
func hotWork(n int) (s int) { for i := 0; i < n; i++ { s += i*s%7 + 1 }; return }
func main() { println(hotWork(150000000)) }
"""
RUST = """#[inline(never)]
fn hot_work(n: u64) -> u64 {
    let mut s = 1u64; let mut i = 0; while i < n { s += i * s % 7; i += 1 } s
}
fn main() { println!("{}", hot_work(150_000_000 + std::env::args().count() as u64)) }
"""
CPP = """#include <cstdio>
template <class T> __attribute__((noinline)) T hot_work(T n) {
    T s = 1; for (T i = 0; i < n; i++) s += i * s % 7; return s;
}
int main(int count, char **) { std::printf("%ld\\n", hot_work<long>(150000000L + count)); }
"""
JAVASCRIPT = """function hotWork(n) {
    let s = 1; for (let i = 0; i < n; i++) s = (s * 31 + i % 7) | 0; return s
}
console.log(hotWork(6e8));
"""
JAVA = """public class App {
    static long hotWork(long n) {
        long s = 1; for (long i = 0; i < n; i++) s += i * s % 7; return s;
    }
    public static void main(String[] words) { System.out.println(hotWork(400000000L)); }
}
"""
JAVA_MAP = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
# The source, how it is built, and how it is run.
PROGRAMS = {
    "go": ("app.go", GO, "go build -o app app.go", "./app"),
    "stripped go": ("app.go", GO, "go build -ldflags=-s -o app app.go", "./app"),
    "rust": ("app.rs", RUST, "rustc -O -g app.rs", "./app"),
    "c++": ("app.cc", CPP, "g++ -O2 -g -Wl,--build-id=none app.cc -o app", "./app"),
    "node map": ("app.js", JAVASCRIPT, "node --version", "node --perf-basic-prof app.js"),
    "node jitdump": ("app.js", JAVASCRIPT, "node --version", "node --perf-prof app.js"),
    "java": ("App.java", JAVA, "javac App.java", f"java {JAVA_MAP} App"),
}


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    built = {}
    # Debian's compilers, and not a user's own, which would look for the real home.
    env = {"GOCACHE": str(tmp_path_factory.mktemp("go")), "PATH": "/usr/bin:/bin"}

    def image(name):
        file, source, compile, _ = PROGRAMS[name]
        if name not in built:
            if not shutil.which(compile.split()[0], path=env["PATH"]):
                pytest.skip(f"needs {compile.split()[0]}")
            folder = tmp_path_factory.mktemp("image")
            (folder / file).write_text(source)
            execute(*compile.split(), cwd=folder, env=env, timeout=600)
            built[name] = folder
        return built[name]

    return image


def assert_finds_hot_work(*options):
    symbols = rows("--sort", "symbol", *options)
    assert re.search("hot_?work", symbols[0]["symbol"], re.IGNORECASE), symbols[:3]
    return run("report", "--format", "folded", *options).stdout


@pytest.mark.parametrize("place", ["host", "container"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_hot_function_is_found_before_and_after_embed(
    images, tmp_path, monkeypatch, name, place
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(images(name), "image")
    command = PROGRAMS[name][3]
    on_host = ["sh", "-c", f"echo $$ >pid && cd image && exec {command}"]
    stacks = "dwarf" if name in ("rust", "c++") else "fp"
    words = ["-e", "cpu-clock:u", "-F", 499, "--call-graph", stacks]
    result = run("record", *words, *(on_host if place == "host" else container(command)))
    assert "wrote no map" not in result.stderr
    shutil.rmtree("image")
    if place == "host":
        Path(f"/tmp/perf-{Path('pid').read_text().strip()}.map").unlink(missing_ok=True)
    stacks = assert_finds_hot_work()
    assert re.search(r"main;[^; ]*hot_?[wW]ork", stacks) or command != "./app"

    run("embed", "-o", "whole.data")
    forget_cache()
    os.mkdir("empty")
    assert assert_finds_hot_work("-i", "whole.data", "--symfs", "empty") == stacks


@pytest.mark.parametrize("name, flag", [("node map", "--perf-prof"), ("java", "DumpPerfMapAtExit")])
def test_a_runtime_without_its_flag_is_noticed(images, tmp_path, name, flag):
    runtime, *_, program = PROGRAMS[name][3].split()
    words = ["-e", "cpu-clock:u", "-o", tmp_path / "perf.data", tool(runtime), program]
    assert flag in run("record", *words, cwd=images(name)).stderr
