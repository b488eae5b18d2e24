"""What `mem record` costs a program when it samples by timer, at its default rate."""

import platform
import statistics
import sys
import tempfile

from harness import PMUKIT, BenchmarkError, Report, Result, execute

ROUNDS = 31
MOST_PERCENT = 5
# It times itself, which leaves out the recorder's start and finish.
WORKLOAD = [
    sys.executable,
    "-c",
    "import time; t = time.perf_counter(); sum(i * i for i in range(5 * 10**6));"
    "print(time.perf_counter() - t)",
]


def measure() -> Report:
    if platform.machine() != "x86_64":
        return Report([], "The timer method needs x86-64.")
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/perf.data"
        recorded = [PMUKIT, "mem", "record", "--method", "timer", "-o", file, *WORKLOAD]
        pairs = [
            (float(execute(recorded).stdout), float(execute(WORKLOAD).stdout))
            for _ in range(ROUNDS)
        ]
        if execute([PMUKIT, "script", "-F", "uregs", "-i", file]).stdout.count(" AX:") < 100:
            raise BenchmarkError(f"{file} holds too few samples")
    percent = 100 * statistics.median(with_us / alone for with_us, alone in pairs)
    name = "a Python loop under `mem record` by timer, against the loop alone"
    return Report(
        [Result(name, "%", percent, ceiling=100 + MOST_PERCENT)],
        f"The median of {ROUNDS} pairs of runs.",
    )
