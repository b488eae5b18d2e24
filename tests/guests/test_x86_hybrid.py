"""Alder Lake's two drivers, with a large core of IPC 2 and a small one of IPC 0.5."""

import pytest
from counting import value
from x86 import boot_x86, stepping

BOTH = "sh -c 'taskset 1 spin 40; taskset 2 spin 40'"
CROWD = ",".join(f"r{umask:x}24" for umask in range(1, 10))
ONLINE = "echo {} >/sys/devices/system/cpu/cpu1/online"
IPC = {"cpu_core": 2, "cpu_atom": 0.5}


def offline(command):
    return f"{ONLINE.format(0)}; trap '{ONLINE.format(1)}' EXIT; {command}"


@pytest.fixture(scope="module")
def guest():
    commands = {
        "both": f"pmukit stat -j -e cycles,instructions -M ipc {BOTH}",
        "multiplexed": f"pmukit stat -j -e cycles,{CROWD},instructions -M ipc {BOTH}",
        "record": f"pmukit record {BOTH} && pmukit report --json",
        "mem": stepping("pmukit mem record -c 131 share && pmukit mem report --json --sort object"),
        "offline-stat": offline("pmukit stat -j -e cycles,cpu_atom/cycles/ spin 5"),
        "offline-system": offline("pmukit stat -j -a -e cycles,cpu_atom/cycles/ spin 5"),
        "offline-metrics": offline("pmukit stat -j -M ipc spin 5"),
        "offline-record": offline("pmukit record spin 20 && pmukit report --json"),
        "offline-mem": offline("pmukit mem record -c 1000 spin 20 && pmukit report --json"),
        "offline-doctor": offline("pmukit doctor --json"),
        "unplugged": f"""pmukit stat -j -a -e cycles,instructions sh -c '
            sleep 0.02; {ONLINE.format(0)}; sleep 0.02' && {ONLINE.format(1)}""",
    }
    return boot_x86("alderlake", commands)


def sampled(report):
    return {event["name"]: event["samples"] for event in report["events"] if event["samples"]}


@pytest.mark.parametrize("run", ["both", "multiplexed"])
@pytest.mark.parametrize("pmu", IPC)
def test_each_kind_of_core_has_one_ipc(guest, run, pmu):
    rows = guest.counts(run)
    beside = next(row for row in rows if row.get("event") == f"{pmu}/instructions/")
    (metric,) = [row for row in rows if row.get("metric") == f"ipc [{pmu}]"]
    assert [beside["metric-value"], metric["metric-value"]] == [
        pytest.approx(IPC[pmu], rel=0.03)
    ] * 2


def test_the_cores_cycles_add_up_to_the_run(guest):
    cycles = [row for row in guest.counts("both") if row.get("event", "").endswith("/cycles/")]
    assert len(cycles) == 2
    # A count is not scaled up for the time that the task spent on the other kind of core.
    for row in cycles:
        assert value(row) == pytest.approx(row["event-runtime"], rel=0.05)


def test_record_samples_both(guest):
    assert {name.split("/")[0] for name in sampled(guest.json("record"))} == set(IPC)


def test_loads_and_stores_do_not_take_turns(guest):
    events = guest.json("mem")["events"]
    rows = [row for event in events for row in event["rows"] if row["object"] == "padded"]
    # A thread on each kind of core loads and stores there 5,000 times.
    assert [row["samples"] for row in rows] == [pytest.approx(5000 / 131, rel=0.25)] * 4


@pytest.mark.parametrize("run", ["offline-stat", "offline-system"])
def test_counting_with_the_small_cores_offline(guest, run):
    large, small = guest.counts(run)
    assert (large["event"], large["status"]) == ("cpu_core/cycles/", "measured")
    assert "offline" in small["reason"]


def test_metrics_with_the_small_cores_offline(guest):
    metrics = [row for row in guest.counts("offline-metrics") if "metric" in row]
    assert [row["metric-value"] for row in metrics] == [pytest.approx(2, rel=0.01)]


@pytest.mark.parametrize("run, events", [("offline-record", 1), ("offline-mem", 2)])
def test_recording_with_the_small_cores_offline(guest, run, events):
    assert [name.split("/")[0] for name in sampled(guest.json(run))] == ["cpu_core"] * events


def test_doctor_says_which_are_offline(guest):
    pmus = guest.json("offline-doctor")["pmus"]
    assert [pmu["name"] for pmu in pmus if pmu["offline"]] == ["cpu_atom"]


def test_a_cpu_that_goes_offline_keeps_what_it_counted(guest):
    counts = {row["event"]: value(row) for row in guest.counts("unplugged")}
    assert 20e6 < counts["cpu_atom/cycles/"] < counts["cpu_core/cycles/"] - 15e6
    assert counts["cpu_atom/instructions/"] == pytest.approx(
        counts["cpu_atom/cycles/"] / 2, rel=0.02
    )
