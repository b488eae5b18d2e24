"""`mem record --heap` when something fails. Every page fault is sampled, so nothing is random."""

import os
import platform
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from binaries import build
from counting import needs_counters, needs_root
from support import PMUKIT, run

pytestmark = needs_counters
RECORD = ["mem", "record", "--heap", "--method", "faults"]
SOURCE = r"""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static void churn(void) { for (int i = 0; i < 20000; i++) free(malloc(8)); }
int main(int count, char **words)
{
    memset(malloc(1 << 20), 1, 1 << 20);
    if (count > 2) { words[1] = words[0]; execv(words[0], words + 1); }
    if (!strcmp(words[1], "descriptors")) while (open("/dev/null", O_RDONLY) >= 0) {}
    churn();
    puts("unharmed");
    fflush(stdout);
    if (!strcmp(words[1], "wait") && getchar() == EOF) {
        for (int i = 0; i < 100; i++) churn();
        puts("ran on");
    }
    return 0;
}
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "demo", SOURCE, "-g")


def report(*options):
    return run("mem", "report", "--sort", "object", *options)


def on_a_small_disk():
    """On one CPU, so that what fits in the file is the start of all that happened."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 17, 1 << 17))
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def test_the_log_of_a_killed_recorder_is_found(demo):
    words = [PMUKIT, *RECORD, "sh", "-c", f"{demo} wait; exit"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == b"unharmed\n"
        for _ in range(3000):
            if "heap: main" in run("mem", "report", "--sort", "object", status=None).stdout:
                break
        [spool] = Path().glob("*.spool.*")
        run(*RECORD, "-o", "other.data", "true")
        assert spool.exists()
        recorder.send_signal(signal.SIGKILL)
        recorder.wait()
        recorder.stdin.close()
        assert recorder.stdout.read() == b"ran on\n"
    assert len(list(Path().glob("perf.data.heap-*"))) == 1
    assert "heap: main" in report().stdout
    run("mem", "record", "--method", "faults", "true")
    assert "heap: main" in report("-i", "perf.data.old").stdout
    namesake = Path("notes.spool.heap-1")
    namesake.write_text("the user's own")
    run(*RECORD, "-o", "other.data", "true")
    assert list(Path().glob("*.spool.*")) == [namesake]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="timer mode decodes x86-64 only")
def test_an_unfinished_timer_recording_is_read():
    spin = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"
    run("mem", "record", "--method", "timer", "sh", "-c", spin)
    data = bytearray(Path("perf.data").read_bytes())
    offset, size = struct.unpack_from("=QQ", data, 40)
    struct.pack_into("=Q", data, 48, 0)
    Path("cut.data").write_bytes(data[: offset + size])
    assert "resolved to an address" in report("-i", "cut.data").stdout


def test_the_log_outlives_a_recording_that_cannot_be_finished(demo):
    result = run(*RECORD, demo, *["again"] * 60, status=125, preexec_fn=on_a_small_disk)
    assert "File too large" in result.stderr
    assert "heap: main" in report().stdout


def test_a_program_with_no_descriptor_left_is_logged(demo):
    result = run(*RECORD, "sh", "-c", f"ulimit -n 20; exec {demo} descriptors")
    assert result.stdout == "unharmed\n" and "stopped early" not in result.stderr
    assert "heap: main" in report().stdout


def test_a_static_program_runs_with_a_notice(tmp_path):
    try:
        path = build(tmp_path / "static", SOURCE, "-static")
    except AssertionError:
        pytest.skip("needs a static C library")
    result = run(*RECORD, path, "once")
    assert result.stdout == "unharmed\n" and "static or setuid" in result.stderr


def test_a_log_that_is_a_fifo(demo):
    run(*RECORD, demo, "once")
    os.unlink("perf.data.heap")
    os.mkfifo("perf.data.heap")
    assert "perf.data.heap is not a regular file" in report().stderr


@needs_root
def test_another_users_log_is_not_trusted(demo):
    run(*RECORD, demo, "once")
    os.chown("perf.data.heap", 65534, 65534)
    result = report()
    assert "heap: main" not in result.stdout and "belongs to user 65534" in result.stderr
    os.chown("perf.data", 65534, 65534)
    assert "heap: main" in report().stdout


def test_links_at_the_logs_names_are_not_followed(demo):
    Path("precious").write_text("kept")
    os.symlink("precious", "perf.data.heap")
    swap = 'rm "$PMUKIT_HEAP_LOG"; ln -s precious "$PMUKIT_HEAP_LOG"; exec "$0" once'
    assert run(*RECORD, "sh", "-c", swap, demo).stdout == "unharmed\n"
    assert Path("precious").read_text() == "kept"
