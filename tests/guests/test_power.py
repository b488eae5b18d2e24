"""The POWER7 to POWER10 drivers. QEMU counts only cycles and instructions."""

import random
from functools import cache

import pytest
from counting import value
from guest import boot
from support import run_json
from verdicts import (
    SCOPES,
    as_batch,
    catalog_codes,
    disagreements,
    planned_groups,
    verdict_commands,
)

LOOP_INSTRUCTIONS = 40_000_006
GROUPS_IN_A_BATCH = 500
EBB, BHRB, FILTER_SHIFT = 1 << 63, 1 << 62, 60
MARKED = 1 << 8
# Cycles, instructions, and their alternatives on the fixed counters.
COMMON_CODES = [0x1E, 0x2, 0x600F4, 0x500FA, 0x200F4, 0x400FA]
BATCHES = ["excludes", "thresholds", "ebb"]


def random_codes(chance, codes, most=6):
    count = chance.randint(1, most)
    return [chance.choice(COMMON_CODES if chance.random() < 0.3 else codes) for _ in range(count)]


def excludes_group(chance, codes):
    levels = ["", ":u", ":k", ":h", ":uk", ":kh"]
    return [f"r{code:x}{chance.choice(levels)}" for code in random_codes(chance, codes, 7)]


def threshold_fields(chance):
    """Sample mode, then threshold select, stop, start and compare; each is often zero."""
    fields = [(24, 5), (29, 3), (32, 4), (36, 4), (40, 10)]
    return sum(chance.getrandbits(size) << at for at, size in fields if chance.random() < 0.5)


def thresholds_group(chance, codes):
    usual = threshold_fields(chance)
    group = []
    for code in random_codes(chance, codes, 4):
        fields = chance.choices([usual, 0, threshold_fields(chance)], [6, 1, 1])[0]
        group.append(f"r{code | fields | chance.choice([0, MARKED]):x}")
    return group


def ebb_group(chance, codes):
    """The driver wants an EBB group's leader pinned and exclusive: most here are."""
    usual = chance.choice([0, EBB, EBB, EBB | BHRB | chance.getrandbits(2) << FILTER_SHIFT])
    group = []
    for code in random_codes(chance, codes, 3):
        bits = usual if chance.random() < 0.8 else chance.getrandbits(4) << FILTER_SHIFT
        group.append(f"r{code | bits:x}")
    group[0] += chance.choices([":De", ":D", ":e", ""], [12, 1, 1, 1])[0]
    return group


@cache
def random_groups(cpu, batch):
    make = {"excludes": excludes_group, "thresholds": thresholds_group, "ebb": ebb_group}[batch]
    chance, codes = random.Random(f"{cpu} {batch}"), catalog_codes(cpu)
    return [make(chance, codes) for _ in range(GROUPS_IN_A_BATCH)]


@cache
def whole_catalog_plan(cpu, scope):
    """POWER9 has events that no group can hold, so the status may be a negative verdict."""
    events = ",".join(f"r{code:x}" for code in catalog_codes(cpu))
    plan = run_json("plan", "--cpu", cpu, *SCOPES[scope].split(), "-e", events, status=None)
    return planned_groups(plan)


@pytest.fixture(scope="module", params=["power7", "power8", "power9", "power10"])
def cpu(request):
    return request.param


@pytest.fixture(scope="module")
def guest(cpu):
    crowd = ",".join(["cycles:u", "instructions:u"] * 5)
    commands = {
        "doctor": "pmukit doctor --json",
        "stat": "pmukit stat -j -e cycles:u,instructions:u loop",
        "stat-by-name": "pmukit stat -j -e PM_INST_CMPL:u loop",
        "stat-rerun": f"pmukit stat -j --rerun -e {crowd} loop",
    }
    files = {}
    for batch in BATCHES:
        files[batch] = as_batch(random_groups(cpu, batch))
        commands.update(verdict_commands(batch))
    for scope, option in SCOPES.items():
        files[f"planned-{scope}"] = as_batch(whole_catalog_plan(cpu, scope))
        commands[f"planned-{scope}"] = f"open_groups {option} <planned-{scope}"
    files["conflict"] = "r100f8,r10068\n"
    commands.update(verdict_commands("conflict"))
    return boot(cpu, commands, files)


def assert_counts_the_loop(row):
    assert row["status"] == "measured"
    assert value(row) == pytest.approx(LOOP_INSTRUCTIONS, rel=0.02)


def test_the_live_machine_is_identified(cpu, guest):
    report = guest.json("doctor")
    assert [core["model"] for core in report["core_types"]] == [cpu]


def test_stat_counts_cycles_and_instructions(guest):
    cycles, instructions = guest.counts("stat")
    assert cycles["status"] == "measured" and value(cycles) > 0
    assert_counts_the_loop(instructions)


def test_stat_counts_an_event_by_its_vendor_name(guest):
    (instructions,) = guest.counts("stat-by-name")
    assert_counts_the_loop(instructions)


def test_rerun_counts_more_events_than_there_are_counters(guest):
    rows = guest.counts("stat-rerun")
    assert [row["status"] for row in rows] == ["measured"] * 10
    for row in rows[1::2]:
        assert_counts_the_loop(row)


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("batch", BATCHES)
def test_check_agrees_with_the_driver(cpu, guest, batch, scope):
    wrong = disagreements(guest, batch, scope, random_groups(cpu, batch))
    if wrong:
        pytest.fail("\n".join([f"{len(wrong)} verdicts differ", *wrong[:10]]), pytrace=False)


@pytest.mark.parametrize("scope", SCOPES)
def test_every_planned_group_opens(cpu, guest, scope):
    groups = whole_catalog_plan(cpu, scope)
    assert sum(map(len, groups)) > 0.8 * len(catalog_codes(cpu))
    verdicts = zip(groups, guest.lines(f"planned-{scope}"), strict=True)
    assert [(group, verdict) for group, verdict in verdicts if verdict != "opens"] == []


@pytest.mark.parametrize("scope", SCOPES)
def test_a_named_conflict_is_refused(guest, scope):
    assert guest.lines(f"conflict-{scope}-driver") == ["refused 1 EINVAL"]
    (verdict,) = guest.lines(f"conflict-{scope}-plan", status=1)
    assert verdict.startswith("conflict: ") and "PMC1" in verdict
