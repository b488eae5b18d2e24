"""The page of `stat -I`."""

import json

from selenium.webdriver import Keys

from support import FIXTURES, run


def with_data(html, lines):
    return html[: html.index('id="data">')] + 'id="data">' + lines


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
    traces = [page.find(f".trace{kind}") for kind in (":not(.scaled)", ".scaled")]
    assert [trace.get_attribute("d").count("H") for trace in traces] == [1, 1]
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


def test_events_with_no_values_are_one_notice(page):
    run("stat", "-I", 20, "-e", "duration_time", "--format", "html", "-o", page.path, "true")
    html = page.path.read_text()
    heading = {"subject": "all CPUs", "command": "make -j2", "interval_ms": 20}
    absent = {"interval": 1, "counter-value": "<not supported>", "reason": "there is no PMU"}
    rows = [heading, *({**absent, "event": name} for name in ("cycles", "branches"))]
    page.open(with_data(html, "".join(json.dumps(row) + "\n" for row in rows)))
    assert page.texts(".warning") == ["No values for cycles, branches: there is no PMU"]
    assert (page.text("h1 span"), page.texts(".chart")) == ("all CPUs, during make -j2", [])


def test_a_drivers_scaled_counts_are_dashed_and_give_their_coverage(page):
    lines = (FIXTURES / "x86-guest/broadwell-multiplexed.jsonl").read_text()
    pinned, scaled = map(json.loads, lines.splitlines()[1:3])
    run("stat", "-I", 20, "-e", "duration_time", "--format", "html", "-o", page.path, "true")
    page.open(with_data(page.path.read_text(), lines))
    counts = [f"{float(row['counter-value']):,.0f}" for row in (pinned, scaled)]
    assert page.texts(".readout .swatch")[:3] == [
        counts[0],
        f"{counts[1]} (estimate, counted {scaled['pcnt-running']}% of the time)",
        f"{round(scaled['metric-value'], 2):g} (estimate)",
    ]
    charts = page.browser.find_elements("css selector", ".chart")
    assert [len(chart.find_elements("css selector", ".scaled")) for chart in charts[:2]] == [0, 1]
    assert "branch-misses % of all branches" in page.texts("h2")
    # The command slept through one interval.
    assert page.find(".trace").get_attribute("d").count("M") == 2
    assert "never-ran" not in page.find("body").text
