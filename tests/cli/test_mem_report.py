"""mem report, on a real PEBS recording, on synthetic ones, and on this machine's timer."""

import csv
import io
import platform
import re
from collections import Counter

import pytest
from perfdata_builder import ADDR, BASIC, CPU, DATA_SRC, RAW_EVENT, SOFTWARE, WEIGHT
from perfdata_builder import Event, Recording
from support import BUILD, execute, run, shared, strict_json, tool

MEMORY = BASIC | ADDR | CPU | WEIGHT | DATA_SRC
HEAP, TABLE = 0x10000000, 0x20000000
NOTHING = 0x1E05080021
L1_LOAD, L1_STORE = 0x200200142, 0x200200144
ON_CHIP_L2, ON_CHIP_L3_HITM = 0x82400200442, 0x82600800842
NUMBERED_L2, NUMBERED_L3 = 5 << 33 | 0x200042, 6 << 33 | 0x200042
LOCAL_RAM, REMOTE_CACHE = 0x1042, 0x810042

# The source, how many samples, and the level.
POWER = [
    (L1_LOAD, 7, "L1 hit"),
    (L1_STORE, 2, "L1 hit"),
    (ON_CHIP_L2, 5, "OnChip L2 hit"),
    (NUMBERED_L2, 1, "OnChip L2 hit"),
    (ON_CHIP_L3_HITM, 3, "OnChip L3 hit"),
    (NUMBERED_L3, 1, "OnChip L3 hit"),
]
POWER8 = [*POWER, (LOCAL_RAM, 2, "Local RAM hit"), (REMOTE_CACHE, 1, "Remote Cache (2 hops) hit")]
POWER10 = [*POWER, (3 << 43 | 1 << 37 | 13 << 33 | 0x42, 2, "Remote socket, same board RAM hit")]
BROADWELL = [
    (0x68100142, 6, "L1 hit"),
    (0x68800842, 3, "L3 hit"),
    (0x68201042, 2, "Local RAM hit"),
    (NUMBERED_L2, 1, "L2 MHB hit"),
]
MACHINES = {
    "power8": ("ppc64le", "77,512", False, POWER8),
    "power8-big": ("ppc64", "77,512", True, POWER8),
    "power10": ("ppc64le", "128,512", False, POWER10),
    "broadwell": ("x86_64", "GenuineIntel,6,61,4", False, BROADWELL),
}


def start(event=None, **machine):
    recording = Recording(event or Event("mem", RAW_EVENT, 0x10401E0, MEMORY), **machine)
    recording.comm(1, "demo")
    recording.mmap2(1, HEAP, 1 << 20, "[heap]", protection=3)
    recording.mmap2(1, TABLE, 1 << 20, "/absent/table.bin", protection=1)
    return recording


def machine_file(folder, name):
    arch, cpuid, big_endian, sources = MACHINES[name]
    recording = start(arch=arch, cpuid=cpuid)
    for index, (source, count, _) in enumerate(sources):
        for step in range(count):
            recording.sample(
                0x1000, address=HEAP + 64 * step, data_source=source, weight=10 * (index + 1)
            )
    return recording.write(folder / "mem.data", big_endian=big_endian)


def report(path, *options, **checks):
    return run("mem", "report", "-i", path, *options, **checks)


def only_event(path, *options):
    (event,) = strict_json(report(path, "--json", *options).stdout)["events"]
    return event


def samples_by(path, key, *options):
    return {row[key]: row["samples"] for row in only_event(path, "-s", key, *options)["rows"]}


def levels(path):
    rows = only_event(path, "--sort", "mem")["rows"]
    return {row["level"]: (row["samples"], row["latency"]["sum"]) for row in rows}


def perf_levels(path):
    """Some versions of perf name a level twice, as in "L1 or L1 hit"."""
    text = execute(tool("perf"), "script", "-f", "-i", path, "-F", "addr,data_src,weight").stdout
    found = {}
    for level, weight in re.findall(r"\|LVL ([^|]*)\|.* (\d+) *$", text, re.M):
        level = re.sub(r"^(.+) or \1 ", r"\1 ", level)
        count, total = found.get(level, (0, 0))
        found[level] = (count + 1, total + int(weight))
    return found


def test_real_pebs_recording_gives_perfs_levels_and_weights():
    path = shared("recordings/public/mem-skylake-ldlat-weight-struct.data")
    expected = {"LFB/MAB hit": (5, 729), "L3 hit": (4, 507), "L1 hit": (4, 412), "L2 hit": (1, 77)}
    assert levels(path) == expected
    waits = re.findall(r"^ +([\d.]+)% ", report(path, "-s", "level").stdout, re.M)
    assert waits == ["42.26", "29.39", "23.88", "4.46"]
    assert perf_levels(path) == expected


@pytest.mark.parametrize("name", MACHINES)
def test_levels_of_each_machine(tmp_path, name):
    path = machine_file(tmp_path, name)
    expected = Counter()
    for _, count, level in MACHINES[name][3]:
        expected[level] += count
    assert samples_by(path, "level") == expected
    overview = report(path).stdout
    assert all(level in overview for level in expected)


@pytest.mark.parametrize("name", MACHINES)
def test_perf_agrees_where_it_has_the_label(tmp_path, name):
    path = machine_file(tmp_path, name)
    ours, theirs = levels(path), perf_levels(path)
    assert list(map(sum, zip(*ours.values()))) == list(map(sum, zip(*theirs.values())))
    for level in {"L1 hit", "L3 hit", "Local RAM hit", "Remote Cache (2 hops) hit"} & set(ours):
        assert ours[level] == theirs[level]


def test_one_power_event_is_split_by_operation(tmp_path):
    path = machine_file(tmp_path, "power8")
    assert samples_by(path, "op") == {"LOAD": 20, "STORE": 2}
    assert samples_by(path, "level", "-t", "store") == {"L1 hit": 2}
    assert only_event(path, "-t", "load")["samples"] == 20
    assert only_event(path, "-t", "Store, load")["samples"] == 22


@pytest.mark.parametrize("name, line", [("power8", 128), ("broadwell", 64)])
def test_cache_lines_are_the_recorded_machines(tmp_path, name, line):
    found = sorted(samples_by(machine_file(tmp_path, name), "cacheline"))
    assert found[:2] == [hex(HEAP), hex(HEAP + line)]


@pytest.fixture
def mixed(tmp_path):
    recording = start()
    recording.fork(1, 1, tid=2)
    for weight in range(1, 101):
        source = L1_LOAD if weight <= 75 else LOCAL_RAM
        recording.sample(0x1000, address=HEAP + 8, data_source=source, weight=weight, period=10)
    recording.sample(0x2000, address=TABLE + 5000, data_source=L1_STORE, tid=2, cpu=3, period=30)
    for address in 0, 2**64 - 1:
        recording.sample(0x2000, address=address, data_source=L1_LOAD, weight=9000, period=10)
    return recording.write(tmp_path / "mixed.data")


def test_rows_of_objects(mixed):
    event = only_event(mixed, "--sort", "object")
    heap, table, unresolved = event["rows"]
    assert (event["method"], event["resolved"], event["unresolved"]) == ("hardware", 101, 2)
    assert (heap["object"], heap["field"], heap["period"]) == ("[heap]", None, 1000)
    assert (heap["level"], heap["level_share"]) == ("L1 hit", 0.75)
    assert [heap["latency"][key] for key in ("mean", "p50", "p90", "p99")] == [50.5, 50, 90, 99]
    assert (table["object"], table["latency"]) == ("table.bin", None)
    assert (unresolved["object"], unresolved["status"]) == (None, "unresolved")


def test_tables_put_the_longest_wait_first(mixed):
    text = report(mixed, "-s", "object").stdout
    assert text.index("[unresolved]") < text.index("[heap]") < text.index("table.bin")


def test_keys_and_filters(mixed):
    assert samples_by(mixed, "address") == {hex(HEAP + 8): 100, hex(TABLE + 5000): 1, None: 2}
    assert samples_by(mixed, "page")[hex(TABLE + 4096)] == 1
    assert samples_by(mixed, "page", "--page-size", "65536")[hex(TABLE)] == 1
    assert samples_by(mixed, "snoop") == {"Hit": 78, None: 25}
    assert samples_by(mixed, "comm") == {"demo": 103}
    assert samples_by(mixed, "tid", "--cpu", "3") == {2: 1}
    assert samples_by(mixed, "cpu", "--tid", "1") == {0: 102}
    assert samples_by(mixed, "tid", "--percent-limit", "50") == {1: 102}
    assert "passes the filters" in report(mixed, "--comms", "other").stderr


def test_csv_to_a_file(mixed, tmp_path):
    report(mixed, "--format", "csv", "-s", "object", "-o", tmp_path / "out.csv")
    rows = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert [(row["object"], row["samples"], row["p90"]) for row in rows] == [
        ("[heap]", "100", "90"),
        ("table.bin", "1", ""),
        ("[unresolved]", "2", "9000"),
    ]
    assert "would overwrite" in report(mixed, "-o", mixed, status=2).stderr


@pytest.mark.parametrize(
    "option, value", [("--sort", "hue"), ("--type", "fetch"), ("--percent-limit", "101")]
)
def test_bad_values_are_named(mixed, option, value):
    assert value in report(mixed, option, value, status=2).stderr


def test_page_faults_are_first_touches(tmp_path):
    recording = start(Event("page-faults", SOFTWARE, 2, BASIC | ADDR), arch="s390x")
    recording.sample(0x1000, address=HEAP)
    path = recording.write(tmp_path / "faults.data")
    event = only_event(path)
    assert (event["method"], event["rows"][0]["object"]) == ("first-touch", "[heap]")
    assert "First touches" in report(path).stdout


@pytest.mark.parametrize("fields", [BASIC, MEMORY])
def test_no_memory_information(tmp_path, fields):
    recording = start(Event(sample_type=fields))
    recording.sample(0x1000, data_source=NOTHING)
    result = report(recording.write(tmp_path / "plain.data"), status=2)
    assert "holds no memory information" in result.stderr and not result.stdout


def test_real_recording_whose_sources_are_all_unavailable():
    result = report(shared("recordings/public/broadwell-dwarf-gcc.data"), status=2)
    assert "holds no memory information" in result.stderr


def test_timer_samples_are_estimates(tmp_path):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    path = tmp_path / "timer.data"
    record = [tool("perf"), "record", "-N", "-e", "cpu-clock:u", "-d", "--user-regs", "-o", path]
    if execute(*record, BUILD / "examples" / "false_sharing", "0.1", status=None).returncode:
        pytest.skip("perf cannot record here")
    event = only_event(path, "--sort", "field")
    assert event["method"] == "timer-estimate"
    assert {row["field"] for row in event["rows"][:2]} == {"counters.produced", "counters.consumed"}
    assert {row["level"] for row in event["rows"]} == {None}
    assert event["resolved"] + event["no_access"] + event["unresolved"] == event["samples"]
    assert sum(event["unresolved_causes"].values()) == event["unresolved"]
    text = report(path).stdout
    assert "Estimate of time" in text and "unresolved" in text and "false_sharing.c:" in text


def test_rows_by_weight(tmp_path):
    recording = start()
    for weight in 7, 300, 7, 0:
        recording.sample(0x1000, address=HEAP, data_source=L1_LOAD, weight=weight)
    rows = only_event(recording.write(tmp_path / "mem.data"), "--sort", "local_weight")["rows"]
    assert {row["weight"]: row["samples"] for row in rows} == {7: 2, 300: 1, None: 1}


def test_ibs_operations_that_touch_no_memory_are_called_that(tmp_path):
    recording = Recording(Event(type=RAW_EVENT, sample_type=MEMORY))
    for source, address in [(L1_LOAD, HEAP), (L1_LOAD, 0), (NOTHING, 0), (NOTHING, 0)]:
        recording.sample(0x1000, address=address, data_source=source)
    printed = run("mem", "report", "-i", recording.write(tmp_path / "ibs.data")).stdout
    assert "50.00%  the sample shows no load or store" in printed
    assert "25.00%  the sample has no address" in printed
