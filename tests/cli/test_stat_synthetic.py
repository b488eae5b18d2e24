"""stat's hardware paths, on synthetic PMUs."""

import errno

import pytest
from counting import FakeMachine, fake_event, needs_counters, value

CORE = {"cpu": {"type": 4}}
HYBRID = {"cpu_core": {"type": 4, "cpus": "0-1"}, "cpu_atom": {"type": 10, "cpus": "2-3"}}
CORE_INSTRUCTIONS, ATOM_INSTRUCTIONS = 0x400000001, 0xA00000001
BROADWELL = "GenuineIntel-6-3D-4"


def whole(count):
    return (count, 1000, 1000)


def uncore(type, **files):
    return {"type": type, "cpumask": "0,2", "events/reads": "event=0x4", **files}


def test_a_multiplexed_count_is_scaled_and_shows_its_coverage(tmp_path):
    machine = FakeMachine(tmp_path, CORE, [fake_event(0, 0, (1000, 300, 100))])
    (row,) = machine.rows("-e", "cycles", "true")
    assert (value(row), row["status"], row["pcnt-running"]) == (3000, "scaled", 33.33)
    assert "(33.33%)" in machine.run("stat", "-e", "cycles", "true").stderr
    assert machine.run("stat", "-x,", "-ecycles", "true").stderr == "3000,,cycles,100,33.33,,\n"


def test_a_count_keeps_all_64_bits(tmp_path):
    machine = FakeMachine(tmp_path, CORE, [fake_event(0, 0, whole(2**63 + 1))])
    assert machine.rows("-e", "cycles", "true")[0]["counter-value"] == f"{2**63 + 1}.000000"


def test_ratios_need_valid_operands(tmp_path):
    counts = {0: whole(2000), 1: whole(3000), 4: (0, 1000, 0), 5: whole(7)}
    events = [fake_event(0, config, reading) for config, reading in counts.items()]
    machine = FakeMachine(tmp_path, CORE, [*events, fake_event(1, 1, whole(1000))])
    rows = machine.rows("-e", "task-clock,cycles,instructions,branches,branch-misses", "true")
    assert [(row["metric-value"], row["metric-unit"]) for row in rows[1:]] == [
        (2, "GHz"),
        (1.5, "insn per cycle"),
        (None, ""),
        (7, "M/sec"),
    ]
    assert (rows[3]["counter-value"], rows[3]["status"]) == ("<not counted>", "never-ran")
    assert "no counter was free" in rows[3]["reason"]
    rows = machine.rows("-e", "cycles,instructions:u", "true")
    assert rows[1]["metric-value"] is None


def hybrid(root, core, atom):
    events = [fake_event(0, CORE_INSTRUCTIONS, core), fake_event(0, ATOM_INSTRUCTIONS, atom)]
    return FakeMachine(root, HYBRID, events)


def by_name(rows):
    return {row["event"]: row for row in rows}


def test_a_task_pinned_to_an_atom_core(tmp_path):
    machine = hybrid(tmp_path, core=(0, 1000, 0), atom=whole(500))
    rows = by_name(machine.rows("-e", "instructions", "true"))
    assert {attempt[1] for attempt in machine.opened()} == {CORE_INSTRUCTIONS, ATOM_INSTRUCTIONS}
    assert value(rows["cpu_atom/instructions/"]) == 500
    assert rows["cpu_core/instructions/"]["status"] == "never-ran"


@pytest.mark.parametrize("enabled, factor, status", [(1000, 1, "measured"), (2000, 2, "scaled")])
def test_time_on_the_other_kind_of_core_is_not_extrapolated(tmp_path, enabled, factor, status):
    machine = hybrid(tmp_path, core=(900, enabled, 750), atom=(100, enabled, 250))
    rows = machine.rows("-e", "instructions", "true")
    assert sorted(map(value, rows)) == [100 * factor, 900 * factor]
    assert {row["status"] for row in rows} == {status}


def test_hybrid_events_open_only_on_their_own_cpus(tmp_path):
    machine = hybrid(tmp_path, core=whole(10), atom=whole(1))
    rows = machine.rows("-a", "-A", "-e", "instructions", "true")
    assert {row["cpu"]: value(row) for row in rows} == {"0": 10, "1": 10, "2": 1, "3": 1}


def test_a_software_event_in_a_hybrid_group_is_counted_once(tmp_path):
    machine = hybrid(tmp_path, core=whole(10), atom=whole(1))
    machine.env["FAKE_EVENTS"] += "\n" + fake_event(1, 2, whole(50))
    rows = machine.rows("-e", "{instructions,page-faults}", "true")
    assert [value(row) for row in rows if "page-faults" in row["event"]] == [50]


def test_uncore_instances_are_merged_and_given_their_unit(tmp_path):
    unit = {"events/reads.scale": "0.5", "events/reads.unit": "MiB"}
    pmus = {**CORE, "uncore_imc_0": uncore(20, **unit), "uncore_imc_1": uncore(21, **unit)}
    events = [fake_event(20, 4, whole(10)), fake_event(21, 4, whole(100))]
    machine = FakeMachine(tmp_path, pmus, events)
    (row,) = machine.rows("-e", "imc/reads/", "true")
    assert (value(row), row["unit"]) == (110, "MiB")
    assert "whole machine" in row["note"]
    rows = machine.rows("-a", "--no-merge", "-e", "imc/reads/", "true")
    assert [value(row) for row in rows] == [10, 100]
    assert "uncore_imc_1" in rows[1]["event"]
    rows = machine.rows("-a", "--per-socket", "-e", "imc/reads/", "true")
    assert [(row["socket"], value(row)) for row in rows] == [("S0", 55), ("S1", 55)]
    assert "CPUs 0,2" in machine.rows("-C", "1", "-e", "imc/reads/", "true")[0]["reason"]


def test_a_sum_with_a_refused_part_has_no_value(tmp_path):
    events = [fake_event(0, 0, cpu=2, errno=errno.EBUSY), fake_event(0, 0, whole(5))]
    (row,) = FakeMachine(tmp_path, CORE, events).rows("-a", "-e", "cycles", "true")
    assert row["status"] == "unavailable" and "another program" in row["reason"]


def test_per_package_and_snapshot_events(tmp_path):
    files = {"type": 20, "events/level": "event=0x4", "events/level.snapshot": 1}
    files.update({"events/once": "event=0x4", "events/once.per-pkg": 1})
    machine = FakeMachine(tmp_path, {**CORE, "meter": files}, [fake_event(20, 4, whole(10))])
    assert value(machine.rows("-a", "-e", "meter/once/", "true")[0]) == 20
    rows = machine.rows("-C0", "-I1", "--interval-count=2", "-e", "meter/level/,meter/once/")
    assert [value(row) for row in rows] == [10, 10, 20, 10]


@pytest.mark.parametrize(
    "unit, expected",
    [
        ("core", {"S0-D0-C0": 2, "S1-D0-C0": 2}),
        ("die", {"S0-D0": 2, "S1-D0": 2}),
        ("socket", {"S0": 2, "S1": 2}),
        ("node", {"N0": 4}),
    ],
)
def test_aggregation(tmp_path, unit, expected):
    machine = FakeMachine(tmp_path, CORE, [fake_event(0, 0, whole(7))])
    rows = machine.rows("-a", f"--per-{unit}", "-e", "cycles", "true")
    assert {row[unit]: row["aggregate-number"] for row in rows} == expected
    assert all(value(row) == 7 * row["aggregate-number"] for row in rows)


def test_a_group_that_does_not_fit(tmp_path):
    events = [fake_event(0, 0, whole(5)), fake_event(0, 1, whole(6), group_errno=errno.EINVAL)]
    machine = FakeMachine(tmp_path, CORE, events)
    leader, member = machine.rows("--no-plan", "-e", "{cycles,instructions}", "true")
    assert value(leader) == 5 and "split the group" in member["reason"]
    for words in ["--no-plan", "-e{cycles,instructions}:W"], ["-e{cycles,instructions}"]:
        assert [value(row) for row in machine.rows(*words, "true")] == [5, 6]


def test_a_run_in_which_an_event_never_ran_stays_out_of_its_mean(tmp_path):
    machine = FakeMachine(tmp_path, CORE, [fake_event(0, 0, whole(500))])
    machine.env["FAKE_BUSY_FILE"] = str(tmp_path / "busy")
    script = "if test -e ran; then touch busy; fi; touch ran"
    (row,) = machine.rows("-r2", "-ecycles", "sh", "-c", script, cwd=tmp_path)
    assert (value(row), row["status"], row["pcnt-running"]) == (500, "scaled", 50)


def test_the_next_member_leads_when_the_leader_is_refused(tmp_path):
    machine = FakeMachine(tmp_path, CORE, [fake_event(0, 1, whole(6)), fake_event(0, 4, whole(2))])
    rows = machine.rows("-e", "{cycles,instructions,branches}", "true")
    assert [row["status"] for row in rows] == ["unavailable", "measured", "measured"]
    assert machine.opened()[-2:] == [(0, 1, -1, 0), (0, 4, -1, 1)]


@needs_counters
@pytest.mark.parametrize("group", ["{task-clock,cycles}", "{cycles,task-clock}"])
def test_a_group_with_no_pmu(tmp_path, group):
    rows = FakeMachine(tmp_path, {}, []).rows("-e", group, "true")
    rows = {row["event"].removesuffix(":u"): row for row in rows}
    assert value(rows["task-clock"]) > 0
    assert rows["cycles"]["status"] == "unavailable" and "PMU" in rows["cycles"]["reason"]


@needs_counters
def test_the_default_run_with_no_pmu_explains_itself_in_one_line(tmp_path):
    text = FakeMachine(tmp_path, {}, [], BROADWELL).run("stat", "true").stderr
    (line,) = [line for line in text.splitlines() if "PMU" in line]
    assert "cycles, instructions, branches, branch-misses: " in line
    assert "CPUs utilized" in text and "KiB peak memory" in text


def test_a_raw_code_never_reaches_another_pmu(tmp_path):
    machine = FakeMachine(tmp_path, {"other": {"type": 4}}, [fake_event(4, 0xC0, whole(9))])
    assert machine.rows("-e", "rc0", "true")[0]["status"] == "unavailable"
    assert not machine.opened()


def test_with_every_counter_denied_rusage_stands_in(tmp_path):
    events = [fake_event(1, config, errno=errno.EPERM) for config in range(10)]
    machine = FakeMachine(tmp_path, {}, events)
    faults, migrations = machine.rows("-e", "page-faults,cpu-migrations", "true")
    assert value(faults) > 0 and faults["source"] == "rusage"
    assert migrations["status"] == "unavailable"
