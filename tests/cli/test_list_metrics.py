"""Metric definitions, as `list --metrics` and `catalog check` show them."""

import json
import os
import shutil
from pathlib import Path

import pytest
from kernel_tree import needs_kernel_tree
from support import FIXTURES, run, run_json, write_tree

MINE = "version = 1\n\n[mine]\nformula = cycles / 2\nunit = %\ngroups = a, b\n"


def define(text):
    path = Path(os.environ["XDG_CONFIG_HOME"]) / "pmukit/metrics.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def metrics(cpu, *words):
    return {metric["name"]: metric for metric in run_json("list", "--cpu", cpu, "metric", *words)}


def test_every_formula_of_the_kernel_parses():
    result = run_json("catalog", "check", needs_kernel_tree(), status=None)
    assert result["metrics"] > 5000
    assert not [fault for fault in result["faults"] if "column" in fault["message"]]


def test_check_points_at_a_syntax_fault(tmp_path):
    entry = {"MetricName": "m", "MetricExpr": "cycles * / 2", "MetricThreshold": "m > #nope"}
    mapfile = "Family-model,Version,Filename,EventType\nGenuineIntel-6-3D,v1,broadwell,core\n"
    write_tree(tmp_path, {"x86/mapfile.csv": mapfile, "x86/broadwell/m.json": json.dumps([entry])})
    assert [f["message"] for f in run_json("catalog", "check", tmp_path, status=1)["faults"]] == [
        "MetricExpr: column 10: expected a number, a name or '(' at '/ 2'",
        "MetricThreshold: column 5: unknown literal '#nope'",
    ]


@pytest.mark.parametrize("cpu", ["power7", "power8", "broadwell"])
def test_portable_metrics_resolve(cpu):
    portable = [m for m in metrics(cpu).values() if m["source"] == "portable"]
    assert len(portable) == 12 and all(m["events"] and not m["unavailable"] for m in portable)


def test_ibm_z_says_what_it_cannot_count():
    found = metrics("zec12")
    assert found["l1d_mpki"]["events"] == ["instructions", "L1D_DIR_WRITES"]
    assert "use l1d_mpki" in found["l1d_miss_rate"]["unavailable"]
    assert "branch-misses" in found["branch_miss_rate"]["unavailable"]


def test_a_vendor_metric_stays_reachable():
    needs_kernel_tree()
    define("[mine]\nformula = vendor:cpi\n")
    found = metrics("z16")
    assert (found["cpi"]["source"], found["vendor:cpi"]["source"]) == ("portable", "vendor")
    assert found["mine"]["events"] == found["vendor:cpi"]["events"] != []


def test_hybrid_cores_each_have_their_own():
    needs_kernel_tree()
    listed = run_json("list", "--cpu", "alderlake", "--metrics")
    for name in "ipc", "tma_retiring":
        assert {m["pmu"] for m in listed if m["name"] == name} == {"cpu_core", "cpu_atom"}
    for metric in (m for m in listed if m["name"] == "ipc"):
        assert [event.split("/")[0] for event in metric["events"]] == [metric["pmu"]] * 2
    assert [m["pmu"] for m in listed if m["name"] == "cpus_utilized"] == [""]


def test_system_metrics_need_a_compatible_pmu(tmp_path):
    needs_kernel_tree()
    root = shutil.copytree(FIXTURES / "machines/qemu-arm64-neoverse-n1", tmp_path / "root")
    pmu = root / "sys/bus/event_source/devices/imx8_ddr0"
    for identifier, expected in ("other", 0), ("i.MX8MM", 2):
        write_tree(pmu, {"type": "20", "identifier": identifier, "format/event": "config:0-7"})
        found = run_json("list", "--sysroot", root, "metric", "imx8*")
        assert len([metric for metric in found if metric["events"]]) == len(found) == expected


def test_a_parameter_takes_the_machines_range(tmp_path):
    define("[m]\nformula = cpu@event\\=0x100?@\n")
    root = shutil.copytree(FIXTURES / "machines/qemu-power8", tmp_path / "root")
    assert "'?'" in run_json("list", "--sysroot", root, "metric", "[m]")[0]["unavailable"]
    write_tree(root, {"sys/devices/hv_24x7/interface/coresperchip": "2\n"})
    (found,) = run_json("list", "--sysroot", root, "metric", "[m]")
    assert found["events"] == ["cpu/event=0x1000/"]


@pytest.mark.parametrize(
    "formula, reason",
    [
        ("cycles / #num_packages", "#num_packages is not known"),
        ("cycles if #has_pmem else 0", "#has_pmem is not known"),
        ("cycles * cpu@cycles@R", "retirement latency"),
    ],
)
def test_what_is_not_known_is_not_guessed(formula, reason):
    define(f"[mine]\nformula = {formula}\n")
    found = metrics("broadwell")["mine"]
    assert reason in found["unavailable"] and not found["events"]


def test_a_user_overrides_for_some_cpus():
    define("[IPC]\ncpus = zEC12, power[7]\nformula = 1\n")
    assert metrics("zec12")["IPC"]["source"] == metrics("power7")["IPC"]["source"] == "user"
    assert "ipc" not in metrics("power7") and "IPC" not in metrics("power8")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MINE.replace("\n", "\r\n"),
        MINE.replace("\n", " \r"),
        MINE.replace("unit =", "\tUnit:"),
    ],
)
def test_a_file_as_editors_save_it(text):
    define(text)
    found = metrics("power7")["mine"]
    assert (found["formula"], found["unit"], found["groups"]) == ("cycles / 2", "%", ["a", "b"])


@pytest.mark.parametrize(
    "text, message",
    [
        ("version = 2", ":1: format version '2'"),
        ("[m]\n\nformla = 1", ":3: unknown key 'formla'; did you mean formula"),
        ("\n[m]\nunit = %\n[n]", ":2: m needs either a formula"),
        ("[m]\nformula = 1\nformula = 2", ":3: m has a second 'formula'"),
        ("[m]\nformula = 1,5 * cycles", ":2: the formula of m: column 2: expected an operator"),
        ("[m]\nformula = 1 if 2", ":2: the formula of m: column 7: expected 'else'"),
        ("[a b]", ":1: 'a b' cannot name a metric"),
        ("[\0m\0]", " holds NUL bytes"),
    ],
)
def test_errors_give_file_and_line(text, message):
    path = define(text)
    assert f"{path}{message}" in run("list", "--metrics", status=2).stderr


@pytest.mark.parametrize("piece", ["(", "-", "1+", "1 if 1 else "])
def test_deep_formulas_are_refused(piece):
    define(f"[m]\nformula = {piece * 5000}1")
    assert "more than 200 levels" in run("list", "--metrics", status=2).stderr


def test_nesting_is_limited_and_shared():
    chain = (f"[m{n}]\nformula = {'+'.join([f'm{n + 1}'] * 9)}\n" for n in range(2000))
    define("".join(chain) + "[m2000]\nformula = cycles")
    found = metrics("power7")
    assert "nest more than 24" in found["m0"]["unavailable"]
    assert [n for n in range(2001) if found[f"m{n}"]["events"]] == list(range(1976, 2001))


def test_text_is_by_group_and_stays_text():
    define(MINE + "description = cache \x1b[2J\nthreshold = mine > 1\n")
    text = run("list", "--cpu", "power7", "--metrics", "cache", "min").stdout
    assert text == "a:\n  mine  cache \\x1b[2J\n\nb:\n  mine  cache \\x1b[2J\n"
    text = run("list", "--cpu", "power7", "--metrics", "--long", "mine").stdout
    assert "cycles / 2" in text and "mine > 1" in text and "metrics.txt:3" in text
    assert run_json("list", "--cpu", "power7", "metricgroup", "[b]") == [
        {"name": "b", "metrics": ["mine"]}
    ]
