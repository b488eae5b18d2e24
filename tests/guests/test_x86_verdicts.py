"""Random groups of vendor events, put to `plan --check` and to each x86 driver."""

import os
import random
from itertools import product
from pathlib import Path

import pytest
from support import run_json
from x86 import boot_x86
from x86_models import MODELS, wrong_verdicts

GROUPS = int(os.environ.get("PMUKIT_ROUNDS", 500))


def events_by_code(cpu):
    """The core events that open alone, by event code, so that rare codes are drawn often."""
    names = [row["event"] for row in run_json("list", "--cpu", cpu, "pmu") if row["pmu"] == "cpu"]
    names = [name for name in names if "." in name]
    found = {}
    for row in run_json("encode", "--cpu", cpu, *names, status=None):
        found.setdefault(int(row["config"], 16) & 0xFF, []).append(row)
    return list(found.values())


def draw_group(rng, model, events):
    size = rng.randint(1, model.general + 2)
    favourites = rng.sample(events, rng.choice([2, 4, len(events)]))
    levels = [0] * rng.choice([3, 30]) + [1, 2, 3] if model.fixed else [0]
    return [(rng.choice(rng.choice(favourites)), rng.choice(levels)) for _ in range(size)]


def for_plan(group):
    return ",".join(row["event"] + (":" + "p" * level if level else "") for row, level in group)


def for_driver(group):
    return " ".join(f"{row['type']:x}:{row['config']}:{row['config1']}:{p}" for row, p in group)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if not model.hybrid])
def test_check_agrees_with_the_driver(name):
    rng = random.Random(os.environ.get("PMUKIT_SEED", 0))
    events = events_by_code(MODELS[name].catalog_name)
    groups = [draw_group(rng, MODELS[name], events) for _ in range(GROUPS)]
    batch = "".join(for_driver(group) + "\n" for group in groups)
    verdicts = boot_x86(name, {"try": "try_groups <batch"}, {"batch": batch}).lines("try")
    groups = [for_plan(group) for group in groups]
    lines = [f"{verdict}\t{group}\n" for verdict, group in zip(verdicts, groups)]
    (Path(os.environ["PMUKIT_GUESTS"]) / "x86" / f"{name}.tsv").write_text("".join(lines))
    assert wrong_verdicts(name, groups, verdicts) == []


@pytest.mark.parametrize("name", ["goldmontplus", "tremont", "gracemont"])
def test_level_3_overwrites_an_offcore_register_only_in_a_conflict(name):
    rows = [
        {"event": f"cpu/event=0xb7,umask=1,offcore_rsp={value}/", "config1": value}
        | {"type": 4, "config": "0x1b7"}
        for value in ("0x10001", "0x10002", "0x10004")
    ]
    groups = [
        list(zip(rows, levels)) for size in (1, 2, 3) for levels in product([0, 3], repeat=size)
    ]
    batch = "".join(for_driver(group) + "\n" for group in groups)
    verdicts = boot_x86(name, {"try": "try_groups <batch"}, {"batch": batch}).lines("try")
    assert "miscounts" in verdicts
    events = [for_plan(group).replace("/:", "/") for group in groups]
    assert wrong_verdicts(name, events, verdicts) == []
