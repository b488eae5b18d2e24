"""What serve costs when nobody scrapes it, and under 100 scrapes a second."""

import http.client
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from harness import PMUKIT, BenchmarkError, Report, Result

ARGUMENTS = ["serve", "-e", "cpu-clock,context-switches,page-faults", "-M", "cpus_utilized"]
IDLE_SECONDS = 15
WARM_UP_SECONDS = 5
LOAD_SECONDS = 60
RATE = 100


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 1e6


def scrape(port: int) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    connection.request("GET", "/metrics")
    if b"pmukit_events_total{" not in connection.getresponse().read():
        raise BenchmarkError("a scrape gave no counts")
    connection.close()


def scrape_steadily(port: int, seconds: int) -> list[float]:
    """Each delay runs from when the scrape was due, so falling behind shows."""
    start = time.perf_counter()
    delays = []
    for number in range(seconds * RATE):
        due = start + number / RATE
        time.sleep(max(0, due - time.perf_counter()))
        scrape(port)
        delays.append(time.perf_counter() - due)
    return delays


def measure_server(pid: int, port: int) -> Report:
    before = cpu_seconds(pid)
    time.sleep(IDLE_SECONDS)
    idle = (cpu_seconds(pid) - before) / IDLE_SECONDS

    scrape_steadily(port, WARM_UP_SECONDS)
    warm, before = resident_megabytes(pid), cpu_seconds(pid)
    delays = scrape_steadily(port, LOAD_SECONDS)
    final, busy = resident_megabytes(pid), (cpu_seconds(pid) - before) / LOAD_SECONDS
    slow = statistics.quantiles(delays, n=100)[-1]
    load = f"`serve`, {RATE} scrapes a second"
    return Report(
        [
            Result("`serve`, idle", "% of a core", idle * 100, ceiling=0.5),
            Result(f"{load}, CPU", "% of a core", busy * 100),
            Result(f"{load}, 99th percentile delay", "ms", slow * 1e3, ceiling=1000),
            Result(f"{load}, memory growth", "MB", final - warm, ceiling=0.5),
        ],
        f"`{' '.join(ARGUMENTS)}` on {os.cpu_count()} CPUs: {len(delays)} scrapes from loopback "
        f"in {LOAD_SECONDS} s, with {warm:.1f} MB resident before and {final:.1f} MB after.",
    )


def measure() -> Report:
    command = [PMUKIT, *ARGUMENTS, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline() if process.stderr else ""
            address = re.search(r":(\d+)/metrics", line)
            if not address:
                raise BenchmarkError(f"serve did not start: {line}")
            return measure_server(process.pid, int(address[1]))
        finally:
            process.terminate()
