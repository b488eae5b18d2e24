"""stat -M and --topdown. Every hardware count here is synthetic."""

import csv
import os
from pathlib import Path

import pytest
from counting import FakeMachine, broadwell, fake_event, needs_counters, stat_rows, value
from kernel_tree import needs_kernel_tree
from support import run, write_tree

CORE = {"cpu": {"type": 4}}


def whole(count):
    return (count, 1000, 1000)


def with_ipc(root, cycles=whole(2000), instructions=whole(3000), before=(), pmus=None):
    events = [*before, fake_event(0, 0, cycles), fake_event(0, 1, instructions)]
    return FakeMachine(root, {**CORE, **(pmus or {})}, events)


def metrics(rows):
    return [row for row in rows if "metric" in row]


def define(**formulas):
    text = "".join(f"[{name}]\nformula = {formula}\n" for name, formula in formulas.items())
    write_tree(Path(os.environ["XDG_CONFIG_HOME"]), {"pmukit/metrics.txt": "version = 1\n" + text})


@needs_counters
def test_a_metric_of_real_software_counts():
    faults, duration, rate = stat_rows("-efaults,duration_time", "-Mfaults_per_second", "true")
    assert rate["metric-value"] == pytest.approx(value(faults) / value(duration) * 1e9)
    assert rate["metric-unit"] == "/s  faults_per_second"


def test_every_format_and_each_event_once(tmp_path):
    machine = with_ipc(tmp_path)
    cycles, instructions, ipc, cpi = machine.rows("-ecycles", "-Mipc", "-MCPI,ipc", "true")
    assert (cycles["event"], instructions["event"]) == ("cycles", "instructions")
    assert (ipc["metric-value"], ipc["metric-unit"], ipc["status"]) == (1.5, "ipc", "measured")
    assert cpi["metric-value"] == pytest.approx(2 / 3)
    assert machine.run("stat", "-x,", "-Mipc", "true").stderr.endswith("\n,,,,100.00,1.5,ipc\n")
    assert " 1.50      ipc\n" in machine.run("stat", "-Mipc", "true").stderr


@pytest.mark.parametrize(
    "flags", [["-r2"], ["-I99999"], ["-aA"], ["-a", "--per-core"], ["--rerun"]]
)
def test_a_metrics_csv_line_has_the_fields_of_a_count(tmp_path, flags):
    text = with_ipc(tmp_path).run("stat", "-x,", *flags, "-Mipc", "true").stderr
    rows = list(csv.reader(text.splitlines()))
    assert len({len(row) for row in rows}) == 1 and rows[-1][-2:] == ["1.5", "ipc"]


@pytest.mark.parametrize(
    "flag, key, expected",
    [
        ("-A", "cpu", {"0": 1.5, "1": 1.5, "2": 1.5, "3": 4.5}),
        ("--per-socket", "socket", {"S0": 1.5, "S1": 3}),
        ("--per-node", "node", {"N0": 2.25}),
    ],
)
def test_each_unit_has_its_own_value(tmp_path, flag, key, expected):
    machine = with_ipc(tmp_path, before=[fake_event(0, 1, whole(9000), cpu=3)])
    rows = metrics(machine.rows("-a", flag, "-Mipc", "-I1", "--interval-count=2"))
    assert [(row[key], row["metric-value"]) for row in rows] == 2 * list(expected.items())


def test_the_duration_holds_for_every_cpu(tmp_path):
    define(rate="cycles / duration_time")
    rows = metrics(with_ipc(tmp_path).rows("-aA", "-Mrate", "true"))
    assert rows[0]["metric-value"] > 0
    assert [row["metric-value"] for row in rows] == 4 * [rows[0]["metric-value"]]


def test_a_missing_and_a_zero_operand_give_different_reasons(tmp_path):
    idle = with_ipc(tmp_path / "idle", cycles=(0, 1000, 0))
    zero = with_ipc(tmp_path / "zero", cycles=whole(0))
    rows = [machine.rows("-Mipc", "true")[-1] for machine in (idle, zero)]
    assert [row["metric-value"] for row in rows] == [None, None]
    assert [row["status"] for row in rows] == ["never-ran", "zero-denominator"]
    assert rows[0]["reason"] != rows[1]["reason"]
    for machine, row in zip((idle, zero), rows):
        text = machine.run("stat", "-Mipc", "true").stderr
        assert "<no value>" in text and f"ipc: {row['reason']}" in text
        assert machine.run("stat", "-x,", "-Mipc", "true").stderr.endswith(",,,,,,ipc\n")


def test_an_unknown_metric_or_operand_is_named():
    define(misspelt="cycels / 2")
    for name, culprit in ("NoSuchMetric", "NoSuchMetric"), ("misspelt", "cycels"):
        result = run("stat", "-M", name, "echo", status=125)
        assert culprit in result.stderr and not result.stdout


def test_a_value_from_scaled_counts_says_so(tmp_path):
    machine = with_ipc(tmp_path, cycles=(500, 1000, 250))
    row = machine.rows("-Mipc", "true")[-1]
    assert (row["metric-value"], row["status"], row["pcnt-running"]) == (1.5, "scaled", 25)
    assert "(scaled, coverage 25.00%)" in machine.run("stat", "-Mipc", "true").stderr


def test_a_sockets_count_is_not_divided_by_a_tasks(tmp_path):
    define(traffic="meter@reads@ / instructions")
    meter = {"meter": {"type": 20, "cpumask": "0,2", "events/reads": "event=0x4"}}
    machine = with_ipc(tmp_path, before=[fake_event(20, 4, whole(600))], pmus=meter)
    assert machine.rows("-a", "-Mtraffic", "true")[-1]["metric-value"] == pytest.approx(0.1)
    for flags in [], ["-aA"], ["-C0"]:
        rows = metrics(machine.rows(*flags, "-Mtraffic", "true"))
        assert {row["metric-value"] for row in rows} == {None} and "-a" in rows[0]["reason"]


def test_a_metric_takes_its_operands_from_its_own_group(tmp_path):
    define(first="r108 + r208 + r408 + r149", second="r108 + r249 + r449 + r185")
    machine = broadwell(tmp_path, limit=4)
    rows = machine.rows("--rerun", "-Mfirst,second", "true")
    assert [row["event"] for row in rows[:-2]].count("r108") == 1
    assert [(row["metric-value"], row.get("note")) for row in rows[-2:]] == 2 * [(24000, None)]
    define(wide="r108 + r208 + r408 + r149 + r249")
    assert "different runs" in machine.rows("--rerun", "-Mwide", "true")[-1]["note"]


def test_groups_that_took_turns_on_one_kind_of_core_are_made_comparable(tmp_path):
    define(ratio="cpu_atom@instructions@ / cpu_atom@cycles@")
    pmus = {"cpu_core": {"type": 4, "cpus": "0-1"}, "cpu_atom": {"type": 10, "cpus": "2-3"}}
    cycles, instructions = (400, 1000, 400), (200, 1000, 100)
    events = [fake_event(0, 10 << 32, cycles), fake_event(0, 10 << 32 | 1, instructions)]
    row = FakeMachine(tmp_path, pmus, events).rows("-Mratio", "true")[-1]
    assert (row["metric-value"], row["status"]) == (2, "scaled")


def test_topdown_is_a_tree_that_marks_what_is_over_its_threshold(tmp_path):
    needs_kernel_tree()
    # Two threads a core: 12000 slots, of which 30% go unfilled and 50% retire.
    counts = {0x019C: 3600, 0x010E: 6000, 0x02C2: 6000, 0x0120030D: 0}
    events = [fake_event(4, code, (count, 6000, 6000)) for code, count in counts.items()]
    machine = broadwell(tmp_path, events)
    rows = {row["metric"]: row for row in machine.rows("-a", "--topdown", "true")}
    assert {name: round(row["metric-value"]) for name, row in rows.items()} == {
        "tma_frontend_bound": 30,
        "tma_bad_speculation": 0,
        "tma_retiring": 50,
        "tma_backend_bound": 20,
    }
    assert rows["tma_frontend_bound"]["over-threshold"]
    assert not rows["tma_bad_speculation"]["over-threshold"]
    lines = machine.run("stat", "-a", "--td-level=2", "true").stderr.splitlines()
    at = next(i for i, line in enumerate(lines) if "tma_frontend_bound" in line)
    assert lines[at].endswith("<== over threshold") and "tma_fetch_" in lines[at + 1]
    assert lines[at + 1].index("tma_") == lines[at].index("tma_") + 2


def test_topdown_says_why_it_has_nothing(tmp_path):
    result = with_ipc(tmp_path / "unknown").run("stat", "--topdown", "true", status=125)
    assert "no topdown metrics" in result.stderr
    needs_kernel_tree()
    machine = FakeMachine(tmp_path / "virtual", {}, [], "GenuineIntel-6-3D-4")
    text = machine.run("stat", "--topdown", "true").stderr
    assert text.count("<no value>") == 4
    assert len([line for line in text.splitlines() if "PMU" in line]) == 1
