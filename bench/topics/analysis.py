"""report and script beside perf's, on recordings of real programs."""

import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import peer
from corpus import recording
from harness import PMUKIT, BenchmarkError, Command, Report, Result, time_once

ARGUMENTS = {
    "flat": ["report", "--stdio", "-n", "--no-children", "-g", "none"],
    "graph": ["report", "--stdio", "-n"],
    "script": ["script"],
}
TITLES = {"flat": "flat report", "graph": "call graph", "script": "`script`"}
PERF_SECONDS_A_CELL, MOST_ROUNDS, OUR_RUNS_A_ROUND = 10, 5, 3
# The tools differ on a few addresses, such as those in a symbol's padding.
LEAST_SHARE_OF_WORK = 0.98


@dataclass(frozen=True)
class Row:
    title: str
    targets: dict[str, float]
    flags: tuple[str, ...] = ()


ROWS = {
    "build": Row("A parallel build", {"flat": 7, "graph": 25, "script": 12}),
    "postgres": Row("PostgreSQL, system-wide", {"flat": 6, "graph": 40, "script": 12}),
    # For inlined calls perf asks addr2line about every frame, at about 10 a second.
    "node": Row("Node.js, DWARF stacks", {"graph": 20, "script": 10}, ("--no-inline",)),
    "tracepoints": Row("Tracepoints under nginx", {"script": 6}),
    "jit": Row("A JIT map of a million lines", {"flat": 3}),
}
PARTS = [*ROWS, *ARGUMENTS]


def work_in_report(output: bytes) -> Counter[str]:
    work = Counter({"trees": int(b"%--" in output)})
    for samples, symbol in re.findall(rb"^(?: +[\d.]+%)+ +(\d+) .*? \[.\] (..)", output, re.M):
        work["samples"] += int(samples)
        work["named samples"] += int(samples) if symbol != b"0x" else 0
    return work


def work_in_script(output: bytes) -> Counter[str]:
    frames = output.count(b"\n\t")
    samples = output.count(b"\n") - frames - output.count(b"\n\n")
    names, fields = output.count(b"+0x"), 0 if frames else output.count(b"=")
    return Counter({"samples": samples, "frames": frames, "names": names, "fields": fields})


@dataclass(frozen=True)
class FirstRun:
    work: Counter[str]
    megabytes: float
    seconds: float


def first_run(command: Command, view: str) -> FirstRun:
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as peak:
        start = time.perf_counter()
        timed = ["/usr/bin/time", "--format=%M", "--output", peak.name, *command]
        result = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if result.returncode:
            raise BenchmarkError(f"{command[0]} exited with {result.returncode}: {result.stderr}")
        output.seek(0)
        work = (work_in_script if view == "script" else work_in_report)(output.read())
        return FirstRun(work, int(Path(peak.name).read_text()) * 1024 / 1e6, seconds)


def require_same_work(name: str, ours: Counter[str], perfs: Counter[str]) -> None:
    is_less = any(ours[kind] < LEAST_SHARE_OF_WORK * count for kind, count in perfs.items())
    if is_less or not perfs["samples"] or ours["samples"] != perfs["samples"]:
        raise BenchmarkError(f"{name}: pmukit printed {dict(ours)}, and perf {dict(perfs)}")


def measure_cell(name: str, view: str) -> list[Result]:
    row = ROWS[name]
    arguments = [*ARGUMENTS[view], *row.flags, "-i", recording(name)]
    our_command, perf_command = [PMUKIT, *arguments], [peer.perf(), *arguments]
    ours, perfs = first_run(our_command, view), first_run(perf_command, view)
    require_same_work(f"{name}:{view}", ours.work, perfs.work)

    our_times, perf_times = [], []
    for _ in range(max(1, min(MOST_ROUNDS, int(PERF_SECONDS_A_CELL / perfs.seconds)))):
        our_times += [time_once(our_command) for _ in range(OUR_RUNS_A_ROUND)]
        perf_times += [time_once(perf_command)]
    our_time, perf_time = statistics.median(our_times), statistics.median(perf_times)
    title = f"{row.title}, {ours.work['samples']:,} samples: {TITLES[view]}"
    return [
        Result(title, "s", our_time, peer.NAME, perf_time, row.targets[view]),
        Result("The same, peak memory", "MB", ours.megabytes, peer.NAME, perfs.megabytes, 1),
    ]


def measure(*parts: str) -> Report:
    names = [name for name in ROWS if name in parts] or list(ROWS)
    views = [view for view in ARGUMENTS if view in parts] or list(ARGUMENTS)
    cells = [(name, view) for name in names for view in views if view in ROWS[name].targets]
    if not cells:
        raise BenchmarkError(f"there is no measurement of {':'.join(parts)}")
    return Report(
        [result for cell in cells for result in measure_cell(*cell)],
        f"Median wall time of 1 to {MOST_ROUNDS} runs of perf, with {OUR_RUNS_A_ROUND} of pmukit"
        " before each; from the page cache, with output discarded.",
    )
