"""The browser, annotate and top, in a real terminal beside perf's."""

import os
import re
import shlex
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import corpus
import peer
from harness import PMUKIT, ROOT, BenchmarkError, Command, Report, Result, execute, median_seconds

ROUNDS = 3
PATIENCE = 600
TOP_SECONDS = 20
MEMORY_MINUTES = 10
KEYS = ["Down", "+", "Down", "+", "Home", "+", "PageDown", "End", "Home", "Down"]
KEYS += ["d", "d", "t", "t", "F", "q"]


class Terminal:
    def __init__(self, socket: str) -> None:
        self.words = ["tmux", "-u", "-f", os.devnull, "-S", socket]

    def tmux(self, *words: str) -> str:
        return execute([*self.words, *words], TMUX="").stdout

    def wait_for(self, pattern: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, self.tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise BenchmarkError(f"the screen never showed {pattern}")
            time.sleep(0.02)

    def process(self) -> Path:
        return Path("/proc", self.tmux("display", "-p", "#{pane_pid}").strip())

    def peak_megabytes(self) -> float:
        return int((self.process() / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        """Of the program's threads."""
        files = (self.process() / "task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in files) / 1e9

    def settle(self) -> float:
        """Waits until the program is idle, and returns its CPU time."""
        before, now = -1.0, self.cpu_seconds()
        while now != before:
            time.sleep(0.1)
            before, now = now, self.cpu_seconds()
        return now


@contextmanager
def showing(command: Command) -> Iterator[Terminal]:
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/socket")
        terminal.tmux("new-session", "-d", "-x", "120", "-y", "40", f"exec {shlex.join(command)}")
        try:
            yield terminal
        finally:
            subprocess.run([*terminal.words, "kill-server"], capture_output=True)


def first_screen(command: Command) -> float:
    start = time.perf_counter()
    with showing(command) as terminal:
        terminal.wait_for(r"\d\.\d\d%")
        return time.perf_counter() - start


def slowest_key(command: Command) -> float:
    with showing(command) as terminal:
        terminal.wait_for(r"\d\.\d\d%")
        used = [terminal.settle()]
        for key in KEYS:
            terminal.tmux("send-keys", key)
            used.append(terminal.settle())
    return max(after - before for before, after in zip(used, used[1:]))


def top_cpu(command: Command) -> float:
    with showing(command) as terminal:
        terminal.wait_for(r"\d\.\d\d%")
        time.sleep(TOP_SECONDS)
        return terminal.cpu_seconds()


def measure_browser() -> list[Result]:
    report = ["report", "-i", corpus.recording("build")]
    ours = statistics.median(first_screen([PMUKIT, *report]) for _ in range(ROUNDS))
    theirs = first_screen(
        ["sh", "-c", '"$@" | head -30; read _', "sh", peer.perf(), *report, "--stdio"]
    )
    slowest = slowest_key([PMUKIT, *report])
    return [
        Result("A parallel build: the first screen", "s", ours, peer.NAME, theirs, 10),
        Result("The same, the slowest key", "ms", 1000 * slowest, ceiling=50),
    ]


def measure_annotate() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "perf.data")
        work = ["timeout", "3", "node", str(corpus.WORKLOADS / "mixed.js")]
        corpus.record(path, corpus.timer(4000), work)
        rows = execute([PMUKIT, "report", "-i", str(path), "--no-demangle", "-d", "node"]).stdout
        # perf 6.12 crashes on some functions, so this takes the heaviest on which it does not.
        for name in re.findall(r"\[\.\] (_Z\w+)", rows):
            words = ["annotate", "--stdio", "--no-demangle", "-i", str(path), "-s", name]
            if not subprocess.run([peer.perf(), *words], capture_output=True).returncode:
                break
        commands = [[PMUKIT, *words], [peer.perf(), *words]]
        if not all("Disassembly of node" in execute(command).stdout for command in commands):
            raise BenchmarkError(f"{name} was not annotated")
        ours, theirs = median_seconds(commands, 2 * ROUNDS, 1)
    return [Result("`annotate` in Node.js, a 99 MB binary", "s", ours, peer.NAME, theirs, 5)]


def endless_build() -> Command:
    compile_it = f"gcc -O2 -g -D_GNU_SOURCE -I{ROOT}/include -I{ROOT}/src -c -o /dev/null"
    files = f"while ls {ROOT}/src/profile/*.c; do :; done"
    return ["sh", "-c", f"{files} | xargs -n1 -P{corpus.CPUS} {compile_it}"]


def measure_top() -> list[Result]:
    """Each watches the same number of compilers at work."""
    with subprocess.Popen(endless_build(), start_new_session=True) as build:
        try:
            ours = top_cpu([PMUKIT, "top"])
            theirs = top_cpu([peer.perf(), "top", "--stdio"])
        finally:
            os.killpg(build.pid, signal.SIGTERM)
    name = f"`top` over {TOP_SECONDS} s of a parallel build, CPU time"
    return [Result(name, "s", ours, peer.NAME, theirs, 2)]


def measure_memory() -> list[Result]:
    """The peak only rises, so the two halves of the run show whether it has settled."""
    with showing([PMUKIT, "top", "-g", "--", *endless_build()]) as terminal:
        terminal.wait_for(r"\d\.\d\d%")
        peaks = []
        for _ in range(2):
            time.sleep(MEMORY_MINUTES * 60 / 2)
            peaks.append(terminal.peak_megabytes())
    name = "`top -g` on a parallel build, peak memory after"
    return [
        Result(f"{name} {MEMORY_MINUTES // 2} minutes", "MB", peaks[0]),
        Result(f"{name} {MEMORY_MINUTES} minutes", "MB", peaks[1], ceiling=round(1.2 * peaks[0])),
    ]


MEASURES = {
    "browser": measure_browser,
    "annotate": measure_annotate,
    "top": measure_top,
    "memory": measure_memory,
}
PARTS = list(MEASURES)


def measure(*parts: str) -> Report:
    return Report(
        [result for part in parts or PARTS for result in MEASURES[part]()],
        "In tmux. perf runs with --stdio, which reads and sorts as its browser does."
        f" A key's time is the CPU time that it takes, of {len(KEYS)} keys.",
    )
