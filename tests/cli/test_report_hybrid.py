"""Recordings from a CPU with several kinds of core, which has an event for each kind."""

import gzip

import pytest
from perfdata_builder import BASIC, CALLCHAIN, RAW_EVENT, Event
from report_stacks import Stacks, body
from support import run, run_json

FLAT = ("--no-children", "-g", "none", "--sort")


def hybrid(folder, *names):
    return Stacks(folder, *(Event(name, sample_type=BASIC | CALLCHAIN) for name in names))


@pytest.fixture
def stacks(tmp_path):
    """The small cores come first, with the fewest samples. Another event lies between the two."""
    made = hybrid(tmp_path, "cpu_atom/cycles/P", "faults", "cpu_core/cycles/P")
    made.add("main;small", 10, event=0).add("main;both", 30, event=0).add("main", 7, event=1)
    return made.add("main;both", 60, event=2).add("main;big", 100, event=2)


def words(lines):
    return [" ".join(line.split()) for line in lines]


def test_the_table_adds_the_kinds_up(stacks):
    text = stacks.run(*FLAT, "sym").stdout
    assert "# Samples: 4  of event 'cycles:P'\n# Event count (approx.): 200\n" in text
    assert "20.00% on cpu_atom, 80.00% on cpu_core" in text
    assert words(body(text)) == [
        "50.00% [k] big",
        "45.00% [k] both",
        "5.00% [k] small",
        "100.00% [k] main",
    ]
    assert words(stacks.lines("-s", "sym", "-g", "folded,0")[:2]) == [
        "100.00% 0.00% [k] main",
        "50.00% main;big",
    ]


def test_the_kind_of_core_is_a_sort_key(stacks):
    assert words(stacks.lines(*FLAT, "sym,core", "-S", "both")) == [
        "30.00% [k] both cpu_core",
        "15.00% [k] both cpu_atom",
    ]


def test_programs_get_the_recorded_events_unless_they_ask(stacks):
    def periods(*options):
        return [(event["name"], event["period"]) for event in stacks.events(*options)]

    assert periods() == [("cpu_atom/cycles/P", 40), ("faults", 7), ("cpu_core/cycles/P", 160)]
    assert periods("--hybrid-merge") == [("cycles:P", 200), ("faults", 7)]
    assert "cpu_atom/cycles/P,75.00," in stacks.run("--format", "csv").stdout
    assert stacks.run("--no-merge").stdout.count("# Samples") == 3


def test_exports(stacks):
    folded = ("--format", "folded")
    assert stacks.lines(*folded) == ["demo;main;big 100", "demo;main;both 90", "demo;main;small 10"]
    assert stacks.lines(*folded, "--event", "cycles") == stacks.lines(*folded)
    small = stacks.lines(*folded, "--event", "cpu_atom/cycles/P")
    assert small == ["demo;main;both 30", "demo;main;small 10"]
    assert '"cores": {"cpu_atom": 40, "cpu_core": 160}' in stacks.run("--format", "html").stdout
    profile = gzip.decompress(stacks.run("--format", "pprof", text=False).stdout)
    assert b"cpu_atom/cycles/P" in profile and b"cycles:P" in profile
    assert b"\x12\x04\x00\x00\x64\x64" in profile  # big's values: 100 on cpu_core, and in the sum


@pytest.mark.parametrize(
    "names, merged",
    [
        (["cpu_core/cycles:ppp/", "cpu_atom/cycles:pp/", "cpu_lowpower/cycles/"], 1),
        (["armv8_cortex_a53/cycles/u", "armv8_cortex_a72/cycles/u"], 1),
        (["cpu_core/cycles/u", "cpu_atom/cycles/k"], 2),
        (["cpu_core/cycles/", "cpu_core/cycles/", "cpu_atom/cycles/"], 2),
        (["cpu_core/event=0xd1,umask=4/", "cpu_atom/event=0xd1,umask=4/"], 2),
        (["cpu_core/r4d1/", "cpu_atom/r4d1/"], 2),
        (["uncore_imc_0/reads/", "uncore_imc_1/reads/"], 2),
    ],
)
def test_only_one_named_event_on_different_cores_is_merged(tmp_path, names, merged):
    assert len(hybrid(tmp_path, *names).add("a").events("--hybrid-merge")) == merged


def test_a_name_without_its_pmu(tmp_path):
    stacks = Stacks(tmp_path, Event("loads", RAW_EVENT, 1), Event("loads", 10, 2))
    stacks.recording.pmus = {"cpu_core": RAW_EVENT, "cpu_atom": 10}
    stacks.add("a", 1, event=0).add("a", 2, event=1)
    assert stacks.table("core", "--hybrid-merge") == [("cpu_atom", 2), ("cpu_core", 1)]


def test_other_recordings_have_no_kinds_of_core(tmp_path):
    result = Stacks(tmp_path).add("a").run("--sort", "core", status=2)
    assert "do not name a kind of core" in result.stderr


def test_work_that_moves_between_the_kinds_is_no_change(tmp_path):
    sides = [hybrid(tmp_path, "cpu_atom/cycles/", "cpu_core/cycles/") for _ in range(2)]
    before = sides[0].add("a", 50, event=0).recording.write(tmp_path / "before")
    paths = [before, *sides[1].add("a", 50, event=1).arguments()[1:]]
    assert "50 50 ~ +0 +0.0% [total]" in words(body(run("diff", *paths).stdout))
    assert run_json("diff", *paths, "--hybrid-merge")["events"][0]["name"] == "cycles"
