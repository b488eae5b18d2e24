"""Drives a page in headless Chromium."""

import json
import os

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from support import tool

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1280,900""".split()
ROW_HEIGHT = 22


def start_browser(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for flag in [*FLAGS, f"--user-data-dir={folder}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(tool("chromedriver")), options=options)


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

    def follow_link(self, view):
        self.browser.get("about:blank")
        self.browser.get(f"{self.path.as_uri()}#{view}")
        self.await_paint()

    def fits_a_narrow_screen(self):
        """At 480 px, the tables' names are on the screen, and the page is no wider."""
        screen = {"width": 480, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        script = """return [[...document.querySelectorAll("td.name")]
            .map((cell) => cell.getBoundingClientRect().right), document.body.scrollWidth]"""
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.await_paint()
        edges, width = self.browser.execute_script(script)
        self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        return max(*edges, width) <= 480 and len(edges) > 0

    def check_silence(self):
        """Nothing was logged, and nothing else was fetched."""
        address = self.path.as_uri()
        log = self.browser.get_log("performance")
        assert self.browser.get_log("browser") == []
        requests = {
            event["params"]["request"]["url"]
            for event in (json.loads(entry["message"])["message"] for entry in log)
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"].startswith(address)
        }
        assert requests - {"data:,"} == {address}
