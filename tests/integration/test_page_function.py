"""A function on the page of `report`: callers, callees, source and instructions."""

import re

import pytest
from selenium.webdriver import ActionChains

from binaries import addresses, build, map_code
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, Event, Recording
from report_stacks import Stacks
from support import execute, run, tool

BASE = 0x10000000
SOURCE = """static void work(int depth)
{
    if (depth)
        work(depth - 1);
}

static inline __attribute__((always_inline)) void wrapper(void)
{
    work(1);
}

void serve(void)
{
    work(0);
    wrapper();
}
"""


def test_callers_and_callees_count_a_stack_once(page, tmp_path):
    periods = {"main;f;f;f;g": 10, "main;h;f": 30, "main;g": 60}
    page.open(Stacks(tmp_path).add_all(periods).run("--format", "html").stdout)
    page.choose("#rows", "f")
    assert sorted(page.rows("#callers")) == [["25.00%", "f"], ["25.00%", "main"], ["75.00%", "h"]]
    assert sorted(page.rows("#callees")) == [["25.00%", "f"], ["25.00%", "g"]]
    page.choose("#callees", "g")
    assert page.rows("#callers") == [["85.71%", "main"], ["14.29%", "f"]]


def test_source_and_instructions_unless_left_out(page, tmp_path):
    source, library = tmp_path / "work.c", tmp_path / "demo.so"
    source.write_text("/* <b>secret */\nvoid work(void) {}\n")
    build(library, f'#include "{source}"', "-g", "-shared")
    recording = Recording(Event())
    map_code(recording, library, base=0x10000000)
    recording.sample(0x10000000 + addresses(library)["work"])
    report = ["report", recording.write(tmp_path / "perf.data"), "--format", "html"]
    page.open(run(*report).stdout)
    page.choose("#lines", "work")
    assert page.rows("#source")[:2] == [
        ["", "1", "/* <b>secret */"],
        ["100.00%", "2", "void work(void) {}"],
    ]
    assert page.rows("#instructions")[0][:2] == ["100.00%", hex(addresses(library)["work"])]
    page.open(run(*report, "--no-source").stdout)
    page.choose("#lines", "work")
    assert "secret" not in page.path.read_text()
    assert (page.rows("#source"), page.rows("#instructions")) == ([["100.00%", "2", ""]], [])


@pytest.fixture
def program(tmp_path):
    """Thread 1 is at the start of `work`, from line 14. Thread 2 is at its own call, from 15."""
    source, library = tmp_path / "serve.c", tmp_path / "demo.so"
    source.write_text(SOURCE)
    build(library, f'#include "{source}"', "-g", "-shared")
    listing = execute(tool("objdump"), "-d", "--no-show-raw-insn", library).stdout
    calls = re.findall(r"^ *(\w+):.*<work>\n *(\w+):", listing, re.MULTILINE)
    (own_call, recursive), (_, first), (_, second) = (
        [BASE + int(address, 16) for address in call] for call in calls
    )
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    map_code(recording, library, base=BASE)
    for tid, period, chain in (
        (1, 25, [BASE + addresses(library)["work"], first]),
        (2, 75, [own_call, recursive, second]),
    ):
        recording.comm(1, "demo", tid=tid)
        recording.sample(chain[0], tid=tid, period=period, callchain=[CONTEXT_USER, *chain])
    return recording.write(tmp_path / "perf.data")


def costs(page, within):
    """The rows that have a share, up to their line or address."""
    return [row[:-1] if within == "#source" else row[:2] for row in page.rows(within) if row[0]]


def test_a_line_has_the_cost_of_what_it_calls(page, program):
    page.open(run("report", program, "--format", "html").stdout)
    page.choose("#rows", "serve")
    assert costs(page, "#source") == [["75.00%", "", "9"], ["25.00%", "", "14"]]
    assert page.rows("#callees") == [["100.00%", "work"]]
    assert page.frame_at(0.1, 3) == page.frame_at(0.9, 3) == "work"
    assert "100.00%" in page.text("#details")


def test_an_inlined_function_has_its_own_lines(page, program):
    page.open(run("report", program, "--inline", "--format", "html").stdout)
    page.choose("#rows", "serve")
    assert costs(page, "#source") == [["25.00%", "", "14"], ["75.00%", "", "15"]]
    page.choose("#callees", "wrapper (inlined)")
    assert costs(page, "#source") == [["100.00%", "", "9"]]


def test_lines_and_instructions_follow_the_selection(page, program):
    page.open(run("report", program, "--format", "html").stdout)
    page.choose("#rows", "work")
    start, call = costs(page, "#instructions")
    annotated = run("annotate", "-i", program, "--stdio", "work").stdout
    for share, address in (start, call):
        assert re.search(f"{share[:-1]}.*{address[2:]}", annotated)
    # The recursive line is in its stack twice, and counts once.
    assert costs(page, "#source") == [["25.00%", "2"], ["75.00%", "4"]]
    page.reveal(".lane-names button").click()
    assert costs(page, "#source") == [["100.00%", "4"]]
    assert costs(page, "#instructions") == [["100.00%", call[1]]]


def test_a_line_marks_its_instructions(page, program):
    page.open(run("report", program, "--format", "html").stdout)
    page.choose("#rows", "work")
    ActionChains(page.browser, 0).move_to_element(page.reveal("#source .hottest")).perform()
    marked = page.texts("#instructions .linked td:last-child")
    assert marked and all("serve.c:4" in remark for remark in marked)
    assert page.fits_a_narrow_screen()


def test_a_zoomed_frame_leads_to_all_its_callers(page, tmp_path):
    page.open(Stacks(tmp_path).add_all({"a;f": 60, "b;f": 40}).run("--format", "html").stdout)
    page.point(0.1, 3).click().perform()
    assert page.rows("#callers") == [["100.00%", "a"]]
    page.choose("#function", "Select it in every stack")
    assert page.rows("#callers") == [["60.00%", "a"], ["40.00%", "b"]]
    assert page.text("#instructions").startswith("No instructions: ")


def test_a_long_listing_starts_at_its_hottest_parts(page, tmp_path):
    source, library = tmp_path / "long.c", tmp_path / "demo.so"
    source.write_text("void work(void) {\n" + '__asm__("nop");\n' * 80 + "}\n")
    build(library, f'#include "{source}"', "-g", "-shared")
    recording = Recording(Event())
    map_code(recording, library, base=BASE)
    recording.sample(BASE + addresses(library)["work"] + 40)
    page.open(run("report", recording.write(tmp_path / "perf.data"), "--format", "html").stdout)
    page.choose("#rows", "work")
    assert [row[0] for row in page.rows("#instructions")] == ["", "", "100.00%", "", ""]
    page.reveal("#instructions button").click()
    assert len(page.rows("#instructions")) > 80


def test_a_recording_with_no_stacks_claims_no_callers(page, tmp_path):
    page.open(Stacks(tmp_path, Event()).add("f").run("--format", "html").stdout)
    page.choose("#rows", "f")
    assert page.rows("#callers") == [] and "record with -g" in page.text("#function")
