"""Recordings whose description is missing from the end, or arrives among the samples."""

import shutil
import struct

import pytest
from counting import needs_counters, needs_root
from perfdata_builder import Event, Recording, terminated
from support import execute, run, run_json, tool

SPIN = ["-c", "i=0; while [ $i -lt 15000 ]; do i=$((i+1)); done"]
EVENT_UPDATE, UPDATE_OF_NAME = 78, 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


def record_twice(*words):
    """Leaves perf.data, and cut.data as a recorder that was killed at the end would have."""
    run("record", *words)
    with open("perf.data", "rb") as whole, open("cut.data", "wb") as cut:
        data = bytearray(whole.read())
        offset, size = struct.unpack_from("=QQ", data, 40)
        struct.pack_into("=Q", data, 48, 0)
        cut.write(data[: offset + size])


def rows(path, *options):
    return run_json("report", "-i", path, *options)["events"][0]["rows"]


@needs_counters
@pytest.mark.parametrize("options", [[], ["-z"]])
def test_another_build_is_known_by_its_id(options):
    shutil.copy("/bin/sh", "program")
    record_twice("-e", "page-faults:u", "-c", 1, *options, "./program", "-c", ":")
    shutil.copy("/bin/ls", "program")
    assert "program is another build" in run("report", "-i", "cut.data").stderr


@needs_counters
@needs_root
def test_kernel_symbols_are_those_of_the_finished_file_and_of_perf():
    record_twice("-e", "cpu-clock:k", "dd", "if=/dev/urandom", "of=/dev/null", "count=20000")
    assert rows("cut.data") == rows("perf.data")
    # Of a function with several names, perf may show another.
    symbols = {row["symbol"] for row in rows("cut.data")[:5] if not row["symbol"].startswith("0x")}
    assert symbols & set(execute(tool("perf"), "report", "--stdio").stdout.split())


@needs_counters
def test_stacks_are_unwound_without_the_architecture():
    record_twice("-e", "cpu-clock:u", "--call-graph", "dwarf", "sh", *SPIN)
    assert any(not row["samples"] for row in rows("cut.data", "--children"))
    assert rows("cut.data", "--children") == rows("perf.data", "--children")


@needs_counters
def test_stacks_that_cannot_be_unwound_at_all_are_called_broken(tmp_path):
    record_twice("-N", "-e", "cpu-clock:u", "--call-graph", "dwarf", "sh", *SPIN)
    result = run("report", "-i", "cut.data", "--symfs", tmp_path)
    assert "user stacks look broken" in result.stderr


def test_an_event_renamed_late_in_a_pipe(tmp_path):
    recording = Recording(Event(name="early"))
    recording.sample(0x1000)
    body = terminated("late")
    recording.records.append(
        lambda pack: pack.record(EVENT_UPDATE, pack.words(UPDATE_OF_NAME, 100) + body)
    )
    recording.sample(0x1000)
    (event,) = run_json("report", "-i", recording.write(tmp_path / "pipe", pipe=True))["events"]
    assert (event["name"], event["samples"]) == ("late", 2)
    labels = run("script", "-F", "event", "-i", tmp_path / "pipe").stdout.split()
    assert labels[-1] == "late:"
