"""report and script beside perf's, on the same files and printing the same rows."""

import re

from harness import PMUKIT, BenchmarkError, Command, Report, Result
from harness import execute, median_seconds, peak_megabytes, program
from recordings import MILLION, stacks

ROUNDS = 3
FLAT = ["report", "--stdio", "--no-children", "-g", "none", "-n"]
GRAPH = ["report", "--stdio"]


def both(arguments: list[str], path: str) -> list[Command]:
    return [[tool, *arguments, "-i", path] for tool in (PMUKIT, "perf")]


def require_same_rows(path: str) -> None:
    tables = [
        sorted(re.findall(r"^ +[\d.]+% +(\d+) .*\[\.\] (step_\d+)", execute(command).stdout, re.M))
        for command in both(FLAT, path)
    ]
    if not tables[0] or tables[0] != tables[1]:
        raise BenchmarkError(f"pmukit and perf print different rows for {path}")


def flat(samples: int, label: str, least_ratio: float, rounds: int) -> list[Result]:
    path = stacks(samples)
    require_same_rows(path)
    commands = both(FLAT, path)
    ours, perf, scan = median_seconds([*commands, [program("scan"), path]], rounds, warm_up=1)
    our_peak, perf_peak = map(peak_megabytes, commands)
    name = f"Flat report, {label} stacks"
    return [
        Result(name, "ms", ours * 1e3, "perf", perf * 1e3, least_ratio),
        Result(name, "ms", ours * 1e3, "bare scan", scan * 1e3, least_ratio=1 / 3),
        Result(f"{name}, peak memory", "MB", our_peak, "perf", perf_peak),
    ]


def measure() -> Report:
    path = stacks(MILLION)
    graph = median_seconds(both(GRAPH, path), 1, warm_up=0)
    peaks = [peak_megabytes(command) for command in both(GRAPH, path)]
    script = median_seconds(both(["script"], path), ROUNDS, warm_up=0)
    (kallsyms,) = median_seconds([["cat", "/proc/kallsyms"]], 5 * ROUNDS, warm_up=1)
    return Report(
        [
            *flat(MILLION, "1 million", 8, 5 * ROUNDS),
            Result(
                "`cat /proc/kallsyms`, which a report needs and the scan does not",
                "ms",
                kallsyms * 1e3,
            ),
            *flat(10 * MILLION, "10 million", 25, 2 * ROUNDS + 1),
            Result("Call-graph report, 1 million", "s", graph[0], "perf", graph[1], 20),
            Result("Call-graph report, peak memory", "MB", peaks[0], "perf", peaks[1], 10),
            Result("`script`, 1 million stacks", "s", script[0], "perf", script[1], 5),
        ],
        "perf records bench/call_tree.c; the larger file repeats those samples. Median of"
        f" {5 * ROUNDS} runs for the smaller flat report, {2 * ROUNDS + 1} for the larger and"
        f" {ROUNDS} for `script`; one run for the call graph. From the page cache, with output"
        " discarded. The bare scan maps the file and counts each sample's address in a hash table,"
        " on one thread.",
    )
