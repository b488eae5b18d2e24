"""What a region costs beyond reading its counters."""

import statistics

from harness import Report, Result, execute, program


def measure() -> Report:
    rounds = execute([program("regions")]).stdout.splitlines()
    ours, bare = (statistics.median(map(float, column)) for column in zip(*map(str.split, rounds)))
    name = "A region's begin and end"
    return Report(
        [Result(name, "ns", ours, "two bare group reads", bare, least_ratio=1 / 1.2)],
        f"Median of {len(rounds)} rounds taken in turns, counting task-clock and page-faults.",
    )
