"""The cost of counting a program that does nothing."""

import re
import shutil

import peer
from harness import PMUKIT, BenchmarkError, Report, Result, execute, median_seconds, peak_megabytes

ROUNDS = 300
MEMORY_ROUNDS = 9
ARGUMENTS = ["stat", "-e", "task-clock", "true"]


def measure() -> Report:
    commands = [[PMUKIT, *ARGUMENTS], [peer.perf(), *ARGUMENTS]]
    for command in commands:
        if not re.search(r"\d +(msec +)?task-clock", execute(command).stderr):
            raise BenchmarkError(f"{command[0]} printed no count")

    ours, perf, alone = median_seconds([*commands, [shutil.which("true") or "true"]], ROUNDS)
    our_peak, perf_peak = (
        max(peak_megabytes(command) for _ in range(MEMORY_ROUNDS)) for command in commands
    )
    name = "`" + " ".join(ARGUMENTS) + "`"
    return Report(
        [
            Result(f"{name}, time", "ms", ours * 1e3, peer.NAME, perf * 1e3, least_ratio=4),
            Result(f"{name}, peak memory", "MB", our_peak, peer.NAME, perf_peak, ceiling=5),
        ],
        f"Median of {ROUNDS} runs; `true` alone takes {alone * 1e3:.2f} ms.",
    )
