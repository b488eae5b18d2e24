"""Memory samples through the POWER drivers, on the software PMU in kernels/ppc64el."""

from dataclasses import replace
from functools import cache

import pytest
from guest import MACHINES, boot

# An access names SIER's source and detail. These mean the same on each of the CPUs.
LEVELS = {
    "load10": ("L1 hit", "Hit"),
    "load20": ("L2 hit", "Hit"),
    "load30": ("L3 hit", "Hit"),
    "load41": ("RAM hit", "Hit"),
    "load50": ("OnChip L2 hit", "Hit"),
    "load51": ("OnChip L2 hit", "HitM"),
    "load52": ("OnChip L3 hit", "Hit"),
    "load53": ("OnChip L3 hit", "HitM"),
    "store10": ("L1 hit", "Hit"),
    "store70": ("L1 miss", None),
}
every_cpu = pytest.mark.parametrize("cpu", ["power8", "power10"])


@cache
def guest(cpu):
    by_line = "pmukit mem report --json --sort address,op,level,snoop"
    commands = {
        # Under emulation an interrupt is so slow that the kernel would throttle sampling.
        "0-unthrottle": "echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent",
        "levels": f"pmukit mem record -c 3000 accesses 40 {' '.join(LEVELS)} && {by_line}",
        "levels_summary": "pmukit mem report",
        "levels_objects": "pmukit mem report --json --sort object,symbol",
    }
    return boot(f"{cpu}-memory", commands, machine=replace(MACHINES[cpu], kernel="ppc64el"))


def rows_of(report):
    return [row for event in report["events"] for row in event["rows"]]


def line_digits(address):
    return f"{int(address, 16) >> 7 & 0o77:02o}"


def accesses(report):
    """The rows of the workload's own loops, by the names that it knows them by."""
    rows = [row for row in rows_of(report) if row["object"] == "lines"]
    return {row["op"].lower() + line_digits(row["address"]): row for row in rows}


@every_cpu
def test_each_load_and_store_has_its_level_and_latency(cpu):
    found = accesses(guest(cpu).json("levels"))
    # Only POWER8's driver uses the older bits, which say that the RAM is local.
    local = {"load41": ("Local RAM hit", "Hit")} if cpu == "power8" else {}
    assert {name: (row["level"], row["snoop"]) for name, row in found.items()} == LEVELS | local
    for name, row in found.items():
        assert row["latency"]["mean"] == 16 * int(name[-2])


@every_cpu
def test_the_summary_shows_hits_in_the_chips_other_caches(cpu):
    summary = guest(cpu).output("levels_summary")
    assert "OnChip L2" in summary and "OnChip L3" in summary


@every_cpu
def test_samples_name_their_variable_and_function(cpu):
    rows = rows_of(guest(cpu).json("levels_objects"))
    own = {row["symbol"] for row in rows if row["object"] == "lines"}
    assert own == {"load_often", "store_often"}
