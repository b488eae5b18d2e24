"""Event trees past their limits, and imports that meet a fault."""

import json
import os
import resource
import signal
from pathlib import Path

import pytest
from support import run, run_json, write_tree

EVENTS = "x86/broadwell/cache.json"
PERFMON = {"mapfile.csv": "GenuineIntel-6-3D,1,/broadwell_metrics.json,metrics"}


def entries(count, **more):
    return json.dumps([{"EventName": f"MINE.E{n}", "EventCode": "1", **more} for n in range(count)])


def rows(count):
    return "".join(f"0x{number:x},1,made,core\n" for number in range(count))


def refusal(folder):
    return run("catalog", "import", folder, status=2).stderr


def link_many(file, names):
    for name in names:
        (file.parent / name).parent.mkdir(exist_ok=True)
        os.link(file, file.parent / name)


TREES = {
    "limit of 250000 entries": lambda: {EVENTS: "[" + "0," * 250001 + "]"},
    "more than 100000 faults": lambda: {EVENTS: "[" + "0," * 100001 + "]"},
    "300000 opening brackets": lambda: {EVENTS: "[" + "{}," * 300000 + "]"},
    "2000000 commas": lambda: {EVENTS: "[[" + "0," * 2000001 + "]]"},
    "limit of 4 folders": lambda: {"x86/a/b/c/d/e/cache.json": "[]"},
    "csv has more than the limit of 2000 rows": lambda: {"arm64/mapfile.csv": rows(2001)},
    "mapfiles have more than the limit of 2000 rows": lambda: {
        f"{arch}/{name}": text
        for arch in ("arm64", "riscv")
        for name, text in {"mapfile.csv": rows(1001), "made/a.json": "[]"}.items()
    },
    "at most 255 bytes": lambda: {EVENTS: json.dumps([{"EventName": "A" * 256}])},
    "16 at most": lambda: {EVENTS: entries(1, Filter=",".join(["a=1"] * 16))},
    "MetricName is longer": lambda: {
        **PERFMON,
        "broadwell_metrics.json": json.dumps([{"MetricName": "m" * 256, "Formula": "1"}]),
    },
    "limit of 512 MiB": lambda: {
        "arm64/standard.json": entries(1, Errata="x" * (1 << 20)),
        "arm64/made/a.json": json.dumps([{"ArchStdEvent": "MINE.E0"}] * 512),
    },
}


@pytest.mark.parametrize("cause", TREES)
def test_a_tree_past_a_limit_is_refused(tmp_path, cause):
    assert cause in refusal(write_tree(tmp_path, TREES[cause]()))


def test_a_large_file(tmp_path):
    os.truncate(write_tree(tmp_path, {EVENTS: ""}) / EVENTS, 17 << 20)
    assert "cache.json is larger than the limit" in refusal(tmp_path)


def test_too_many_files_and_models(tmp_path):
    file = write_tree(tmp_path, {"x86/standard.json": "[]"}) / "x86/standard.json"
    link_many(file, (f"m{number}/a.json" for number in range(2001)))
    assert "limit of 2000 models" in refusal(tmp_path)
    link_many(file, (f"{number}.txt" for number in range(8000)))
    assert "limit of 10000 files" in refusal(tmp_path)


def test_too_many_imports(tmp_path):
    run("catalog", "import", write_tree(tmp_path / "first", {EVENTS: entries(1)}))
    file = Path(run_json("catalog", "list")[-1]["file"])
    link_many(file, (f"{number}.catalog" for number in range(63)))
    assert "64 imports" in refusal(write_tree(tmp_path / "second", {EVENTS: entries(1)}))
    run("catalog", "import", tmp_path / "first")


def test_a_model_with_too_many_pmus(tmp_path):
    units = [{"EventName": f"E{number}", "Unit": f"u{number}"} for number in range(4097)]
    run("catalog", "import", write_tree(tmp_path, {EVENTS: json.dumps(units)}))
    assert "limit of 4096 PMUs" in run("list", "--cpu", "broadwell", status=2).stderr


@pytest.mark.parametrize("name", ["x86/mapfile.csv", "x86/broadwell/odd.json"])
@pytest.mark.parametrize("target", [None, "/dev/zero", "itself"], ids=["fifo", "device", "loop"])
def test_what_is_no_file_is_refused(tmp_path, name, target):
    path = write_tree(tmp_path, {EVENTS: entries(1)}) / name
    if target:
        path.symlink_to(path if target == "itself" else target)
    else:
        os.mkfifo(path)
    assert str(path) in refusal(tmp_path)


def test_a_folder_that_holds_itself(tmp_path):
    (write_tree(tmp_path, {EVENTS: entries(1)}) / "x86/loop").symlink_to(".")
    assert "two models with one name" in refusal(tmp_path)


@pytest.mark.parametrize("killed", [False, True], ids=["no room", "killed"])
def test_an_import_that_stops_midway_loses_nothing(tmp_path, killed):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    run("catalog", "import", write_tree(tmp_path, {EVENTS: entries(1)}))
    before = run_json("catalog", "list")
    write_tree(tmp_path, {EVENTS: entries(200)})
    result = run("catalog", "import", tmp_path, status=None, preexec_fn=limit_file_size)
    if result.returncode != -signal.SIGXFSZ or not killed:
        assert result.returncode == 2 and "cannot write" in result.stderr
        assert len(list(Path(before[-1]["file"]).parent.iterdir())) == 1
    assert run_json("catalog", "list") == before
    run("catalog", "import", tmp_path)
    assert run_json("catalog", "list")[-1]["events"] == 200
