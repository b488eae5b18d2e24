"""The pages in headless Chromium."""

import json
import os
import random
import re
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from binaries import addresses, build, map_code
from page_samples import HOSTILE, PROFILE, false_sharing, on_chip_loads
from perfdata_builder import BASIC, CALLCHAIN, Event, Recording
from report_stacks import Stacks
from support import run, run_json, tool

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1280,900""".split()
ROW_HEIGHT = 22
MS = 1_000_000


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for flag in [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(tool("chromedriver")), options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def open(self, html):
        self.path.write_text(html)
        self.browser.get(self.path.as_uri())
        self.await_paint()

    def await_paint(self):
        """The graph is drawn in the first frame after its size is known."""
        script = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.browser.execute_async_script(script)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def reveal(self, selector):
        found = self.find(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        return found

    def choose(self, within, text):
        self.reveal(within).find_element(By.XPATH, f".//button[.='{text}']").send_keys(Keys.ENTER)

    def rows(self, within="#rows"):
        script = """return [...document.querySelectorAll(arguments[0] + ' tbody tr')]
            .map((row) => [...row.cells].map((cell) => cell.textContent))"""
        return self.browser.execute_script(script, within)

    def go(self, step):
        getattr(self.browser, step)()
        self.await_paint()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def point(self, across, depth):
        canvas = self.reveal("#flame canvas")
        x = (across - 0.5) * canvas.size["width"]
        y = (depth + 0.5) * ROW_HEIGHT - canvas.size["height"] / 2
        return ActionChains(self.browser, 0).move_to_element_with_offset(canvas, int(x), int(y))

    def frame_at(self, across, depth):
        self.point(across, depth).perform()
        return self.text("#details b")

    def picture(self):
        self.await_paint()
        return self.browser.execute_script(
            "return document.querySelector('#flame canvas').toDataURL()"
        )


@pytest.fixture
def page(browser, tmp_path):
    """Every test also checks that the console is silent and that nothing else is fetched."""
    path = tmp_path / "page.html"
    yield Page(browser, path)
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
        and event["params"]["documentURL"] == path.as_uri()
    }
    assert requests - {"data:,"} == {path.as_uri()}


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


def test_invert(profile):
    profile.find("#invert").click()
    assert profile.frame_at(0.9, 1) == "read"
    assert "80.00%" in profile.text("#details")
    assert profile.frame_at(0.3, 2) == "draw"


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


def test_a_span_by_keyboard(page, threads):
    page.find("#lanes").send_keys(Keys.RIGHT * 2, Keys.SHIFT, Keys.RIGHT * 9, Keys.NULL, Keys.ENTER)
    assert page.texts(".chip") == ["0.002 s to 0.012 s"]
    assert sorted(page.rows()) == as_shown(threads, "comm,symbol", "--time", "1.002,1.0119")
    page.press(Keys.ESCAPE)
    assert page.texts(".chip") == []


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


def test_deep_stacks_do_not_scroll_inside_the_page(page, tmp_path):
    stack = ";".join(f"f{number}" for number in range(60))
    page.open(Stacks(tmp_path).add(stack).run("--format", "html").stdout)
    flame = page.find("#flame")
    assert flame.get_property("scrollHeight") == flame.size["height"] == 21 * ROW_HEIGHT
    flame.send_keys(Keys.DOWN * 61)
    assert (page.text("#details b"), flame.size["height"]) == ("f59", 62 * ROW_HEIGHT)


def test_names_are_on_a_narrow_screen(profile):
    screen = {"width": 480, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    profile.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    profile.await_paint()
    name = profile.find("#rows td:last-child").rect
    profile.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert name["x"] + name["width"] <= 480 and name["width"] > 300


@pytest.mark.parametrize(
    "name, room, label",
    [
        ("v8::internal::Heap<a::b>::Grow(int, c::d) const", 30, "v8::internal::Heap::Grow"),
        ("v8::internal::Heap<a::b>::Grow(int, c::d) const", 12, "…Heap::Grow"),
        ("a::Less<int>::operator()(int, int)", 20, "a::Less::operator()"),
        ("std::ostream::operator<<(std::string<char>)", 12, "…operator<<"),
        ("a_plain_function", 8, "a_plain…"),
    ],
)
def test_a_short_label_keeps_the_functions_own_name(browser, name, room, label):
    script = (Path(__file__).parents[2] / "web/names.js").read_text()
    assert browser.execute_script(f"{script}; return shortened(...arguments)", name, room) == label


def test_difference(page, tmp_path):
    paths = []
    for side, counts in enumerate([{"kept": 50, "gone": 30}, {"kept": 52, "new": 90}]):
        (tmp_path / str(side)).mkdir()
        stacks = Stacks(tmp_path / str(side))
        stacks.functions += ["main", "kept", "gone", "new"]
        for name, count in counts.items():
            for _ in range(count):
                stacks.add(f"main;{name}")
        _, path, *symbols = stacks.arguments()
        paths.append(path)
    run("diff", *paths, *symbols, "-o", page.path)
    page.open(page.path.read_text())
    rows = run_json("diff", *paths, *symbols)["events"][0]["rows"]
    assert [(row[0], row[1], "~" in row[2], row[-1]) for row in page.rows()] == [
        (
            str(row["period_before"]),
            str(row["period_after"]),
            abs(row["change"]) <= row["sampling_error"],
            row["symbol"],
        )
        for row in rows
    ]
    assert [page.frame_at(across, 3) for across in (0.05, 0.4, 0.9)] == ["gone", "kept", "new"]
    page.point(0.05, 3).click().perform()
    assert "30 events before, 0 events after, -100.0%" in page.text("#details")
    assert [row[-1] for row in page.rows()] == ["gone"]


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


def test_memory_levels(page, tmp_path):
    page.open(run("mem", "report", "-i", false_sharing(tmp_path), "--format", "html").stdout)
    assert page.texts("#levels dt") == ["Local RAM hit", "L3 hit", "L1 hit"]
    assert page.texts("#levels .bar.series0") == ["25.00%", "50.00%", "25.00%"]
    assert page.texts("#levels .bar.series1") == ["72.50%", "25.00%", "2.50%"]
    assert "counters<b>" in page.text("#objects td:last-child")


def test_on_chip_levels_have_their_own_bars(page, tmp_path):
    page.open(run("mem", "report", "-i", on_chip_loads(tmp_path), "--format", "html").stdout)
    assert page.texts("#levels .bar") == ["75.00%", "25.00%"]
    assert page.texts("#levels dt") == ["OnChip L2 hit", "L2 hit"]


def test_cache_line(page, tmp_path):
    page.open(run("c2c", "report", "-i", false_sharing(tmp_path), "--format", "html").stdout)
    assert page.texts(".verdict") == ["false sharing"]
    assert page.text(".advice")
    assert page.texts(".cache-line > span")[2:] == ["server 10", "thread 11"]
    blocks = page.browser.find_elements(By.CSS_SELECTOR, ".written")
    assert [block.rect["x"] for block in blocks] == pytest.approx(
        [page.find(".track").rect["x"] + page.find(".track").rect["width"] * n / 8 for n in (0, 1)],
        abs=1,
    )


def test_readers_differ_from_writers(page, tmp_path):
    path = false_sharing(tmp_path, writers=[1])
    page.open(run("c2c", "report", "-i", path, "--format", "html").stdout)
    assert page.texts(".read, .written") == ["R", "W"]


def test_stat_leaves_gaps_and_opens_unfinished(page):
    run("stat", "-I", 20, "-e", "duration_time", "--format", "html", "-o", page.path, "sleep", 0.1)
    html = page.path.read_text()
    page.open(html)
    assert page.find(".trace").get_attribute("d").count("M") == 1

    start = html[: html.index("\n", html.index('id="data">')) + 1]
    readings = [("5", "measured"), ("<not counted>", "never-ran"), ("7", "scaled")]
    rows = [
        {"interval": time, "event": "cycles", "counter-value": value, "status": status}
        for time, (value, status) in enumerate(readings, 1)
    ]
    page.open(start + "".join(json.dumps(row) + "\n" for row in rows) + '{"inter')
    assert page.find(".trace").get_attribute("d").count("M") == 2
    page.press(Keys.TAB, Keys.RIGHT)
    assert page.text(".readout .swatch") == "not counted, as the event did not run"
    page.press(Keys.END)
    assert page.text(".readout .swatch") == "7 (estimate)"


def test_stat_charts_share_a_cursor(page):
    run("stat", "-I", 20, "-e", "task-clock", "-o", page.path, "--format", "html", "sleep", 0.1)
    page.open(page.path.read_text())
    assert page.text("h1 span") == "sleep 0.1"
    assert page.texts("h2")[1].startswith("CPUs utilized")
    first = page.text(".readout .note")
    page.press(Keys.TAB, Keys.END)
    assert page.texts(".readout .note") == [page.text(".readout .note")] * 2 != [first] * 2


def test_every_notice_is_shown_with_its_fix(page, tmp_path):
    stacks = Stacks(tmp_path)
    stacks.recording.lost(5)
    for number in range(1, 7):
        stacks.recording.mmap2(1, number << 20, 0x1000, f"/no/such/<b>{number}")
        stacks.recording.sample(number << 20)
    notices = json.loads(stacks.run("--json", "--children").stdout)["notices"]
    page.open(stacks.run("--format", "html").stdout)
    assert len(notices) > 7 and sorted(page.texts(".warning")) == sorted(
        notice["cause"] + (f"Fix: {notice['fix']}" if notice["fix"] else "") for notice in notices
    )
    assert page.text("summary") == "5 more about symbols"


def test_the_kinds_of_core_are_one_event(page, tmp_path):
    stacks = Stacks(tmp_path, Event("cpu_atom/cycles/"), Event("cpu_core/cycles/"))
    page.open(stacks.add("a", 1, event=0).add("a", 3, event=1).run("--format", "html").stdout)
    assert page.texts("#event option") == ["cycles"]
    assert page.texts(".facts div")[-2:] == ["On cpu_atom25.00%", "On cpu_core75.00%"]
