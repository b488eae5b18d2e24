"""The pages in headless Chromium."""

import json
import os
import re

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from page_samples import HOSTILE, PROFILE, false_sharing, on_chip_loads
from perfdata_builder import BASIC, CALLCHAIN, Event
from report_stacks import Stacks
from support import run, tool

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1280,900""".split()
ROW_HEIGHT = 22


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

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def point(self, across, depth):
        canvas = self.find("canvas")
        x = (across - 0.5) * canvas.size["width"]
        y = (depth + 0.5) * ROW_HEIGHT - canvas.size["height"] / 2
        return ActionChains(self.browser, 0).move_to_element_with_offset(canvas, int(x), int(y))

    def frame_at(self, across, depth):
        self.point(across, depth).perform()
        return self.text("#details b")

    def picture(self):
        self.await_paint()
        return self.browser.execute_script("return document.querySelector('canvas').toDataURL()")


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
    assert "45.00%, self 15.00%" in profile.text("#details")
    assert profile.frame_at(0.9, 3) == "draw"
    profile.find("#reset").click()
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
    profile.press(Keys.TAB * 5)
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


def test_event_chooser_and_pruning(page, tmp_path):
    events = [Event(name, config=len(name), sample_type=BASIC | CALLCHAIN) for name in ("a", "bb")]
    stacks = Stacks(tmp_path, *events).add("one", event=events[0])
    stacks.add("two", 10**6, event=events[1]).add("tiny", event=events[1])
    page.open(stacks.run("--format", "html").stdout)
    assert (page.frame_at(0.5, 2), page.text("#pruned")) == ("one", "")
    page.find("#event").send_keys(Keys.DOWN)
    assert page.frame_at(0.4, 2) == "two"
    assert "Frames under 0.005% are left out" in page.text("#pruned")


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
    assert page.texts(".cache-line > span")[2:] == ["thread 10", "thread 11"]
    blocks = page.browser.find_elements(By.CSS_SELECTOR, ".written")
    assert [block.rect["x"] for block in blocks] == pytest.approx(
        [page.find(".track").rect["x"] + page.find(".track").rect["width"] * n / 8 for n in (0, 1)],
        abs=1,
    )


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
    assert page.text(".readout .swatch") == "never-ran"
    page.press(Keys.END)
    assert page.text(".readout .swatch") == "7 (estimate)"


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
