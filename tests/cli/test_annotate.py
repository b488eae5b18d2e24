"""annotate, on a real program and on other architectures' code."""

import csv
import os
import platform
import re
import shutil
import time
from collections import Counter

import pytest
from binaries import addresses, build, build_id, map_code
from list_walk import build_list_walk
from page_samples import HIT, LOAD, RAM
from perfdata_builder import ADDR, BASIC, DATA_SRC, RAW_EVENT, WEIGHT, Event, Recording
from support import execute, run, run_json, tool

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotate")
    run("record", "-N", "-e", "cpu-clock:u", build_list_walk(folder), 60, cwd=folder)
    return folder / "perf.data"


def function(path, *arguments):
    (found,) = run_json("annotate", "-i", path, *arguments)["functions"]
    return found


def counts(found):
    return {
        int(row["address"], 16): row["samples"] for row in found["instructions"] if row["samples"]
    }


def perf_counts(path, name):
    tool("objdump")
    words = [tool("perf"), "annotate", "--stdio", "-n", "--no-source", "-i", path, "-s", name]
    rows = re.findall(r"^ +(\d+) +: +([0-9a-f]+):", execute(*words).stdout, re.M)
    return {int(address, 16): int(samples) for samples, address in rows if int(samples)}


def test_counts_equal_perfs(recorded):
    found = function(recorded, "walk")
    assert counts(found) == perf_counts(recorded, "walk")
    assert found["samples"] == sum(counts(found).values()) > 20
    assert int(found["hottest"], 16) == Counter(counts(found)).most_common(1)[0][0]


def test_counts_equal_perfs_in_python():
    work = "import time\nwhile time.process_time() < 0.5: sum(i * i for i in range(9999))"
    run("record", "-N", "-e", "cpu-clock:u", "/usr/bin/python3", "-c", work)
    found = counts(function("perf.data", "_PyEval_EvalFrameDefault"))
    assert len(found) > 20 and found == perf_counts("perf.data", "_PyEval_EvalFrameDefault")


@needs_x86
def test_source_fields_jumps_and_skid(recorded):
    rows = function(recorded, "walk")["instructions"]
    fields = {row["field"]: row["source"].strip() for row in rows if "field" in row}
    assert fields["node.key"] == "if (node->key == wanted)"
    assert fields["walks"] == "walks++;" and "node.next" in fields
    result = run("annotate", "-i", recorded)
    assert re.search(r"return weight \* weight \+ 7;  \(inlined scaled\)", result.stdout)
    assert re.search(r",-*> .*\n(.*\n)*.*`-+ j", result.stdout)
    assert "cpu-clock:u skids" in result.stderr


@needs_x86
def test_the_load_before_a_hot_instruction_is_marked(tmp_path):
    """Synthetic, because a CPU that fuses the load with its jump puts real samples after both."""
    binary = build_list_walk(tmp_path)
    rows = function(sampled(binary, 0))["instructions"]
    (after,) = [row for load, row in zip(rows, rows[1:]) if load.get("field") == "node.key"]
    path = sampled(binary, 0, start=int(after["address"], 16))
    assert "# node.key, likely cause of the next" in run("annotate", "-i", path).stdout


def test_csv_has_the_same_rows(recorded):
    rows = csv.DictReader(
        run("annotate", "-i", recorded, "--format", "csv", "walk").stdout.splitlines()
    )
    found = {int(row["address"], 16): int(row["samples"]) for row in rows if int(row["samples"])}
    assert found == counts(function(recorded, "walk"))


def test_unknown_function(recorded):
    error = run("annotate", "-i", recorded, "wlak", status=2).stderr
    assert "no sample" in error and "walk" in error


def sampled(path, *offsets, name="walk", arch=platform.machine(), start=None):
    recording = Recording(arch=arch)
    base = map_code(recording, path, build_id=build_id(path)) + (start or addresses(path)[name])
    for offset in offsets:
        recording.sample(base + offset, pid=1)
    return recording.write(path.parent / "made.data")


def test_source_newer_than_the_binary(tmp_path):
    path = sampled(build_list_walk(tmp_path), 0)
    assert "may be wrong" not in run("annotate", "-i", path).stderr
    os.utime(tmp_path / "list_walk.c", (time.time() + 60,) * 2)
    assert re.search(
        r"list_walk\.c was changed after list_walk was built", run("annotate", "-i", path).stderr
    )


def test_stripped_function(tmp_path):
    binary = build_list_walk(tmp_path)
    start = addresses(binary)["walk"]
    whole = function(sampled(binary, 0, 0), "walk")["instructions"]
    execute(tool("strip"), binary)
    found = function(sampled(binary, 0, 0, start=start), hex(start))
    assert counts(found) == {start: 2}
    assert [row["address"] for row in found["instructions"]] == [row["address"] for row in whole]


def test_missing_binary(tmp_path):
    path = sampled(build_list_walk(tmp_path), 0)
    (tmp_path / "list_walk").unlink()
    result = run("annotate", "-i", path)
    assert not result.stdout and "list_walk" in result.stderr


@pytest.mark.parametrize(
    "target, arch, last",
    [
        ("aarch64-linux-gnu", "aarch64", "ret"),
        ("powerpc64le-linux-gnu", "ppc64le", "blr"),
        ("powerpc64-linux-gnu -mabi=elfv2", "ppc64", "blr"),
        ("i686-linux-gnu", "i686", "ret"),
    ],
)
def test_other_architectures(tmp_path, target, arch, last):
    source = "int walk(volatile int *a, int n) { int s = 0; while (n--) s += *a; return s; }"
    flags = ["-target", *target.split(), "-O1", "-nostdlib", "-shared", "-fuse-ld=lld"]
    path = build(tmp_path / "a.so", source, *flags, compiler="clang")
    rows = function(sampled(path, 0, arch=arch))["instructions"]
    theirs = execute(
        tool("llvm-objdump"), "-d", "--no-show-raw-insn", "--disassemble-symbols=walk", path
    ).stdout
    starts = re.findall(r"^ +([0-9a-f]+):", theirs, re.M)
    # POWER's functions end with a table of zeros, which llvm-objdump leaves out.
    assert len(starts) > 5
    assert [row["address"] for row in rows][: len(starts)] == [f"0x{start}" for start in starts]
    assert any(row["text"].startswith(last) for row in rows)
    loops = [
        row for row in rows if int(row.get("target", "0x0"), 16) and row["target"] < row["address"]
    ]
    assert loops and all(row["target"][2:] in starts for row in loops)


def test_ibm_z(tmp_path):
    """lld cannot link for it, so its code goes into a file for POWER, which is then relabelled."""
    code = bytes.fromhex("a7190000 5a102000 a736fffe b9140021 07fe")
    listed = ",".join(map(str, code))
    source = f".globl walk\n.type walk,@function\nwalk: .byte {listed}\n.size walk,.-walk"
    flags = [
        "-target",
        "powerpc64-linux-gnu",
        "-mabi=elfv2",
        "-nostdlib",
        "-shared",
        "-fuse-ld=lld",
    ]
    path = build(tmp_path / "a.so", source, *flags, compiler="clang", language="assembler")
    with open(path, "r+b") as file:
        file.seek(18)
        file.write((22).to_bytes(2, "big"))
    rows = function(sampled(path, 4, arch="s390x"))["instructions"]
    assert [row["text"].split()[0] for row in rows] == ["lghi", "a", "brct", "lgfr", "br"]
    assert rows[2]["target"] == rows[1]["address"] and rows[1]["samples"] == 1


def test_embedded_recording(recorded, tmp_path):
    folder = shutil.copytree(recorded.parent, tmp_path / "copy")
    path = sampled(folder / "list_walk", 0, 0, 0)
    before = function(path, "walk")
    run("embed", "-i", path, "-o", "whole.data")
    shutil.rmtree(folder)
    after = function("whole.data", "walk")
    assert counts(after) == counts(before)
    assert [row["text"] for row in after["instructions"]] == [
        row["text"] for row in before["instructions"]
    ]


@needs_x86
def test_jitted_code():
    work = (
        "function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i * i) | 0; return s }\n"
    )
    work += "while (process.cpuUsage().user < 7e5) hot(1e6)"
    run("record", "-k", "mono", "-e", "cpu-clock:u", tool("node"), "--perf-prof", "-e", work)
    found = run_json("annotate")["functions"][0]
    assert "hot" in found["symbol"] and len(counts(found)) > 3
    assert any("mul" in row["text"] for row in found["instructions"])


@needs_x86
def test_cache_levels_of_memory_samples(tmp_path):
    binary = build_list_walk(tmp_path)
    rows = function(sampled(binary, 0))["instructions"]
    (load,) = [int(row["address"], 16) for row in rows if row.get("field") == "node.key"]
    event = Event("mem-loads", RAW_EVENT, 0x1CD, BASIC | ADDR | DATA_SRC | WEIGHT, precise=2)
    recording = Recording(event, arch="x86_64", cpuid="GenuineIntel,6,61,4")
    base = map_code(recording, binary, build_id=build_id(binary))
    for weight in (200, 400):
        recording.sample(
            base + load, pid=1, address=0x600000, data_source=LOAD | HIT | RAM, weight=weight
        )
    result = run("annotate", "-i", recording.write(tmp_path / "loads.data"))
    assert re.search(r"100\.00 .*# node\.key, [^,]*RAM[^,]*, 300 cycles", result.stdout)
    assert "skids" not in result.stderr


@needs_x86
@pytest.mark.parametrize("pmu, skids", [("ibs_op", False), ("cpu_atom", True)])
def test_ibs_is_exact_without_a_precise_level(tmp_path, pmu, skids):
    binary = build_list_walk(tmp_path)
    recording = Recording(Event(f"{pmu}//", 11, 0, BASIC), arch="x86_64", pmus={pmu: 11})
    base = map_code(recording, binary, build_id=build_id(binary))
    recording.sample(base + addresses(binary)["walk"], pid=1)
    assert function(recording.write(tmp_path / "made.data"))["skids"] == skids
