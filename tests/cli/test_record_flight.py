"""The flight recorder. Page faults, sampled one by one, give each phase an exact count."""

import os
import re
import resource
import signal
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from binaries import build
from containers import rows
from counting import needs_counters
from live_faults import limit, wait_for
from support import PMUKIT, execute, run, run_json, tool

pytestmark = needs_counters
FAULTS = ["record", "-e", "page-faults:u", "-c", "1"]

# Each line of input is a letter, whose function takes that many page faults, and a count.
PHASES = """
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#define PHASE(name) __attribute__((noinline)) void name(char *at, int n) { \\
    for (long size = getpagesize(); n--; at += size) *at = *#name; }
PHASE(early) PHASE(late) PHASE(forked)
int main(void) {
    char letter;
    for (int n; scanf(" %c %d", &letter, &n) == 2; puts("done"), fflush(stdout)) {
        size_t size = (size_t)n * getpagesize();
        char *pages = mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, size, MADV_NOHUGEPAGE);
        if (letter == 'd' && fork()) wait(0), _exit(0); /* A child goes on in its place. */
        (letter == 'e' ? early : letter == 'l' ? late : forked)(pages, n);
        munmap(pages, size);
    }
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Flight:
    def __init__(self, process):
        self.process = process

    def fault(self, phase, count):
        self.process.stdin.write(f"{phase} {count}\n")
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "done\n"

    def control(self, command):
        Path("control").write_text(f"{command}\n")
        with open("ack", "rb", buffering=0) as ack:
            assert ack.read(5) == b"ack\n\0"

    def signal(self):
        before = stamped()
        self.process.send_signal(signal.SIGUSR2)
        wait_for(lambda: stamped() != before)


@contextmanager
def flying(*options, status=0, flags=(), command=("./phases",), **popen):
    build(Path("phases"), PHASES, "-O1", *flags)
    os.mkfifo("control")
    os.mkfifo("ack")
    words = [PMUKIT, *FAULTS, "--control", "fifo:control,ack", *options, *command]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(words, text=True, **pipes, **popen) as process:
        flight = Flight(process)
        try:
            yield flight
            flight.messages = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == status, flight.messages


def stamped():
    return sorted(path for path in Path().iterdir() if re.fullmatch(r"perf.data.\d{16}", path.name))


def phases(path):
    found = rows("-i", path, "--sort", "comm,symbol")
    named = [row for row in found if row["symbol"] in ("early", "late", "forked")]
    assert all(row["comm"] == "phases" for row in named)
    return {row["symbol"]: row["samples"] for row in named}


@pytest.mark.parametrize("options", [[], ["-z", "-g"]])
def test_each_file_has_exactly_its_own_samples(options):
    with flying("--switch-output", *options) as flight:
        flight.fault("e", 300)
        flight.signal()
        flight.fault("l", 200)
        flight.control("snapshot")
        flight.fault("e", 100)
    assert [phases(path) for path in stamped()] == [{"early": 300}, {"late": 200}, {"early": 100}]
    assert not Path("perf.data").exists() and flight.messages.count("wrote") == 3
    shown = execute(tool("perf"), "script", "-i", stamped()[1], "-G", "-F", "comm,ip,sym").stdout
    assert len(re.findall(r"phases +\w+ late", shown)) == 200


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "none"])
def test_a_late_file_knows_what_a_child_inherited_from_a_deleted_program(flags):
    """By then the records of its start have been folded into the state that opens each file."""
    with flying("--switch-output=300ms", flags=flags) as flight:
        flight.fault("d", 50)
        flight.control("snapshot")
        os.remove("phases")
        wait_for(lambda: len(stamped()) >= 7)
        flight.fault("l", 70)
    assert sum(map(Counter, map(phases, stamped()[7:])), Counter()) == {"late": 70}
    assert b"pmukit-exec" not in stamped()[-1].read_bytes()


@pytest.mark.parametrize("mode", ["--switch-output", "--overwrite"])
def test_programs_that_have_ended_are_forgotten(mode):
    script = "for n in $(seq 90); do ln phases old-$n; ./old-$n </dev/null; done; exec ./phases"
    with flying(mode, command=["sh", "-c", script]) as flight:
        flight.fault("e", 10)
        for _ in range(5):
            execute("sleep", 0.3)
            flight.fault("e", 10)
        flight.control("snapshot")
        flight.fault("l", 20)
        flight.control("snapshot")
    first, second = stamped()[:2]
    assert b"old-45" in first.read_bytes() and b"old-45" not in second.read_bytes()
    assert phases(second) == {"late": 20}


def test_a_wait_that_spans_files_is_in_each():
    run("record", "--off-cpu", "--switch-output=300ms", "sleep", 1.2)
    (event,) = run_json("report", "--wall", "-i", stamped()[1], "--sort", "comm,state")["events"]
    assert "sleep" in event["rows"][0]["state"] and event["rows"][0]["period"] > 10**8


def test_rotation_by_size_loses_and_doubles_nothing():
    with flying("--switch-output=20K") as flight:
        for _ in range(4):
            flight.fault("e", 2000)
            flight.control("ping")
    assert len(stamped()) >= 3 and sum(phases(path).get("early", 0) for path in stamped()) == 8000


def test_only_the_latest_files_of_this_run_are_kept():
    other = Path("perf.data.2001010100000000")
    other.touch()
    with flying("--switch-output", "--switch-max-files", "2") as flight:
        for count in 10, 20, 30:
            flight.fault("e", count)
            flight.control("snapshot")
        flight.fault("e", 40)
    assert stamped()[0] == other
    assert [phases(path) for path in stamped()[1:]] == [{"early": 30}, {"early": 40}]


@pytest.mark.parametrize("options", [["--overwrite=40K"], ["--overwrite=500ms"]])
def test_overwriting_keeps_only_the_end(options):
    with flying(*options) as flight:
        flight.fault("e", 2000)
        flight.control("ping")
        assert not list(Path().glob("perf.data*"))
        if "ms" in options[0]:
            execute("sleep", 0.7)
        for _ in range(4):
            flight.control("ping")
            flight.fault("l", 500)
    found = phases("perf.data")
    assert list(found) == ["late"] and found["late"] >= 500 and not stamped()


def test_a_snapshot_is_not_repeated_in_the_next_and_leaves_the_earlier_recording():
    Path("perf.data").write_text("earlier")
    with flying("--overwrite") as flight:
        flight.fault("e", 300)
        flight.signal()
        assert Path("perf.data").read_text() == "earlier"
        flight.fault("l", 200)
    assert [phases(path) for path in (*stamped(), "perf.data")] == [{"early": 300}, {"late": 200}]


def test_sampling_is_switched_on_and_off_by_command():
    with flying("-D", "-1") as flight:
        flight.fault("e", 10)
        flight.control("enable")
        flight.fault("l", 20)
        flight.control("disable")
        flight.fault("d", 30)
        flight.control("enable")
        flight.fault("l", 40)
        flight.control("stop")
    assert phases("perf.data") == {"late": 60}


def test_a_killed_recorder_harms_no_file():
    with flying("--switch-output", status=-signal.SIGKILL) as flight:
        flight.fault("e", 300)
        flight.control("snapshot")
        flight.fault("l", 200)
        flight.control("ping")
        flight.control("ping")
        flight.process.kill()
    assert [phases(path) for path in (*stamped(), "perf.data")] == [{"early": 300}, {"late": 200}]


@pytest.mark.parametrize("mode", ["--switch-output", "--overwrite"])
def test_a_full_disk_harms_no_earlier_file(mode):
    full = limit(resource.RLIMIT_FSIZE, 100_000)
    with flying(mode, "-N", "--switch-max-files", "1", status=125, preexec_fn=full) as flight:
        flight.fault("e", 300)
        flight.control("snapshot")
        flight.process.stdin.write("l 5000\n")
    assert [phases(path) for path in stamped()] == [{"early": 300}]
    assert "File too large" in flight.messages


@pytest.mark.parametrize(
    "options, words",
    [
        ("--switch-output=10", "takes a size with"),
        ("--overwrite=0s", "takes a size with"),
        ("--switch-max-files 3", "needs --switch-output"),
        ("--overwrite -o -", "cannot be a stream"),
        ("--overwrite --embed", "run pmukit embed"),
        ("--switch-output -e {cpu-clock,faults}:uS", "drop :S"),
        ("-D -1", "needs --control"),
    ],
)
def test_what_cannot_work_is_refused_before_the_command_runs(options, words):
    result = run(*FAULTS, *options.split(), "touch", "ran", status=125)
    assert words in result.stderr and not list(Path().iterdir())
