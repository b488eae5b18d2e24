"""script on synthetic recordings."""

import os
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


@pytest.mark.parametrize("action, status", [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 0)])
def test_closed_pipe_is_quiet(two_events, action, status):
    reader, writer = os.pipe()
    os.close(reader)
    result = run(
        "script", "-i", two_events, "-F", "time", stdout=writer, stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, action), status=status,
    )  # fmt: skip
    os.close(writer)
    assert result.stderr == ""


def test_full_disk_is_an_error(two_events):
    with open("/dev/full", "w") as full:
        result = run("script", "-i", two_events, stdout=full, stderr=subprocess.PIPE, status=2)
    assert "No space left" in result.stderr
