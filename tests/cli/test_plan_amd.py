"""AMD's counter rules. The expected values come from the driver's source, not from hardware."""

import pytest
from kernel_tree import needs_kernel_tree
from plan_checks import assert_verdict, counters, only_group, plan_text, repeated, verdict


@pytest.fixture(autouse=True)
def named_models():
    needs_kernel_tree()


@pytest.mark.parametrize("pairs", range(5))
def test_a_merged_event_takes_two_counters(pairs):
    for singles in range(pairs == 0, 8):
        events = ",".join(["rc2"] * singles + ["rff03"] * pairs)
        expected = "fits" if singles + 2 * pairs <= 6 else "conflict"
        assert verdict("amdzen2", events).startswith(expected), events


def test_a_pair_starts_on_an_even_counter():
    assert counters(only_group("amdzen4", "{cycles,rff03}")) == ["counter 2", "counter 0"]


@pytest.mark.parametrize(
    "cpu, events, options, reason",
    [
        ("amdzen3", repeated("rc2", 5), "--watchdog on", None),
        ("amdzen3", repeated("rc2", 6), "--watchdog on", "watchdog"),
        ("amdzen3", "cycles:p", "--watchdog on", None),
        ("amdzen3", "cycles:p,instructions", "", "IBS"),
        ("amdzen3", repeated("amd_l3/event=4/", 6), "", None),
        ("amdzen3", repeated("amd_l3/event=4/", 7), "", "need 7 counters"),
        ("amdzen3", repeated("amd_df/event=7/", 5), "", "need 5 counters"),
        ("amdzen4", repeated("amd_df/event=7/", 16), "", None),
        ("amdzen4", repeated("amd_umc/event=5/", 5), "", "need 5 counters"),
    ],
)
def test_verdict(cpu, events, options, reason):
    assert_verdict(cpu, events, options, reason)


def test_missing_rule_set_is_named():
    assert "no vendor rules" in plan_text("amdzen4", "cycles", "--rules", "vendor")
