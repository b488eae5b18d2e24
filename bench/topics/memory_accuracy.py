"""How often timer mode names the object that each example was written to wait on."""

import json
import tempfile
from collections import Counter

from harness import BUILD, PMUKIT, BenchmarkError, Report, Result, execute

ANSWERS = {
    "pointer_chase": "nodes",
    "gather": "big_table",
    "heap_object": "open_accounts",
    "false_sharing": "counters",
    "true_sharing": "counters",
    "padded": "counters",
}
MOST_WRONG_PERCENT = 5


def judge(example: str, answer: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        program = str(BUILD / "examples" / example)
        execute([PMUKIT, "mem", "record", "--heap", "-o", data, "--", program])
        report = execute([PMUKIT, "mem", "report", "-i", data, "--json", "--sort", "object"])
    (event,) = json.loads(report.stdout)["events"]
    named: Counter[bool] = Counter()
    for row in event["rows"]:
        if row["status"] == "resolved":
            named[answer in row["object"]] += row["samples"]
    if named[True] * 2 <= event["samples"]:
        raise BenchmarkError(f"most samples of {example} do not name {answer}")
    right, wrong = (100 * named[verdict] / event["samples"] for verdict in (True, False))
    return [
        Result(f"{example}: right", "%", right),
        Result(f"{example}: wrong", "%", wrong, ceiling=MOST_WRONG_PERCENT),
        Result(f"{example}: unresolved", "%", max(0, 100 - right - wrong)),
    ]


def measure() -> Report:
    return Report(
        [result for example, answer in ANSWERS.items() for result in judge(example, answer)],
        "The truth comes from each example's source, where one object misses the cache or is"
        " contended. A sample that names any other object counts as wrong, even a real access"
        " during set-up. One with no address, or after no access, is unresolved.",
    )
