"""Arm's counter rules. The expected values come from the driver's source, not from hardware."""

import pytest
from kernel_tree import needs_kernel_tree
from plan_checks import assert_verdict, counters, only_group, plan_text, repeated


@pytest.fixture(autouse=True)
def named_models():
    needs_kernel_tree()


LONG = "armv8_pmuv3/event=8,long=1/"


@pytest.mark.parametrize(
    "cpu, events, options, reason",
    [
        ("neoverse-n1", "cycles," + repeated("r8", 6), "", None),
        ("neoverse-n1", "cycles," + repeated("r8", 6), "--watchdog on", "watchdog"),
        ("neoverse-n1", repeated("r8", 7), "", "need 7 counters"),
        ("a64fx", repeated("r8", 8), "", None),
        ("neoverse-n1", "cycles," + repeated(LONG, 3), "", None),
        ("neoverse-n1", "r8," + repeated(LONG, 3), "", "pairs of counters"),
        ("neoverse-n2-v2", repeated(LONG, 6), "", None),
        ("neoverse-n1", "armv8_pmuv3/event=8,long=1,rdpmc=1/", "", "rdpmc"),
        ("neoverse-n1", "r1e", "", "chain event"),
    ],
)
def test_verdict(cpu, events, options, reason):
    assert_verdict(cpu, events, options, reason)


def test_cycles_prefer_their_own_counter():
    assert counters(only_group("neoverse-n1", "{r8,cycles}")) == ["counter 0", "cycle counter"]


def test_an_assumed_count_is_marked():
    assert "(assumed)" in plan_text("emag", "cycles")
    assert "(assumed)" not in plan_text("neoverse-n1", "cycles")
