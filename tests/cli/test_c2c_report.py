"""c2c report on synthetic recordings."""

import csv
import io
import struct

import pytest

from perfdata_builder import (
    ADDR, BASIC, CPU, DATA_SRC, PHYS_ADDR, RAW_EVENT, SOFTWARE, WEIGHT, Event, Recording,
)  # fmt: skip
from support import execute, run, strict_json, tool

LINE = 0x600000
MACHINES = {
    "broadwell": {"arch": "x86_64", "cpuid": "GenuineIntel,6,61,4"},
    "power8": {"arch": "ppc64le", "cpuid": "77,512"},
    "power10": {"arch": "ppc64le", "cpuid": "128,512"},
    "s390": {"arch": "s390x"},
}


def source(operation=2, level=0, snoop=0, number=0, remote=0, hops=0):
    """perf_mem_data_src; a level is also a hit."""
    bits = level | 2 if level else 0
    return operation | bits << 5 | snoop << 19 | number << 33 | remote << 37 | hops << 43


LOAD, STORE = source(level=0x08), source(operation=4, level=0x08)
HITM = source(level=0x40, snoop=0x10)
FAR_HITM = source(level=0x400, snoop=0x10)
NOT_AVAILABLE = 1 | 1 << 5 | 1 << 19 | 1 << 24 | 1 << 26


def recording(machine="broadwell", fields=CPU, **header):
    sample_type = BASIC | ADDR | DATA_SRC | WEIGHT | fields
    event = Event("mem-loads", RAW_EVENT, 0x1CD, sample_type, precise=2)
    return Recording(event, **MACHINES[machine], **header)


def touch(data, thread, offset, data_source, **fields):
    fields = {"pid": 10, "tid": 10 + thread, "cpu": thread, "weight": 50, **fields}
    data.sample(0x400000 + 4 * thread, address=LINE + offset, data_source=data_source, **fields)


def fight(data, offsets, rounds=20, sources=(HITM, STORE), **fields):
    """Thread N uses offsets[N], in turn with the others."""
    for _ in range(rounds):
        for thread, offset in enumerate(offsets):
            for data_source in sources:
                touch(data, thread, offset, data_source, **fields)
    return data


@pytest.fixture
def report(tmp_path):
    def make(data, *options, text=False, **form):
        path = data.write(tmp_path / "perf.data", **form)
        if text:
            return run("c2c", "report", "-i", path, *options).stdout
        return strict_json(run("c2c", "report", "-i", path, "--json", *options).stdout)

    return make


def verdicts(result):
    return [
        (int(line["address"], 16) - LINE, line["verdict"], [at["offset"] for at in line["offsets"]])
        for line in result["lines"]
    ]


def test_lines_are_ranked_by_hitm_and_judged(report):
    data = fight(fight(recording(), [0, 8]), [80, 80], rounds=30)
    result = report(data)
    assert verdicts(result) == [(64, "true-sharing", [16]), (0, "false-sharing", [0, 8])]
    assert [line["percent"] for line in result["lines"]] == [60, 40]
    assert [thread["tid"] for thread in result["lines"][0]["threads"]] == [10, 11]
    assert "padding will not help" in result["lines"][0]["advice"]
    assert "alignas(64)" in result["lines"][1]["advice"]
    assert len(report(data, "--limit", "1")["lines"]) == 1
    assert "1 more" in report(data, "--limit", "1", text=True)


@pytest.mark.parametrize(
    "machine, big_endian, size",
    [("broadwell", False, 64), ("power8", False, 128), ("power8", True, 128),
     ("power10", False, 128), ("s390", True, 256)],
)  # fmt: skip
def test_the_line_size_is_the_recorded_machines(report, machine, big_endian, size):
    inside = report(fight(recording(machine), [0, size - 8]), big_endian=big_endian)
    assert verdicts(inside) == [(0, "false-sharing", [0, size - 8])]
    assert f"alignas({size})" in inside["lines"][0]["advice"]
    assert not report(fight(recording(machine), [0, size]), big_endian=big_endian)["lines"]


def test_tasks_that_sleep_and_wake_on_other_threads_share_falsely(report):
    data = recording()
    for turn in range(20):
        offsets = [0, 8] if turn % 2 else [8, 0]
        fight(data, offsets, rounds=20, sources=[HITM])
        for _ in range(8):  # One sleeps, and the other moves to its thread.
            touch(data, 0, offsets[1], STORE)
    assert verdicts(report(data)) == [(0, "false-sharing", [0, 8])]


def test_the_header_and_the_option_override_the_line_size(report):
    data = fight(recording(cache_line=128), [0, 64])
    assert verdicts(report(data)) == [(0, "false-sharing", [0, 64])]
    assert not report(data, "--line-size", "64")["lines"]
    assert "power of two" in run("c2c", "report", "--line-size", "96", status=2).stderr


@pytest.mark.parametrize(
    "machine, data_source, kind",
    [
        ("broadwell", HITM, "local"),
        ("broadwell", FAR_HITM, "other_socket"),
        ("power8", source(snoop=0x10, number=5), "on_chip"),
        ("power10", source(level=0x20, snoop=0x10, number=2, remote=1, hops=1), "on_chip"),
        ("power10", source(snoop=0x10, number=11, remote=1, hops=3), "other_socket"),
    ],
)
def test_hitm_is_split_by_distance(report, machine, data_source, kind):
    (line,) = report(fight(recording(machine), [0, 8], sources=(data_source, STORE)))["lines"]
    assert line["hitm"] == {"local": 0, "on_chip": 0, "other_socket": 0, kind: 40}


def test_readers_beside_a_writer_are_false_sharing(report):
    data = recording()
    for _ in range(20):
        touch(data, 0, 0, STORE)
        touch(data, 1, 8, HITM)
        touch(data, 2, 8, HITM)
    assert verdicts(report(data)) == [(0, "false-sharing", [0, 8])]


def test_the_lighter_kind_is_mentioned(report):
    (line,) = report(fight(recording(), [0, 0, 32]))["lines"]
    assert (line["verdict"], line["also"]) == ("true-sharing", "false-sharing")


def test_data_under_a_lock_is_truly_shared_though_seldom_sampled(report):
    data = recording()
    for turn in range(6):
        fight(data, [0, 0], rounds=2)
        touch(data, turn % 2, 40, HITM)
        touch(data, turn % 2, 40, STORE)
        data.now += 10**9
    (line,) = report(data)["lines"]
    assert [offset["verdict"] for offset in line["offsets"]] == ["true-sharing"] * 2


def test_tasks_that_change_threads_still_share_falsely(report):
    data = recording()
    for offsets in [[0, 8], [8, 0]] * 3:
        fight(data, offsets, rounds=30)
    assert verdicts(report(data)) == [(0, "false-sharing", [0, 8])]


def test_a_verdict_from_loads_alone_says_so(report):
    (line,) = report(fight(recording(), [0, 8], sources=[HITM]))["lines"]
    assert "No store" in line["advice"]


def test_lines_without_contention_are_left_out(report):
    data = fight(recording(), [0, 8])
    fight(data, [64, 72], sources=[LOAD])
    fight(data, [128, 136], cpu=1)
    fight(data, [192, 200], rounds=2)
    for thread in range(2):
        for data_source in [HITM, STORE] * 20:
            touch(data, thread, 256, data_source)
    assert verdicts(report(data)) == [(0, "false-sharing", [0, 8])]


@pytest.mark.parametrize("pages, found", [((0, 0), 0), ((0x1000, 0x2000), 0), ((0x1000,) * 2, 1)])
def test_processes_share_a_line_only_by_physical_address(report, pages, found):
    data = recording(fields=CPU | PHYS_ADDR)
    for _ in range(20):
        for index, page in enumerate(pages):
            touch(data, index, 0, HITM, pid=10 + index, physical_address=page)
    assert len(report(data)["lines"]) == found


@pytest.mark.parametrize(
    "sources, words", [((LOAD, STORE), "no HITM"), ([NOT_AVAILABLE], "no memory information")]
)
def test_an_empty_report_gives_its_reason(report, sources, words):
    data = fight(recording(), [0, 8], sources=sources)
    text = report(data, text=True)
    assert words in text and "nan" not in text
    assert words in report(data)["note"]


def test_page_faults_cannot_show_sharing(report):
    data = Recording(Event("page-faults", SOFTWARE, 2, BASIC | ADDR))
    assert "cannot show sharing" in report(fight(data, [0, 8]), text=True)


def test_filters_apply(report):
    data = fight(recording(), [0, 8, 16])
    assert verdicts(report(data, "--tid", "10,12")) == [(0, "false-sharing", [0, 16])]


def test_csv_and_output_file(report, tmp_path):
    data = fight(recording(), [0, 8])
    assert not report(data, "--format", "csv", "-o", tmp_path / "out.csv", text=True)
    rows = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert [(row["offset"], row["hitm_local"], row["threads"]) for row in rows] == [
        ("0", "20", "10"),
        ("8", "20", "11"),
    ]
    path = tmp_path / "perf.data"
    assert "overwrite" in run("c2c", "report", "-i", path, "-o", path, status=2).stderr


@pytest.mark.parametrize("count, lines", [(5, 0), (6, 1)])
def test_four_returns_are_enough_and_every_sample_counts(report, count, lines):
    data = recording()
    for turn in range(count):
        touch(data, turn % 2, turn % 2 * 8, HITM)
    assert [line["samples"] for line in report(data)["lines"]] == [count] * lines


def write_heap_log(path, records):
    """One chunk of process 10, in a log whose id is 7. A record is (time, kind, words...)."""
    header = struct.pack("<8s3Q", b"PMUKHEAP", 1, 7, 8192)
    chunk = struct.pack("<4sIQ", b"CHNK", 10, 4096)
    for time, kind, *words in records:
        chunk += struct.pack(f"<{1 + len(words)}Q", time << 2 | kind, *words)
    path.write_bytes(header.ljust(4096, b"\0") + chunk.ljust(4096, b"\0"))


@pytest.mark.parametrize("is_freed, expected", [(False, [(0, "true-sharing", [0])]), (True, [])])
def test_blocks_that_have_one_address_in_turn_are_not_shared(report, tmp_path, is_freed, expected):
    begin, free, allocate = range(3)
    data = recording()
    data.command_line.append("--heap-log=7")
    records = [(1, begin, 0), (2, allocate, LINE, 16, 0x400100)]
    for turn in range(20):
        touch(data, turn % 2, 0, HITM)
        if is_freed:
            records += [(data.now + 1, free, LINE), (data.now + 2, allocate, LINE, 16, 0x400100)]
    write_heap_log(tmp_path / "perf.data.heap", records)
    result = report(data)
    assert verdicts(result) == expected
    assert all(line["object"].startswith("heap: ") for line in result["lines"])


def test_the_table_lists_only_the_heaviest_code_sites(report, tmp_path):
    source, binary = tmp_path / "sites.c", tmp_path / "sites"
    source.write_text("".join(f"void site{n}(void) {{}}\n" for n in range(5)))
    execute(tool("gcc"), "-shared", "-fPIC", source, "-o", binary)
    symbols = [line.split() for line in execute(tool("nm"), binary).stdout.splitlines()]
    data = recording()
    data.mmap2(10, 0x400000, 0x20000, str(binary))
    for start in [int(words[0], 16) for words in symbols if words[-1].startswith("site")]:
        for cpu in (0, 1):
            fields = {"pid": 10, "tid": 10 + cpu, "cpu": cpu, "data_source": HITM}
            data.sample(0x400000 + start, address=LINE, **fields)
    assert len(report(data)["lines"][0]["offsets"][0]["code"]) == 5
    table = report(data, text=True)
    assert table.count("site") == 3 and "+2 more" in table


@pytest.mark.parametrize(
    "path, flags, found",
    [("/dev/shm/ring", 1, True), ("/dev/shm/ring", 2, False), ("/memfd:ring (deleted)", 1, False)],
)
def test_processes_share_the_lines_of_a_file_that_both_map_as_shared(report, path, flags, found):
    data = recording()
    data.mmap2(10, LINE, 0x1000, path, 0x3000, protection=3, flags=flags)
    data.mmap2(11, LINE + 0x10000, 0x4000, path, protection=3, flags=flags)
    for _ in range(20):
        for data_source in HITM, STORE:
            touch(data, 0, 0, data_source)
            touch(data, 1, 0x13008, data_source, pid=11)
    lines = [(line["object"], line["verdict"]) for line in report(data)["lines"]]
    assert lines == [("ring", "false-sharing")] * found


@pytest.mark.parametrize(
    "first, second, found",
    [
        (("/dev/zero (deleted)", 7), ("/dev/zero (deleted)", 7), 1),
        (("/dev/zero (deleted)", 7), ("/dev/zero (deleted)", 8), 0),
        (("/memfd:ring (deleted)", 7), ("/memfd:ring (deleted)", 7), 1),
        (("/SYSV00000000 (deleted)", 0), ("/SYSV00000000 (deleted)", 0), 1),
        (("/SYSV00000000 (deleted)", 0, 5), ("/SYSV00000000 (deleted)", 0, 5), 1),
        (("/SYSV00000000 (deleted)", 0, 5), ("/SYSV00000000 (deleted)", 0, 6), 0),
        (("/SYSV00000000 (deleted)", 0), ("/SYSV00000000 (deleted)", 0, 6), 1),
        (("/SYSV00000000 (deleted)", 7), ("/dev/zero (deleted)", 7), 0),
        (("/dev/shm/ring", 7), ("/dev/shm/ring (deleted)", 7), 1),
        (("anon_inode:[io_uring]", 7), ("anon_inode:[io_uring]", 7), 0),
    ],
)
def test_shared_memory_is_known_by_its_inode(report, first, second, found):
    data = recording()
    for pid, (path, *inode) in (10, first), (11, second):
        data.mmap2(pid, LINE, 0x1000, path, protection=3, flags=1, inode=(0, 1, *inode))
    for data_source in [HITM, STORE] * 20:
        touch(data, 0, 0, data_source)
        touch(data, 1, 8, data_source, pid=11)
    result = report(data)
    assert len(result["lines"]) == found and result["conclusive"]


def test_no_contention_is_said_only_where_it_could_have_been_seen(report):
    strangers = recording()
    for _ in range(20):
        touch(strangers, 0, 0, HITM)
        touch(strangers, 1, 8, HITM, pid=11)
    for data, words in [
        (fight(recording(), [0]), "only one thread"),
        (fight(recording(), [0, 8], cpu=0), "on two CPUs at once"),
        (fight(recording(), [0, 8], sources=[STORE]), "only loads show HITM"),
        (fight(recording(), [0, 8], sources=[LOAD]), "how it was snooped"),
        (strangers, "which memory its processes share"),
    ]:
        result = report(data)
        assert result["note"].startswith("Cannot tell") and words in result["note"]
        assert not result["conclusive"]
    result = report(fight(recording(), [0, 64]))
    assert result["note"].startswith("No contended") and result["conclusive"]


def test_what_every_thread_only_reads_is_not_taken_for_one_threads_data(report):
    data = recording()
    for thread in [0, 1] * 20:
        touch(data, thread, 0, STORE)
        touch(data, thread, 16, HITM)
    assert "only read [unknown] (offset 16)" in report(data)["lines"][0]["advice"]
