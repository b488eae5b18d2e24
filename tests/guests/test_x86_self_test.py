"""`doctor --self-test` on a PMU that tells the truth, and on one that is made to lie."""

import pytest
from x86 import boot_x86, stepping

SELF_TEST = "pmukit doctor --self-test --json"
COUNTS = ["instructions", "branches", "branch-misses", "cache-misses", "L1-dcache-load-misses"]


@pytest.fixture(scope="module")
def guest():
    commands = {
        "true": stepping(SELF_TEST, skid=37),
        "lying": stepping(SELF_TEST, skid=1500, late_records=1, wrong_code=0xC4, wrong_percent=97),
        # Without stepping, each event follows the clock.
        "clock": SELF_TEST,
    }
    return boot_x86("skylake", commands)


def with_verdict(report, verdict):
    return [row["check"] for row in report["checks"] if row["verdict"] == verdict]


def measured(report):
    return {row["check"]: row["measured"] for row in report["checks"]}


def test_a_true_pmu_passes(guest):
    report = guest.json("true")
    assert report["verdict"] == "right"
    assert with_verdict(report, "right") == [*COUNTS, "samples", "skid", "precise"]
    assert measured(report)["skid"] == 37


def test_only_the_lies_are_blamed(guest):
    report = guest.json("lying", status=1)
    assert with_verdict(report, "wrong") == ["branches", "skid", "precise"]
    assert measured(report)["branches"] == pytest.approx(0.97, abs=0.002)
    assert measured(report)["skid"] == 1500


def test_counters_that_follow_the_clock_fail(guest):
    assert set(with_verdict(guest.json("clock", status=1), "wrong")) >= set(COUNTS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model, pmus", [("alderlake", {"cpu_core", "cpu_atom"}), ("zen4", {"cpu"})]
)
def test_other_drivers(model, pmus):
    report = boot_x86(model, {"test": stepping(SELF_TEST)}).json("test")
    right = {(row["pmu"], row["check"]) for row in report["checks"] if row["verdict"] == "right"}
    assert right >= {(pmu, check) for pmu in pmus for check in [*COUNTS[:4], "samples", "skid"]}
