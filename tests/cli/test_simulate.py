"""stat and compare under Valgrind."""

import platform
import shutil

import pytest
from counting import json_rows, value
from support import FIXTURES, PMUKIT, execute, program, run, run_json, tool

WORK = program("known_work")
SAVED = FIXTURES / "compare/simulated-runs-v1.json"


@pytest.fixture(autouse=True)
def valgrind():
    tool("valgrind")


def simulated(*words, **options):
    rows = json_rows(run("stat", "--simulate", "-j", *words, **options).stderr)
    return {row.get("event") or row["metric"]: row for row in rows}


@pytest.fixture(scope="module")
def plain():
    tool("valgrind")
    return simulated("-e", "instructions,branches,cycles", "-M", "branch_mpki", WORK, 0)


def test_values_say_that_they_are_simulated(plain):
    assert value(plain["branches"]) == pytest.approx(1e6, rel=0.1)
    assert {plain[name]["status"] for name in ("instructions", "branch_mpki")} == {"simulated"}
    assert plain["instructions"]["simulator"].startswith("valgrind-")
    assert plain["cycles"]["status"] == "unavailable" and "simulated" in plain["cycles"]["reason"]


def test_the_environment_and_the_path_change_nothing(plain, tmp_path):
    copy = shutil.copy(WORK, tmp_path / ("long" * 20))
    env = {f"VARIABLE_{number}": "x" * number for number in range(300)}
    rows = simulated(copy, 0, env={**env, "TMPDIR": str(tmp_path)})
    assert value(rows["instructions"]) == pytest.approx(value(plain["instructions"]), abs=300)
    assert list(tmp_path.iterdir()) == [copy]


def test_children_and_threads_are_counted():
    rows = simulated("sh", "-c", f"{WORK} 2000000 thread; true")
    assert value(rows["branches"]) == pytest.approx(3e6, rel=0.05)
    assert "note" not in rows["branches"]


def test_a_fork_that_repeats_its_parents_counts_is_marked():
    assert "too high" in simulated(WORK, 0, "fork")["instructions"]["note"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_an_instruction_that_valgrind_lacks():
    assert "cannot simulate" in run("stat", "--simulate", WORK, 0, "avx512", status=125).stderr


def test_without_valgrind_it_says_what_to_install():
    result = execute(PMUKIT, "stat", "--simulate", WORK, env={"PATH": "/none"}, status=125)
    assert "install valgrind" in result.stderr


@pytest.mark.parametrize("words", [["-a"], ["-I100", "true"], ["-p1"], ["-i", "true"]])
def test_only_a_whole_run_can_be_simulated(words):
    assert "whole run" in run("stat", "--simulate", *words, status=125).stderr


def test_a_gate_against_a_saved_baseline_names_the_function(tmp_path):
    saved = tmp_path / "baseline.json"
    assert "saved 2 runs" in run("compare", "--simulate", "--save", saved, f"{WORK} 0").stderr
    gate = ["--simulate", "--fail-above", "0.3", saved]
    assert run_json("compare", *gate, f"{WORK} 0")["verdict"] == "pass"
    result = run_json("compare", *gate, f"{WORK} 7000", status=1)
    measure, cause = result["measures"][0], result["causes"][0]
    assert (measure["name"], measure["status"]) == ("instructions", "simulated")
    assert [command["runs"] for command in result["commands"]] == [2, 2]
    assert cause["function"] == "varies"
    assert cause["change_percent"] == pytest.approx(measure["change_percent"], rel=0.02)


def test_a_program_that_does_not_repeat_itself_gets_no_verdict_from_two_runs():
    words = ["--simulate", "--fail-above=0.3", "--max-runs=2", *[f"{WORK} 0 random"] * 2]
    assert "judged statistically" in run("compare", *words, status=3).stdout


@pytest.mark.parametrize("layout", [[], ["-x,"], ["-j"]])
def test_saved_counts_stay_simulated(tmp_path, layout):
    path = tmp_path / "counts.txt"
    run("stat", "--simulate", *layout, "-o", path, WORK)
    found = run_json("metrics", "-M", "branch_mpki", path)
    assert {entry["status"] for entry in found["counts"] + found["metrics"]} == {"simulated"}
    assert "do not compare" in run("compare", "--max-runs=1", path, "true", status=2).stderr


def test_another_simulator_is_no_baseline(tmp_path):
    other = tmp_path / "other.json"
    other.write_text(SAVED.read_text().replace("valgrind-3", "valgrind-2"))
    assert run_json("compare", SAVED)["causes"][0]["function"] == "varies"
    assert "save the baseline again" in run("compare", SAVED, other, status=2).stderr
