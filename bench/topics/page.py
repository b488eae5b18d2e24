"""The page of `report` on a parallel build, in headless Chromium."""

import os
import statistics
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

import corpus
from harness import PMUKIT, BenchmarkError, Report, Result, median_seconds

ROUNDS = 3
FLAGS = "--headless --disable-gpu --disable-background-networking --window-size=1280,900".split()
# Both give the milliseconds until the next frame has been drawn.
AWAIT_FRAME = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"
CLICK = """const [selector, done] = arguments, start = performance.now();
    document.querySelector(selector).click();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)))"""
CLICKS = [
    "#rows td:nth-child(4) button",
    "#clear",
    "#rows td:last-child button",
    "#invert",
    "#clear",
    "#invert",
    ".lane-names button",
    "#clear",
]


def explore(page: Path) -> tuple[str, float, float]:
    """Its samples, and milliseconds to open it and for the slowest change of the selection."""
    options = webdriver.ChromeOptions()
    options.arguments.extend(FLAGS + ["--no-sandbox"] * (os.geteuid() == 0))
    opening: list[float] = []
    clicking: list[list[float]] = []
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        for _ in range(ROUNDS):
            browser.get("about:blank")
            browser.get(page.as_uri())
            opening.append(browser.execute_async_script(AWAIT_FRAME))
            if not browser.find_elements("css selector", "#rows td"):
                raise BenchmarkError("the page has no rows")
            clicking.append([browser.execute_async_script(CLICK, each) for each in CLICKS])
        samples = browser.find_element("css selector", ".facts dd").text
    slowest = max(statistics.median(each) for each in zip(*clicking))
    return samples, statistics.median(opening), slowest


def measure() -> Report:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "build.html")
        command = [PMUKIT, "report", "-i", corpus.recording("large-build"), "-o", str(page)]
        (seconds,) = median_seconds([command], ROUNDS, 0)
        samples, opening, clicking = explore(page)
        results = [
            Result(
                "A parallel build: the page's size", "MB", page.stat().st_size / 1e6, ceiling=10
            ),
            Result("Writing it", "s", seconds, ceiling=2),
            Result("Opening it", "s", opening / 1000, ceiling=1),
            Result("The slowest change of selection", "ms", clicking, ceiling=100),
        ]
    method = f"{samples} stacks, in headless Chromium with no GPU; medians of {ROUNDS} rounds."
    return Report(results, method)
