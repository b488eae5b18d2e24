"""stat record and stat report."""

import re
import struct

import pytest
from counting import FakeMachine, fake_event, json_rows, needs_counters, value
from support import PMUKIT, execute, program, run, run_json, tool
from test_stat_synthetic import CORE, hybrid, uncore, whole

pytestmark = needs_counters

STAT, STAT_ROUND = 76, 77
TOUCH = [program("touch_pages"), "3000"]


def reported(path, *options, **more):
    return json_rows(run("stat", "report", "-j", "-i", path, *options, **more).stderr)


def essence(rows):
    keys = "interval cpu core socket die node thread counter-value unit event status".split()
    return [{key: row[key] for key in keys if key in row} for row in rows]


def record(runner, path, *words):
    return json_rows(runner("stat", "record", "-j", "-o", path, *words).stderr)


def records(data, kind):
    """The offsets of a file's records of one type."""
    at, size = struct.unpack_from("QQ", data, 40)
    end = at + size
    while at < end:
        found, _, size = struct.unpack_from("IHH", data, at)
        if found == kind:
            yield at
        at += size


@pytest.mark.parametrize("options", ["", "-I 2"])
def test_the_report_is_what_was_printed(tmp_path, options):
    path = tmp_path / "counts"
    live = record(run, path, *options.split(), "-e", "task-clock,faults,duration_time", *TOUCH)
    assert essence(reported(path)) == essence(live)
    faults = [row for row in live if row["event"] == "faults" and row["status"] != "never-ran"]
    total = sum(map(value, faults))
    result = run_json("metrics", "--total", "-M", "faults_per_second", path)
    result = result.get("totals", result)
    assert total >= 3000 and total in [count["value"] for count in result["counts"]]
    assert result["metrics"][0]["value"] > 0


@pytest.fixture
def machine(tmp_path):
    unit = {"events/reads.scale": "0.5", "events/reads.unit": "MiB"}
    pmus = {**CORE, "uncore_imc_0": uncore(20, **unit), "uncore_imc_1": uncore(21, **unit)}
    events = [fake_event(0, 0, (10**cpu, 300, 100), cpu) for cpu in range(4)]
    events += [fake_event(20, 4, whole(10)), fake_event(21, 4, whole(100))]
    return FakeMachine(tmp_path, pmus, events)


@pytest.mark.parametrize("split", "-A --per-core --per-socket --per-die --per-node".split())
def test_counts_are_split_by_the_recorded_topology(tmp_path, machine, split):
    words = ["-a", "-e", "cycles,imc/reads/", "true"]
    live = essence(record(machine.run, tmp_path / "split", split, *words))
    summed = record(machine.run, tmp_path / "summed", *words)
    assert [value(row) for row in reported(tmp_path / "summed")] == [3333, 110]
    assert essence(reported(tmp_path / "summed")) == essence(summed)
    assert essence(reported(tmp_path / "summed", split)) == live
    assert essence(reported(tmp_path / "split")) == live


def test_a_hybrid_task_is_not_extrapolated(tmp_path):
    machine = hybrid(tmp_path, core=(900, 2000, 750), atom=(100, 2000, 250))
    record(machine.run, tmp_path / "counts", "-e", "instructions", "true")
    assert sorted(map(value, reported(tmp_path / "counts"))) == [200, 1800]


def test_one_kind_of_core_or_their_sum(tmp_path):
    machine = hybrid(tmp_path, core=(900, 1000, 750), atom=(100, 1000, 250))

    def names(*words):
        return [row["event"] for row in machine.rows(*words, "true")]

    assert names("--cputype", "atom", "-e", "instructions") == ["cpu_atom/instructions/"]
    both = ["cpu_core/instructions/", "cpu_atom/instructions/"]
    assert names("--cputype=cpu_core", "-e", "instructions,cpu_atom/instructions/") == both
    rows = machine.rows("--cputype", "core", "-M", "ipc", "true")
    assert [row["metric"] for row in rows if "metric" in row] == ["ipc [cpu_core]"]
    assert "cpu_atom" in machine.run("stat", "--cputype", "big", "true", status=125).stderr
    (row,) = machine.rows("--hybrid-merge", "-e", "instructions", "true")
    assert (row["event"], value(row)) == ("instructions", 1000)


def faults(text):
    return int(re.search(r"^(\d+),,page-faults", text, re.M)[1])


@pytest.mark.parametrize("writer, reader", [(PMUKIT, "perf"), ("perf", PMUKIT)], ids=["to", "from"])
def test_perf_reads_ours_and_we_read_its(tmp_path, writer, reader):
    tool("perf")
    words = [writer, "stat", "-x,", "record", "-e", "task-clock,page-faults", "-o"]
    report = [reader, "stat", "-x,", "report", "-i"]
    live = execute(*words, tmp_path / "counts", *TOUCH).stderr
    assert faults(execute(*report, tmp_path / "counts").stderr) == faults(live) >= 3000
    piped = execute(*words, "-", *TOUCH, text=False).stdout
    assert faults(execute(*report, "-", input=piped, text=False).stderr.decode()) >= 3000


def test_other_commands_say_what_the_file_is(tmp_path):
    (row,) = record(run, tmp_path / "perf.data", "-e", "faults", "true")
    assert "pmukit stat report" in run("report", cwd=tmp_path, status=2).stderr
    assert run("evlist", cwd=tmp_path).stdout.split() == [row["event"]]
    heading, line = run("script", cwd=tmp_path).stdout.splitlines()
    assert int(dict(zip(heading.split(), line.split()))["VAL"]) == value(row)
    assert "record with -a" in run("stat", "report", "-A", cwd=tmp_path, status=125).stderr
    run("stat", "record", "/nothing", cwd=tmp_path, status=127)
    assert [path.name for path in tmp_path.iterdir()] == ["perf.data"]
    run("record", "-N", "true", cwd=tmp_path)
    assert "not from 'stat record'" in run("stat", "report", cwd=tmp_path, status=125).stderr


def test_a_sum_that_lacks_a_cpu_has_no_value(tmp_path, machine):
    path = tmp_path / "counts"
    record(machine.run, path, "-a", "-I", "10", "-e", "cycles", "--interval-count", "3")
    data = bytearray(path.read_bytes())
    path.write_bytes(data[: next(records(data, STAT_ROUND))])
    assert "before its first counts" in run("stat", "report", path, status=125).stderr
    struct.pack_into("I", data, next(records(data, STAT)), 68)
    first_round = next(records(data, STAT_ROUND))
    path.write_bytes(data)
    assert "lacks some" in reported(path)[1]["reason"]
    struct.pack_into("I", data, first_round - 28, 7)
    path.write_bytes(data)
    assert "STAT record is damaged" in run("stat", "report", path, status=125).stderr


def test_a_program_named_record_still_runs(tmp_path):
    (tmp_path / "record").symlink_to(tool("pwd"))
    assert run("stat", "-n", "record", env={"PATH": str(tmp_path)}).stdout.startswith("/")
