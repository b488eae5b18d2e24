"""The counting engine on Intel's driver, against the software PMU's true values."""

import re

import pytest
from counting import json_rows, value
from x86 import boot_x86

CODES = [f"r{umask:02x}{event:02x}" for event in (0xC4, 0xC5) for umask in range(1, 9)]
FILLERS = ",".join(CODES)
MOVING = "sh -c 'taskset 1 spin 300; taskset 2 spin 600'"
TRUE_IPC = {"cpu_core": 2, "cpu_atom": 0.5}
MHZ = "grep -m1 MHz /proc/cpuinfo"


def holding(events, command):
    """Runs a command while another tool has events pinned on every CPU."""
    pinned = ",".join(f"{event}:D" for event in events)
    return f"pmukit stat --no-plan -a -e {pinned} -o /dev/null -- {command}"


def approx(number, tolerance=0.1):
    return pytest.approx(number, rel=tolerance)


def by_name(rows):
    return {row.get("event") or row["metric"]: row for row in rows}


def verbose_rows(guest, job):
    return by_name(json_rows(re.sub(r"(?m)^pmukit: .*\n", "", guest.output(job, "stderr"))))


def hertz(guest):
    return float(guest.output("mhz").split()[-1]) * 1e6


def own_values(guest, job):
    rows = [line.split("\t") for line in guest.lines(job)]
    return {(way, name): (float(number), status) for way, name, number, status in rows}


@pytest.fixture(scope="module")
def hybrid():
    one_kind = ",".join(f"cpu_atom/{name}/" for name in ["cycles", *CODES, "instructions"])
    both = f"cycles,{FILLERS},instructions"
    return boot_x86(
        "alderlake",
        {
            "mhz": MHZ,
            "plain": f"pmukit stat -j -- {MOVING}",
            "both": f"pmukit stat -jv -e {both} -M ipc -- {MOVING}",
            "typed": f"pmukit stat -jv --no-plan -e {both} -M ipc -- {MOVING}",
            "one_kind": f"pmukit stat -jv --no-plan -e {one_kind} -- {MOVING}",
            "saved": f"pmukit stat -x, --no-plan -e {both} -o run -- {MOVING}\n"
            "pmukit metrics --json -M ipc run",
            "own": f"count_self {both} ipc",
            "own_whole": "count_self PAPI_TOT_CYC,PAPI_TOT_INS ipc",
        },
    )


@pytest.mark.parametrize("job", ["both", "typed"])
@pytest.mark.parametrize("kind", TRUE_IPC)
def test_ipc_is_one_value_with_one_status_in_stat(hybrid, job, kind):
    rows = verbose_rows(hybrid, job)
    metric, column = rows[f"ipc [{kind}]"], rows[f"{kind}/instructions/"]
    assert metric["metric-value"] == approx(TRUE_IPC[kind], 0.05)
    assert column["metric-value"] == approx(TRUE_IPC[kind], 0.05)
    if job == "typed":
        assert metric["status"] == column["metric-status"] == "scaled"


@pytest.mark.parametrize("kind", TRUE_IPC)
def test_ipc_is_the_same_in_a_region_a_counter_set_and_a_saved_run(hybrid, kind):
    name, own = f"ipc [{kind}]", own_values(hybrid, "own")
    (saved,) = (metric for metric in hybrid.json("saved")["metrics"] if metric["name"] == name)
    found = [own["region", name], own["set", name], (saved["value"], saved["status"])]
    assert found == [(approx(TRUE_IPC[kind], 0.05), "scaled")] * 3


@pytest.mark.parametrize("job", ["both", "typed", "one_kind"])
def test_a_count_is_scaled_to_the_time_on_its_kind_of_core(hybrid, job):
    """By the factor, since on a busy host the emulated counters lose ticks at each turn."""
    row = verbose_rows(hybrid, job)["cpu_atom/cycles/"]
    raw = re.search(r"cpu_atom/cycles/: .* value (\d+)", hybrid.output(job, "stderr"))[1]
    assert value(row) / int(raw) * row["event-runtime"] == approx(0.6e9)
    assert row["status"] == "scaled" and "note" not in row


@pytest.mark.parametrize("way", ["read", "set"])
def test_a_counter_set_adds_up_the_kinds_of_core(hybrid, way):
    own, rate = own_values(hybrid, "own_whole"), hertz(hybrid)
    assert own[way, "PAPI_TOT_CYC"] == (approx(0.9 * rate), "measured")
    assert own[way, "PAPI_TOT_INS"] == (approx((0.3 * 2 + 0.6 * 0.5) * rate), "measured")


def test_plain_stat_multiplexes_nothing_on_a_hybrid_cpu(hybrid):
    rows = by_name(hybrid.counts("plain"))
    assert rows["tma_retiring [cpu_core]"]["metric-value"] == approx(40)
    assert {row["status"] for row in rows.values()} == {"measured"}


@pytest.fixture(scope="module")
def server():
    group = "'{slots,branches,topdown-retiring,branch-misses,topdown-be-bound}'"
    late_thief = f"(sleep 0.5; {holding(CODES[:8], 'sleep 2')}) &"
    return boot_x86(
        "sapphirerapids",
        {
            "mhz": MHZ,
            "plain": "pmukit stat -j spin 200",
            "detailed": "pmukit stat -j -dd spin 200",
            "absent": "pmukit stat -e L1-icache-loads,cycles -M l1d_miss_rate true",
            "crowded": holding(CODES[:7], f"pmukit stat -j -e {group} spin 200"),
            "full": holding(CODES[:8], f"pmukit stat -j -e {group} spin 200"),
            "pin_kept": "pmukit stat -j -e branches:D sh -c 'spin 100; sleep 0.1; spin 100'",
            "pin_lost": f"{late_thief}\npmukit stat -j -e branches:D,task-clock spin 1500; wait",
            "own": "count_self cycles,instructions,task-clock ipc",
        },
    )


def test_plain_stat_shows_topdown_level_one(server):
    rows = server.counts("plain")
    shares = {row["metric"]: row["metric-value"] for row in rows if "metric" in row}
    assert shares["tma_retiring"] == approx(40) and shares["tma_backend_bound"] == approx(30)
    assert len(shares) == 4 and {row["status"] for row in rows} == {"measured"}
    assert not any("slots" in row.get("event", "") for row in rows)


def test_it_is_left_out_where_it_would_take_turns(server):
    assert not any("metric" in row for row in server.counts("detailed"))


def test_a_reason_does_not_repeat_the_name(server):
    (line,) = (line for line in server.lines("absent", stream="stderr") if "loads:" in line)
    assert line.count("L1-icache-loads") == 1


@pytest.mark.parametrize("job", ["crowded", "full"])
def test_topdown_events_stay_with_slots_when_another_tool_holds_counters(server, job):
    rows = by_name(server.counts(job))
    assert value(rows["topdown-retiring"]) / value(rows["slots"]) == approx(0.4)
    assert value(rows["topdown-be-bound"]) / value(rows["slots"]) == approx(0.3)


def test_a_pinned_event_is_marked_only_if_it_lost_its_counter(server):
    (kept,) = server.counts("pin_kept")
    assert kept["status"] == "measured" and "note" not in kept
    lost, clock = server.counts("pin_lost")
    assert lost["status"] == "scaled" and "lost its counter" in lost["note"]
    assert value(lost) == approx(5 / 256 * hertz(server) * value(clock) / 1e3)


def test_a_counter_set_read_while_it_runs_has_the_true_values(server):
    own = own_values(server, "own")
    assert own["read", "cycles"] == (
        approx(own["read", "task-clock"][0] / 1e9 * hertz(server)),
        "measured",
    )
    assert own["read", "instructions"][0] / own["read", "cycles"][0] == approx(2, 0.01)
    assert own["set", "ipc"] == (approx(2, 0.01), "measured")
