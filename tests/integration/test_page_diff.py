"""The page of `diff`."""

import pytest

from report_stacks import Stacks
from support import run, run_json

COLOR_AT = """const [across, depth] = arguments;
    const canvas = document.querySelector("#flame canvas");
    const pixel = new OffscreenCanvas(1, 1).getContext("2d");
    pixel.drawImage(canvas, -Math.round(across * canvas.width), -(depth * 22 + 1));
    return [...pixel.getImageData(0, 0, 1, 1).data]"""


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
    pixels = [page.browser.execute_script(COLOR_AT, across, 3) for across in (0.05, 0.4, 0.9)]
    # Red less blue: a change within the sampling error has no colour.
    gone, kept, new = (red - blue for red, _, blue, _ in pixels)
    assert gone < kept == 0 < new
    page.point(0.05, 3).click().perform()
    assert "30 cycles before, 0 cycles after, -100.0%" in page.text("#details")
    assert [row[-1] for row in page.rows()] == ["gone"]
    assert page.fits_a_narrow_screen()


def test_waits_are_charged_as_in_the_text(page, tmp_path):
    paths = [tmp_path / "short.data", tmp_path / "long.data"]
    for path, seconds in zip(paths, (0.05, 0.3)):
        run("record", "--off-cpu", "-o", path, "--", "sleep", seconds)
    heaviest = run_json("diff", "--wall", *paths)["events"][0]["rows"][0]
    page.open(run("diff", "--wall", *paths, "--format", "html").stdout)
    _, after, _, _, state, binary, _ = page.rows()[0]
    number, unit = after.split()
    nanoseconds = float(number) * {"s": 1e9, "ms": 1e6}[unit]
    assert nanoseconds == pytest.approx(heaviest["period_after"], rel=0.01)
    assert (state, binary) == (heaviest["state"] or "running", heaviest["dso"])
