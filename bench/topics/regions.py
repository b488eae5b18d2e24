"""What a region and a counter set cost beyond reading the counters."""

import statistics

from harness import Report, Result, execute, program


def compare(way: str, *arguments: str) -> list[Result]:
    rounds = execute([program("regions"), *arguments]).stdout.splitlines()
    if not rounds:
        return []
    columns = zip(*map(str.split, rounds))
    region, read, bare = (statistics.median(map(float, column)) for column in columns)
    # Beside the counter instruction, finding a region by its name is no small part.
    for_region = None if arguments else 1 / 1.2
    return [
        Result("A region's begin and end", "ns", region, f"`{way}`, twice", 2 * bare, for_region),
        Result("A counter set's read", "ns", read, f"`{way}`", bare, 1 / 1.2),
    ]


def measure() -> Report:
    direct = compare("rdpmc", "hardware")
    note = "Median of 201 rounds in turns: `read` of two software events, `rdpmc` of `branches`."
    return Report(
        compare("read") + direct,
        note if direct else f"{note} This machine has no `rdpmc`, so that was not measured.",
    )
