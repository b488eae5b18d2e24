"""Choosing spans of time, and finding the ones that stand out."""

import random

import pytest
from report_stacks import Stacks
from support import run, strict_json

SECOND = 10**9


@pytest.mark.parametrize(
    "text, seconds",
    [
        ("102,104", [2, 3, 4]),
        ("+2,+4", [2, 3, 4]),
        ("+8.5s,", [9, 10]),
        (",+1", [0, 1]),
        ("109,110 100,101 101,102", [0, 1, 2, 9, 10]),
        ("20%/2", [2, 3]),
        ("20%", [0, 1]),
        ("10%/1,10%/10", [0, 9, 10]),
        ("0%-10%,45.5%-70%", [0, 5, 6]),
    ],
)
def test_the_forms_of_a_span(tmp_path, text, seconds):
    stacks = Stacks(tmp_path)
    for second in range(11):
        stacks.add(f"at{second}", time=(100 + second) * SECOND)
    assert {row[0] for row in stacks.table("symbol", "--time", text)} == {f"at{n}" for n in seconds}


@pytest.mark.parametrize(
    "text", ["10%/11", "10%/0", "30%-20%", "101%", "+2,+1", "1,2,3", "1,5%", ""]
)
def test_a_wrong_span(tmp_path, text):
    assert "--time" in Stacks(tmp_path).add("main").run("--time", text, status=2).stderr


def test_offsets_need_a_file(tmp_path):
    data = Stacks(tmp_path).add("main").recording.to_bytes(pipe=True)
    assert (
        b"needs a file"
        in run("script", "-i", "-", "--time", "+1,", input=data, text=False, status=2).stderr
    )


def steady_load(folder, spike):
    chance, stacks = random.Random(1), Stacks(folder)
    for tick in range(6000):
        usual = chance.choices(["parse", "reply", "hash", "rare"], [50, 30, 19, 1])[0]
        stacks.add("rehash" if tick in spike and tick % 4 else usual, time=SECOND + tick * 10**6)
    return stacks.run("--spikes", "--json", "--sort", "symbol")


def test_a_spike_and_what_grew_in_it(tmp_path):
    (row,) = strict_json(steady_load(tmp_path, range(2300, 2500)).stdout)["spikes"]
    assert (row["from"], row["until"], row["symbol"]) == (3.3, 3.5, "rehash")
    assert (row["percent"], row["usual_percent"]) == (75, 0)


def test_steady_load_has_none(tmp_path):
    result = steady_load(tmp_path, [])
    assert strict_json(result.stdout)["spikes"] == [] and "no slice" in result.stderr


def test_too_few_slices_are_no_all_clear(tmp_path):
    assert "--time-quantum" in Stacks(tmp_path).add("main").run("--spikes").stderr
