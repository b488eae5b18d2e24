"""Checking groups, and planning all of Broadwell. No other tool does this, so there is no peer."""

import json
import random
import tempfile

from harness import PMUKIT, BenchmarkError, Report, Result, execute, median_seconds

GROUPS = 100_000
ROUNDS = 5
PLAN_ROUNDS = 21


def core_events(cpu: str) -> list[str]:
    listed = json.loads(execute([PMUKIT, "list", "--cpu", cpu, "--json", "pmu"]).stdout)
    return [event["name"] for event in listed if event["pmu"] == "cpu"]


def check_groups(cpu: str) -> Result:
    names = core_events(cpu)
    chance = random.Random(1)
    with tempfile.NamedTemporaryFile("w") as batch:
        for _ in range(GROUPS):
            print(",".join(chance.sample(names, chance.randint(2, 7))), file=batch)
        batch.flush()
        # Some groups conflict, which is status 1; the last line proves that all were judged.
        script = f"{PMUKIT} plan --cpu {cpu} --batch {batch.name} | wc -l"
        if int(execute(["sh", "-c", script]).stdout) != GROUPS:
            raise BenchmarkError(f"not every group of {cpu} was judged")
        (seconds,) = median_seconds([["sh", "-c", script]], ROUNDS)
    return Result(f"`plan --check`, a group on {cpu}", "µs", seconds / GROUPS * 1e6, ceiling=10)


def plan_all(name: str, *arguments: str) -> tuple[Result, str]:
    command = [PMUKIT, "plan", "--cpu", "broadwell", *arguments]
    core = json.loads(execute([*command, "--json"]).stdout)["pmus"][0]
    (seconds,) = median_seconds([command], PLAN_ROUNDS)
    outcome = f"The {name} take {core['groups']} groups (lower bound {core['lower_bound']})."
    return Result(f"Planning all of Broadwell's {name}", "ms", seconds * 1e3, ceiling=100), outcome


def measure() -> Report:
    events = plan_all("core events", "-e", ",".join(core_events("broadwell")))
    metrics = plan_all("metrics", "-M", "all")
    return Report(
        [check_groups("power8"), check_groups("broadwell"), events[0], metrics[0]],
        f"Whole commands. {GROUPS:,} random groups of 2 to 7 names are parsed, judged and"
        f" explained. {events[1]} {metrics[1]}",
    )
