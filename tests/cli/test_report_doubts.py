"""What a report knows, and admits, when the recording says little about itself."""

import os
import platform
import shutil
import struct

import pytest
from perfdata_builder import Event, Recording
from support import run, run_json

RAW = 4


def test_an_unfinished_recording_keeps_its_event_names(tmp_path):
    path = tmp_path / "perf.data"
    run("record", "-e", "cpu-clock/name=mine/u", "-o", path, "--", "true")
    data = bytearray(path.read_bytes())
    offset, size = struct.unpack_from("=QQ", data, 40)
    struct.pack_into("=Q", data, 48, 0)
    path.write_bytes(data[: offset + size])
    (event,) = run_json("report", "-i", path)["events"]
    assert event["name"].startswith("mine")


@pytest.mark.parametrize("age, warns", [(-60, False), (60, True)])
def test_a_file_changed_after_a_recording_without_build_ids(tmp_path, age, warns):
    program = shutil.copy("/bin/sh", tmp_path / "program")
    recording = Recording(arch=platform.machine())
    recording.hostname = platform.node()
    recording.mmap2(1, 0x10000, 0x10000, str(program))
    recording.sample(0x18000, pid=1)
    path = recording.write(tmp_path / "perf.data")
    changed = os.stat(path).st_mtime + age
    os.utime(program, (changed, changed))
    assert (f"{program} was changed after" in run("report", "-i", path).stderr) == warns


@pytest.mark.parametrize(
    "arch, cpuid, name, config, label",
    [
        ("ppc64le", "77,512", "r600f4", 0x600F4, "PM_RUN_CYC"),
        ("x86_64", "GenuineIntel,6,61,4", "cpu/event=0xd1,umask=0x20/", 0x20D1, "L3_MISS"),
    ],
)
def test_raw_events_are_named_from_the_recorded_cpu(tmp_path, arch, cpuid, name, config, label):
    recording = Recording(Event(name, RAW, config), arch=arch, cpuid=cpuid)
    recording.sample(0x1000)
    (event,) = run_json("report", "-i", recording.write(tmp_path / "perf.data"))["events"]
    assert label in event["name"].upper()


def test_missing_files_do_not_hide_another_build(tmp_path):
    program = shutil.copy("/bin/sh", tmp_path / "z")
    recording = Recording(arch=platform.machine())
    for index, path in enumerate([*(tmp_path / f"a{n}" for n in range(20)), program], 1):
        recording.mmap2(1, index << 16, 0x10000, str(path), build_id=bytes([index] * 20))
        recording.sample(index << 16, pid=1)
    warnings = run("report", "-i", recording.write(tmp_path / "perf.data")).stderr
    assert f"{program} is another build" in warnings and "more about symbols" in warnings
