"""How often timer mode names the object that each example was written to wait on."""

import json
import tempfile
from collections import Counter
from typing import Any

from harness import BUILD, PMUKIT, BenchmarkError, Report, Result, execute

ANSWERS = {
    "pointer_chase": "nodes",
    "gather": "big_table",
    "heap_object": "open_accounts",
    "false_sharing": "counters",
    "true_sharing": "counters",
    "padded": "counters",
}
FIELDS = {
    "linked_list": {"node.next"},
    "hash_table": {"bucket.first", "entry.key"},
    "search_tree": {"node.key"},
}
MOST_WRONG_PERCENT = 5
MOST_MISSED_PERCENT = 10


def profile(example: str, key: str, *options: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        program = str(BUILD / "examples" / example)
        execute([PMUKIT, "mem", "record", "-N", *options, "-o", data, "--", program])
        report = execute([PMUKIT, "mem", "report", "-i", data, "--json", "--sort", key])
    event: dict[str, Any] = json.loads(report.stdout)["events"][0]
    return event


def judge_fields(example: str, answers: set[str]) -> Result:
    event = profile(example, "field")
    right = sum(row["samples"] for row in event["rows"] if row["field"] in answers)
    missed = 100 - 100 * right / event["samples"]
    return Result(f"{example}: not on the right field", "%", missed, ceiling=MOST_MISSED_PERCENT)


def judge(example: str, answer: str) -> list[Result]:
    event = profile(example, "object", "--heap")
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
        [result for example, answer in ANSWERS.items() for result in judge(example, answer)]
        + [judge_fields(example, answers) for example, answers in FIELDS.items()],
        "The truth comes from each example's source, where one object misses the cache or is"
        " contended. A sample that names any other object counts as wrong, even a real access"
        " during set-up. One with no address, or after no access, is unresolved. Fields are"
        " judged with no heap log, as a share of all samples.",
    )
