"""Recordings that arrive through a pipe, and ones too long to remember every task of."""

import os
import select
import subprocess

import pytest
from perfdata_builder import Recording
from support import PMUKIT, run, run_json

SECOND = 10**9
MESSAGES = b"[ perf record: Woken up 1 times to write data ]\n"


def two_samples():
    recording = Recording()
    recording.comm(1, "demo")
    recording.sample(0x1000)
    recording.round()
    recording.sample(0x2000)
    return recording


def text_record(text):
    return lambda pack: text


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize(
    "text", [MESSAGES, b"\n", b"\tD\r\n", "näive\n".encode() * 70_000], ids=len
)
@pytest.mark.parametrize("place", [0, 2, 4])
def test_text_among_a_pipes_records_is_skipped(tmp_path, big_endian, text, place):
    recording = two_samples()
    recording.records.insert(place, text_record(text))
    path = recording.write(tmp_path / "perf.data", pipe=True, big_endian=big_endian)
    result = run("script", "-F", "ip", "-i", path)
    assert result.stdout.split() == ["1000", "2000"]
    is_like_a_cut_record = place == 4 and len(text) < 8
    assert ("cut short" if is_like_a_cut_record else f"{len(text)} bytes of text") in result.stderr


def test_warnings_before_a_pipes_header_are_skipped():
    data = b"WARNING: Kernel address maps are restricted\n" + two_samples().to_bytes(pipe=True)
    result = run("report", "-i", "-", "--stats", input=data + MESSAGES, text=False)
    assert b"92 bytes of text" in result.stderr


def test_text_alone_or_before_a_file_is_no_recording(tmp_path):
    for data in MESSAGES, MESSAGES * 5000, MESSAGES + two_samples().to_bytes():
        (tmp_path / "perf.data").write_bytes(data)
        assert "not a perf.data" in run("report", "-i", tmp_path / "perf.data", status=2).stderr


def test_script_prints_while_the_pipe_is_open():
    recording = two_samples()
    recording.round()
    recording.round()
    words = [PMUKIT, "script", "-F", "ip", "-i", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        script.stdin.write(recording.to_bytes(pipe=True))
        script.stdin.flush()
        seen = b""
        while b"2000" not in seen and select.select([script.stdout], [], [], 60)[0]:
            seen += os.read(script.stdout.fileno(), 100) or pytest.fail("it ended")
        script.stdin.close()
    assert seen.split() == [b"1000", b"2000"]


def short_processes(count):
    """One a second, beside a server whose first thread has exited."""
    recording = Recording()
    recording.comm(5, "server")
    recording.mmap2(5, 0x1000, 0x1000, "/missing/server")
    recording.fork(5, 5, tid=6)
    recording.exit(5)
    recording.comm(1, "make")
    recording.mmap2(1, 0x1000, 0x1000, "/missing/make")
    for number in range(count):
        pid = 100 + number
        recording.fork(pid, 1, time=(number + 1) * SECOND)
        recording.sample(0x1008, pid=pid)
        recording.comm(pid, "cc", exec=True)
        for library in range(8):
            recording.mmap2(pid, (pid * 8 + library) << 12, 0x1000, "/missing/cc")
        recording.exit(pid)
        recording.sample((pid * 8 << 12) + 8, pid=pid)
        recording.sample(0x1008, pid=5, tid=6)
        recording.round()
    return recording


def test_tasks_are_retired_only_when_no_sample_needs_them(tmp_path):
    path = short_processes(3000).write(tmp_path / "perf.data")
    rows = run_json("report", path, "--sort", "comm,dso")["events"][0]["rows"]
    assert {(row["comm"], row["dso"]): row["samples"] for row in rows} == {
        (name, name): 3000 for name in ("make", "cc", "server")
    }
    words = run("script", "-i", path, "-F", "comm,ip,dso").stdout.split()
    assert words[2::3] == ["(/missing/make)", "(/missing/cc)", "(/missing/server)"] * 3000
