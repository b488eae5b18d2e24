"""A small recording cannot take much time or memory."""

import struct

import pytest

from perfdata_builder import (
    BASIC, CALLCHAIN, FORMAT_GROUP, FORMAT_ID, HEADER_SIZE, READ, Event, Packer, Recording,
)  # fmt: skip
from reading_limits import is_sanitized, limited
from report_stacks import Stacks
from support import execute, run, tool

PACK = Packer(False)


def refusal(folder, data, *arguments):
    path = folder / "perf.data"
    path.write_bytes(data)
    return run("report", "-i", path, *arguments, status=2, **limited(seconds=60)).stderr


def bomb(recording, repeats, frames=1):
    """Its records over and over, in `frames` zstd frames that hold them `repeats` times each."""
    frame = execute(tool("zstd"), "-c", input=recording.data(PACK) * repeats, text=False).stdout
    recording.records.clear()
    return recording.to_bytes(pipe=True) + PACK.record(81, frame) * frames


def large_samples(depth):
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    recording.sample(callchain=[0] * depth)
    return recording


def test_bytes_that_compress_too_well(tmp_path):
    recording = large_samples(8000)
    for _ in range(4):
        recording.round()
    message = refusal(tmp_path, bomb(recording, 200, 200), "--stats")
    assert "grows past the limit of 4096 times" in message


@pytest.mark.parametrize("kind", ["samples", "mmaps"])
def test_records_that_compress_too_well(tmp_path, kind):
    recording = Recording(Event(sample_type=0))
    if kind == "samples":
        recording.sample()
    else:
        recording.mmap(1, 4096, 4096, "a")
    message = refusal(tmp_path, bomb(recording, 200000, 200), "--stats")
    assert "past the limit of 32 samples for each byte" in message


def test_records_held_back_for_want_of_rounds(tmp_path):
    message = refusal(tmp_path, bomb(large_samples(100), 1000, 5000))
    assert "wait to be put in order are past the limit" in message


def test_stacks_that_a_group_multiplies(tmp_path):
    fields = {"sample_type": BASIC | CALLCHAIN | READ, "read_format": FORMAT_GROUP | FORMAT_ID}
    recording = Recording(*(Event(None, **fields) for _ in range(200)))
    for turn in range(1, 11):
        reads = [(event, turn) for event in recording.events]
        recording.sample(turn, reads=reads, callchain=[0] * 7000)
    message = refusal(tmp_path, recording.to_bytes(compression=81), "--threads", 1)
    assert "distinct stacks are past the limit" in message


def test_a_zstd_window_that_is_too_large(tmp_path):
    frame = struct.pack("<IBB", 0xFD2FB528, 0, (28 - 10) << 3) + bytes(8)
    data = Recording().to_bytes(pipe=True) + PACK.record(81, frame)
    assert "window past the limit of 128 MiB" in refusal(tmp_path, data)


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("kind", ["event", "comm", "mmap", "build id"])
def test_long_names(tmp_path, kind, pipe):
    def named(name):
        recording = Recording(Event(name if kind == "event" else "cycles"))
        recording.comm(1, name if kind == "comm" else "a")
        recording.mmap2(1, 0, 4096, name if kind == "mmap" else "a")
        recording.build_id(name if kind == "build id" else "a", b"1")
        return recording

    run("report", "-i", named("n" * 4096).write(tmp_path / "fits.data", pipe=pipe))
    message = refusal(tmp_path, named("n" * 4097).to_bytes(pipe=pipe))
    assert "at offset" in message and "limit of 4096 bytes" in message


def test_events_that_share_their_ids(tmp_path):
    events = [Event(None, ids=list(range(1, 1001))), *(Event(None, ids=[]) for _ in range(9))]
    data = bytearray(Recording(*events).to_bytes())
    for index in range(10):
        struct.pack_into("<QQ", data, HEADER_SIZE + 8000 + 144 * index + 128, HEADER_SIZE, 8000)
    assert "more ids than the file has room for" in refusal(tmp_path, data)


def test_a_section_that_is_too_large(tmp_path):
    data = Recording().to_bytes(pipe=True) + PACK.record(66, PACK("II", 257 << 20, 0))
    assert "limit of 256 MiB" in refusal(tmp_path, data)


@pytest.mark.parametrize("second", [{}, {"ip": 5}, {"pid": 2}])
def test_periods_that_would_wrap(tmp_path, second):
    recording = Recording()
    recording.sample(period=2**63)
    recording.sample(period=2**63, **second)
    assert "periods add up past the limit" in refusal(tmp_path, recording.to_bytes())


@pytest.mark.parametrize("view", ["table", "folded", "pprof", "html"])
def test_the_deepest_stack_that_a_record_holds(tmp_path, view):
    stacks = Stacks(tmp_path).add(";".join(["f", "g"] * 4090))
    stacks.run("--format", view, **limited(seconds=60))


def test_many_threads_fit_a_limited_address_space(tmp_path):
    if is_sanitized():
        pytest.skip("a sanitizer cannot run with a limit on the address space")
    recording = Recording()
    for ip in range(2000):
        recording.sample(ip)
    path = tmp_path / "perf.data"
    path.write_bytes(recording.to_bytes(pipe=True) + recording.data(PACK) * 300)
    env = {"GLIBC_TUNABLES": "glibc.malloc.arena_max=2048"}  # As with 256 CPUs.
    run("report", "-i", path, "--threads", 256, env=env, **limited(seconds=60))


def test_more_events_than_pprof_can_bear(tmp_path):
    recording = Recording(*(Event(None) for _ in range(1025)))
    for event in recording.events:
        recording.sample(event=event)
    assert "limit of 1024 events" in refusal(tmp_path, recording.to_bytes(), "--format", "pprof")
