"""pmukit catalog: importing, checking, listing and removing event trees."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from kernel_tree import needs_kernel_tree
from support import FIXTURES, ROOT, run, run_json, shared, strict_json, write_tree

HEADER = "Family-model,Version,Filename,EventType\n"
ROW = "GenuineIntel-6-3D,v1,broadwell,core\n"
EVENT = {"EventName": "MINE.A", "EventCode": "0x2e", "UMask": "0x41"}


def make_tree(root, entries=(EVENT,), mapfile=HEADER + ROW, model="broadwell"):
    text = entries if isinstance(entries, str) else json.dumps(list(entries))
    return write_tree(root, {"x86/mapfile.csv": mapfile, f"x86/{model}/cache.json": text})


def events(cpu, *pattern):
    listed = run_json("list", "--cpu", cpu, *pattern)
    return {(event["name"].upper(), event["pmu"]): event["encoding"] for event in listed}


def encodings(name, cpu="broadwell"):
    return [code for (found, _), code in events(cpu).items() if found == name]


def check(folder, status=1):
    return run_json("catalog", "check", folder, status=status)


def imports():
    return [layer for layer in run_json("catalog", "list") if layer["imported"]]


def test_check_reports_all_four_faults_with_file_and_entry(tmp_path):
    entries = [
        {"EventName": "WIDE", "EventCode": "0x2e", "UMask": "0x141"},
        {"EventName": "TYPO", "EventCode": "0x2e", "UMaks": "0x41"},
        EVENT,
        {**EVENT, "EventName": "mine.a"},
        {"MetricName": "rate", "MetricExpr": "MINE.A / NO.SUCH + cycles"},
    ]
    file = make_tree(tmp_path, entries) / "x86/broadwell/cache.json"
    faults = check(tmp_path)["faults"]
    assert [(f["file"], f["entry"], f["name"], f["kind"]) for f in faults] == [
        (str(file), 1, "WIDE", "bad-width"),
        (str(file), 2, "TYPO", "unknown-key"),
        (str(file), 4, "mine.a", "repeated-name"),
        (str(file), 5, "rate", "missing-event"),
    ]
    text = run("catalog", "check", tmp_path, status=1).stdout
    assert f"{file}: entry 1 (WIDE): umask 0x141 needs 9 bits" in text
    assert "did you mean UMask?" in text and "NO.SUCH" in text and "4 faults" in text


def test_check_knows_the_forms_of_an_operand(tmp_path):
    formula = (
        r"min(cpu@MINE.A\,cmask\=1@k, MINE.A:u) / 1e6 if #SMT_on else other + duration_time"
        r" + has_event(MAY.LACK) + cstate_pkg@c2\-residency@ + cpu@event\=0x3c@ + r1a8"
        r" + L1\-dcache\-loads + UOPS_ISSUED.ANY + cpu@LOST.A\,inv@ + LOST.B@cmask\=1@ + LOST.A"
    )
    metrics = [{"MetricName": "m", "MetricExpr": formula}]
    metrics.append({"MetricName": "other", "MetricExpr": "1"})
    faults = check(make_tree(tmp_path, [EVENT, *metrics]))["faults"]
    assert [fault["message"].split()[-1] for fault in faults] == ["LOST.A", "LOST.B"]


@pytest.mark.parametrize(
    "change",
    [
        {"UMask": "0x141"},
        {"UMask": "4l"},
        {"UMask": "-1"},
        {"UMask": 1.5},
        {"UMask": ["0x41"]},
        {"EventCode": "0x10000000000000000"},
        {"EventCode": "1,000"},
        {"MSRIndex": "0x1a6", "MSRValue": 2**70},
        {"MSRValue": "0x10001"},
        {"Counter": "any"},
        {"Filter": "a=b"},
        {"ScaleUnit": "1,5MB"},
        {"CounterMsk": "1"},
        {"ArchStdEvent": "NOWHERE"},
    ],
    ids=str,
)
def test_import_refuses_wrong_numbers_and_keeps_the_old_layer(tmp_path, change):
    run("catalog", "import", make_tree(tmp_path))
    before = Path(imports()[0]["file"]).read_bytes()
    make_tree(tmp_path, [{**EVENT, **change}])
    assert "cache.json: entry 1 (MINE.A)" in run("catalog", "import", tmp_path, status=2).stderr
    assert Path(imports()[0]["file"]).read_bytes() == before


@pytest.mark.parametrize(
    "text, cause",
    [
        ('[\n{"EventName": "A"\n', "line 3: invalid JSON"),
        ("[] []", "text after its end"),
        ("", "invalid JSON"),
        ("7", "expected an array"),
        ("[" * 1000, "too deep"),
        ("[\0]", "UTF-8"),
        (r'[{"UMask": "0x4\u00001"}]', "line 1: a string holds a NUL"),
        ('[{"Errata": "\\\\u0000",\n"UMask\\u0000Ext": "1"}]', "line 2: a string holds a NUL"),
    ],
    ids=range(8),
)
def test_unreadable_json_is_an_error(tmp_path, text, cause):
    for action in "check", "import":
        message = run("catalog", action, make_tree(tmp_path, text), status=2).stderr
        assert "cache.json" in message and cause in message
    assert not imports()


@pytest.mark.parametrize("row", ["a,b\n", "(,v1,broadwell,core\n", "(a{99}){99},1,broadwell,core"])
def test_bad_mapfile_row_is_an_error(tmp_path, row):
    make_tree(tmp_path, mapfile=HEADER + row)
    assert "mapfile.csv: line 2" in run("catalog", "check", tmp_path, status=2).stderr


def test_check_reports_a_mapfile_that_misses_its_folder(tmp_path):
    faults = check(make_tree(tmp_path, mapfile="GenuineIntel-6-F1,1,mien,core", model="mine"))
    assert [(Path(fault["file"]).name, fault["kind"]) for fault in faults["faults"]] == [
        ("mapfile.csv", "mapfile"),
        ("mine", "mapfile"),
    ]


def test_import_warns_of_harmless_faults(tmp_path):
    make_tree(tmp_path, [{"EventName": "MINE.A", "EventCode": 46, "umask": "0X41", "Colour": "a"}])
    assert "Colour" in run("catalog", "import", tmp_path).stderr
    assert encodings("MINE.A") == ["event=0x2e,umask=0x41"]


def test_layers_add_replace_and_go_away(tmp_path):
    built_in = events("broadwell")
    first = make_tree(tmp_path / "first", [EVENT, {**EVENT, "EventName": "uops_issued.any"}])
    second = make_tree(tmp_path / "second", [{**EVENT, "UMask": "0x4f"}])
    run("catalog", "import", first)
    assert encodings("UOPS_ISSUED.ANY") == ["event=0x2e,umask=0x41"]
    assert len(events("broadwell")) == len(built_in) + 1
    run("catalog", "import", second)
    assert encodings("MINE.A") == ["event=0x2e,umask=0x4f"]

    run("catalog", "import", make_tree(first).name + "/", cwd=tmp_path)
    assert [layer["source"] for layer in imports()] == [str(second), str(first)]
    assert events("broadwell") == {**built_in, ("MINE.A", "cpu"): "event=0x2e,umask=0x41"}

    shutil.rmtree(first)
    run("catalog", "remove", first)
    run("catalog", "remove", second)
    assert events("broadwell") == built_in
    assert "is not imported" in run("catalog", "remove", second, status=2).stderr


def test_a_folder_of_another_name_adds_to_the_same_cpu(tmp_path):
    built_in = events("GenuineIntel-6-3D-4")
    make_tree(tmp_path, mapfile=HEADER + "GenuineIntel-6-3D,1,mine,core", model="mine")
    run("catalog", "import", tmp_path)
    assert set(events("GenuineIntel-6-3D-4")) == {*built_in, ("MINE.A", "cpu")}


def test_concurrent_imports_all_arrive(tmp_path):
    names = [f"MINE.E{number}" for number in range(6)]
    folders = [make_tree(tmp_path / name, [{**EVENT, "EventName": name}]) for name in names]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda folder: run("catalog", "import", folder), folders * 2))
    assert len(imports()) == 6
    assert set(names) <= {name for name, _ in events("broadwell", "mine.e")}


@pytest.mark.parametrize("where", ["", "tools/perf/pmu-events", "arch", "arch/x86", "renamed"])
def test_any_level_of_the_kernels_tree_is_a_folder_to_import(tmp_path, where):
    arch = make_tree(tmp_path / "tools/perf/pmu-events/arch")
    shutil.copytree(arch / "x86", tmp_path / "renamed")
    folder = (arch.parent if where.startswith("arch") else tmp_path) / where
    assert check(folder, status=0)["events"] == 1


def test_a_folder_with_no_tree_is_an_error(tmp_path):
    assert "holds no events" in run("catalog", "import", tmp_path, status=2).stderr
    assert "No such file" in run("catalog", "check", tmp_path / "absent", status=2).stderr


@pytest.mark.parametrize(
    "mapfile",
    [
        ROW,
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        (HEADER + ",,,\n\n" + ROW).replace(",", ";"),
        "My CPUs\n\n" + (HEADER.upper() + ROW).replace(",", "\t"),
        HEADER + '"genuineintel-6-3d", "v1", "Broadwell/", "core"',
        "Filename,Family-model\nbroadwell,GenuineIntel-6-3D\n",
    ],
    ids=range(6),
)
def test_mapfiles_as_users_save_them(tmp_path, mapfile):
    make_tree(
        tmp_path, "\ufeff" + json.dumps([EVENT]), mapfile.replace("3D", "F1").replace("3d", "f1")
    )
    assert run("catalog", "import", tmp_path).stderr == ""
    assert encodings("MINE.A", "GenuineIntel-6-F1-0") == ["event=0x2e,umask=0x41"]


@pytest.mark.parametrize("place", [0, 30, -1, -40, None])
def test_a_damaged_layer_names_its_file_and_the_fix(tmp_path, place):
    run("catalog", "import", make_tree(tmp_path))
    file = Path(imports()[0]["file"])
    contents = bytearray(file.read_bytes())
    if place is None:
        del contents[100:]
    else:
        contents[place] ^= 1
    file.write_bytes(contents)
    for command in ["catalog", "list"], ["list", "--cpu", "broadwell"]:
        message = run(*command, status=2).stderr
        assert str(file) in message and "catalog import" in message
    run("catalog", "import", tmp_path)
    assert encodings("MINE.A")


def test_a_version_1_layer_still_opens():
    folder = Path(os.environ["XDG_DATA_HOME"]) / "pmukit/imports"
    folder.mkdir(parents=True)
    shutil.copy(FIXTURES / "catalog/version-1.catalog", folder)
    assert [(layer["events"], layer["metrics"]) for layer in imports()] == [(1, 1)]
    [event] = run_json("encode", "--cpu", "GenuineIntel-6-F0-1", "sample.misses")
    assert int(event["config"], 16) == 0x0200412E


def test_the_projects_tree_has_no_faults():
    assert check(ROOT / "data/events", status=0)["events"] > 5000


def count_entries(folder):
    standard, counts = {}, {"EventName": 0, "MetricName": 0}
    for file in sorted(folder.rglob("*.json"), key=lambda path: len(path.parts)):
        entries = json.loads(file.read_text())
        for entry in entries if isinstance(entries, list) else []:
            if file.parent == folder:
                standard[entry.get("EventName", entry.get("MetricName")).lower()] = entry
                continue
            merged = {**standard.get(entry.get("ArchStdEvent", "").lower(), {}), **entry}
            for key in counts:
                counts[key] += key in merged
    return counts


@pytest.mark.parametrize("arch", ["x86", "arm64", "powerpc", "s390", "riscv", "nds32"])
def test_every_entry_of_the_kernels_tree_imports(arch):
    folder = needs_kernel_tree() / arch
    result = strict_json(run("catalog", "import", "--json", folder).stdout)
    repeated = sum(fault["kind"] == "repeated-name" for fault in result["faults"])
    expected = count_entries(folder)
    assert result["events"] + result["metrics"] + repeated == sum(expected.values())
    assert 0 <= expected["EventName"] - result["events"] <= repeated
    assert len(result["faults"]) < 30


def test_the_2018_zec12_tables_match_real_machines():
    folder = shared("vendor-json/zec12-2018")
    assert check(folder, status=0)["events"] == 63
    before = events("zec12")
    run("catalog", "import", folder)
    entry = json.loads((folder / "s390/cf_zec12/basic.json").read_text().split("}")[0] + "}]")[0]
    for cpu in "IBM,2827,743,H43,1.3,000f", "IBM,2828":
        assert events(cpu) == before
        listed = run_json("list", "--cpu", cpu, entry["EventName"])
        assert ("cpum_cf", entry["BriefDescription"]) in [
            (event["pmu"], event["description"]) for event in listed
        ]


def test_intels_broadwell_files_agree_with_the_built_in_events():
    before = events("broadwell")
    result = run_json("catalog", "import", shared("vendor-json/intel-perfmon"))
    assert (result["models"], result["events"], result["metrics"]) == (1, 767, 136)
    assert result["notes"] == []
    after = events("broadwell")
    assert {key: after[key] for key in before} == before
    assert run_json("list", "--cpu", "broadwell", "uops_issued.any")[0]["topic"] == "core"


def test_intels_hybrid_rows_and_absent_files(tmp_path):
    def file(code):
        return json.dumps(
            {"Header": {}, "Events": [{**EVENT, "EventCode": code, "Errata": "null"}]}
        )

    mapfile = (
        "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
        "GenuineIntel-6-97,V1,/ADL/alderlake_small_core.json,hybridcore,0x20,0x1,Atom\n"
        "GenuineIntel-6-97,V1,/ADL/alderlake_big_core.json,hybridcore,0x40,0x1,Core\n"
        "GenuineIntel-6-BE,V1,/ADL/alderlake_small_core.json,core,,,\n"
        "GenuineIntel-6-3C,V1,/HSW/haswell_core.json,core,,,\n"
    )
    files = {"ADL/alderlake_small_core.json": file("0x1"), "ADL/alderlake_big_core.json": file("2")}
    write_tree(tmp_path, {"mapfile.csv": mapfile, **files})
    assert "file is absent: 1" in run("catalog", "import", tmp_path).stderr
    assert events("GenuineIntel-6-97-2", "mine.a") == {
        ("MINE.A", "cpu_atom"): "event=0x1,umask=0x41",
        ("MINE.A", "cpu_core"): "event=0x2,umask=0x41",
    }
    assert events("GenuineIntel-6-BE-0", "mine.a") == {("MINE.A", "cpu"): "event=0x1,umask=0x41"}
