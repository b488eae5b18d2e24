"""The cost of recording: to start and finish, and to the program that is sampled."""

import statistics
import sys
import tempfile

import peer
from harness import PMUKIT, BenchmarkError, Command, Report, Result, execute, median_seconds

START_ROUNDS = 9
WORK_ROUNDS = 9
# The kernel does the same work for both recorders, so only noise and a fault can part them.
LEAST_WORK_RATIO = 0.97
# It times itself, which leaves out the recorder's start and finish.
WORKLOAD = [
    sys.executable,
    "-c",
    "import time; t = time.perf_counter(); sum(i * i for i in range(10**7));"
    "print(time.perf_counter() - t)",
]


def workload_seconds(recorders: list[Command]) -> list[float]:
    times = [
        [float(execute([*recorder, *WORKLOAD]).stdout) for recorder in recorders]
        for _ in range(WORK_ROUNDS)
    ]
    return [statistics.median(column) for column in zip(*times)]


def measure() -> Report:
    perf = peer.perf()
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/ours.data", f"{folder}/perf.data"]
        recorders = [
            [PMUKIT, "record", "-o", files[0]],
            [perf, "--buildid-dir", f"{folder}/cache", "record", "-o", files[1]],
        ]
        ours, theirs = median_seconds([[*words, "true"] for words in recorders], START_ROUNDS)
        with_us, with_perf, alone = workload_seconds([*([*w, "-g"] for w in recorders), []])
        for file in files:
            if execute([perf, "script", "-G", "-F", "ip", "-i", file]).stdout.count("\n") < 100:
                raise BenchmarkError(f"{file} holds too few samples")
    work = "a Python loop under `record -g`"
    return Report(
        [
            Result("`record true`", "ms", ours * 1e3, peer.NAME, theirs * 1e3, least_ratio=10),
            Result(work, "ms", with_us * 1e3, peer.NAME, with_perf * 1e3, LEAST_WORK_RATIO),
        ],
        f"Medians of {WORK_ROUNDS} runs; the loop alone takes {alone * 1e3:.0f} ms.",
    )
