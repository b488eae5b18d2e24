"""A big-endian host, with no hardware counters. Its catalog was compiled on the build machine."""

import shlex

import pytest
from counting import value
from guest import boot
from support import run

POWER_EVENTS = "cycles,instructions,PM_LD_MISS_L1,PM_BRU_FIN,PM_GCT_NOSLOT_CYC,r10401e0,r40130"
INTEL_EVENTS = "cycles,LLC-load-misses,mem-loads:p,CYCLE_ACTIVITY.STALLS_L1D_PENDING,branches"
SAME_EVERYWHERE = {
    "list-cpus": "list --cpus --json",
    "list-zec12": "list --cpu zec12 --json",
    "list-power8": "list --cpu power8 --json",
    "list-broadwell": "list --cpu broadwell --long offcore",
    "encode-zec12": "encode --cpu zec12 --json cycles:u instructions DTLB1_MISSES",
    "encode-power8": f"encode --cpu power8 --json {POWER_EVENTS}",
    "encode-broadwell": f"encode --cpu broadwell --json {INTEL_EVENTS}",
    "plan-zec12": "plan --cpu zec12 --json -e cycles,instructions,DTLB1_MISSES",
    "plan-power7": "plan --cpu power7 --json -e cycles,instructions,branches,PM_LD_MISS_L1",
    "plan-power8": f"plan --cpu power8 --json -e {POWER_EVENTS}",
    "plan-broadwell": f"plan --cpu broadwell --json -e {INTEL_EVENTS}",
}
TOUCHED_PAGES = 4096


@pytest.fixture(scope="module")
def guest():
    fill = f"dd if=/dev/zero of=/dev/null count=1 status=none bs={TOUCHED_PAGES * 4096}"
    busy = "dd if=/dev/zero of=/dev/null count=20000 status=none"
    commands = {
        "doctor": "pmukit doctor --json",
        "software": f"pmukit stat -j -e task-clock,page-faults {fill}",
        "hardware": "pmukit stat -j -e cycles,instructions,task-clock true",
        "record": f"pmukit record -g {busy} && pmukit report --json",
        "record-stream": f"pmukit record -z -o - {busy} | pmukit report --json -i -",
        **{name: f"pmukit {words}" for name, words in SAME_EVERYWHERE.items()},
    }
    return boot("max", commands)


def test_the_live_machine_is_identified(guest):
    (core,) = guest.json("doctor")["core_types"]
    assert core["cpu_id"].startswith("QEMU,8561,")


@pytest.mark.parametrize("name", SAME_EVERYWHERE)
def test_answers_are_those_of_the_build_machine(guest, name):
    expected = run(*shlex.split(SAME_EVERYWHERE[name])).stdout.splitlines()
    assert len(expected) >= 5
    assert guest.lines(name) == expected


def test_software_events_count(guest):
    clock, faults = guest.counts("software")
    assert clock["status"] == faults["status"] == "measured"
    assert value(clock) > 0
    assert TOUCHED_PAGES <= value(faults) < TOUCHED_PAGES + 200


def test_hardware_events_say_why_they_are_missing(guest):
    *hardware, clock = guest.counts("hardware")
    assert [row["status"] for row in hardware] == ["unavailable"] * 2
    for row in hardware:
        assert row["counter-value"] == "<not supported>"
        assert "counter facility" in row["reason"] or "no PMU" in row["reason"]
    assert clock["status"] == "measured"


@pytest.mark.parametrize("name", ["record", "record-stream"])
def test_cpu_clock_is_recorded_and_reported(guest, name):
    (event,) = guest.json(name)["events"]
    assert event["name"] == "cpu-clock" and event["samples"] > 10
    assert f"wrote {event['samples']} samples" in guest.output(name, "stderr")
    places = {(row["comm"], row["dso"]) for row in event["rows"]}
    assert {("dd", "busybox"), ("dd", "[kernel.kallsyms]")} <= places
