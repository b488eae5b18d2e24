"""The tables in data/events, and the script that makes them."""

import json
import sys

import pytest
from support import ROOT, execute, write_tree

TABLES = ROOT / "data" / "events"
KERNEL_EVENTS = "tools/perf/pmu-events/arch"
MODELS = ["powerpc/power8", "s390/cf_zec12", "x86/broadwell", "x86/broadwellde", "x86/broadwellx"]


def events_of(folder):
    return [event for path in folder.glob("*.json") for event in json.loads(path.read_text())]


@pytest.mark.parametrize(
    "model, count", [("powerpc/power7", 547), ("powerpc/power8", 960), ("s390/cf_zec12", 63)]
)
def test_models_are_complete(model, count):
    assert len({event["EventName"] for event in events_of(TABLES / model)}) == count


def test_tables_hold_no_prose():
    keys = {key for model in TABLES.glob("*/*/") for event in events_of(model) for key in event}
    assert "CounterHTOff" in keys
    assert not [key for key in keys if "Descri" in key or "Metric" in key]


def update(folder, status):
    script = ROOT / "scripts" / "update-events"
    options = ["--perfmon", folder, "--output", folder / "out"]
    return execute(sys.executable, script, folder, *options, status=status)


def test_update_keeps_facts_and_replaces_old_topics(tmp_path):
    entries = [
        {"EventName": "A.B", "EventCode": "0x1", "BriefDescription": "Prose."},
        {"MetricName": "ratio", "MetricExpr": "A.B / 2"},
    ]
    perfmon = {"Events": [{"EventName": "A.B", "CounterHTOff": "0,7"}]}
    files = {f"{KERNEL_EVENTS}/{model}/cache.json": json.dumps(entries) for model in MODELS}
    for arch in ("powerpc", "s390", "x86"):
        files[f"{KERNEL_EVENTS}/{arch}/mapfile.csv"] = "a,1,broadwell,core\nb,1,haswell,core\n"
    files["arch/powerpc/perf/power7-events-list.h"] = "EVENT(PM_MRK_X,   0x0001e)\n"
    files["BDW/events/broadwell_core.json"] = json.dumps(perfmon)
    files["out/x86/broadwell/old.json"] = "[]"
    update(write_tree(tmp_path, files), status=0)

    out = tmp_path / "out"
    assert [path.name for path in (out / "x86/broadwell").iterdir()] == ["cache.json"]
    assert events_of(out / "x86/broadwell") == [
        {"EventName": "A.B", "EventCode": "0x1", "CounterHTOff": "0,7"}
    ]
    assert events_of(out / "powerpc/power7") == [{"EventName": "PM_MRK_X", "EventCode": "0x1e"}]
    assert (out / "x86/mapfile.csv").read_text().splitlines()[1:] == ["a,1,broadwell,core"]


def test_update_from_a_wrong_folder_loses_nothing(tmp_path):
    write_tree(tmp_path, {"out/x86/broadwell/cache.json": "[]"})
    assert "No such file" in update(tmp_path, status=2).stderr
    assert (tmp_path / "out/x86/broadwell/cache.json").exists()
