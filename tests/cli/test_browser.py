"""The browser of report, annotate, mem report and c2c report, in a real terminal."""

import os
import platform
import re
import signal

import pytest
from binaries import addresses, build_id, map_code
from list_walk import build_list_walk
from page_samples import PROFILE, false_sharing
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, SOFTWARE, Event, Recording
from report_stacks import Stacks
from support import program, run
from terminal import open_terminal

KEYS = "q quit"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def terminal():
    with open_terminal() as opened:
        yield opened


def browse(terminal, folder, profile=PROFILE, *options, **how):
    stacks = Stacks(folder)
    stacks.add_all(profile)
    terminal.start("report", *stacks.arguments(), *options, **how)
    return terminal.shows(KEYS)


def test_callees_callers_and_flame_graph(terminal, tmp_path):
    assert re.search(r"^\+ +95\.00% +0\.00% .* main$", browse(terminal, tmp_path), re.M)
    terminal.press("+")
    terminal.shows(r"main\n +\+ 50\.00% -> parse\n +\+ 45\.00% -> draw$")
    terminal.press("+", "Down", "<")
    terminal.shows(r"read\n +\+ 50\.00% <- parse\n +\+ 30\.00% <- draw$", without="->")
    terminal.press("F")
    parse, draw = re.search(
        r"^(\|parse[ -]*)(\|draw[ -]*)", terminal.shows(r"\|read"), re.M
    ).groups()
    assert abs(len(parse) - 40) <= 1 and abs(len(draw) - 36) <= 1
    terminal.press("q", "q")
    terminal.ends()


def test_stray_words_are_one_caller(terminal, tmp_path):
    stacks = Stacks(tmp_path)
    for stray in (0x1234, 0x5678):
        chain = [CONTEXT_USER, 0x999, stray]
        stacks.recording.sample(0x999, callchain=chain)
    terminal.start("report", *stacks.arguments())
    assert re.search(r"^\+ +100\.00% +0\.00% .*\[\.\] \[unknown\]$", terminal.shows(KEYS), re.M)
    assert run("report", *stacks.arguments(), "-g", "none").stdout.count("[.] 0x") == 3


def test_filter_sort_and_zoom(terminal, tmp_path):
    stacks = Stacks(tmp_path)
    for pid, name, stack, period in [
        (1, "reader", "main;read", 70),
        (2, "painter", "main;draw", 30),
    ]:
        stacks.recording.comm(pid, name)
        stacks.add(stack, period, pid=pid)
    terminal.start("report", *stacks.arguments(), "--no-children")
    terminal.shows(r"30\.00% +painter .* draw")
    terminal.press("/", "dra", "Enter")
    terminal.shows("filter dra", without="reader")
    terminal.press("Escape")
    terminal.shows("reader")
    terminal.press("t")
    terminal.shows(r"thread reader(.|\n)*70\.00%", without="painter")
    terminal.press("t", "d")
    terminal.shows(r"binary \[kernel(.|\n)*painter")
    terminal.press("d", "s", "symbol", "Enter")
    terminal.shows(r"70\.00% +\[k\] read$", without="Command")
    terminal.press("s", "colour", "Enter")
    terminal.shows("'colour'")
    terminal.press("s", "pid", "Enter")
    terminal.shows(r"70\.00% +1\b", without="[k]")
    terminal.press("s", "waker", "Enter")
    terminal.shows(r"70\.00% +1\b(.|\n)*needs --wall")
    terminal.press("w")
    terminal.shows("record with --off-cpu")


def test_a_long_message_is_shown_to_its_end(terminal, tmp_path):
    stacks = Stacks(tmp_path).add("main")
    message = stacks.run("--sort", "colour", status=2).stderr.split()[1:]
    terminal.tmux("resize-window", "-x", len(" ".join(message)) // 2 + 10, "-y", 24)
    terminal.start("report", *stacks.arguments())
    terminal.shows("Children")
    terminal.press("s", "colour", "Enter")
    terminal.until(lambda screen: screen.split()[::-1][: len(message)] == message[::-1])


def test_counting_again_shows_progress(terminal, tmp_path):
    browse(terminal, tmp_path)
    written = tmp_path / "written"
    written.touch()
    terminal.tmux("pipe-pane", f"cat >>{written}")
    terminal.press("s", "pid", "Enter")
    terminal.until(lambda _: re.search(rb"Reading.*[^.\d]\d+%", written.read_bytes(), re.S))


def test_annotating_keeps_to_the_zoomed_thread(terminal, tmp_path):
    path = build_list_walk(tmp_path)
    recording = Recording(arch=platform.machine())
    walk = map_code(recording, path, build_id=build_id(path)) + addresses(path)["walk"]
    for tid, samples in [(1, 5), (2, 3)]:
        recording.comm(1, "walker", tid)
        for _ in range(samples):
            recording.sample(walk, pid=1, tid=tid)
    terminal.start("report", "-i", recording.write(tmp_path / "made.data"), "-s", "tid,symbol")
    terminal.shows(KEYS)
    terminal.press("t", "a")
    assert " 5 samples of" in terminal.shows("H hottest")


def test_next_event(terminal, tmp_path):
    events = [
        Event(name, SOFTWARE, n, BASIC | CALLCHAIN)
        for n, name in [(0, "cpu-clock"), (2, "page-faults")]
    ]
    stacks = Stacks(tmp_path, *events)
    stacks.add("main;spin", event=0)
    stacks.add("main;touch", event=1)
    terminal.start("report", *stacks.arguments())
    terminal.shows(r"cpu-clock(.|\n)*spin", without="touch")
    terminal.press("Tab")
    terminal.shows(r"page-faults(.|\n)*touch", without="spin")


def test_wall_time(terminal):
    run("record", "--off-cpu", "-g", "-N", program("four_waits"), 50)
    terminal.start("report")
    terminal.shows("samples of")
    terminal.press("w")
    terminal.shows("of wall-clock time")
    terminal.press("/", "long_sleep", "Enter")
    terminal.shows(r"% +four_waits +sleep .*long_sleep")


def test_wall_time_of_perfs_recording(terminal, tmp_path):
    names = [("cpu-clock", 0), ("offcpu-time", 10)]
    stacks = Stacks(tmp_path, *(Event(name, SOFTWARE, n, BASIC | CALLCHAIN) for name, n in names))
    stacks.add("main;work", 10**9).add("main;wait", 2 * 10**9, event=1)
    terminal.start("report", *stacks.arguments())
    terminal.shows("of cpu-clock")
    terminal.press("w")
    terminal.shows("3.000 s of wall-clock time")
    terminal.press("w")
    terminal.shows("of cpu-clock")


def test_from_a_row_to_its_hottest_instruction(terminal, tmp_path):
    run("record", "-N", "-e", "cpu-clock:u", build_list_walk(tmp_path), 40)
    hottest = re.search(r"hottest at (\w+)", run("annotate", "walk").stdout)[1]
    terminal.tmux("resize-window", "-x", 140, "-y", 24)
    terminal.start("report")
    terminal.shows(r"Symbol *\n.* walk")
    terminal.press("Enter")
    terminal.shows("Annotate")
    terminal.press("Enter")
    screen = terminal.shows("H hottest")
    assert re.search(rf"\d\.\d\d {hottest} ", screen) and re.search(
        r" \|.*node->key == wanted", screen
    )
    assert re.search(rf"\x1b\[[0-9;]*7m.* {hottest} ", terminal.screen("-e"))
    terminal.press("N")
    terminal.shows("skids")
    terminal.press("Q")
    terminal.ends()
    terminal.start("annotate", "walk")
    terminal.shows(rf"{hottest} (.|\n)*H hottest")


def test_from_an_object_to_its_fields_and_code(terminal, tmp_path):
    run("mem", "record", "-N", build_list_walk(tmp_path), 60)
    terminal.start("mem", "report")
    # Where samples land, and so which row is first, depends on the CPU.
    terminal.shows(r"^\+ .*% +\S*nodes")
    terminal.press("/", "nodes", "Enter")
    terminal.shows(r"^\+ .*% +\S*nodes", without="[")
    terminal.press("Enter")
    terminal.shows(r"^  \+ .*% +node\.")
    terminal.press("Down", "Enter")
    terminal.shows(r"list_walk\.c:\d+ +(walk|main)")


def test_contended_lines(terminal, tmp_path):
    terminal.start("c2c", "report", "-i", false_sharing(tmp_path))
    terminal.shows(r"100\.00% +false-sharing")
    terminal.press("Enter")
    terminal.shows(r"\+0 .* 1 thread\n.*\+8 ")
    terminal.press("q")
    terminal.ends()


def test_names_stay_text(terminal, tmp_path):
    before = terminal.ask("pane_title")
    screen = browse(terminal, tmp_path, {"a\x1b]2\x07\x1b[2J\u009b": 2, "größe": 1})
    assert "x1b" in screen and "größe" in screen and terminal.ask("pane_title") == before


def test_a_long_name_keeps_its_end(terminal, tmp_path):
    name = "boost::container::dtl::tree<std::pair<int,int>,std::less<int>>::insert_unique(int)"
    assert re.search(
        r"\.\.\S*tree<>::insert_unique\(\)$", browse(terminal, tmp_path, {name: 1}), re.M
    )


def test_no_colour_and_no_utf8(terminal, tmp_path):
    profile = {"first": 3, "größe": 2}
    browse(terminal, tmp_path, profile)
    assert "\x1b[31m" in terminal.screen("-e")
    terminal.press("q")
    terminal.ends()
    assert browse(terminal, tmp_path, profile, before="NO_COLOR=1 LC_ALL=C").isascii()
    assert not re.search(r"\x1b\[3[1-7]m", terminal.screen("-e"))


def test_resizing(terminal, tmp_path):
    browse(terminal, tmp_path, {f"function{n}": 100 - n for n in range(60)})
    terminal.tmux("resize-window", "-x", 3, "-y", 2)
    terminal.press("End", "F", "q", "Home")
    terminal.tmux("resize-window", "-x", 120, "-y", 50)
    terminal.shows(rf"function0\n(.*\n)*.*function40\n(.*\n)*.*{KEYS}")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_gives_the_terminal_back(terminal, tmp_path, number):
    browse(terminal, tmp_path)
    assert not terminal.is_given_back()
    os.kill(terminal.program_pid(), number)
    terminal.until(lambda screen: terminal.is_given_back())
    terminal.type("echo status=$?")
    terminal.shows(rf"status={128 + number}$")


def test_ctrl_z(terminal, tmp_path):
    browse(terminal, tmp_path)
    terminal.press("C-z")
    terminal.shows("Stopped")
    assert terminal.is_given_back()
    terminal.type("fg")
    terminal.shows(KEYS)
    terminal.press("+")
    terminal.shows("-> parse")


@pytest.mark.parametrize(
    "before, options", [("TERM=dumb", []), ("", ["--stdio"]), ("</dev/null", [])]
)
def test_printing_in_place_of_browsing(terminal, tmp_path, before, options):
    stacks = Stacks(tmp_path)
    stacks.add_all(PROFILE)
    terminal.start(
        "report", *stacks.arguments(), "-g", "none", *options, before=f"PAGER=cat {before}"
    )
    assert "# Children" in terminal.ends()
