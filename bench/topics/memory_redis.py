"""What `mem record` costs Redis under load, with and without `--heap`."""

import os
import platform
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import PMUKIT, BenchmarkError, Command, Report, Result, execute

ROUNDS = 9
REQUESTS = 100_000
PIPELINE = 16


def serve(prefix: Command, folder: str, pipeline: int) -> float:
    """The server's CPU seconds for the load, which its throughput follows once it is saturated."""
    socket = f"{folder}/socket"
    server = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
    client = ["redis-cli", "-s", socket]
    load = ["-n", str(REQUESTS * (4 if pipeline > 1 else 1)), "-P", str(pipeline), "-r", "100000"]
    with subprocess.Popen([*prefix, *server], stdout=subprocess.DEVNULL) as process:
        try:
            for _ in range(500):
                if not os.path.exists(socket):
                    time.sleep(0.01)
            facts = dict(
                line.partition(":")[::2] for line in execute([*client, "info"]).stdout.split()
            )
            times = Path(f"/proc/{facts['process_id']}/schedstat")
            before = int(times.read_text().split()[0])
            execute(["redis-benchmark", "-s", socket, "-q", "-t", "set,get", *load])
            used = int(times.read_text().split()[0]) - before
            execute([*client, "shutdown", "nosave"])
        except BenchmarkError:
            process.terminate()
            raise
    return used / 1e9


def compare(name: str, pipeline: int, has_targets: bool) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        record = [PMUKIT, "mem", "record", "-q", "-N", "--method", "timer", "-o", f"{folder}/data"]
        prefixes = [[], [*record, "--"], [*record, "--heap", "--"]]
        times = [[serve(prefix, folder, pipeline) for prefix in prefixes] for _ in range(ROUNDS)]
        sites = execute([PMUKIT, "mem", "report", "-i", f"{folder}/data", "-s", "object"]).stdout
        if "heap: dict" not in sites:
            raise BenchmarkError("no sample names a block of Redis's dictionaries")
        megabytes = Path(f"{folder}/data.heap").stat().st_size / 1e6
    plain, logged = (100 * statistics.median(row[i] / row[0] for row in times) for i in (1, 2))
    return [
        Result(f"{name} under `mem record`", "%", plain, ceiling=105 if has_targets else None),
        Result(f"{name} with `--heap`", "%", logged, ceiling=110 if has_targets else None),
        Result(f"{name}, its heap log", "MB", megabytes),
    ]


def measure() -> Report:
    if platform.machine() != "x86_64":
        return Report([], "The timer method needs x86-64.")
    return Report(
        compare("Redis", 1, True) + compare(f"Redis in pipelines of {PIPELINE}", PIPELINE, False),
        "The server's CPU time for SET and GET from 50 clients on a Unix socket, against the server"
        f" alone. The median of {ROUNDS} rounds.",
    )
