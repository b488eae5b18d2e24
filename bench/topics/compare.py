"""How often the gate of `compare` calls a command a regression of itself."""

import subprocess

from harness import PMUKIT, BenchmarkError, Report, Result

COMPARES = 200
BUDGET_SECONDS = 0.25
STATED_PERCENT = 5
PASS, REGRESSION, INCONCLUSIVE = 0, 1, 3


def gate_status() -> int:
    # A threshold of 0 is the true change, which is the hardest case.
    options = ["--fail-above", "0", "--time-budget", str(BUDGET_SECONDS)]
    result = subprocess.run(
        [PMUKIT, "compare", *options, "true", "true"], capture_output=True, text=True
    )
    if result.returncode not in (PASS, REGRESSION, INCONCLUSIVE):
        raise BenchmarkError(f"compare exited with {result.returncode}: {result.stderr}")
    return result.returncode


def measure() -> Report:
    statuses = [gate_status() for _ in range(COMPARES)]
    alarms = statuses.count(REGRESSION)
    name = "`compare --fail-above 0 true true`, false alarms"
    return Report(
        [Result(name, "%", 100 * alarms / COMPARES, ceiling=STATED_PERCENT)],
        f"{COMPARES} compares of wall time, up to {BUDGET_SECONDS} s each: {alarms} failed, "
        f"{statuses.count(PASS)} passed and {statuses.count(INCONCLUSIVE)} were inconclusive.",
    )
