"""Measures pmukit beside its peers. Exits with 1 if a target is missed, and 2 on an error."""

import argparse
import importlib
import os
import pkgutil
import platform
import re
import sys
from pathlib import Path

import topics
from harness import BenchmarkError, Report, Result

HEADER = ["Measurement", "pmukit", "Peer", "Ratio", "Target"]


def cells(result: Result) -> list[str]:
    verdict = f"{result.target}: {'met' if result.met else 'MISSED'}" if result.target else ""
    return [
        result.name,
        f"{result.ours:.2f} {result.unit}",
        f"{result.peer:.2f} {result.unit} ({result.peer_name})" if result.peer_name else "",
        f"{result.ratio:.{1 if result.ratio >= 2 else 2}f}x" if result.peer_name else "",
        verdict,
    ]


def print_table(rows: list[list[str]], markdown: bool) -> None:
    if markdown:
        for row in [HEADER, ["---"] * len(HEADER), *rows]:
            print("|", " | ".join(row), "|")
        return
    widths = [max(map(len, column)) for column in zip(HEADER, *rows)]
    for row in [HEADER, *rows]:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def describe_machine() -> str:
    model = re.search(r"^(?:model name|cpu)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    kernel = platform.release().split("-")[0]
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, Linux {kernel},"
        f" load average {os.getloadavg()[0]:.1f}."
    )


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(topics.__path__)]
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    about = f"of {', '.join(known)}; NAME:PART... runs some of one, as in analysis:node:script"
    parser.add_argument("names", nargs="*", metavar="NAME", help=about)
    parser.add_argument("--markdown", action="store_true", help="print for docs/benchmarks.md")
    arguments = parser.parse_args()
    for topic, *parts in (name.split(":") for name in arguments.names):
        if topic not in known:
            parser.error(f"'{topic}' is not a topic; the topics are {', '.join(known)}")
        known_parts = getattr(importlib.import_module(f"topics.{topic}"), "PARTS", [])
        for part in set(parts) - set(known_parts):
            parser.error(f"{topic} has no part '{part}'; it has {', '.join(known_parts) or 'none'}")

    reports: dict[str, Report] = {}
    failed = False
    for name in arguments.names or known:
        topic, *parts = name.split(":")
        try:
            reports[name] = importlib.import_module(f"topics.{topic}").measure(*parts)
        except (BenchmarkError, OSError) as error:
            print(f"bench/run: {name}: {error}", file=sys.stderr)
            failed = True

    results = [result for report in reports.values() for result in report.results]
    print_table([cells(result) for result in results], arguments.markdown)
    print(f"\n- Machine: {describe_machine()}")
    for name, report in reports.items():
        print(f"- {name}: {report.note}")
    return 2 if failed else 0 if all(result.met for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
