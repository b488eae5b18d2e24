"""Every event that the kernel's tree names, on its model, by that name."""

import json

import pytest
from kernel_tree import kernel_tree, needs_kernel_tree
from support import run_json


def model_folders():
    mapfiles = kernel_tree().glob("*/mapfile.csv") if kernel_tree() else []
    rows = [
        (path.parent, line.split(","))
        for path in mapfiles
        for line in path.read_text().splitlines()[1:]
        if line and not line.startswith("#")
    ]
    return sorted({folder / row[2] for folder, row in rows}) or [None]


def entries_in(folder):
    tables = [json.loads(path.read_text()) for path in folder.glob("*.json")]
    return [entry for table in tables if isinstance(table, list) for entry in table]


@pytest.mark.parametrize("folder", model_folders(), ids=lambda folder: folder and folder.name)
def test_every_event_parses_and_core_events_encode(folder):
    needs_kernel_tree()
    architecture = next(path for path in folder.parents if (path / "mapfile.csv").exists())
    standard = {entry.get("EventName", "").lower() for entry in entries_in(architecture)}
    names = {entry.get("EventName") for entry in entries_in(folder)} - {None}
    names |= {entry.get("ArchStdEvent", "-").lower() for entry in entries_in(folder)} & standard
    # The status is 2 where a driver would refuse an event that its vendor lists.
    found = run_json("encode", "--cpu", folder.name, *sorted(names), status=None)
    assert {name.lower() for name in names} <= {
        part.lower() for event in found for part in event["event"].split("/")
    }
    for event in found:
        assert event["config"] or "is not built in" in event["note"], event
        assert event["config"] or not event["pmu"].startswith(("cpu", "armv8")), event
