"""What the commands that read a recording say when filters leave things out, and cgroups."""

import pytest
from binaries import addresses, build, map_code
from perfdata_builder import BASIC, CALLCHAIN, CGROUP, CONTEXT_USER, CPU, Event, Recording
from report_stacks import Stacks, body
from support import run


@pytest.fixture
def stacks(tmp_path):
    made = Stacks(tmp_path, Event(sample_type=BASIC | CPU | CGROUP))
    for number, path in enumerate(["/", "/web", "/web/pod", "/website"]):
        made.recording.cgroup(number + 1, path)
    made.recording.comm(2, "other")
    made.recording.mmap2(2, 0x400000, 0x1000, "/no/such/program")
    for number in range(4):
        made.add("a", 1 << number, cgroup=number + 1)
    made.recording.sample(0x400010, period=16, pid=2, cgroup=99)
    return made


def command(name, stacks, *options):
    words = stacks.arguments()
    return run(name, *([words[1], *words[1:]] if name == "diff" else words), *options, status=None)


@pytest.mark.parametrize("name", ["report", "script", "diff"])
@pytest.mark.parametrize(
    "option",
    ["--comms=x", "--pid=9", "--cpu=9", "--dsos=x", "--symbols=x", "--time=9,", "--cgroups=x"],
)
def test_a_filter_that_leaves_nothing_says_so(stacks, name, option):
    assert f"passes the filters ({option.split('=')[0]})" in command(name, stacks, option).stderr


@pytest.mark.parametrize("name", ["report", "script", "diff"])
def test_nothing_is_said_of_what_a_filter_removed(stacks, name):
    assert "/no/such/program" in command(name, stacks).stderr
    for option in "--comms=demo", "--pid=1", "--dsos=[kernel.kallsyms]", "--cgroups=web":
        assert command(name, stacks, option).stderr == "", option


def test_the_share_of_broken_stacks_is_of_the_binaries_that_are_kept(tmp_path):
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    recording.mmap2(1, 0x400000, 0x1000, "/no/such/whole")
    recording.mmap2(1, 0x500000, 0x1000, "/no/such/cut")
    recording.sample(0x400100, callchain=[CONTEXT_USER, 0x400100, 0x400200])
    for _ in range(3):
        recording.sample(0x500100, callchain=[CONTEXT_USER, 0x500100, 0x7])
    path = recording.write(tmp_path / "perf.data")
    assert "75% of the user stacks look" in run("report", path).stderr
    assert "100% of the user stacks look" in run("report", path, "--dsos=cut").stderr
    assert "look broken" not in run("report", path, "--dsos=whole").stderr


def test_the_share_of_broken_stacks_is_of_the_symbols_that_are_kept(tmp_path):
    recording = Recording(Event(sample_type=BASIC | CALLCHAIN))
    program = build(tmp_path / "app")
    base = map_code(recording, program)
    work, main = (base + addresses(program)[name] + 1 for name in ("work", "main"))
    recording.sample(work, callchain=[CONTEXT_USER, work, main])
    for _ in range(3):
        recording.sample(main, callchain=[CONTEXT_USER, main, 0x7])
    path = recording.write(tmp_path / "perf.data")
    assert "100% of the user stacks look" in run("report", path, "--symbols=main").stderr
    assert "look broken" not in run("report", path, "--symbols=work").stderr


def test_cgroup_is_a_sort_key(stacks):
    rows = [("[unknown]", 16), ("/website", 8), ("/web/pod", 4), ("/web", 2), ("/", 1)]
    assert stacks.table("cgroup") == rows


@pytest.mark.parametrize(
    "cgroups, period",
    [("/web", 6), ("web/", 6), ("/sys/fs/cgroup/web", 6), ("web/pod,website", 12), ("/", 15)],
)
def test_a_cgroup_brings_those_below_it(stacks, cgroups, period):
    assert stacks.events("--cgroups", cgroups)[0]["period"] == period
    lines = body(command("script", stacks, "--cgroups", cgroups, "-F", "period").stdout)
    assert sum(map(int, lines)) == period


@pytest.mark.parametrize("option", ["--sort=cgroup", "--cgroups=web"])
def test_cgroups_that_were_not_recorded(tmp_path, option):
    assert "record with --all-cgroups" in Stacks(tmp_path).add("a").run(option, status=2).stderr


@pytest.mark.parametrize("character", "\u202e\u2066\u200f\u061c\u2028")
@pytest.mark.parametrize(
    "words",
    ["script", "diff", "report", "report --format=csv", "report --format=folded", "report --json"],
)
def test_no_name_can_reorder_a_line(tmp_path, words, character):
    name, *options = words.split()
    text = command(name, Stacks(tmp_path).add(f"left{character}right"), *options).stdout
    assert "left\\" in text and character not in text


def test_one_very_long_symbol_pads_no_other_line(tmp_path):
    stacks = Stacks(tmp_path).add("short").add("x" * 400)
    lines = stacks.run("--sort", "sym,comm", "-g", "none").stdout.splitlines()
    assert sum(len(line) > 80 for line in lines) == 1


@pytest.mark.parametrize("group", ["mem", "c2c"])
def test_an_input_belongs_to_report(group):
    message = run(group, "-i", "perf.data", status=2).stderr
    assert f"{group} report -i" in message and "record" not in message
