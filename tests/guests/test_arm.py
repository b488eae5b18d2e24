"""The PMUv3 driver on a Neoverse N1, whose cycles and instructions QEMU counts exactly."""

import pytest
from counting import value
from guest import boot
from support import run_json, strict_json
from verdicts import SCOPES, as_batch, disagreements, planned_groups, verdict_commands

CPU = "neoverse-n1"
LOOP_INSTRUCTIONS = 4_000_005
PERIOD = 100_000
CYCLES, INSTRUCTIONS = "r11", "r8"
# Every mix of up to nine events, with the cycles first and last: they have a counter of their own.
MIXES = [
    [CYCLES] * cycles + [INSTRUCTIONS] * (size - cycles)
    for size in range(1, 10)
    for cycles in range(size + 1)
]
GROUPS = MIXES + [mix[::-1] for mix in MIXES]
MANY_EVENTS = ",".join(f"r{code:x}" for code in range(1, 0x1E))


@pytest.fixture(scope="module")
def modelled_plan():
    return planned_groups(run_json("plan", "--cpu", CPU, "-e", MANY_EVENTS, status=None))


@pytest.fixture(scope="module")
def guest(modelled_plan):
    (cycles,) = run_json("encode", "--cpu", CPU, "cycles")
    crowd = ",".join(["instructions:u"] * 10)
    commands = {
        "doctor": "pmukit doctor --json",
        "self-test": "pmukit doctor --self-test --json",
        "stat": "pmukit stat -j -e instructions:u,INST_RETIRED:u,cycles:u loop",
        "stat-rerun": f"pmukit stat -j --rerun -e {crowd} loop",
        "sample": f"sample_event {cycles['type']} {cycles['config']} {PERIOD}",
        "record": f"pmukit record -e cycles:u -c {PERIOD} loop && pmukit report --json",
        "record-default": "pmukit record -z --call-graph dwarf loop && pmukit report --json",
        "plan": f"pmukit plan --json -e {MANY_EVENTS}",
        "planned": "open_groups <planned",
        **verdict_commands("mixes"),
    }
    return boot(CPU, commands, {"mixes": as_batch(GROUPS), "planned": as_batch(modelled_plan)})


def test_the_live_machine_is_identified(guest):
    report = guest.json("doctor")
    assert [core["model"] for core in report["core_types"]] == [CPU]


def test_the_self_test_finds_instructions_exact_and_tests_no_absent_event(guest):
    report = strict_json(guest.files["self-test.stdout"])
    checks = {row["check"]: row for row in report["checks"]}
    assert (checks["instructions"]["verdict"], checks["instructions"]["measured"]) == ("right", 8)
    assert checks["cache-misses"]["verdict"] == "untested"


def test_user_instructions_are_exact(guest):
    generic, by_name, cycles = guest.counts("stat")
    assert value(generic) == value(by_name) == LOOP_INSTRUCTIONS
    # The emulator takes one cycle for each instruction.
    assert value(cycles) == LOOP_INSTRUCTIONS


def test_rerun_is_exact_with_more_events_than_counters(guest):
    rows = guest.counts("stat-rerun")
    assert [(row["status"], value(row)) for row in rows] == [("measured", LOOP_INSTRUCTIONS)] * 10


def test_cycles_can_be_sampled(guest):
    count, samples, in_loop = map(int, guest.output("sample").split())
    assert samples >= 40
    assert samples == pytest.approx(count / PERIOD, abs=1)
    assert in_loop == samples


@pytest.mark.parametrize("scope", SCOPES)
def test_check_agrees_with_the_driver_on_how_many_events_fit(guest, scope):
    assert disagreements(guest, "mixes", scope, GROUPS) == []


def test_every_planned_group_opens(guest, modelled_plan):
    assert planned_groups(guest.json("plan")) == modelled_plan
    # 28 events on six counters, and the cycles on their own.
    assert guest.lines("planned") == ["opens"] * 5


def test_cycles_are_recorded_and_reported(guest):
    event = guest.json("record")["events"][0]
    assert event["name"] == "cycles:u"
    assert abs(event["samples"] - LOOP_INSTRUCTIONS // PERIOD) <= 1
    assert {(row["comm"], row["dso"]) for row in event["rows"]} == {("loop", "loop")}


def test_cycles_are_the_default_event(guest):
    event = guest.json("record-default")["events"][0]
    assert event["name"] == "cycles" and event["samples"] > 0
    assert "cpu-clock" not in guest.output("record-default", "stderr")
