"""`decode data-src`, `decode sier`, and the data_src field of `script`."""

import csv

import pytest
from perfdata_builder import DATA_SRC, IP, TID, TIME, Event, Recording
from support import FIXTURES, run, shared, strict_json

LOAD, HIT, REMOTE = 2, 2 << 5, 1 << 37


def decode(kind, cpu, *words):
    return strict_json(run("decode", kind, "--json", "--cpu", cpu, *words).stdout)


def source(cpu, value):
    return decode("data-src", cpu, hex(value))[0]


def level(number, hops=0):
    return LOAD | HIT | number << 33 | hops << 43


@pytest.mark.parametrize("cpu", ["power8", "power9", "power10"])
@pytest.mark.parametrize("table", ["sample", "whole"])
def test_sier_values_give_the_drivers_source_and_perfs_text(cpu, table):
    sample = FIXTURES / "data-sources" / "sier-sample.tsv"
    with open(sample if table == "sample" else shared("sier-data-src.tsv")) as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if cpu in row["cpu"].split(",")]
    assert len(rows) == 128 if table == "whole" else len(rows) > 20
    expected = [(row["data_src"], row["perf_6.12_text"]) for row in rows]
    for kind, reader, column in ("sier", cpu, "sier"), ("data-src", "broadwell", "data_src"):
        found = decode(kind, reader, *(row[column] for row in rows))
        assert [(item["data_src"], item["perf_text"]) for item in found] == expected


@pytest.mark.parametrize(
    "value, on_power, elsewhere",
    [
        (level(5), "OnChip L2 hit", "L2 MHB hit"),
        (level(6), "OnChip L3 hit", "Memory-side Cache hit"),
        (0x82400200442, "OnChip L2 hit", "Remote core, same node L2 hit"),
        (0x82600800842, "OnChip L3 hit", "Remote core, same node L3 hit"),
    ],
)
def test_on_chip_levels_depend_on_the_cpu(value, on_power, elsewhere):
    power, intel = source("power8", value), source("broadwell", value)
    assert (power["level"], power["on_chip"], power["other_socket"]) == (on_power, True, False)
    assert (intel["level"], intel["on_chip"], intel["other_socket"]) == (elsewhere, False, False)
    assert power["perf_text"] == intel["perf_text"]


@pytest.mark.parametrize(
    "value, label, other_socket",
    [
        (level(5) | REMOTE, "OnChip L2 hit", False),
        (level(13, 2) | REMOTE, "Remote node, same socket RAM hit", False),
        (level(3, 3) | REMOTE, "Remote socket, same board L3 hit", True),
        (level(14) | REMOTE, "Remote PMEM hit", True),
        (HIT | 0x800 << 5, "Remote Cache (2 hops) hit", True),
        (level(2, 7) | REMOTE, "Remote unknown hops 7 L2 hit", False),
        (level(7), "Unknown level 7 hit", False),
    ],
)
def test_other_sockets_and_unassigned_numbers(value, label, other_socket):
    found = source("power10", value)
    assert (found["level"], found["other_socket"]) == (label, other_socket)


def test_ibs_says_one_hop_for_every_other_node():
    far, near = (source("AuthenticAMD-25-11-1", level(11, hops) | REMOTE) for hops in (2, 1))
    assert (far["level"], far["other_socket"]) == ("Remote node Any cache hit", True)
    assert "Remote node, same socket" in far["perf_text"] and not near["other_socket"]


@pytest.mark.parametrize(
    "value, text",
    [
        (0, "|OP No|LVL N/A|SNP N/A|TLB N/A|LCK No|BLK  N/A"),
        (1 << 33 | 8, "|OP PFETCH|LVL L1 |SNP N/A|TLB N/A|LCK No|BLK  N/A"),
        (
            0x10 | 0x2C << 5 | 0x10 << 19 | 2 << 24 | 0x1A << 26 | 3 << 38 | 6 << 40,
            "|OP EXEC|LVL L1 or L2 miss|SNP HitM or Fwd or Peer|TLB L1 or L2 hit|LCK Yes"
            "|BLK  Data Addr",
        ),
    ],
)
def test_every_field(value, text):
    assert source("broadwell", value)["perf_text"] == text


def test_the_longest_labels_are_whole():
    found = source("broadwell", (1 << 46) - 1)
    assert found["level"].endswith("I/O or Uncached hit")
    assert found["snoop"].endswith("Peer") and found["tlb"].endswith("Fault hit miss")


def test_mmcra_gives_the_weight_and_tells_larx_from_stcx():
    def sier(cpu, value, mmcra):
        return decode("sier", cpu, "--mmcra", hex(mmcra), value)[0]

    operations = [sier("power10", "0x38002", mode << 4)["op"] for mode in (5, 7, 1)]
    assert operations == ["LOAD", "STORE", "N/A"]
    assert sier("power9", "0x38002", 5 << 4)["data_src"] == "0x0"
    assert sier("power8", "0x18002", 0)["type"] == "not a load or store"
    counter = 0x85 << 19 | 2 << 27
    assert sier("power8", "0x8002", counter)["weight"] == 5 * 16
    assert sier("power10", "0x8002", counter)["weight"] == 0x85 * 16
    assert decode("sier", "power8", "0x8002")[0]["weight"] is None
    assert "--mmcra" in run("decode", "sier", "--cpu", "power10", "0x38002").stderr


def test_text_and_the_cpu_of_a_copied_machine():
    machine = FIXTURES / "machines" / "qemu-power8"
    assert "OnChip L2 hit" in run("decode", "sier", "--sysroot", machine, "0x800a").stdout
    assert "level        N/A" in run("decode", "data-src", "1e05080021").stdout
    assert "write 0x200200142" in run("decode", "data-src", "200200142").stderr
    assert "bits 46-63" in run("decode", "data-src", hex(1 << 50)).stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("data-src", "give a value"),
        ("data-src 0x1 0xg", "'0xg' is not a 64-bit number"),
        ("data-src 0x10000000000000000", "not a 64-bit number"),
        ("sier --cpu power7 0x8002", "power7 has no SIER"),
        ("sier --cpu power8 --mmcra x 0x8002", "'x' is not"),
        ("data_src 1", "data-src"),
    ],
)
def test_bad_input(words, message):
    result = run("decode", *words.split(), status=2)
    assert message in result.stderr and not result.stdout


def test_script_prints_perfs_column(tmp_path):
    recording = Recording(Event(type=4, config=0x1CD, sample_type=IP | TID | TIME | DATA_SRC))
    for value in 0x82400200442, 0x200200142:
        recording.sample(0x1000, data_source=value)
    path = tmp_path / "perf.data"
    recording.write(path)
    first, second = run("script", "-i", path, "-F", "data_src").stdout.splitlines()
    assert first == f"     82400200442 {source('power8', 0x82400200442)['perf_text']}"
    assert second == f"       200200142 {source('power8', 0x200200142)['perf_text']}".ljust(
        len(first)
    )
    assert first in run("script", "-i", path).stdout
