import json
import re
from pathlib import Path

import pytest
from support import run, run_json, shared, write_tree

DEVICES = "sys/bus/event_source/devices"


def events(cpu, *arguments):
    return run_json("list", "--cpu", cpu, *arguments)


def names(cpu, *arguments):
    return [event["name"] for event in events(cpu, *arguments)]


def spellings(cpu, *arguments):
    return {event[key] for event in events(cpu, *arguments) for key in ("name", "alias")} - {None}


@pytest.fixture
def toy(tmp_path):
    """A CPU of our own, so that descriptions are the same in every build."""
    entries = [
        {"BriefDescription": "Widgets made", "PublicDescription": "Counts gizmos too."},
        {"BriefDescription": "Widgets lost \x1b[31m", "Errata": "TOY1", "PEBS": "2"},
        {"BriefDescription": "Old widgets", "Deprecated": "1"},
    ]
    for code, (entry, name) in enumerate(zip(entries, ["TOY.MADE", "TOY.LOST", "TOY.OLD"]), 1):
        entry.update(EventName=name, EventCode=hex(code))
    files = {
        "x86/mapfile.csv": "Family-model,Version,Filename,EventType\n"
        "GenuineIntel-6-FE,v1,toy,core\n",
        "x86/toy/floating-point.json": json.dumps(entries),
    }
    run("catalog", "import", write_tree(tmp_path / "toy", files))
    return "toy"


def test_json_follows_the_contract():
    listed = events("power7")
    assert all(isinstance(e[key], str) for e in listed for key in ("name", "pmu", "description"))
    assert sum(event["name"].startswith("PM_") for event in listed) == 547


def test_zec12_has_63_counters_and_two_generic_events():
    assert [event["pmu"] for event in events("zec12", "pmu")] == ["cpum_cf"] * 63
    assert spellings("zec12", "hw", "cache") == {"cycles", "cpu-cycles", "instructions"}


def test_generic_and_cache_events_are_those_the_cpu_has():
    assert len(names("power7", "hw")) == 8
    assert "stalled-cycles-frontend" in spellings("power7", "hw")
    assert "stalled-cycles-frontend" not in spellings("broadwell", "hw")
    assert "node-loads" in names("broadwell", "cache")
    assert "node-loads" not in names("power7", "cache")


def test_class_words_add_up():
    assert names("power7", "SW", "hw") == names("power7", "hw") + names("power7", "software")
    assert {"task-clock", "duration_time"} <= set(names("power7", "sw"))


@pytest.mark.parametrize(
    "words, expected",
    [
        (["toy."], ["TOY.LOST", "TOY.MADE"]),
        (["WIDGETS"], ["TOY.LOST", "TOY.MADE"]),
        (["widgets", "made"], ["TOY.MADE"]),
        (["gizmo"], ["TOY.MADE"]),
        (["t?y.l*"], ["TOY.LOST"]),
        (["*widgets*lost*"], ["TOY.LOST"]),
        (["widgets*"], []),
        (["--deprecated", "toy.old"], ["TOY.OLD"]),
        (["--topic", "Floating-Point"], ["TOY.LOST", "TOY.MADE"]),
        (["--topic", "floating", "lost"], ["TOY.LOST"]),
        (["--topic", "oat"], []),
    ],
)
def test_search(toy, words, expected):
    assert names(toy, *words) == expected


def test_text_is_grouped_aligned_and_safe(toy):
    heading, *lines = run("list", "--cpu", toy, "toy.").stdout.splitlines()
    assert re.fullmatch(r"floating.point \(cpu\):", heading)
    assert lines == ["  TOY.LOST  Widgets lost \\x1b[31m", "  TOY.MADE  Widgets made"]


def test_long_shows_the_details(toy):
    text = run("list", "--cpu", toy, "--long", "toy.").stdout
    for line in ("details +Counts gizmos", "encoding +event=0x2", "errata +TOY1", "precise +req"):
        assert re.search(line, text)


@pytest.mark.parametrize(
    "words, hint",
    [
        (["toy.mede"], "did you mean TOY.MADE"),
        (["toy.old"], "--deprecated"),
        (["--topic", "nonsense"], "the topics are "),
    ],
)
def test_no_match_says_so(toy, words, hint):
    result = run("list", "--cpu", toy, *words)
    assert result.stdout == ""
    assert "no event of toy matches" in result.stderr and hint in result.stderr
    assert events(toy, *words) == []


def test_approximate_events_are_marked():
    assert re.search(r"mem-loads +\[approximate\]", run("list", "--cpu", "power8", "mem-").stdout)
    exact = [event for event in events("broadwell", "mem-loads") if event["name"] == "mem-loads"]
    assert [event["approximation"] for event in exact] == [None]


def test_uncore_instances_are_shown_once(tmp_path):
    files = {"proc/cpuinfo": "processor : 0\nvendor_id : Unknown\n"}
    for instance in range(3):
        pmu = f"{DEVICES}/uncore_toy_{instance}"
        files[f"{pmu}/type"] = str(20 + instance)
        files[f"{pmu}/cpumask"] = "0"
        files[f"{pmu}/format/event"] = "config:0-7"
        files[f"{pmu}/events/reads"] = "event=0x4"
    root = write_tree(tmp_path, files)
    (event,) = run_json("list", "--sysroot", root, "uncore_toy")
    assert (event["event"], event["instances"]) == ("uncore_toy/reads/", 3)
    assert len(run_json("encode", "--sysroot", root, event["event"])) == 3


def test_a_pmu_that_the_live_machine_hides_is_marked():
    if "GenuineIntel" not in (cpuinfo := Path("/proc/cpuinfo").read_text()):
        if "AuthenticAMD" not in cpuinfo:
            pytest.skip("needs an x86 machine")
    if list(Path("/", DEVICES).glob("cpu*")):
        pytest.skip("needs a machine with no PMU")
    result = run("list", "inst_retired.any", env={"PERF_CPUID": "GenuineIntel-6-3D-4"})
    assert "(cpu) [not exposed on this machine]:" in result.stdout
    assert "not exposed" not in run("list", "--cpu", "broadwell").stdout


@pytest.mark.parametrize("cpu", ["power7", "power8", "broadwell", "zec12"])
def test_every_listed_core_event_encodes(cpu):
    listed = [event["event"] for event in events(cpu) if not event["pmu"].startswith("uncore")]
    assert len(run_json("encode", "--cpu", cpu, *listed)) == len(listed)


def test_the_power7_model_lists_what_the_driver_does():
    def listed(*machine):
        found = run_json("list", *machine, "pmu")
        return {event["name"].lower() for event in found if event["pmu"] == "cpu"}

    assert listed("--sysroot", shared("machines/qemu-power7")) == listed("--cpu", "power7")


def test_tracepoints_come_from_tracefs(tmp_path):
    files = {
        "proc/cpuinfo": "processor : 0\n",
        "sys/kernel/tracing/events/sched/sched_switch/id": "7\n",
        "sys/kernel/tracing/events/irq/softirq_entry/id": "8\n",
    }
    listed = run_json("list", "--sysroot", write_tree(tmp_path, files), "sched:*")
    assert [(event["name"], event["pmu"]) for event in listed] == [
        ("sched:sched_switch", "tracepoint")
    ]


def test_asking_for_tracepoints_that_cannot_be_read_is_an_error():
    assert "trace" in run("list", "--cpu", "power8", "tracepoint", status=2).stderr


def test_cpus():
    models = {model["name"]: model for model in run_json("list", "--cpus")}
    assert {"power7", "power8", "broadwell", "broadwellx", "broadwellde", "cf_zec12"} <= set(models)
    assert models["power7"] == {
        "name": "power7",
        "arch": "powerpc",
        "events": 547,
        "metrics": 0,
        "ids": ["0x00(3f|4a)[[:xdigit:]]{4}"],
    }
    header, row = run("list", "--cpus", "POWER7").stdout.splitlines()
    assert header.startswith("Model") and row.split()[:4] == ["power7", "powerpc", "547", "0"]
    assert run_json("list", "--cpus", "nonsense") == []
    assert "--cpus" in run("list", "--cpus", "--cpu", "power7", status=2).stderr
