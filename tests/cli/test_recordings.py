"""Reading perf.data in all its forms, whole, cut and damaged."""

import csv
import os
import random
import re
import struct
import threading

import perfdata_builder as build
import pytest
from perfdata_builder import Event, Recording
from support import FIXTURES, execute, run, run_json, shared_cases, strict_json, tool

OWN = FIXTURES / "recordings"
FORMS = {
    "big-endian": {"big_endian": True},
    "pipe": {"pipe": True},
    "big-endian-pipe": {"pipe": True, "big_endian": True},
    "zstd-81": {"compression": 81, "block_size": 333},
    "zstd-83": {"compression": 83, "block_size": 333},
    "big-endian-zstd-pipe": {"compression": 83, "pipe": True, "big_endian": True},
    "shorter-attr": {"attr_size": 104},
    "longer-attr": {"attr_size": 200},
}
SAMPLE_SIZE = 40


def stats(path, **options):
    result = run("report", "--stats", "--json", "-i", path, **options)
    return strict_json(result.stdout), result.stderr


def sample_count(path, **options):
    return stats(path, **options)[0]["records"].get("SAMPLE", 0)


def events(path, *arguments, **options):
    return run_json("report", "-i", path, *arguments, **options)["events"]


def totals(path):
    return {event["name"]: (event["samples"], event["period"]) for event in events(path)}


def refusal(path, **options):
    return run("report", "-i", path, status=2, **options).stderr


def saved(tmp_path, data):
    (tmp_path / "perf.data").write_bytes(data)
    return tmp_path / "perf.data"


def patched(data, offset, layout, *values):
    copy = bytearray(data)
    struct.pack_into("<" + layout, copy, offset, *values)
    return bytes(copy)


def simple(count=10, *recorded):
    recording = Recording(*recorded)
    for index in range(count):
        recording.sample(0x1000 + index, period=5)
    return recording


def data_section(data):
    start, size = struct.unpack_from("<QQ", data, 40)
    return start, start + size


def busy(count):
    """Two layouts, one of which has every field that a sample can have."""
    everything = Event(
        sample_type=build.WEIGHT_STRUCT * 2 - 1 & ~(build.READ | build.WEIGHT),
        branch_sample_type=build.BRANCH_ANY | build.BRANCH_HW_INDEX | build.BRANCH_COUNTERS,
        regs_user=0b101,
        regs_intr=0b11,
        stack_user=32,
    )
    recording = Recording(everything, Event("instructions", config=1), cpuid="GenuineIntel,6,61,4")
    recording.build_id("/nowhere/first", bytes(range(20)))
    recording.comm(10, "first", exec=True)
    recording.mmap2(10, 0x400000, 0x1000, "/nowhere/first", build_id=bytes(range(20)))
    recording.fork(11, 10)
    recording.comm(11, "second", event=recording.events[1])
    recording.mmap(11, 0x400000, 0x800, "/nowhere/second")
    recording.mmap2(11, 0x400800, 0x800, "/nowhere/third")
    for index in range(count):
        ip = 0x400000 + index * 0x130 % 0x1000
        recording.sample(
            ip,
            event=index % 3 // 2,
            pid=10 + index % 2,
            cpu=index % 4,
            period=index + 1,
            callchain=[build.CONTEXT_USER, ip, 0x400900],
            raw=bytes(index % 13),
            branches=[(ip, 0x400020, index % 2)] * (index % 3 + 1),
            registers=[1, 2] if index % 2 else None,
            stack=bytes(index % 2 * 16),
        )
        if index % 500 == 499:
            recording.round()
    recording.exit(11)
    return recording


@pytest.mark.parametrize("path", shared_cases("recordings/public/*.data"))
def test_public_recordings_give_their_known_counts(path):
    with open(path.parent / "SOURCES.tsv") as sources:
        row = next(r for r in csv.DictReader(sources, delimiter="\t") if r["file"] == path.name)
    report, warnings = stats(path)
    assert report["records"].get("SAMPLE", 0) == int(row["sample_records"])
    assert "offset" not in warnings
    by_perf = re.fullmatch(r"rc=0 SAMPLE=[1-9]\d* (.*)", row["perf61_report_stats"])
    if by_perf:
        found = [f"{e['name']}={e['samples']}" for e in report["events"] if e["samples"]]
        counts = [pair.rpartition("=")[2] for pair in by_perf[1].split("; ")]
        assert [pair.rpartition("=")[2] for pair in found] == counts


def count_by_hopping(data):
    order = "<" if data.startswith(b"PERFILE2") else ">"
    at, size = struct.unpack_from(order + "QQ", data, 40)
    if struct.unpack_from(order + "Q", data, 8) == (16,):
        at, size = 16, len(data) - 16
    end, count = at + size, 0
    while at < end:
        kind, _, size = struct.unpack_from(order + "IHH", data, at)
        at, count = at + size, count + (kind == 9)
    return count


@pytest.mark.parametrize("path", shared_cases("recordings/guests/*/*.data"))
def test_guests_recordings_give_every_sample(path):
    assert sample_count(path) == count_by_hopping(path.read_bytes()) > 0


@pytest.mark.parametrize(
    "name, event, count",
    [
        ("s390x-pipe", "cpu-clock", 64),
        ("s390x-group", "cpu-clock", 72),
        ("power8-page-faults", "page-faults", 19),
    ],
)
def test_recordings_of_other_architectures(name, event, count):
    assert totals(OWN / f"{name}.data")[event][0] == count


@pytest.fixture(scope="module")
def large():
    """Enough for several windows, so that records straddle them."""
    return busy(3000)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_report(tmp_path, large, form):
    arguments = ("--children", "--sort", "comm,pid,cpu,dso,symbol")
    expected = events(large.write(tmp_path / "plain.data"), *arguments)
    assert [event["samples"] for event in expected] == [2000, 1000]
    assert sum(event["period"] for event in expected) == 3000 * 3001 // 2
    assert events(large.write(tmp_path / "other.data", **FORMS[form]), *arguments) == expected


@pytest.mark.parametrize("form", [{}, *map(FORMS.get, ("big-endian", "pipe", "zstd-81"))])
def test_perf_reads_the_synthetic_recordings(tmp_path, form):
    path = simple(25).write(tmp_path / "perf.data", **form)
    lines = execute(tool("perf"), "script", "-i", path, "-F", "period,ip").stdout.splitlines()
    assert [line.split() for line in lines] == [["5", f"{0x1000 + i:x}"] for i in range(25)]


def test_a_pipe_is_read_from_standard_input_and_from_a_fifo(tmp_path, large):
    data = large.to_bytes(pipe=True)
    expected = events(saved(tmp_path, data))
    assert events("-", input=data, text=False) == expected
    os.mkfifo(tmp_path / "fifo")
    threading.Thread(target=(tmp_path / "fifo").write_bytes, args=(data,), daemon=True).start()
    assert events(tmp_path / "fifo") == expected


def test_a_file_may_be_redirected_but_not_piped(tmp_path):
    path = simple().write(tmp_path / "perf.data")
    with open(path) as file:
        assert sample_count("-", stdin=file) == 10
    assert b"cannot be read from a pipe" in refusal("-", input=path.read_bytes(), text=False)


@pytest.mark.parametrize("big_endian", [False, True])
def test_the_oldest_magic_and_attr(tmp_path, big_endian):
    data = b"PERFFILE" + simple().to_bytes(big_endian=big_endian, attr_size=64)[8:]
    assert totals(saved(tmp_path, data)) == {"cycles": (10, 50)}


def test_features_of_a_32_bit_big_endian_recorder(tmp_path):
    data = bytearray(simple(10, Event("its-own-name")).to_bytes(big_endian=True))
    data[72:80] = data[76:80] + data[72:76]
    assert totals(saved(tmp_path, data)) == {"its-own-name": (10, 50)}


def test_a_fixed_period_stands_in_for_a_sampled_one(tmp_path):
    recording = simple(3, Event(sample_type=build.IP, period=7000, ids=[], flags=()))
    assert totals(recording.write(tmp_path / "perf.data")) == {"cycles": (3, 21000)}


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("extra", [0, build.FORMAT_ENABLED | build.FORMAT_LOST])
def test_a_group_read_counts_the_rise_of_each_id(tmp_path, big_endian, extra):
    shape = {
        "sample_type": build.BASIC | build.READ | build.ID,
        "read_format": build.FORMAT_GROUP | build.FORMAT_ID | extra,
    }
    recording = Recording(
        Event(ids=[1, 2], **shape), Event("instructions", config=1, ids=[3, 4], **shape)
    )
    recording.sample(id=1, reads=[(1, 100), (3, 40)])
    recording.sample(id=2, reads=[(2, 10), (4, 5)])
    recording.sample(id=1, reads=[(1, 250), (3, 40)])
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    assert totals(path) == {"cycles": (3, 260), "instructions": (2, 45)}


def test_threads_that_inherit_a_counter_rise_on_their_own(tmp_path):
    event = Event(
        sample_type=build.BASIC | build.READ,
        read_format=build.FORMAT_ID | build.FORMAT_RUNNING,
        flags=("inherit",),
    )
    recording = Recording(event)
    for tid, value in (1, 100), (2, 30), (1, 150), (2, 50):
        recording.sample(tid=tid, reads=[(event, value)])
    assert totals(recording.write(tmp_path / "perf.data")) == {"cycles": (4, 200)}


@pytest.mark.parametrize("pipe", [False, True])
def test_aux_data_and_losses_are_reported(tmp_path, pipe):
    recording = simple(2)
    recording.aux(b"\xff" * 600_000)
    recording.lost(12)
    recording.sample()
    data = recording.to_bytes(pipe=pipe)
    source, options = ("-", {"input": data}) if pipe else (saved(tmp_path, data), {})
    report, warnings = stats(source, text=False, **options)
    assert report["records"]["SAMPLE"] == 3
    assert b"600000 bytes of AUX data" in warnings and b"12 samples were lost" in warnings


@pytest.mark.parametrize("tail", [b"", b"\x09\0\0\0\2\0\x28\0half", bytes(4096)], ids=len)
@pytest.mark.parametrize("promises_features", [False, True])
@pytest.mark.parametrize("size", [0, 3 * SAMPLE_SIZE])
def test_a_killed_recorder_loses_no_whole_sample(tmp_path, size, promises_features, tail):
    data = simple().to_bytes()
    _, end = data_section(data)
    data = patched(data, build.DATA_SIZE_AT, "Q", size)
    if not promises_features:
        data = patched(data, build.FEATURE_BITS_AT, "Q", 0)
    report, warnings = stats(saved(tmp_path, data[:end] + tail))
    assert report["records"]["SAMPLE"] == 10
    assert "not finished" in warnings and f"offset {end}" in warnings


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("into_record", [1, 8, SAMPLE_SIZE - 1])
def test_a_cut_recording_gives_its_whole_records(tmp_path, pipe, into_record):
    data = simple().to_bytes(pipe=pipe)
    end = (len(data) if pipe else data_section(data)[1]) - 4 * SAMPLE_SIZE
    report, warnings = stats(saved(tmp_path, data[: end + into_record]))
    assert report["records"]["SAMPLE"] == 6
    assert "cut" in warnings and f"offset {end}" in warnings


@pytest.mark.parametrize("kept", [-SAMPLE_SIZE, 0, 5, 20, 200])
def test_a_cut_at_the_end_of_the_data_or_in_the_features_is_noticed(tmp_path, kept):
    data = simple().to_bytes()
    end = data_section(data)[1] + kept
    report, warnings = stats(saved(tmp_path, data[:end]))
    assert report["records"]["SAMPLE"] == (9 if kept < 0 else 10)
    assert "cut" in warnings and f"offset {end}" in warnings


def test_a_cut_compressed_recording_gives_its_whole_blocks(tmp_path, large):
    data = large.to_bytes(compression=81)
    report, warnings = stats(saved(tmp_path, data[: len(data) * 3 // 4]))
    assert 0 < report["records"]["SAMPLE"] < 3000
    assert "cut" in warnings


@pytest.mark.parametrize(
    "place, layout, value, fault",
    [
        (6, "H", 0, "size 0"),
        (6, "H", 60000, "runs past its end"),
        (0, "I", 4000, "type 4000"),
        (8, "Q", 999, "id of no event"),
        (48, "Q", 2**61, "too short"),
    ],
)
def test_a_damaged_record_is_an_error_with_its_offset(tmp_path, place, layout, value, fault):
    data = simple(10, Event(sample_type=build.BASIC | build.CALLCHAIN), Event()).to_bytes()
    offset = data_section(data)[0] + 3 * 56
    message = refusal(saved(tmp_path, patched(data, offset + place, layout, value)))
    assert f"offset {offset}:" in message and fault in message


def test_what_is_no_recording_is_refused(tmp_path):
    assert "is a directory" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "missing")
    assert "is empty" in refusal(saved(tmp_path, b""))
    assert "not a perf.data recording" in refusal(saved(tmp_path, b"# Overhead  Command\n"))
    assert "ends at offset 150" in refusal(saved(tmp_path, simple().to_bytes()[:150]))
    for feature, cause in (19, "perf stat record"), (24, "name the whole directory"):
        recording = simple()
        recording.features[feature] = struct.pack("<Q", 1)
        assert cause in refusal(recording.write(tmp_path / "perf.data"))


def test_damaged_compressed_data_is_an_error(tmp_path):
    data = simple().to_bytes(compression=81)
    start, _ = data_section(data)
    message = refusal(saved(tmp_path, patched(data, start + 8, "I", 0)))
    assert f"offset {start}: the compressed data is damaged" in message


def test_too_many_events_are_refused(tmp_path):
    recording = Recording(*(Event(None) for _ in range(16385)))
    assert "more than 16384 events" in refusal(recording.write(tmp_path / "perf.data"))


@pytest.mark.parametrize("form", ["big-endian", "pipe", "zstd-83", "longer-attr"])
def test_any_cut_or_flipped_bit_ends_in_a_report_or_an_error(tmp_path, form):
    data = busy(4).to_bytes(**FORMS[form])
    chance = random.Random(form)
    for trial in range(40):
        at = chance.randrange(len(data))
        flipped = patched(data, at, "B", data[at] ^ 1 << chance.randrange(8))
        path = saved(tmp_path, flipped if trial % 4 else data[:at])
        result = run("report", "-i", path, status=None)
        assert result.returncode in (0, 2), (trial, at, result.stderr)
        assert result.returncode == 0 or str(path) in result.stderr, (trial, at, result.stderr)


@pytest.mark.parametrize("more_fields", [0, build.CPU, build.CPU | build.WEIGHT])
@pytest.mark.parametrize("view", [["--no-children", "-g", "none"], ["--children"]])
def test_a_stack_longer_than_its_record_is_an_error_in_any_report(tmp_path, more_fields, view):
    recording = Recording(Event(sample_type=build.BASIC | build.CALLCHAIN | more_fields))
    for last in (1, 0x7777, 1):
        recording.sample(0x1000, callchain=[last])
    data = recording.to_bytes().replace(struct.pack("<2Q", 1, 0x7777), struct.pack("<2Q", 2, 0))
    (tmp_path / "perf.data").write_bytes(data)
    result = run("report", *view, cwd=tmp_path, status=2)
    assert "too short for its fields" in result.stderr
