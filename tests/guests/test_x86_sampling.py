"""Sampling on Intel's and AMD's drivers, while the PMU follows real instructions."""

from collections import Counter

import pytest
from x86 import boot_x86, stepping

FOLDED = "calls && pmukit report --format folded"
# `calls` has 150 turns of this many instructions, half of them in each of its two functions.
TURN, PERIOD, SKID = 407, 211, 100
SHARING = "pmukit c2c record -o shared.data -c {} share && pmukit c2c report -i shared.data --json"
# The software PMU counts both events once for each instruction.
TWO_EVENTS = f"pmukit record -e cycles:{{0}},r1c2:{{0}} -c {PERIOD} calls && pmukit report --json"
COMMANDS = {
    "precise": stepping(f"pmukit record -g -c {PERIOD} {FOLDED}", skid=SKID),
    "c2c": stepping(SHARING.format(131)),
    "mem": "pmukit mem report -i shared.data --json --sort object,level",
}
BRANCHES = {
    "lbr": stepping(f"pmukit record --call-graph lbr -c {PERIOD} {FOLDED}"),
    "branches": stepping(
        "pmukit record -b -e instructions:u -c 1009 calls && pmukit script -F brstacksym"
    ),
}


@pytest.fixture(scope="module")
def broadwell():
    return boot_x86("broadwell-no-smt", {**COMMANDS, **BRANCHES})


@pytest.fixture(scope="module")
def sapphire_rapids():
    topdown = "pmukit stat -j -e '{slots,topdown-retiring,topdown-be-bound}' --topdown spin 10"
    leader = "pmukit record -c 1000000 -e '{slots,cycles,topdown-retiring}:S' spin 30"
    commands = {
        "topdown": topdown,
        "leader": f"{leader} && pmukit report --json",
        "sampled-topdown": "pmukit record -e '{slots,topdown-retiring}' true",
        "two-most-precise": stepping(TWO_EVENTS.format("P")),
        "two-at-level-3": stepping(TWO_EVENTS.format("ppp")),
        "no-leader": "pmukit record -d -e mem-loads:pp true",
    }
    return boot_x86("sapphirerapids", {**COMMANDS, **BRANCHES, **commands})


@pytest.fixture(scope="module")
def zen4():
    commands = {
        "precise": stepping(f"pmukit record -g -c 208 {FOLDED}", skid=SKID),
        "c2c": stepping(SHARING.format(64)),
        "mem": COMMANDS["mem"],
        "user-only": "pmukit stat -j -e ibs_op//u true",
    }
    return boot_x86("zen4", commands)


@pytest.fixture(params=["broadwell", "sapphire_rapids"])
def intel(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["broadwell", "sapphire_rapids", "zen4"])
def guest(request):
    return request.getfixturevalue(request.param)


def own_stacks(lines):
    """The weight of each stack of `calls`, cut down to its two functions."""
    stacks = Counter()
    for line in lines:
        frames, weight = line.rsplit(" ", 1)
        stacks[tuple(name for name in frames.split(";") if name in ("main", "hot"))] += int(weight)
    del stacks[()]
    return stacks


def assert_true_stacks(stacks):
    """With frame pointers, the few samples in a prologue do lose their caller."""
    total = sum(stacks.values())
    assert set(stacks) <= {("main",), ("main", "hot"), ("hot",)}
    assert total == pytest.approx(150 * TURN, rel=0.1)
    assert stacks["main", "hot"] / total == pytest.approx(0.5, abs=0.07)
    assert stacks["hot",] / total < 0.03


def test_no_caller_vanishes_or_is_invented_when_the_chain_skids(guest):
    assert_true_stacks(own_stacks(guest.lines("precise")))


def test_call_stacks_from_branch_records(intel):
    assert_true_stacks(own_stacks(intel.lines("lbr")))


def test_branch_records(intel):
    branches = Counter(
        tuple(end.split("+")[0] for end in word.split("/")[:2])
        for line in intel.lines("branches")
        for word in line.split()[:3]
    )
    assert set(branches) >= {("main", "hot"), ("hot", "main"), ("main", "main")}
    # A turn of the loop has one of each.
    assert branches["main", "hot"] == pytest.approx(150 * TURN / 1009, abs=3)


def test_c2c_finds_false_sharing_and_passes_over_padding(guest):
    report = guest.json("c2c")
    (line,) = report["lines"]
    assert (report["ranked_by"], line["object"]) == ("hitm", "crowded")
    assert line["verdict"] == "false-sharing"
    assert [offset["offset"] for offset in line["offsets"]] == [0, 8]


def test_mem_report_gives_each_object_its_level(guest):
    rows = [row for event in guest.json("mem")["events"] for row in event["rows"]]
    assert {row["level"] for row in rows if row["object"] == "padded"} >= {"L1 hit"}
    assert {row["level"] for row in rows if row["object"] == "crowded"} - {"L1 hit", "N/A"}


def test_loads_and_stores_are_sampled_all_the_time(intel):
    events = [event for event in intel.json("mem")["events"] if event["samples"]]
    in_loop = [
        sum(row["samples"] for row in event["rows"] if row["object"] in ("crowded", "padded"))
        for event in events
    ]
    # Two threads do 10,000 loads and as many stores each. At precise level 3 the driver drops
    # a few at each switch of tasks.
    assert in_loop == [pytest.approx(20_000 / 131, rel=0.2)] * 2


def test_two_most_precise_events_do_not_take_turns(sapphire_rapids):
    def samples(run):
        """Of the loop only: how much of the program's start is stepped varies."""
        return [
            sum(row["samples"] for row in event["rows"] if row["symbol"] in ("main", "hot"))
            for event in sapphire_rapids.json(run)["events"][:2]
        ]

    whole = pytest.approx(150 * TURN / PERIOD, rel=0.15)
    assert samples("two-most-precise") == [whole, whole]
    assert sum(samples("two-at-level-3")) == whole


def test_topdown(sapphire_rapids):
    rows = sapphire_rapids.counts("topdown")
    metrics = {row["metric"]: row["metric-value"] for row in rows if "metric" in row}
    assert metrics["tma_retiring"] == pytest.approx(40, abs=0.5)
    assert metrics["tma_backend_bound"] == pytest.approx(30, abs=0.5)


def test_the_member_after_slots_samples_for_its_group(sapphire_rapids):
    events = {event["name"]: event for event in sapphire_rapids.json("leader")["events"]}
    assert events["cycles"]["samples"] > 15
    slots = events["slots"]["period"]
    assert slots == pytest.approx(6 * events["cycles"]["period"], rel=0.01)
    assert events["topdown-retiring"]["period"] == pytest.approx(0.4 * slots, rel=0.01)


def test_loads_without_their_leader_are_explained(sapphire_rapids):
    message = sapphire_rapids.output("no-leader", "stderr", status=125)
    assert "mem-loads-aux" in message and "drop :p" not in message


def test_a_sampled_topdown_event_is_explained(sapphire_rapids):
    assert "}:S" in sapphire_rapids.output("sampled-topdown", "stderr", status=125)


def test_ibs_cannot_leave_the_kernel_out_on_this_kernel(zen4):
    assert "before Linux 6.14" in zen4.counts("user-only")[0]["reason"]


def test_c2c_takes_the_timer_on_zen3():
    commands = {
        "auto": "pmukit c2c record spin 10",
        "hardware": stepping(SHARING.format("64 --method hardware")),
        "stat": "pmukit stat -j -e cycles,instructions spin 5",
    }
    zen3 = boot_x86("zen3", commands)
    assert "sampling the timer" in zen3.output("auto", "stderr")
    report = zen3.json("hardware")
    assert report["samples"] > 100 and not report["hitm_samples"]
    assert "HITM" in zen3.output("hardware", "stderr")
    assert zen3.counts("stat")[1]["metric-value"] == pytest.approx(2, rel=0.01)
