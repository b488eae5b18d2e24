"""The pages of `mem report` and `c2c report`."""

import pytest
from selenium.webdriver.common.by import By

from page_samples import false_sharing, on_chip_loads
from support import run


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
