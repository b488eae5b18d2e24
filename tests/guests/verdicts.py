"""Puts the same groups of raw events to `plan` and to a guest's driver."""

import re

from support import run_json

# The same option tells both programs.
SCOPES = {"per-task": "", "per-cpu": "--per-cpu"}


def as_batch(groups):
    return "".join(",".join(group) + "\n" for group in groups)


def verdict_commands(batch):
    commands = {}
    for scope, option in SCOPES.items():
        commands[f"{batch}-{scope}-plan"] = f"pmukit plan --check {option} --batch {batch}"
        commands[f"{batch}-{scope}-driver"] = f"open_groups {option} <{batch}"
    return commands


def disagreements(guest, batch, scope, groups):
    """The batch must hold enough groups of either kind for agreement to mean something."""
    driver = guest.lines(f"{batch}-{scope}-driver")
    plan = guest.lines(f"{batch}-{scope}-plan", status=1)
    assert len(driver) == len(plan) == len(groups)
    assert 0.1 < driver.count("opens") / len(groups) < 0.9
    return [
        f"{','.join(group)}: the driver: {real}; plan: {predicted}"
        for group, real, predicted in zip(groups, driver, plan)
        if not predicted.startswith("fits" if real == "opens" else "conflict: ")
    ]


def planned_groups(plan):
    """With the events that the planner added written as raw codes too."""
    return [
        [re.sub(r"cpu/event=0x(\w+)/$", r"r\1", member["event"]) for member in group["events"]]
        for group in plan["groups"]
    ]


def catalog_codes(cpu):
    """The distinct codes of a CPU's own events."""
    events = [row["event"] for row in run_json("list", "--cpu", cpu, "pmu") if row["pmu"] == "cpu"]
    return sorted({int(row["config"], 16) for row in run_json("encode", "--cpu", cpu, *events)})
