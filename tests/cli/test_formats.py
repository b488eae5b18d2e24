"""Every command that prints data takes --format, and its CSV says what its JSON says."""

import csv
import io

import pytest
from support import run, strict_json


def csv_rows(*words, **options):
    text = run(*words, "--format", "csv", **options).stdout
    return list(csv.DictReader(io.StringIO(text)))


def as_field(value):
    if isinstance(value, bool):
        return "Y" if value else "N"
    text = " ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return "'" + text if text.startswith(tuple("=+-@")) else text


@pytest.mark.parametrize(
    "command",
    [
        "list sw",
        "list --cpus",
        "list --metrics ipc",
        "list metricgroup",
        "encode task-clock faults:u",
        "decode data-src 0x82400200442 0x1",
        "decode sier --cpu power8 0x3800a",
        "plan --check -e task-clock -e faults",
        "catalog list",
    ],
)
def test_csv_has_the_rows_of_json(command):
    words = command.split()
    rows = strict_json(run(*words, "--format", "json").stdout)
    assert rows == strict_json(run(*words, "--json").stdout)
    assert csv_rows(*words) == [
        {key: as_field(value) for key, value in row.items() if key != "fields"} for row in rows
    ]
    assert run(*words, "--format", "table").stdout == run(*words).stdout
    assert "takes table, csv or json" in run(*words, "--format", "xml", status=2).stderr


def test_a_plan_has_a_row_for_each_event():
    rows = csv_rows("plan", "--cpu", "power8", "-e", "{r1001e,r100f2,r10068},faults", status=1)
    assert [(row["event"], row["group"] != "", row["conflict"] != "") for row in rows][-2:] == [
        ("faults", False, False),
        ("r1001e", False, True),
    ]
