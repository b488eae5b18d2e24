"""Turning a vendor's event name into a perf_event_attr."""

import json
import statistics

from harness import BUILD, PMUKIT, Report, Result, execute, program


def measure() -> Report:
    events = json.loads(execute([PMUKIT, "list", "--cpu", "broadwell", "--json", "pmu"]).stdout)
    names = [event["name"] for event in events if event["pmu"] == "cpu"]
    count, *rounds = execute(
        [program("encode"), "broadwell", *names],
        LIBPFM_FORCE_PMU="bdw",
        PMUKIT_CATALOG=str(BUILD / "pmukit.catalog"),
    ).stdout.splitlines()
    ours, libpfm = (
        statistics.median(map(float, column)) / 1e3 for column in zip(*map(str.split, rounds))
    )
    return Report(
        [Result("Encoding by name, an event", "µs", ours, "libpfm4", libpfm, least_ratio=3)],
        f"Median of {len(rounds)} rounds over the {count} Broadwell core events"
        " to which both give the same config.",
    )
