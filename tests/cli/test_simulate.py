"""stat and compare under Valgrind."""

import platform
import shutil

import pytest
from counting import json_rows, value
from reading_limits import is_sanitized
from support import FIXTURES, PMUKIT, execute, program, run, run_json, tool

WORK = program("known_work")
REGIONS = program("known_regions")
SAVED = FIXTURES / "compare/simulated-runs-v1.json"
SAVED_LINES = FIXTURES / "compare/simulated-runs-v2.json"
needs_plain_library = pytest.mark.skipif(
    is_sanitized(), reason="Valgrind cannot run a library that was built with sanitizers"
)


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


def test_work_before_a_fork_or_an_exec_counts_once():
    count = simulated("-e", "branches", WORK, 0, "again")["branches"]
    assert value(count) == pytest.approx(2e6, rel=0.05) and "note" not in count


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_a_fork_that_bypasses_the_c_library_is_marked():
    assert "too high" in simulated("-einstructions", WORK, 0, "raw-fork")["instructions"]["note"]


def test_a_killed_child_leaves_no_count():
    assert "was killed" in simulated("-einstructions", WORK, 0, "kill")["instructions"]["reason"]


@needs_plain_library
@pytest.mark.parametrize("option, loops", [("--regions", 600_000), ("--regions=x,inner", 400_000)])
def test_regions_confine_the_count_in_every_thread_and_child(option, loops):
    count = simulated(option, "-e", "branches", REGIONS, 500_000, 100_000, "fork")["branches"]
    assert value(count) == pytest.approx(loops, rel=0.01)
    assert "only in" in count["simulator"]


@needs_plain_library
@pytest.mark.parametrize(
    "words, message",
    [
        (["--regions=innermost", REGIONS, 1, 1], "no such region"),
        (["--regions", REGIONS, 1, 1, "all"], "only its own thread"),
    ],
)
def test_regions_that_cannot_be_counted(words, message):
    assert message in simulated("-e", "branches", *words)["branches"]["reason"]


def test_regions_need_the_simulator():
    assert "add --simulate" in run("stat", "--regions", "true", status=125).stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_an_instruction_that_valgrind_lacks():
    result = run("stat", "--simulate", WORK, 0, "avx512", status=125)
    assert "cannot simulate, in main" in result.stderr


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
    assert [command["runs"] for command in result["commands"]] == [2, 1]
    assert cause["function"] == "varies" and cause["low_percent"] == cause["high_percent"]
    assert cause["change_percent"] == pytest.approx(measure["change_percent"], rel=0.02)


def test_a_program_that_does_not_repeat_itself_gets_no_verdict_from_two_runs(tmp_path):
    words = ["--simulate", "--fail-above=0.3", "--max-runs=2", *[f"{WORK} 0 varying"] * 2]
    assert "judged statistically" in run("compare", *words, cwd=tmp_path, status=3).stdout


def test_a_baseline_that_does_not_repeat_itself_is_noticed_too(tmp_path):
    words = ["--simulate", "--fail-above=0.3", "--max-runs=3", f"{WORK} 0 varying", f"{WORK} 27000"]
    assert "judged statistically" in run("compare", *words, cwd=tmp_path, status=3).stdout
    assert (tmp_path / "runs").stat().st_size == 1 + 3


def test_two_runs_with_threads_may_agree_by_chance():
    commands = [f"{WORK} {rounds} thread" for rounds in (0, 90000)]
    run("compare", "--simulate", "--fail-above=0.3", "--max-runs=3", *commands, status=3)


def test_markdown_folds_the_source_lines_away():
    text = run("compare", "--fail-above=0.3", "--format=markdown", SAVED_LINES, status=1).stdout
    shown, folded = text.split("</details>")[0].split("<details>")
    assert "| parse | app.c:24 |" in shown and "app.c:25" not in shown and "app.c:25" in folded


def test_the_mean_of_runs_that_agree_is_a_baseline(tmp_path):
    saved = tmp_path / "counts.txt"
    run("stat", "--simulate", "-r2", "-einstructions", "-o", saved, WORK)
    gate = ("compare", "--simulate", "--fail-above=0.3", "--max-runs=2", saved, WORK)
    assert "The counts repeat" in run(*gate).stdout
    saved.write_text(saved.read_text().replace("0.00%", "0.20%"))
    assert "judged statistically" in run(*gate, status=3).stdout


def test_one_saved_run_is_said_to_be_taken_on_trust(tmp_path):
    saved = tmp_path / "counts.txt"
    run("stat", "--simulate", "-einstructions", "-o", saved, WORK)
    result = run("compare", "--simulate", "--fail-above=0.3", saved, f"{WORK} 9000", status=1)
    assert "assumed to repeat itself" in result.stdout


@pytest.mark.parametrize("layout", [[], ["-x,"], ["-j"]])
def test_saved_counts_stay_simulated(tmp_path, layout):
    path = tmp_path / "counts.txt"
    run("stat", "--simulate", *layout, "-o", path, WORK)
    found = run_json("metrics", "-M", "branch_mpki", path)
    assert {entry["status"] for entry in found["counts"] + found["metrics"]} == {"simulated"}
    assert "do not compare" in run("compare", "--max-runs=1", path, "true", status=2).stderr


def test_version_2_has_lines_that_match_although_they_moved():
    result = run_json("compare", "--fail-above=0.3", SAVED_LINES, status=1)
    assert [(row["function"], row["line"]) for row in result["causes"]] == [
        ("parse", "app.c:24"),
        ("tool+0x1200", None),
        ("[no symbol in libmoved.so]", None),
    ]
    assert [(row["line"], row["baseline"], row["value"]) for row in result["line_causes"]] == [
        ("app.c:24", 0, 5000),
        ("app.c:25", 200000, 201000),
    ]


@pytest.mark.parametrize("old, new", [("[0, 10,", "[9, 10,"), ('"count": 3000', '"count": -3000')])
def test_damaged_costs(old, new):
    text = SAVED_LINES.read_text().replace(old, new)
    assert " 1 " in run("compare", "/dev/stdin", input=text, status=2).stderr


def test_another_simulator_is_no_baseline(tmp_path):
    other = tmp_path / "other.json"
    other.write_text(SAVED.read_text().replace("valgrind-3", "valgrind-2"))
    assert run_json("compare", SAVED)["causes"][0]["function"] == "varies"
    assert "save the baseline again" in run("compare", SAVED, other, status=2).stderr
