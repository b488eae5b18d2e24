"""inject, judged by how perf and pmukit read the result. Recordings are synthetic unless said."""

import os
import platform
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from binaries import addresses, build, build_id, map_code
from counting import needs_counters
from perfdata_builder import BASIC, FORMAT_ID, READ, Event, Recording
from support import PMUKIT, execute, run, run_json, shared_cases, tool
from test_symbols_jit import CLOCK_MONOTONIC, PHASES, record_through_trampoline, reusing
from tracepoint_builder import knock


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return build(folder / "hot"), build(folder / "cold", "int main() { return 1; }")


def perf(*words, **options):
    return execute(tool("perf"), *words, **options).stdout


def recorded(hot, cold, **options):
    recording = Recording()
    recording.hostname = platform.node()
    recording.comm(1, "demo")
    base = map_code(recording, hot, **options)
    map_code(recording, cold, base=0x10000000)
    recording.sample(base + addresses(hot)["work"])
    return recording


def listed(path):
    return dict(line.split()[::-1] for line in perf("buildid-list", "-i", path).splitlines())


@pytest.mark.parametrize("to_pipe", [False, True])
@pytest.mark.parametrize("from_pipe", [False, True])
def test_build_ids_between_files_and_pipes(programs, from_pipe, to_pipe):
    hot, _ = programs
    recorded(*programs).write(Path("in.data"), pipe=from_pipe)
    source = {"input": Path("in.data").read_bytes()} if from_pipe else {}
    words = ["-i", "in.data"] * (not from_pipe) + ["-o", "out.data"] * (not to_pipe)
    result = run("inject", "-b", *words, text=False, **source)
    if to_pipe:
        Path("out.data").write_bytes(result.stdout)
    assert Path("out.data").read_bytes()[8] == (16 if to_pipe else 104) and not result.stderr
    assert listed("out.data") == {str(hot): build_id(hot).hex()}
    for script in run("script", "-i", "out.data").stdout, perf("script", "-i", "out.data"):
        assert re.fullmatch(r" *demo .* cycles: .* work\+0x0 \(.*/hot\)\n", script)


@pytest.mark.parametrize(
    "option, in_list, in_mappings",
    [("-v", 0, 0), ("--buildid-all", 2, 0), ("-B", 1, 1), ("--mmap2-buildid-all", 2, 2)],
)
def test_which_binaries_get_one_and_where(programs, option, in_list, in_mappings):
    run("inject", option, "-i", recorded(*programs).write(Path("in.data")), "-o", "out.data")
    ids = [build_id(path).hex() for path in programs]
    assert run("buildid-list", "-i", "out.data").stdout.split()[::2] == ids[:in_list]
    mappings = perf("script", "-i", "out.data", "--show-mmap-events")
    assert re.findall(r"<(\w+)>", mappings) == ids[:in_mappings]


def test_names_outlast_a_rebuild(programs):
    app = Path("app").resolve()
    app.write_bytes(programs[0].read_bytes())
    run("inject", "-b", "-i", recorded(app, programs[1]).write(Path("data")), "-o", "data")
    app.unlink()
    app.write_bytes(programs[1].read_bytes())
    assert " work+0x0 " in run("script", "-i", "data").stdout


@pytest.mark.parametrize("doubt", ["inode", "host", "age"])
def test_a_file_in_doubt_is_not_vouched_for(programs, doubt):
    recording = recorded(*programs, inode=(8, 1, 5 * (doubt == "inode")))
    recording.hostname += "x" * (doubt == "host")
    recording.write(Path("in.data"))
    if doubt == "age":
        os.utime("in.data", (1, 1))
    assert "hot gets no build id" in run("inject", "-b", "-i", "in.data", "-o", "out").stderr
    assert not run("buildid-list", "-i", "out").stdout
    Path("ids").write_text(f"\ufeff\r\n00FF {programs[0]}\r\n")
    for known in "file://ids", f"ab /other, 00ff {programs[0]}":
        run("inject", "-b", "--known-build-ids", known, "-i", "in.data", "-o", "out")
        assert run("buildid-list", "-i", "out").stdout == f"00ff {programs[0]}\n"


def with_reads():
    event = Event(sample_type=BASIC | READ, read_format=FORMAT_ID)
    recording = Recording(event)
    for value in 10, 30, 70:
        recording.sample(reads=[(event, value)])
    return recording


@pytest.mark.parametrize("form", [{}, {"pipe": True}, {"compression": 81}])
@pytest.mark.parametrize("make", [with_reads, lambda: knock('"%d", REC->count')])
def test_samples_and_formats_survive_both_forms(make, form):
    make().write(Path("in.data"), **form)
    stream = run("inject", "-i", "in.data", text=False).stdout
    run("inject", "-o", "out.data", input=stream, text=False)
    before, after = (run("script", "--header", "-i", path) for path in ("in.data", "out.data"))
    assert before.stdout == after.stdout and "0.000001:" in after.stdout


@pytest.mark.parametrize("path", shared_cases("recordings/public/*.data"))
def test_other_peoples_recordings_read_the_same(path):
    result = run("inject", "-i", path, "-o", "out.data", status=None)
    if result.returncode:
        assert "hardware trace" in result.stderr and not Path("out.data").exists()
        return
    before, after = (run_json("report", "-i", it, "-s", "comm,dso") for it in (path, "out.data"))
    assert before["events"] == after["events"]


def test_what_cannot_be_copied_is_refused():
    def refusal(*words):
        return run("inject", "-i", "in.data", "-o", "out", *words, status=2).stderr

    recording = with_reads()
    recording.write(Path("in.data"), big_endian=platform.machine() != "s390x")
    assert "other byte order" in refusal()
    assert "not 'abc /x'" in refusal("-b", "--known-build-ids", "abc /x")
    recording.aux(bytes(8))
    recording.write(Path("in.data"))
    assert "hardware trace" in refusal() and not Path("out").exists()


def test_an_interrupt_is_left_to_the_recorder():
    recording = Recording()
    for _ in range(5000):
        recording.sample()
    with subprocess.Popen([PMUKIT, "inject", "-o", "out.data"], stdin=subprocess.PIPE) as inject:
        inject.stdin.write(recording.to_bytes(pipe=True))  # More than a pipe holds.
        inject.stdin.flush()
        inject.send_signal(signal.SIGINT)
    assert run_json("report", "-i", "out.data")["events"][0]["samples"] == 5000


def test_jit_code_is_named_through_reuse_moves_and_new_mappings():
    dump, recording = reusing(), Recording(Event(clock=CLOCK_MONOTONIC))
    dump.lines(500, 0x4000, [(0, 3, b"/src/a.x"), (8, 200, b"/src/b.x")])
    dump.load(500, 0x4000, 0x10, "with_lines")
    dump.load(500, 0x5000, 0x10, "never_run")
    Path("jit-1.dump").write_bytes(dump.data)
    recording.comm(1, "vm", time=1)
    recording.mmap2(1, 0x900000, 0x1000, os.path.abspath("jit-1.dump"), time=1)
    names = "first first second third second with_lines with_lines".split()
    places = [0x1030, 0x2030, 0x1030, 0x1030, 0x1010, 0x4007, 0x4008]
    for time, address in zip(range(150, 900, 100), places):
        if time in (150, 750):
            recording.mmap2(1, 0x1000, 0x10000, "//anon", time=time - 10)
        recording.sample(address, time=time)
        recording.round()
    Path("out").mkdir()
    assert not run("inject", "-j", "-i", recording.write(Path("in")), "-o", "out/data").stderr
    os.remove("jit-1.dump")
    assert sorted(os.listdir("out")) == ["data", *(f"jitted-1-{n}.so" for n in range(4))]
    for script in (lambda *words: run(*words).stdout), perf:
        assert script("script", "-i", "out/data", "-F", "ip,sym").split()[1::2] == names
        assert re.findall(r"\w\.x:\d+", script("script", "-i", "out/data", "-F", "ip,srcline")) == [
            "a.x:3",
            "b.x:200",
        ]


def test_jit_says_when_it_adds_nothing():
    assert "added nothing" in run("inject", "-j", "-i", with_reads().write(Path("a")), "-ob").stderr


@needs_counters
def test_perf_names_real_node_as_we_do():
    Path("phases.js").write_text(PHASES.replace("1000;", "300;"))
    node = (tool("node"), "--expose-gc", "--perf-prof", "phases.js")
    run("record", "-q", "-g", "-e", "cpu-clock:u", "-k", "monotonic", "-F", 1000, *node)
    run("inject", "--jit", "-i", "perf.data", "-o", "jit.data")

    def functions(text):
        return Counter(re.findall(r"\b(?:early\d|late\d|hot)\b", text))

    expected = functions(run("script", "-F", "ip,sym", "-G").stdout)
    assert expected["hot"] and len(expected) > 4
    assert functions(perf("script", "-i", "jit.data", "-F", "ip,sym", "-G")) == expected
    assert functions(run("script", "-i", "jit.data", "-F", "ip,sym", "-G").stdout) == expected


@needs_counters
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
def test_a_real_stack_is_still_unwound_through_jit_code():
    record_through_trampoline()
    run("inject", "--jit", "-i", "perf.data", "-o", "perf.data")
    os.remove("jit-1.dump")
    assert ";main;py::call;hot " in run("report", "--format", "folded").stdout
