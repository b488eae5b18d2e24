"""The gate on programs that are built, changed and built again."""

import os
import re
import shutil

import pytest
from manual import PAGES
from support import BUILD, execute, program, run, run_json, tool, write_tree

WORK = program("known_work")
GATE = ("--simulate", "--fail-above", 0.3)
SOURCE = """static volatile long sum;
__attribute__((noinline)) void parse(void)
{
    for (long i = 0; i < 300000; i++) sum += i;
    /* more */
    for (long i = 0; i < 200000; i++) sum -= i;
}
int main(void) { parse(); return 0; }
"""
MORE = "for (long i = 0; i < 4000; i++) sum ^= i;"


@pytest.fixture(autouse=True)
def valgrind():
    tool("valgrind")


@pytest.mark.parametrize("added, status", [("", 0), (MORE, 1)])
def test_the_manuals_recipe(tmp_path, added, status):
    (recipe,) = re.findall(r"^```bash\n(.*?)^```", PAGES["compare"].read_text(), re.M | re.S)
    write_tree(tmp_path, {"app.c": SOURCE, "Makefile": "CFLAGS = -O1 -g\napp:\n"})
    git = (tool("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        execute(*git, *words, cwd=tmp_path)
    (tmp_path / "app.c").write_text("\n" * 10 + SOURCE.replace("/* more */", added))
    env = {"BASE": "HEAD", "PATH": f"{BUILD}:{os.environ['PATH']}"}
    execute("bash", "-c", recipe, cwd=tmp_path, env=env, status=status)
    comment = (tmp_path / "gate.md").read_text()
    assert comment.startswith("**Fail" if added else "**Pass") and "(1 run)" in comment
    assert (
        re.findall(r"\| (\w+) \| (app\.c:\d+) \|", comment) == [("parse", "app.c:15")] * 2 * status
    )


@pytest.mark.slow
def test_counts_repeat_wherever_and_however_the_program_runs(tmp_path):
    def counts(folder, *wrapper, **env):
        folder.mkdir(parents=True)
        words = [
            "compare",
            "--simulate",
            "--max-runs=1",
            *[shutil.copy(WORK, folder)] * 2,
            "--json",
        ]
        result = execute(*wrapper, BUILD / "pmukit", *words, cwd=folder, env=env)
        return [float(number) for number in re.findall(r'"value": ([\d.e+]+)', result.stdout)]

    first = counts(tmp_path / "a")
    assert len(first) == 7
    filler = {f"VARIABLE_{number}": "x" * number for number in range(300)}
    assert counts(tmp_path / "b", **filler) == first
    assert counts(tmp_path / "c", tool("setarch"), "-R") == first
    assert counts(tmp_path / ("long" * 50) / "deeper") == pytest.approx(first, abs=150)


@pytest.mark.slow
def test_the_causes_are_of_the_event_that_failed():
    words = ("-e", "L1-icache-load-misses,branches", f"{WORK} 0", f"{WORK} 9000")
    result = run_json("compare", "--simulate", "--fail-above", 0.5, *words, status=1)
    assert (result["causes"][0]["event"], result["causes"][0]["function"]) == ("branches", "varies")


@pytest.mark.slow
def test_a_gate_on_regions_ignores_the_rest():
    def gate(*arguments, status):
        commands = [f"{program('known_regions')} {pair}" for pair in ("0 100000", *arguments)]
        return run_json("compare", *GATE, "--regions", *commands, status=status)

    gate("900000 100000", status=0)
    assert gate("0 100600", status=1)["causes"][0]["function"] == "loop"


@pytest.mark.slow
def test_a_first_run_that_compiles_modules_is_not_counted(tmp_path):
    write_tree(tmp_path, {"table.py": "".join(f"v{number} = 1\n" for number in range(2000))})
    commands = ["/usr/bin/python3 -S -m table"] * 2
    result = run_json("compare", *GATE, *commands, env={"PYTHONPATH": str(tmp_path)})
    assert [command["runs"] for command in result["commands"]] == [1, 1]


@pytest.mark.slow
def test_a_gate_on_time_names_the_function_or_the_waiting():
    options = ("--fail-above", 10, "--time-budget", 60, "--causes", "-e")
    result = run_json("compare", *options, "task-clock", f"{WORK} 0", f"{WORK} 9000000", status=1)
    assert result["causes"][0]["function"] == "varies" and result["causes"][0]["low_percent"] > 0
    waits = run("compare", *options, "wall-time", "sleep 0.01", "sleep 0.3", status=1)
    assert "explain little" in waits.stdout


@pytest.mark.slow
def test_go_runs_without_the_signals_that_crash_valgrind(tmp_path):
    source = (
        'package main\nimport "fmt"\nfunc main() { for i := 0; i < 1e5; i++ { fmt.Sprint(i) } }'
    )
    write_tree(tmp_path, {"app.go": source})
    env = {"GOPROXY": "off", "GOCACHE": str(tmp_path / "cache")}
    execute(tool("go"), "build", "app.go", cwd=tmp_path, env=env)
    result = run("stat", "--simulate", "-r3", "-x,", "-einstructions", "./app", cwd=tmp_path)
    assert float(result.stderr.splitlines()[1].split(",")[0]) > 1e7


def test_the_page_has_the_verdict_and_a_differential_flame_graph(page):
    run("compare", *GATE, "-o", page.path, f"{WORK} 0", f"{WORK} 1000000", status=1)
    page.open(page.path.read_text())
    assert page.text("#measures h2") == "Fail: a regression above 0.3% is shown"
    assert page.rows("#lines")[0][-1] == page.rows()[0][-1] == "varies"
    assert not any("~" in row[2] for row in page.rows())
    depth = next(depth for depth in range(9) if page.frame_at(0.5, depth) == "main") + 1
    assert {page.frame_at(across, depth) for across in (0.2, 0.9)} == {"steady", "varies"}


def test_a_page_from_samples_or_with_none(page):
    commands = [f"{program('touch_pages')} {pages}" for pages in (2000, 4000)]
    options = ("-e", "page-faults", "--fail-above", 5, "--time-budget", 0, "--min-runs", 10)
    for more, causes in ((["--causes"], ["main"]), (["--no-causes"], [])):
        run("compare", *options, *more, "-o", page.path, *commands, status=1)
        page.open(page.path.read_text())
        assert page.rows("#measures")[-1][-2:] == ["regression", "page-faults"]
        assert [row[-1] for row in page.rows()[:1]] == causes
