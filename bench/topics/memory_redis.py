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
    """The seconds that the load takes."""
    socket = f"{folder}/socket"
    server = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
    client = ["redis-cli", "-s", socket]
    load = ["-n", str(REQUESTS * (4 if pipeline > 1 else 1)), "-P", str(pipeline), "-r", "100000"]
    with subprocess.Popen([*prefix, *server], stdout=subprocess.DEVNULL) as process:
        try:
            for _ in range(500):
                if not os.path.exists(socket):
                    time.sleep(0.01)
            start = time.perf_counter()
            execute(["redis-benchmark", "-s", socket, "-q", "-t", "set,get", *load])
            seconds = time.perf_counter() - start
            execute([*client, "shutdown", "nosave"])
        except BenchmarkError:
            process.terminate()
            raise
    return seconds


def compare(name: str, pipeline: int, *options: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/data"
        record = [PMUKIT, "mem", "record", "-q", "-N", "--method", "timer", *options, "-o", data]
        prefixes: list[Command] = [[], [*record, "--"], [*record, "--heap", "--"]]
        times = [[serve(prefix, folder, pipeline) for prefix in prefixes] for _ in range(ROUNDS)]
        if "heap: dict" not in execute([PMUKIT, "mem", "report", "-i", data]).stdout:
            raise BenchmarkError("no sample names a block of Redis's dictionaries")
        megabytes = Path(f"{data}.heap").stat().st_size / 1e6
    plain, logged = (100 * statistics.median(row[i] / row[0] for row in times) for i in (1, 2))
    return [
        Result(f"{name}, against no recording", "%", plain, ceiling=105),
        Result(f"{name} with `--heap`", "%", logged, ceiling=110),
        Result(f"{name}, its heap log", "MB", megabytes),
    ]


def measure() -> Report:
    if platform.machine() != "x86_64":
        return Report([], "The timer method needs x86-64.")
    results = compare("Redis under `mem record`", 1)
    if os.geteuid() == 0:
        results += compare("Redis under `mem record -a`", 1, "-a")
    return Report(
        results + compare(f"Redis in pipelines of {PIPELINE}", PIPELINE),
        f"The time for SET and GET from 50 clients on a Unix socket. Median of {ROUNDS} rounds.",
    )
