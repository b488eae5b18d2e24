"""script on synthetic recordings."""

import csv
import json
import os
import random
import signal
import subprocess

import pytest

from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, CPU, SOFTWARE, Event, Recording
from script_text import script
from support import run


@pytest.fixture
def two_events(tmp_path):
    clock = Event("cpu-clock", SOFTWARE, sample_type=BASIC | CPU)
    recording = Recording(Event(sample_type=BASIC | CPU | CALLCHAIN), clock)
    recording.comm(10, "demo", time=1)
    recording.mmap2(10, 0x400000, 0x1000, "/missing/demo", 0x2000, time=2)
    recording.sample(0x400030, event=clock, pid=10, cpu=1, time=3_000_000_999, period=9)
    chain = [CONTEXT_USER, 0x400010, 0x400020, 0x99]
    recording.sample(0x400010, pid=10, time=2_000_001_000, period=50, callchain=chain)
    return recording.write(tmp_path / "perf.data")


def test_default_fields_in_time_order(two_events):
    assert script(two_events) == (
        "demo    10 [000]     2.000001:         50    cycles: \n"
        "\t            2010 [unknown] (/missing/demo)\n"
        "\t            2020 [unknown] (/missing/demo)\n"
        "\t              99 [unknown] ([unknown])\n"
        "\n"
        "            demo    10 [001]     3.000000:          9 cpu-clock: "
        "           400030 [unknown] (/missing/demo)\n"
    )


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("-F time --ns", "2.000001000: 3.000000999:"),
        ("-F pid,tid -F +period -F -tid", "10 50 10 9"),
        ("-F Period,CPU", "[000] 50 [001] 9"),
        ("-F hw:period -F sw:event", "50 cpu-clock:"),
        ("-F period -F hw:", "9"),
        ("-F ip --max-stack 2", "2010 2020 400030"),
        ("-F ip -G", "400010 400030"),
        ("-F period -C 1", "9"),
        ("-F period --time ,2.5", "50"),
        ("-F period --pid 11", ""),
    ],
)
def test_choosing_fields_and_samples(two_events, arguments, words):
    assert script(two_events, *arguments.split()).split() == words.split()


@pytest.mark.parametrize(
    "fields, message",
    [
        ("perod", "did you mean period"),
        ("comm,+pid", "not both"),
        ("", "at least one field"),
        ("soft:comm", "not 'soft'"),
        ("+addr", "no 'addr' field; record with -d"),
        ("srcline", "needs ip"),
        ("ip,symoff", "needs sym"),
    ],
)
def test_bad_fields(two_events, fields, message):
    assert message in run("script", "-i", two_events, "-F", fields, status=2).stderr


def test_header(two_events):
    header, _, samples = script(two_events, "--header").partition("# ========\n#\n")
    assert "# cmdline : perf record \n# event : name = cycles\n" in header
    assert samples == script(two_events)


def test_control_characters_stay_visible(tmp_path):
    recording = Recording(Event("a\nb"))
    recording.comm(1, "\x1b[2Jé")
    recording.mmap2(1, 0x1000, 0x1000, "/x\ty")
    recording.sample(0x1000)
    text = script(recording.write(tmp_path / "perf.data"), "-F", "comm,event,ip,dso")
    assert text.split() == ["\\x1b[2Jé", "a\\x0ab:", "1000", "(/x\\x09y)"]


def test_each_of_many_addresses_keeps_its_own_text(tmp_path):
    recording, chance, expected = (
        Recording(Event(sample_type=BASIC | CALLCHAIN)),
        random.Random(1),
        "",
    )
    for pid in (1, 2):
        recording.mmap2(pid, pid << 20, 0x4000, "/a")
        recording.mmap2(pid, (pid << 20) + 0x1000, 0x1000, f"/b{pid}", 0x1000)
    for _ in range(3000):
        pid, offsets = chance.choice([1, 2]), chance.choices(range(0x4800), k=chance.randrange(9))
        recording.sample(pid=pid, callchain=[CONTEXT_USER, *((pid << 20) + at for at in offsets)])
        expected += f"{pid:5} \n"
        for at in offsets:
            path = ["/a", f"/b{pid}", "/a", "/a", None][at >> 12]
            expected += f"\t{at if path else (pid << 20) + at:16x} ({path or '[unknown]'})\n"
        expected += "\n"
    printed = script(recording.write(tmp_path / "perf.data"), "-F", "tid,ip,dso")
    assert printed.split("\n") == expected.split("\n")


def test_json_has_an_object_on_each_line(two_events):
    first, second = map(json.loads, script(two_events, "--json", "--max-stack=2").splitlines())
    unnamed = {"sym": None, "symoff": None, "dso": "/missing/demo"}
    assert second == {
        "comm": "demo", "tid": 10, "cpu": 1, "time_ns": 3_000_000_999, "period": 9,
        "event": "cpu-clock", "ip": "0x400030", **unnamed,
    }  # fmt: skip
    assert first["stack"] == [{"ip": "0x2010", **unnamed}, {"ip": "0x2020", **unnamed}]


def test_csv_has_the_chosen_fields_of_all_events(two_events, tmp_path):
    path = tmp_path / "samples.csv"
    assert (
        script(two_events, "-F", "hw:comm,ip", "-F", "sw:period", "--format", "csv", "-o", path)
        == ""
    )
    assert list(csv.reader(path.open())) == [
        ["comm", "period", "ip", "stack"],
        ["demo", "", "0x400010", "0x2010;0x2020;0x99"],
        ["", "9", "", ""],
    ]
    assert script(two_events, "--format", "text") == script(two_events)
    assert "is for text" in run("script", "-i", two_events, "--json", "--header", status=2).stderr


@pytest.fixture
def task_events(tmp_path):
    recording = Recording(Event(sample_type=BASIC | CPU))
    recording.comm(10, "sh")
    recording.fork(11, 10)
    recording.comm(11, "l\x1bs", exec=True)
    recording.mmap(11, 0x1000, 0x2000, "/a")
    recording.mmap2(11, 0x4000, 0x1000, "/b", 0x3000, inode=(8, 17, 99))
    recording.mmap2(11, 0x5000, 0x1000, "/c", protection=3, flags=1, build_id=bytes(range(20)))
    recording.sample(0x1000, pid=11)
    recording.kernel_record(14, lambda pack: b"", 11, misc=3 << 13)
    recording.kernel_record(15, lambda pack: pack("ii", 11, 12), 10, cpu=1)
    recording.exit(11, 10)
    return recording.write(tmp_path / "perf.data")


def test_task_mmap_and_switch_events(task_events):
    def shown(kind, *more):
        text = script(task_events, f"--show-{kind}-events", "-F", "comm,tid", *more)
        return [line.strip() for line in text.splitlines()]

    sample, build_id = "l\\x1bs      11", bytes(range(20)).hex()
    assert shown("task") == [
        "sh      10 PERF_RECORD_COMM: sh:10/10",
        "sh      11 PERF_RECORD_FORK(11:11):(10:10)",
        f"{sample} PERF_RECORD_COMM exec: l\\x1bs:11/11",
        sample,
        f"{sample} PERF_RECORD_EXIT(11:11):(10:10)",
    ]
    assert shown("mmap") == [
        f"{sample} PERF_RECORD_MMAP 11/11: [0x1000(0x2000) @ 0]: x /a",
        f"{sample} PERF_RECORD_MMAP2 11/11: [0x4000(0x1000) @ 0x3000 08:11 99 0]: r-xp /b",
        f"{sample} PERF_RECORD_MMAP2 11/11: [0x5000(0x1000) @ 0 <{build_id}>]: rw-s /c",
        sample,
    ]
    switch_in = "sh      10 PERF_RECORD_SWITCH_CPU_WIDE IN           prev pid/tid:    11/12"
    assert shown("switch") == [sample, f"{sample} PERF_RECORD_SWITCH OUT preempt", switch_in]
    assert shown("switch", "--pid", "10") == shown("switch", "-C", "1") == [switch_in]


def test_task_events_as_rows(task_events):
    text = script(task_events, "--show-task-events", "-F", "tid,period", "--format=csv")
    assert text.splitlines()[:5] == [
        "tid,period,event,details",
        "10,,PERF_RECORD_COMM,sh:10/10",
        "11,,PERF_RECORD_FORK,(11:11):(10:10)",
        "11,,PERF_RECORD_COMM,exec: l\\x1bs:11/11",
        "11,1,cycles,",
    ]


def test_says_that_no_switches_were_recorded(two_events):
    assert (
        "has no context switches" in run("script", "-i", two_events, "--show-switch-events").stderr
    )


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("action, status", [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 0)])
def test_closed_pipe_is_quiet(two_events, action, status, form):
    reader, writer = os.pipe()
    os.close(reader)
    result = run(
        "script", "-i", two_events, "-F", "time", "--format", form, stdout=writer, status=status,
        stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGPIPE, action),
    )  # fmt: skip
    os.close(writer)
    assert result.stderr == ""


@pytest.mark.parametrize("form", ["text", "csv"])
def test_full_disk_is_an_error(two_events, form):
    with open("/dev/full", "w") as full:
        result = run(
            "script",
            "-i",
            two_events,
            "--format",
            form,
            stdout=full,
            stderr=subprocess.PIPE,
            status=2,
        )
    assert "No space left" in result.stderr
