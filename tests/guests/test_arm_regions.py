"""Regions on the PMUv3 driver, through the counter instruction and through read()."""

import pytest
from guest import boot

TURNS = 100_000
MEASURED = 1
ACCESS = "echo {} >/proc/sys/kernel/perf_user_access && "


@pytest.fixture(scope="module")
def guest():
    commands = {
        "instruction": ACCESS.format(1) + f"regions any {TURNS}",
        "forced-read": ACCESS.format(1) + f"regions read {TURNS}",
        "no-access": ACCESS.format(0) + f"regions any {TURNS}",
        "stat": ACCESS.format(1)
        + f"pmukit stat -j -e instructions:u -M ipc regions unnamed {TURNS}",
    }
    return boot("neoverse-n1", commands)


@pytest.mark.parametrize("way, direct", [("instruction", 1), ("forced-read", 0), ("no-access", 0)])
def test_a_region_counts_instructions_exactly(guest, way, direct):
    rows = {path: list(map(int, rest)) for path, *rest in map(str.split, guest.lines(way))}
    assert rows["short"][:2] == rows["long"][:2] == [direct, MEASURED]
    assert rows["long"][2] - rows["short"][2] == 2 * TURNS
    # The rest is the reading itself, in a library built without optimisation.
    assert 2000 < rows["short"][2] < 3000


def test_stat_shows_them(guest):
    rows = [row for row in guest.counts("stat") if row.get("event") == "instructions:u"]
    counts = {row["region"]: row["value"] for row in rows if "region" in row}
    assert counts["long"] - counts["short"] == 2 * TURNS


def test_a_region_has_the_metrics_of_stat(guest):
    (ipc,) = [
        row for row in guest.counts("stat") if row.get("region") == "long" and "metric" in row
    ]
    # The emulator takes one cycle for each instruction.
    assert ipc["value"] == pytest.approx(1, abs=0.01)
