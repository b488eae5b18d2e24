"""What a region and a counter set cost beyond reading the counters."""

import statistics

from harness import Report, Result, execute, program


def measure() -> Report:
    rounds = execute([program("regions")]).stdout.splitlines()
    columns = zip(*map(str.split, rounds))
    region, read, bare = (statistics.median(map(float, column)) for column in columns)
    return Report(
        [
            Result("A region's begin and end", "ns", region, "two bare reads", 2 * bare, 1 / 1.2),
            Result("A counter set's read", "ns", read, "a bare group read", bare, 1 / 1.2),
        ],
        f"Median of {len(rounds)} rounds taken in turns, counting task-clock and page-faults.",
    )
