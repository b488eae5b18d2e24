"""The pages of `mem report` and `c2c report`."""

import re

import pytest
from selenium.webdriver.common.by import By

from page_samples import false_sharing, on_chip_loads
from support import FIXTURES, ROOT, run, strict_json

GUESTS = [FIXTURES / "x86-guest" / f"{cpu}-sharing.data" for cpu in ("broadwell", "zen4")]
of_each_driver = pytest.mark.parametrize("path", GUESTS, ids=lambda path: path.stem)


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


def text_tables(text):
    """The first event's, as lists of rows of cells."""
    blocks = text.split("# Samples:")[1].split("\n\n")[1:]
    return [
        [re.split(" {2,}", line.strip()) for line in block.splitlines()[1:] if line[0] != "#"]
        for block in blocks
    ]


@of_each_driver
def test_a_drivers_levels_and_objects_are_those_of_the_text(page, path):
    levels, objects, *_ = text_tables(run("mem", "report", "-i", path, "-n").stdout)
    page.open(run("mem", "report", "-i", path, "--format", "html").stdout)
    assert len(levels) > 2 and page.rows("#levels") == levels
    assert page.rows("#objects")[:5] == objects[:5] and objects[0][-1] == "crowded"
    # IBS measures only misses.
    waits = [row[0] if row[0] != "-" else "not measured" for row in levels if row[-2] == "LOAD"]
    assert page.texts("#levels .bar.series1") == waits
    assert page.fits_a_narrow_screen()


def test_an_object_narrows_the_tables_of_memory(page):
    page.open(run("mem", "report", "-i", GUESTS[0], "--format", "html").stdout)
    whole = page.rows("#code")
    page.choose("#objects", "crowded")
    page.go("refresh")
    assert page.rows("#code") == [row for row in whole if row[-1] == "crowded"] != whole
    assert sorted(row[-1] for row in page.rows("#fields")) == ["crowded.left", "crowded.right"]
    assert page.text("#levels .note") == "Not narrowed by object."
    page.reveal(".chip").click()
    assert page.rows("#code") == whole


@of_each_driver
def test_a_drivers_hitms_are_those_of_the_report(page, path):
    report = ["c2c", "report", "-i", path]
    line = strict_json(run(*report, "--json").stdout)["lines"][0]
    shares = re.findall(r"^ +\d+ +8 +([\d.]+)%", run(*report).stdout, re.MULTILINE)
    page.open(run(*report, "--format", "html").stdout)
    assert page.texts(".field") == ["left", "right"]
    assert page.texts(".line th")[5] == "Local HITM"
    for row, offset, share in zip(page.rows(".line"), line["offsets"], shares, strict=True):
        (thread,) = offset["threads"]
        assert float(row[2][:-1]) == pytest.approx(float(share), abs=0.06)
        assert row[3:6] == [
            str(n) for n in (offset["reads"], offset["writes"], offset["hitm"]["local"])
        ]
        assert row[-2] == f"share {thread['tid']} writes"
    assert page.fits_a_narrow_screen()


def test_fields_of_a_type_in_a_namespace_keep_their_own_names(browser):
    script = (ROOT / "web/cache_line.js").read_text()
    offset = {"field": "server::connection_statistics.bytes", "object": "server::stats"}
    call = f"{script}; return shortName(...arguments)"
    assert browser.execute_script(call, offset, {"object": "server::stats"}) == "bytes"
