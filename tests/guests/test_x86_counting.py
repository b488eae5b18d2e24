"""Counting on Broadwell's driver, where each event has a known rate."""

import pytest
from counting import value
from x86 import boot_x86, rate, with_settings, with_watchdog

CODES = [0x1D1, 0x2D1, 0x4D1, 0x8D1, 0x10D1, 0x151, 0x2124, 0x4124, 0x1A2]
METRICS = "ipc,tma_info_inst_mix_ipbranch,tma_info_memory_l1mpki"
NAMED = {
    "branches": 0xC4,
    "cache-misses": 0x412E,
    "L1-dcache-loads": 0x81D0,
    "ARITH.FPU_DIV_ACTIVE": 0x114,
}


def raw(codes, modifier=""):
    return ",".join(f"r{code:x}{modifier}" for code in codes)


@pytest.fixture(scope="module")
def guest():
    full_group = f"pmukit stat -j -e '{{cycles,{raw(CODES[:4])}}}' spin 60"
    commands = {
        "doctor": "pmukit doctor --json",
        "doctor-watchdog": with_watchdog("pmukit doctor --json"),
        "doctor-silent": with_settings("pmukit doctor --json", wrong_code=0x200, wrong_percent=0),
        "named": f"pmukit stat -j -e cycles,instructions,{','.join(NAMED)} spin 10",
        "multiplexed": f"pmukit stat -j -e cycles:D,{raw(CODES)} spin 100",
        "rerun": f"pmukit stat -j --rerun -e cycles,{raw(CODES)} spin 10",
        "metrics": f"pmukit stat -j -M {METRICS} spin 40",
        "group": full_group,
        "group-watchdog": with_watchdog(full_group),
        "pinned": f"pmukit stat -j -e cycles,{raw(CODES[:5], ':D')} spin 10",
        # The whole system's pinned events come first, and take every counter halfway through.
        "evicted": f"""pmukit stat -j -e cycles,r1d1:D sh -c 'spin 30
            pmukit stat -a -o /dev/null -e {raw(CODES[1:5], ':D')} spin 30'""",
        "system": "pmukit stat -j -a -A -e cycles,instructions,duration_time sleep 0.05",
        "regions": "pmukit stat -j -e cycles,instructions,r1d1 -M ipc regions",
    }
    return boot_x86("broadwell", commands)


def assert_true_rates(rows, codes, tolerance):
    cycles, *others = rows
    assert [value(row) / value(cycles) for row in others] == [
        pytest.approx(rate(code), rel=tolerance) for code in codes
    ]


def test_doctor_finds_the_pmu(guest):
    report = guest.json("doctor")
    assert [core["model"] for core in report["core_types"]] == ["broadwellx"]
    for check in "hardware", "hardware_sampling", "precise":
        assert report["checks"][check]["status"] == "works"
    assert report["checks"]["precise"]["level"] == 3


def test_doctor_sees_the_watchdog(guest):
    for name, is_on in ("doctor", False), ("doctor-watchdog", True):
        assert ("watchdog" in [found["name"] for found in guest.json(name)["obstacles"]]) == is_on


def test_doctor_is_not_fooled_by_a_counter_that_stands_still(guest):
    assert guest.json("doctor-silent")["checks"]["hardware"]["status"] == "unsupported"


@pytest.mark.slow
def test_a_pmu_with_no_interrupt_counts_but_does_not_sample():
    commands = {"doctor": "pmukit doctor --json", "record": "pmukit record spin 5"}
    guest = boot_x86("icelake", commands, boot_options="nolapic")
    checks = guest.json("doctor")["checks"]
    found = [checks[name]["status"] for name in ("hardware", "hardware_sampling", "precise")]
    assert found == ["works", "unsupported", "unsupported"]
    assert "cpu-clock instead of cycles: the PMU can count but" in guest.output("record", "stderr")


def test_names_reach_the_hardware_as_their_codes(guest):
    cycles, instructions, *others = rows = guest.counts("named")
    assert {row["status"] for row in rows} == {"measured"}
    assert value(instructions) == 2 * value(cycles) > 0
    assert_true_rates([cycles, *others], NAMED.values(), 0.001)


def test_multiplexed_counts_are_scaled_to_the_truth(guest):
    rows = guest.counts("multiplexed")
    assert [row["status"] for row in rows] == ["measured"] + ["scaled"] * len(CODES)
    assert all(20 < row["pcnt-running"] < 50 for row in rows[1:])
    assert_true_rates(rows, CODES, 0.02)


def test_rerun_needs_no_scaling(guest):
    rows = guest.counts("rerun")
    assert {row["status"] for row in rows} == {"measured"}
    assert len({row["run"] for row in rows}) == 3


def test_vendor_metrics(guest):
    metrics = {r["metric"]: r["metric-value"] for r in guest.counts("metrics") if "metric" in r}
    truth = {"ipc": 2, "tma_info_inst_mix_ipbranch": 2 / rate(0xC4)}
    assert metrics == pytest.approx(
        {**truth, "tma_info_memory_l1mpki": 500 * rate(0x8D1)}, rel=0.001
    )


def test_a_group_that_the_watchdog_would_starve_is_split(guest):
    assert {row["status"] for row in guest.counts("group")} == {"measured"}
    rows = guest.counts("group-watchdog")
    assert all(row["status"] == "scaled" and "watchdog" in row["note"] for row in rows)
    assert_true_rates(rows, CODES[:4], 0.02)


def test_a_pinned_event_with_no_counter_has_no_count(guest):
    *counted, last = guest.counts("pinned")
    assert_true_rates(counted, CODES[:4], 0.01)
    assert last["counter-value"] == "<not counted>" and "need 5 counters" in last["reason"]


def test_a_pinned_event_that_loses_its_counter_is_marked(guest):
    cycles, pinned = guest.counts("evicted")
    assert cycles["status"] == "measured" != pinned["status"]
    assert "pinned" in pinned.get("note", "") + pinned.get("reason", "")


def test_each_cpu_counts_for_the_whole_time(guest):
    rows = guest.counts("system")
    (duration,) = {value(row) for row in rows if row["event"] == "duration_time"}
    # The guest's clock runs at 1 GHz, and its counters do not stop while it idles.
    cycles = [value(row) for row in rows if row["event"] == "cycles"]
    assert cycles == [pytest.approx(duration, rel=0.1)] * 2


def test_regions(guest):
    rows = [row for row in guest.counts("regions") if row.get("region") == "work/fill"]
    found = {row.get("event") or row["metric"]: row["value"] for row in rows}
    assert found["ipc"] == pytest.approx(2, rel=0.001)
    assert found["r1d1"] / found["cycles"] == pytest.approx(rate(0x1D1), rel=0.001)
