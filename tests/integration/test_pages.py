"""The page of `report` in headless Chromium: its selection, graph, timeline and tables."""

import json
import random
import re
import sys
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import ROW_HEIGHT
from page_samples import HOSTILE, PROFILE
from perfdata_builder import BASIC, CALLCHAIN, Event
from report_stacks import Stacks
from support import run, run_json

MS = 1_000_000


@pytest.fixture
def profile(page, tmp_path):
    page.open(Stacks(tmp_path).add_all(PROFILE).run("--format", "html").stdout)
    return page


def test_zoom(profile):
    whole = profile.picture()
    assert profile.frame_at(0.9, 3) == "parse"
    profile.point(0.2, 3).click().perform()
    assert "(45.00% of all), self 33.33%, 45 " in profile.text("#details")
    assert profile.frame_at(0.9, 3) == "draw"
    profile.reveal("#reset").click()
    assert profile.picture() == whole


def test_search_counts_each_stack_once(profile):
    plain = profile.picture()
    profile.find("#search").send_keys("R")
    assert profile.text("#matched") == "Matched: 95.00%"
    profile.press("ead")
    assert profile.text("#matched") == "Matched: 80.00%"
    assert profile.picture() != plain


def test_a_search_leads_to_a_function_too_light_to_see(page, tmp_path):
    periods = {"hot": 10**6, "a;rare": 20, "b;rare": 7, "a;rarer": 3}
    page.open(Stacks(tmp_path).add_all(periods).run("--format", "html").stdout)
    page.press("/", "rare")
    assert page.texts("#found button") == ["rare", "rarer"]
    page.choose("#found", "rare")
    assert page.rows("#callers") == [["74.07%", "a"], ["25.93%", "b"]]


def test_ties_round_as_in_the_text(page, tmp_path):
    stacks = Stacks(tmp_path).add_all({"a": 1, "b": 3, "c": 28})
    page.open(stacks.run("--format", "html", "--sort", "symbol").stdout)
    assert sorted(page.rows()) == as_shown(stacks, "symbol")
    assert [row[1] for row in page.rows()] == ["87.50%", "9.38%", "3.12%"]


def test_invert(profile):
    profile.find("#invert").click()
    assert profile.frame_at(0.9, 1) == "read"
    assert "80.00%" in profile.text("#details")
    assert profile.frame_at(0.3, 2) == "draw"
    profile.reveal("#heaviest").click()
    assert [profile.frame_at(across, 1) for across in (0.1, 0.9, 0.98)] == ["read", "draw", "idle"]


def test_keyboard(profile):
    profile.find("#reset").send_keys(Keys.TAB)
    focused = profile.browser.switch_to.active_element
    assert focused.get_attribute("id") == "flame"
    assert focused.value_of_css_property("outline-style") == "solid"
    profile.press(Keys.DOWN * 3)
    assert profile.text("#details b") == "parse"
    profile.press(Keys.LEFT, Keys.ENTER, Keys.RIGHT)
    assert profile.text("#details b") == "draw"
    profile.press(Keys.ESCAPE, "i", Keys.DOWN)
    assert profile.text("#details b") == "read"
    profile.press("/", "idle")
    assert profile.text("#matched") == "Matched: 5.00%"


def test_tables_sort_filter_and_grow(page, tmp_path):
    stacks = Stacks(tmp_path).add_all({f"f{number}": number for number in range(1, 41)})
    page.open(stacks.run("--format", "html", "--sort", "symbol").stdout)
    symbols = "#rows td:last-child"
    assert page.texts(symbols) == [f"f{number}" for number in range(40, 25, -1)]
    page.find("#rows th:last-child button").send_keys(Keys.ENTER)
    assert page.texts(symbols)[:3] == ["f1", "f2", "f3"]
    page.press(Keys.ENTER)
    page.find("#rows .more").click()
    assert page.texts(symbols) == [f"f{number}" for number in range(40, 0, -1)]
    page.find("#rows input").send_keys("F4")
    assert page.texts(symbols) == ["f40", "f4"]
    page.go("refresh")
    assert page.texts(symbols) == ["f40", "f4"]
    page.go("back")
    page.go("back")
    assert page.texts(symbols)[:3] == ["f1", "f2", "f3"]


def test_sorting_outlasts_a_selection_and_the_filter_reads_only_symbols(page, tmp_path):
    periods = {f"main;f{number}": number for number in range(1, 100)}
    page.open(Stacks(tmp_path).add_all({**periods, "demote": 1}).run("--format", "html").stdout)
    page.choose("#rows", "Self")
    page.choose("#rows", "demo")
    assert [row[-1] for row in page.rows()] == [f"f{number}" for number in range(99, 84, -1)]
    page.find("#rows input").send_keys("demo ")
    assert [row[-1] for row in page.rows()] == ["demote"]


def test_the_pointer_has_a_tooltip(profile):
    profile.point(0.9, 3).perform()
    assert profile.find("#tooltip").text == "parse in [kernel.kallsyms]\n50.00%, 50 cycles"
    profile.press("i")
    assert not profile.find("#tooltip").is_displayed()


@pytest.mark.parametrize(
    "view",
    [
        "event=length&function=length&zoom=x_&span=-1&rows.sort=none",
        "function=9999&zoom=9999_1&ending=9999&inverted=1&span=500_900&thread=x&binary=x",
    ],
)
def test_an_address_that_selects_nothing_says_so(profile, view):
    profile.follow_link(view)
    assert profile.text("#selection .note").startswith("No sample fits")
    profile.choose("#selection", "Clear")
    assert profile.rows()[0][0] == "95.00%"


def test_another_event_keeps_the_search_and_has_exact_shares(page, tmp_path):
    events = [Event(name, config=len(name), sample_type=BASIC | CALLCHAIN) for name in ("a", "bb")]
    stacks = Stacks(tmp_path, *events).add("one", event=events[0])
    stacks.add("two", 10**6, event=events[1]).add("tiny", event=events[1])
    page.open(stacks.run("--format", "html").stdout)
    page.press("/", "tiny ")
    assert (page.frame_at(0.5, 2), page.text("#matched")) == ("one", "Matched: 0.00%")
    page.find("#event").send_keys(Keys.DOWN)
    assert page.frame_at(0.4, 2) == "two"
    assert page.text("#matched") == "Matched: <0.01%"


def as_shown(stacks, keys, *filters):
    """The rows of the JSON report, as a page shows those of a selection."""
    rows = stacks.events("--sort", keys, "--children", *filters)[0]["rows"]
    total = sum(row["period"] for row in rows)
    return sorted(
        [f"{100 * row[weight] / total:.2f}%" for weight in ("children_period", "period")]
        + [str(row[key]) for key in ("samples", *keys.split(","))]
        for row in rows
    )


@pytest.fixture
def threads(page, tmp_path):
    """Three threads of two commands, with recursive stacks, over 200 ms."""
    stacks, chance = Stacks(tmp_path), random.Random(1)
    stacks.recording.comm(2, "other")
    stacks.recording.comm(3, "other")
    for step in range(400):
        stack = ";".join(chance.choices("abcde", k=chance.randint(1, 6)))
        task, time = chance.randint(1, 3), 1000 * MS + step * MS // 2
        stacks.add(stack, chance.randint(1, 5000), pid=task, tid=task, time=time)
    page.open(stacks.run("--format", "html", "--sort", "comm,symbol").stdout)
    return stacks


def test_a_selection_has_the_rows_of_the_same_filters(page, threads):
    def check(*filters):
        assert sorted(page.rows()) == as_shown(threads, "comm,symbol", *filters)

    check()
    page.choose("#rows", "other")
    check("--comms", "other")
    page.choose("#timeline", "other 3")
    check("--tid", "3")
    page.choose("#selection", "Clear")
    lanes = page.reveal("#lanes")
    drag = ActionChains(page.browser, 0).move_to_element_with_offset(lanes, -200, 0)
    drag.click_and_hold().move_by_offset(300, 0).release().perform()
    span = page.text("#moment").split()[-2:]
    assert as_shown(threads, "comm,symbol", *span) != as_shown(threads, "comm,symbol")
    check(*span)
    page.go("refresh")
    check(*span)
    page.go("back")
    check()
    page.go("back")
    check("--tid", "3")


@pytest.mark.parametrize("keys", ["symbol", "tid,symbol"])
def test_other_keys_have_the_rows_of_the_same_filters(page, threads, keys):
    page.open(threads.run("--format", "html", "--sort", keys).stdout)
    page.choose("#timeline", "other 3")
    assert sorted(page.rows()) == as_shown(threads, keys, "--tid", "3")
    page.choose("#selection", "Clear")
    assert sorted(page.rows()) == as_shown(threads, keys)


def test_a_click_on_a_lane_selects_its_thread_and_moves_nothing(page, threads):
    names, top = page.texts(".lane-names button"), page.find("#flame").rect["y"]
    lanes = page.reveal("#lanes")
    last = lanes.size["height"] // 2 - 12
    ActionChains(page.browser, 0).move_to_element_with_offset(lanes, 0, last).perform()
    assert page.text("#tooltip b") == names[-1]
    ActionChains(page.browser, 0).click().perform()
    assert sorted(page.rows()) == as_shown(threads, "comm,symbol", "--tid", names[-1].split()[1])
    assert page.texts(".lane-names button") == names
    page.choose("#rows", names[-1].split()[0])
    assert page.find("#flame").rect["y"] == top


def test_many_threads_are_grouped_by_command(page, tmp_path):
    stacks = Stacks(tmp_path)
    for task in range(2, 62):
        stacks.recording.comm(task, "cc" if task % 3 else "as")
        stacks.add("main", task, pid=task, tid=task, time=(1000 + task) * MS)
    page.open(stacks.run("--format", "html", "--sort", "comm,symbol").stdout)
    assert page.texts(".lane-names button") == ["cc", "as"]
    page.choose("#timeline", "as")
    assert page.texts(".lane-names button")[:2] == ["as 60", "as 57"]
    page.choose("#timeline", "Show more of 20 threads")
    page.choose("#timeline", "as 3")
    assert page.rows() == as_shown(stacks, "comm,symbol", "--tid", "3")


def test_a_span_by_keyboard(page, threads):
    page.find("#lanes").send_keys(Keys.RIGHT * 2, Keys.SHIFT, Keys.RIGHT * 9, Keys.NULL, Keys.ENTER)
    assert page.texts(".chip") == ["0.002 s to 0.012 s"]
    assert sorted(page.rows()) == as_shown(threads, "comm,symbol", "--time", "1.002,1.0119")
    page.press(Keys.ESCAPE)
    assert page.texts(".chip") == []


def test_the_timeline_zooms_to_a_span(page, threads):
    page.follow_link("span=100_119")
    rows = page.rows()
    page.choose("#timeline", "Zoom to span")
    page.go("refresh")
    assert (page.texts(".axis span")[0], page.rows()) == ("0.1 s", rows)
    lanes = page.reveal("#lanes")
    step = lanes.size["width"] / 20
    drag = ActionChains(page.browser, 0).move_to_element_with_offset(lanes, int(step / 2), 0)
    drag.click_and_hold().move_by_offset(int(4 * step), 0).release().perform()
    assert page.texts(".chip") == ["0.110 s to 0.115 s"]
    assert sorted(page.rows()) == as_shown(threads, "comm,symbol", "--time", "1.11,1.1149")
    page.choose("#timeline", "Zoom to span")
    page.choose("#timeline", "Show all time")
    assert (page.texts(".axis span")[0], page.texts(".chip")) == ("0 s", ["0.110 s to 0.115 s"])


@pytest.mark.parametrize("view", ["", "heaviest=1", "inverted=1"])
def test_the_keys_reach_frames_too_narrow_to_paint(page, tmp_path, view):
    periods = {"a": 6 * 10**6, "b": 1, "c": 4 * 10**6 - 1}
    page.open(Stacks(tmp_path).add_all(periods).run("--format", "html").stdout)
    page.follow_link(view)
    picture, met = page.picture(), []
    page.find("#flame").send_keys(Keys.DOWN * (1 if "inverted" in view else 2))
    for _ in periods:
        met.append(page.text("#details b"))
        page.press(Keys.RIGHT)
    assert "".join(met) == ("acb" if "heaviest" in view else "abc")
    page.press("/", "x", Keys.ESCAPE)
    assert page.picture() == picture


def test_the_timeline_has_the_states_of_wall_time(page, tmp_path):
    path = tmp_path / "wall.data"
    work = "import time; sum(range(10**6)); time.sleep(0.2)"
    run("record", "--off-cpu", "-o", path, "--", sys.executable, "-c", work)
    report = ["report", "--wall", "-i", path, "--sort", "state"]
    rows = run_json(*report)["events"][0]["rows"]
    total = sum(row["period"] for row in rows)
    page.open(run(*report, "--format", "html").stdout)
    assert {row[-1]: row[1] for row in page.rows()} == {
        row["state"]: f"{100 * row['period'] / total:.2f}%" for row in rows
    }
    assert set(page.texts("#timeline .swatch")) == {row["state"] for row in rows}
    page.choose("#timeline", "running")
    assert [(row[1], row[-1]) for row in page.rows()] == [("100.00%", "running")]


def test_zoom_narrows_the_search_and_outlasts_inverting(profile):
    profile.point(0.2, 3).click().perform()
    assert [row[-1] for row in profile.rows() if row[2] != "0"] == ["draw", "read"]
    profile.press("/", "read")
    matched = "Matched: 66.67% of the selection (30.00% of all)"
    assert profile.text("#matched") == matched
    profile.reveal("#invert").click()
    assert (profile.text("#matched"), profile.frame_at(0.9, 2)) == (matched, "draw")
    profile.point(0.9, 1).click().perform()
    assert profile.texts(".chip") == ["under draw", "ending in read"]
    assert [row[-1] for row in profile.rows() if row[2] != "0"] == ["read"]


def test_deep_stacks_do_not_scroll_inside_the_page(page, tmp_path):
    stack = ";".join(f"f{number}" for number in range(60))
    page.open(Stacks(tmp_path).add(stack).run("--format", "html").stdout)
    flame = page.find("#flame")
    assert flame.get_property("scrollHeight") == flame.size["height"] == 31 * ROW_HEIGHT
    flame.send_keys(Keys.DOWN * 61)
    assert (page.text("#details b"), flame.size["height"]) == ("f59", 62 * ROW_HEIGHT)


def test_names_are_on_a_narrow_screen(profile):
    assert profile.fits_a_narrow_screen()


def test_a_long_name_has_room_in_any_column(page, tmp_path):
    stacks = Stacks(tmp_path).add("server::connection_statistics::" * 3 + "add").add("b" * 36)
    page.open(stacks.run("--format", "html", "--sort", "symbol,comm").stdout)
    symbol, command = (page.find(f"#rows td:nth-last-child({n})").size["width"] for n in (2, 1))
    assert symbol > command
    page.open(stacks.run("--format", "html", "--sort", "symbol").stdout)
    assert page.fits_a_narrow_screen()


def test_rows_of_slivers_wait_until_they_are_wanted(page, tmp_path):
    page.open(Stacks(tmp_path).add_all({"wide": 995, "a;b;c;d": 5}).run("--format", "html").stdout)
    assert page.find("#flame").size["height"] == 3 * ROW_HEIGHT
    page.press("/", "c")
    assert page.find("#flame").size["height"] == 5 * ROW_HEIGHT
    page.press(Keys.ESCAPE)
    page.reveal("#deeper").click()
    assert page.find("#flame").size["height"] == 6 * ROW_HEIGHT


@pytest.mark.parametrize(
    "name, room, label",
    [
        ("v8::internal::Heap<a::b>::Grow(int, c::d) const", 30, "v8::internal::Heap::Grow"),
        ("v8::internal::Heap<a::b>::Grow(int, c::d) const", 12, "…Heap::Grow"),
        ("a::Less<int>::operator()(int, int)", 20, "a::Less::operator()"),
        ("std::ostream::operator<<(std::string<char>)", 12, "…operator<<"),
        ("example.org/app/store.(*Table).Find", 16, "…(*Table).Find"),
        ("int java.util.HashMap.hash(java.lang.Object)", 14, "…HashMap.hash"),
        ("compute_sum.constprop.0", 8, "compute…"),
        ("a_plain_function", 8, "a_plain…"),
    ],
)
def test_a_short_label_keeps_the_functions_own_name(browser, name, room, label):
    script = (Path(__file__).parents[2] / "web/names.js").read_text()
    assert browser.execute_script(f"{script}; return shortened(...arguments)", name, room) == label


def test_hostile_names_stay_text(page, tmp_path):
    stacks = Stacks(tmp_path, Event(HOSTILE, sample_type=BASIC | CALLCHAIN)).add("__proto__")
    stacks.functions.append(HOSTILE)
    stacks.recording.sample(stacks.address(HOSTILE), period=9, cpumode=1)
    page.open(stacks.run("--format", "html").stdout)
    shown = HOSTILE.replace("\u2028\u2029", r"\u2028\u2029")
    assert page.text("option") == page.text("#rows td:last-child") == shown
    assert page.frame_at(0.5, 2) == shown
    assert page.texts("img") == []


def test_light_and_dark(profile):
    looks = []
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        profile.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        profile.browser.refresh()
        color = profile.find("body").value_of_css_property("background-color")
        looks.append((int(re.search(r"\d+", color)[0]), profile.picture()))
    assert looks[0][0] < 64 and looks[1][0] > 192
    assert looks[0][1] != looks[1][1]


def test_every_notice_is_shown_with_its_fix(page, tmp_path):
    stacks = Stacks(tmp_path)
    stacks.recording.lost(5)
    for number in range(1, 7):
        stacks.recording.mmap2(1, number << 20, 0x1000, f"/no/such/<b>{number}")
        stacks.recording.sample(number << 20)
    notices = json.loads(stacks.run("--json", "--children").stdout)["notices"]
    page.open(stacks.run("--format", "html").stdout)
    assert len(notices) > 7 and sorted(page.texts(".warning")) == sorted(
        notice["cause"] + (f". Fix: {notice['fix']}" if notice["fix"] else "") for notice in notices
    )
    assert page.text("summary") == "5 more about symbols"


def test_a_cut_recording_says_so(page, tmp_path):
    _, path, *symbols = Stacks(tmp_path).add_all(PROFILE).arguments(pipe=True)
    path.write_bytes(path.read_bytes()[:-20])
    report = ["report", "-i", path, *symbols]
    (cut,) = (each for each in run_json(*report)["notices"] if each["kind"] == "cut-file")
    page.open(run(*report, "--format", "html").stdout)
    assert page.text(".warning:not(.calm)").startswith(cut["cause"])


def test_the_kinds_of_core_are_one_event(page, tmp_path):
    stacks = Stacks(tmp_path, Event("cpu_atom/cycles/"), Event("cpu_core/cycles/"))
    page.open(stacks.add("a", 1, event=0).add("a", 3, event=1).run("--format", "html").stdout)
    assert page.texts("#event option") == ["cycles"]
    assert page.texts(".facts div")[-2:] == ["On cpu_atom25.00%", "On cpu_core75.00%"]
