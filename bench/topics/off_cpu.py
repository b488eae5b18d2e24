"""What `record --off-cpu` costs a loaded server, and a program that only switches."""

import os
import statistics
import subprocess
from collections.abc import Callable

import peer
from corpus import LOOPBACK, free_port, server_folder, serving
from harness import PMUKIT, Command, Report, Result, execute, program

ROUNDS = 15
REQUESTS = 100_000
MOST_PERCENT = 5


def slowdowns(recorders: list[Command], seconds: Callable[[Command], float]) -> list[float]:
    """For each recorder, the median of its runs against the unrecorded ones beside them."""
    rounds = [[seconds(recorder) for recorder in ([], *recorders)] for _ in range(ROUNDS)]
    return [
        100 * statistics.median(times[number] / times[0] for times in rounds)
        for number in range(1, len(recorders) + 1)
    ]


def measure() -> Report:
    if os.geteuid():
        return Report([], "`perf sched record` needs root.")
    port = str(free_port())
    address = ["-h", LOOPBACK, "-p", port]
    ping_pong = program("ping_pong")

    def is_ready() -> bool:
        return not subprocess.run(["redis-cli", *address, "ping"], capture_output=True).returncode

    def serve(recorder: Command) -> float:
        load = ["redis-benchmark", *address, "--csv", "-t", "set", "-n", str(REQUESTS)]
        rate = execute([*recorder, *load]).stdout.splitlines()[-1].split(",")[1]
        return REQUESTS / float(rate.strip('"'))

    with server_folder() as folder:
        output = ["-N", "-o", str(folder / "perf.data")]
        ours = [PMUKIT, "record", "--off-cpu", *output]
        perfs = [peer.perf(), "sched", "record", *output]
        server = ["redis-server", "--bind", LOOPBACK, "--port", port, "--save", ""]
        with serving([*server, "--logfile", os.devnull], is_ready) as pid:
            redis = slowdowns([[*ours, "-p", str(pid)], perfs], serve)
        pipe = slowdowns([ours, perfs], lambda words: float(execute([*words, ping_pong]).stdout))
    against = "under `record --off-cpu`, against no recorder"
    return Report(
        [
            Result(
                f"Redis {against}", "%", redis[0], "perf sched", redis[1], None, 100 + MOST_PERCENT
            ),
            Result(f"A pipe ping-pong {against}", "%", pipe[0], "perf sched", pipe[1]),
        ],
        f"The median of {ROUNDS} rounds. Redis serves {REQUESTS:,} requests from 50 clients.",
    )
