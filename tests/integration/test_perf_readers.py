"""Programs that read what perf prints, with pmukit under that name.

llvm-profgen is the real one, on synthetic branch records over a real program. Debian has neither
JMH nor FlameGraph, so for those the tests run their command lines and read by their rules.
"""

import os
import platform
import re
from collections import Counter

import pytest
from binaries import addresses, build, map_code
from counting import needs_counters
from perfdata_builder import BASIC, BRANCH_ANY, BRANCH_STACK, CALLCHAIN, CONTEXT_USER
from perfdata_builder import Event, Recording
from support import PMUKIT, execute, run, tool

APP = """volatile long sum;
__attribute__((noinline)) void hot(void) {
    sum += 3;
}
__attribute__((noinline)) void cold(void) { sum--; }
int main(int count, char **words) {
    for (long i = 0; i < 100000000; i++)
        hot();
    if (count > 5) cold();
}
"""
FLAGS = ["-O1", "-g", "-fno-omit-frame-pointer"]


@pytest.fixture
def perf(tmp_path, monkeypatch):
    (tmp_path / "link").mkdir()
    (tmp_path / "link/perf").symlink_to(PMUKIT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/link:{os.environ['PATH']}")
    return lambda line, *more: execute("perf", *line.split(), *more)


@pytest.fixture
def app(tmp_path):
    """Its name of one letter is the hardest for readers to tell from a thread's id."""
    return build(tmp_path / "w", APP, *FLAGS, compiler="clang")


def one_turn_of_the_loop(app):
    """Its taken branches, the latest first: the jump back, the return and the call."""

    def code(name):
        text = execute(tool("objdump"), f"--disassemble={name}", "--no-show-raw-insn", app).stdout
        return [(int(at, 16), words) for at, words in re.findall(r"^ +(\w+):\t(.*)", text, re.M)]

    main = code("main")
    call = next(index for index, (_, words) in enumerate(main) if "<hot>" in words)
    jump, words = next((at, words) for at, words in main[call:] if words.startswith("j"))
    leave = next(at for at, words in code("hot") if words.startswith("ret"))
    entry, back = addresses(app)["hot"], int(words.split()[1], 16)
    return [(jump, back), (leave, main[call + 1][0]), (main[call][0], entry)]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
@pytest.mark.parametrize("with_stacks", [False, True])
def test_llvm_profgen(perf, app, tmp_path, with_stacks):
    sampled = BASIC | BRANCH_STACK | CALLCHAIN * with_stacks
    recording = Recording(Event(sample_type=sampled, branch_sample_type=BRANCH_ANY))
    recording.comm(7, "w")
    base = map_code(recording, app, pid=7, base=0x555555554000)
    turn = [(base + source, base + target) for source, target in one_turn_of_the_loop(app)]
    for _ in range(100):
        stack = [CONTEXT_USER, turn[0][1]]
        recording.sample(stack[1], pid=7, branches=turn * 5, callchain=stack)
    recording.write(tmp_path / "perf.data")
    words = [f"--binary={app}", "--perfdata=perf.data", "--format=text", "--output=profile"]
    execute(tool("llvm-profgen-14"), *words)
    profile = (tmp_path / "profile").read_text()
    name = r"\[main:2(\.\d+)? @ hot\]" if with_stacks else "hot"
    # Each sample has five calls.
    assert re.search(rf"^{name}:\d+:500\n( .*\n)*? 1: 500\n", profile, re.M), profile
    assert not re.search(r"cold\]?:[1-9]", profile)


@needs_counters
def test_jmh_perf(perf, app):
    perf("stat --log-fd 2 --delay 1 echo 1")
    text = perf("stat --log-fd 2 --detailed --detailed --detailed --delay 1", app).stderr
    counts = text.split("Performance counter stats")[1]
    assert re.search(r"^ *[\d,.]+ +msec task-clock.*#", counts, re.M)


@needs_counters
def test_jmh_perfnorm(perf, app):
    start = "stat --log-fd 2 --field-separator ,"
    perf(f"{start} --interval-print 100 echo 1")
    # It tries each of its events, and drops those that fail or say this.
    tried = perf(f"{start} --event L1-dcache-load-misses echo 1").stderr
    assert re.search(r"^(\d+|<not supported>),,L1-dcache-load-misses", tried, re.M)
    text = perf(f"{start} --event page-faults,context-switches -I 100", app).stderr
    totals = Counter()
    for time, count, _, event, *_ in (line.split(",") for line in text.splitlines()):
        totals[event] += int(count) if float(time) > 0 and count.isdigit() else 0
    assert set(totals) == {"page-faults", "context-switches"} and totals["page-faults"] > 10


@needs_counters
def test_jmh_perfasm(perf, app):
    perf("stat --event cpu-clock --log-fd 2 echo 1")
    perf("record --freq 1000 --event cpu-clock --output samples", app)
    found = Counter()
    for line in perf("script --fields time,event,ip,sym,dso --input samples").stdout.splitlines():
        parts = re.fullmatch(r" *\d+\.\d+: +(\S+): +[0-9a-f]+ (.+) \((?:.*/)?(.*)\)", line)
        found[parts[1].rsplit(":", 1)[0], parts[2], parts[3]] += 1
    assert found.most_common(1)[0][0] in {("cpu-clock", name, "w") for name in ("hot", "main")}


@needs_counters
def test_jmh_perfc2c(perf, app):
    perf("c2c record -o samples -- --delay 1", app)
    text = perf("c2c report --stats -i samples").stdout
    assert int(re.search(r"Total records +: +(\d+)", text)[1]) > 0
    assert re.search(r"Load Local HITM +: +(\d+|N/A)\n", text)


@needs_counters
@pytest.mark.parametrize("fields", [[], ["-F", "+pid"], ["--header"]])
@pytest.mark.parametrize("name", ["perf", PMUKIT])
def test_stackcollapse_finds_the_stacks_that_we_fold(perf, app, name, fields):
    perf("record -g -e cpu-clock:u -o perf.data", app)
    found = Counter()
    text = re.sub(r"^#.*\n", "", execute(name, "script", *fields).stdout, flags=re.M)
    for head, *frames in (sample.split("\n") for sample in text.strip().split("\n\n")):
        command = re.match(r"(\S.+?)\s+\d+/*\d*\s+", head)[1].strip()
        period = re.search(r":\s*(\d+)\s+cpu-clock:u:\s*$", head)[1]
        names = [re.match(r"\s*\w+\s*(.+?)(?:\+0x\w+)? \(.*\)", line)[1] for line in frames]
        found[command, names[0]] += int(period)
    folded = Counter()
    for line in run("report", "--format", "folded").stdout.splitlines():
        stack, period = line.rsplit(" ", 1)
        folded[stack.split(";")[0], stack.split(";")[-1]] += int(period)
    assert all(found["w", function] == folded["w", function] for function in ("hot", "main"))
    assert found["w", "hot"] and {command for command, _ in found} == {"w"}
