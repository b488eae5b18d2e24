"""top, on real programs: as text, and in a real terminal."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from counting import PARANOID, broadwell, fake_event
from list_walk import build_list_walk
from support import execute, run, run_json, tool
from terminal import open_terminal

NOBODY = 65534
QUICKLY = ["-e", "cpu-clock:u", "-d", 0.2]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def walker(tmp_path):
    with subprocess.Popen([build_list_walk(tmp_path)]) as process:
        yield process
        process.kill()


def shares(text, name):
    tables = text.split(" samples/s")[1:]
    return [
        float((re.search(rf"([\d.]+)% .* {name}$", table, re.M) or [0, 0])[1]) for table in tables
    ]


def test_tables_of_a_process(walker):
    printed = run("top", *QUICKLY, "-p", walker.pid, "--iterations", 8, "-E", 1).stdout
    assert len(re.findall(r"^# CPUs \d+% busy .* \d+ lost$", printed, re.M)) == 8
    assert shares(printed, "walk")[-1] > 50 and printed.count("[.]") <= 8


def test_it_ends_with_its_command(tmp_path):
    printed = run("top", "-g", "-e", "cpu-clock:u", "-d", 100, build_list_walk(tmp_path), 40).stdout
    assert printed.startswith("# ENDED") and re.search(
        r"% +[\d.]+% +list_walk .* walk$", printed, re.M
    )
    assert "cannot run ./missing" in run("top", "./missing", status=None).stderr


@pytest.mark.parametrize("options", [[], ["--zero"]])
def test_old_samples_fade(tmp_path, options):
    """Each program takes the same number of page faults, the second one 3 seconds later."""
    os.symlink("/usr/bin/python3", "old")
    os.symlink("/usr/bin/python3", "new")
    script = "./old -Sc pass; sleep 3; ./new -Sc pass"
    words = ["-e", "page-faults:u", "-c", 1, "-d", 0.2, "--sort", "comm", *options]
    printed = run("top", *words, "--", "sh", "-c", script).stdout
    old, new = shares(printed, "old"), shares(printed, "new")
    assert max(old) > 20
    assert old[-1] == 0 if options else 0 < old[-1] < 0.75 * new[-1]


@pytest.mark.parametrize("words", ["-d 0", "-d soon", "-F 9 -c 9", "-p 1 -G a", "-p 1 -a", "-s no"])
def test_refusals(words):
    assert not run("top", *words.split(), status=2).stdout


def test_an_ordinary_user_sees_their_own_processes(unprivileged, tmp_path):
    if PARANOID not in (1, 2):
        pytest.skip("needs perf_event_paranoid at 1 or 2")
    who = {"user": NOBODY, "group": NOBODY} if not os.geteuid() else {}
    with subprocess.Popen([unprivileged.copy(build_list_walk(tmp_path))], **who) as process:
        try:
            result = unprivileged.run("top", "-d", 0.3, "--iterations", 8, "-E", 999)
        finally:
            process.kill()
    assert "only your own processes" in result.stderr and "Your processes only" in result.stdout
    assert shares(result.stdout, "walk")[-1] > 0


def test_freeze_annotate_and_save(walker):
    with open_terminal() as terminal:
        terminal.start("top", "-g", *QUICKLY, "-p", walker.pid, "--no-children")
        first = terminal.shows(r"Symbol *\n.* walk$")
        terminal.until(lambda screen: screen != first)
        terminal.press("z")
        frozen = terminal.shows("^FROZEN")
        run("top", *QUICKLY, "-p", walker.pid, "--iterations", 3)
        assert terminal.screen() == frozen
        terminal.press("a")
        terminal.shows("H hottest")
        terminal.press("q", "z", "S")
        terminal.shows(r"wrote \d+ samples", without="FROZEN")
        terminal.press("q")
        terminal.ends()
    (saved,) = Path().glob("perf.data.*")
    assert run_json("report", "-i", saved)["events"][0]["rows"][0]["symbol"] == "walk"
    assert " walk" in execute(tool("perf"), "script", "-F", "ip,sym", "-i", saved).stdout


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_quitting_ends_the_command(tmp_path, key):
    with open_terminal() as terminal:
        terminal.start("top", *QUICKLY, build_list_walk(tmp_path))
        terminal.shows(" walk$")
        pid = terminal.program_pid()
        child = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        terminal.press(key)
        terminal.ends()
    assert not Path("/proc", child).exists()


def test_a_question_stops_neither_sampling_nor_ctrl_c():
    script = "until [ -e asked ]; do sleep 0.1; done"
    with open_terminal() as terminal:
        terminal.start("top", *QUICKLY, "--", "sh", "-c", script)
        terminal.shows("q quit")
        pid = terminal.program_pid()
        child = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        terminal.press("/")
        terminal.shows("Show symbols with")
        Path("asked").touch()
        terminal.until(lambda _: not Path("/proc", child).exists())
        terminal.press("C-c")
        terminal.ends()


def test_ipc_and_topdown_fit_80_columns_on_a_synthetic_pmu(tmp_path):
    instructions = fake_event(0, 1, (9000, 6000, 6000))
    machine = broadwell(tmp_path / "machine", [instructions])
    for name in ("online", "present"):
        (tmp_path / "machine/sys/devices/system/cpu" / name).write_text("0")
    metrics = r"ipc 1\.50  backend 0%  bad_speculation 50%  frontend 25%  retiring 25%$"
    printed = machine.run("top", *QUICKLY, "--iterations", 2, "sleep", 100).stdout
    assert len(re.findall(rf" lost\n# {metrics}", printed, re.M)) == 2
    Path("environment").write_text(
        "".join(f"export {name}={shlex.quote(text)}\n" for name, text in machine.env.items())
    )
    with open_terminal() as terminal:
        terminal.start("top", *QUICKLY, "sleep", 100, before=". ./environment;")
        terminal.shows(rf" 0 lost\n{metrics}")
        terminal.press("q")
        terminal.shows("status=0")
