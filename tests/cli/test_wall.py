"""record --off-cpu and report --wall, on a program that says how long it waited."""

import contextlib
import gzip
import os
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from binaries import build
from perfdata_builder import BASIC, CALLCHAIN, SOFTWARE, Event
from report_stacks import Stacks
from support import FIXTURES, PMUKIT, execute, program, run, run_json, strict_json, tool

MS = 10**6
PHASES = {"compute": None, "long_sleep": "sleep", "short_sleeps": "sleep", "await_mutex": "lock"}


def rows(path, keys, *arguments, value="period"):
    (event,) = run_json("report", "--wall", "-i", path, "--sort", keys, *arguments)["events"]
    names = keys.split(",")
    return Counter({tuple(row[name] for name in names): row[value] for row in event["rows"]})


def check_phases(path, printed, points):
    truth = {name: int(took) for name, took in map(str.split, printed.splitlines())}
    only = ["--comms", "four_waits", "--children"]
    found = rows(path, "symbol", *only, value="children_period")
    states = rows(path, "symbol,state", *only, value="children_period")
    for name, state in PHASES.items():
        assert abs(found[name,] - truth[name]) < sum(truth.values()) * points / 100, (name, found)
        blocked = {key[1]: n for key, n in states.items() if key[0] == name and key[1][:3] != "run"}
        assert not state or max(blocked, key=blocked.get) == state


def needs_wake_ups():
    if os.geteuid() or not Path("/sys/kernel/tracing/events/sched").exists():
        pytest.skip("needs root and tracefs")


@pytest.fixture(scope="module", params=[[], ["-g"]], ids=["dwarf", "frame pointers"])
def recorded(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("wall") / "perf.data"
    words = ["record", "--off-cpu", "-N", "-m", "16M" if not os.geteuid() else "512K", "-o", path]
    return path, run(*words, *request.param, program("four_waits"), 400).stdout


def test_each_phase_has_its_time(recorded):
    check_phases(*recorded, points=5 if os.geteuid() else 2)


def test_running_and_waiting_have_one_root(recorded):
    words = ["--wall", "-i", recorded[0], "--comms", "four_waits", "--format", "folded"]
    stacks = run("report", *words).stdout.splitlines()
    roots = Counter()
    for stack in stacks:
        if ";main;" in stack:
            roots[stack.split(";main;")[0]] += int(stack.split()[-1])
    assert roots.most_common(1)[0][1] > 0.95 * roots.total(), roots


def test_each_phase_has_its_time_without_privilege(unprivileged):
    workload = unprivileged.copy(program("four_waits"))
    result = unprivileged.run("record", "--off-cpu", "-N", "-F", 200, "-o", "wall", workload, 400)
    check_phases(unprivileged.folder / "wall", result.stdout, points=5)
    if "stacks at a switch" in result.stderr:
        notices = run_json("report", "--wall", "-i", unprivileged.folder / "wall")["notices"]
        assert any(n["kind"] == "estimate" and "/proc" in n["cause"] for n in notices)


def test_the_holder_of_the_lock_is_named(recorded):
    needs_wake_ups()
    only = ["--comms", "four_waits", "--state", "lock"]
    ((waker, stack), _), *_ = rows(recorded[0], "waker,waker_stack", *only).most_common()
    assert waker == "holder" and "hold_mutex" in stack
    only[-1] = "sleep"
    assert rows(recorded[0], "waker", *only).most_common(1)[0][0][0] in ("[interrupt]", "[softirq]")


def test_idle_threads_count_and_can_be_left_out(recorded):
    found = rows(recorded[0], "comm,state")
    assert found["idle", "network"] > 1500 * MS
    assert ("idle",) not in rows(recorded[0], "comm", "--no-idle=2")
    assert ("four_waits",) in rows(recorded[0], "comm", "--no-idle=2")


def test_the_other_formats(recorded, tmp_path):
    report = ["report", "--wall", "-i", recorded[0]]
    folded = run(*report, "--format", "folded").stdout.splitlines()
    assert any(";long_sleep;" in line and ";[sleep] " in line for line in folded)
    assert sum(int(line.split()[-1]) for line in folded) == rows(recorded[0], "comm").total()
    run(*report, "--format", "pprof", "-o", tmp_path / "wall.pb.gz")
    profile = gzip.decompress((tmp_path / "wall.pb.gz").read_bytes())
    assert all(word in profile for word in (b"wall-time", b"nanoseconds", b"state", b"lock"))
    assert "[lock]" in run(*report, "--format", "html").stdout
    (event,) = run_json("diff", "--wall", recorded[0], recorded[0])["events"]
    waits = {(row["symbol"], row["state"]) for row in event["rows"]}
    assert {(name, state) for name, state in PHASES.items() if state} < waits
    assert "--wall" in run("report", "-i", recorded[0], "--no-children", "-g", "none").stderr


def test_perf_reads_the_recording(recorded):
    assert "PERF_RECORD_SWITCH" in execute(
        tool("perf"), "script", "-f", "-i", recorded[0], "--show-switch-events", "-F", "tid"
    ).stdout  # fmt: skip


def test_a_thread_that_is_blocked_throughout(tmp_path):
    with subprocess.Popen(["sleep", "100"]) as sleeper:
        try:
            while "nanosleep" not in Path(f"/proc/{sleeper.pid}/wchan").read_text():
                time.sleep(0.01)
            words = ["--off-cpu", "-N", "-o", tmp_path / "wall", "-p", sleeper.pid]
            run("record", *words, "sleep", 0.2)
        finally:
            sleeper.kill()
    ((key, nanoseconds),) = rows(tmp_path / "wall", "comm,state").items()
    assert key == ("sleep", "sleep") and nanoseconds >= 200 * MS


WAITER = """
#include <stdio.h>
#include <unistd.h>
char byte;
__attribute__((noinline)) long await_input(void) { return read(0, &byte, 1) + 1; }
int main(void) { usleep(30000), puts("ready"), fflush(stdout); return !await_input(); }
"""


@contextlib.contextmanager
def waiting_under(folder, *options):
    """Yields a function that gives a command, and returns the times before and after it."""
    for name in "control", "ack":
        os.mkfifo(folder / name)
    words = [PMUKIT, "record", "--off-cpu", "-qN", "--control", "fifo:control,ack", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    waiter = build(folder / "waiter", WAITER, "-O1")

    def command(word, after=0.2):
        time.sleep(after)
        start = time.monotonic_ns()
        (folder / "control").write_text(f"{word}\n")
        with open(folder / "ack", "rb", buffering=0) as ack:
            assert ack.read(5) == b"ack\n\0"
        return start, time.monotonic_ns()

    with subprocess.Popen([*words, waiter], cwd=folder, **pipes) as recorder:
        recorder.stdout.readline()
        while "pipe" not in execute("ps", "-o", "wchan=", "--ppid", recorder.pid).stdout:
            time.sleep(0.01)
        yield command
    assert recorder.returncode == 0


def time_awaiting_input(path):
    found = rows(path, "symbol,state", "--children", value="children_period")
    return found["await_input", "network"]


def test_a_flight_recording_has_the_wait_that_began_before_it(tmp_path):
    with waiting_under(tmp_path, "--overwrite=300ms") as command:
        command("ping")
        first = command("snapshot", after=0.4)
        second = command("snapshot", after=0.1)
    whole, rest = sorted(tmp_path.glob("perf.data.2*"))
    assert 299 * MS - (first[1] - first[0]) < time_awaiting_input(whole) < 301 * MS
    assert rows(whole, "state").keys() == {("network",)}
    assert 0 < time_awaiting_input(rest) <= second[1] - first[0]


@pytest.mark.parametrize("mode", [[], ["--overwrite"], ["--switch-output"]])
def test_time_counts_only_while_the_recording_is_enabled(tmp_path, mode):
    with waiting_under(tmp_path, "-D", "-1", *mode) as command:
        command("snapshot", after=0.05)
        start, end = command("enable", after=0.1), command("disable", after=0.1)
        command("ping", after=0.1)
    last = max(tmp_path.glob("perf.data.2*" if "--switch-output" in mode else "perf.data"))
    assert end[0] - start[1] <= rows(last, "comm").total() <= end[1] - start[0]
    assert time_awaiting_input(last) == rows(last, "comm").total()


def test_perfs_sched_recording(tmp_path):
    needs_wake_ups()
    path = tmp_path / "sched"
    execute(tool("perf"), "sched", "record", "-N", "-m", "8M", "-o", path, "sleep", 0.31)
    found = rows(path, "pid,comm,state")
    assert any(key[1:] == ("sleep", "other") and n > 309 * MS for key, n in found.items())


class Schedule(Stacks):
    """Thread 1's switches, at times in milliseconds."""

    def __init__(self, folder):
        fields = {"type": SOFTWARE, "sample_type": BASIC | CALLCHAIN}
        clock = Event("cpu-clock", flags=("sample_id_all", "context_switch"), **fields)
        super().__init__(folder, clock, Event("context-switches", config=3, **fields))

    def runs(self, at, stack=None):
        if stack:
            return self.add(stack, time=at * MS)
        self.recording.kernel_record(14, lambda pack: b"", 1, time=at * MS)
        return self

    def leaves(self, at, stack=None, preempted=False):
        if stack:
            self.add(stack, event=1, time=at * MS)
        misc = 1 << 13 | preempted << 14
        self.recording.kernel_record(14, lambda pack: b"", 1, time=at * MS, misc=misc)
        return self

    def wall(self, keys, *arguments):
        return {row[:-1]: row[-1] / MS for row in self.table(keys, "--wall", *arguments)}


@pytest.fixture
def schedule(tmp_path):
    schedule = Schedule(tmp_path).runs(100).runs(110, "main;work")
    schedule.leaves(115, "main;futex_wait;schedule").runs(215).runs(220, "main;other")
    schedule.leaves(230, preempted=True).runs(237)
    schedule.leaves(240, "handle_mm_fault;io_schedule").runs(242)
    schedule.leaves(243).runs(245).leaves(250).runs(340)
    schedule.recording.exit(1, time=350 * MS)
    return schedule


def test_every_nanosecond_has_one_state(schedule):
    states = {("running",): 49, ("runnable",): 7, ("lock",): 190, ("page-fault",): 4}
    assert schedule.wall("state") == states
    assert schedule.wall("symbol", "--state", "running") == {("work",): 10, ("other",): 39}
    assert schedule.wall("state", "--state", "Blocked").keys() == {("lock",), ("page-fault",)}
    assert "46% that of a similar wait" in schedule.run("--wall").stderr


def test_spans_are_cut_at_slices_and_at_the_chosen_times(schedule):
    slices = schedule.wall("time,state", "--state", "lock")
    assert slices == {(0.1, "lock"): 85, (0.2, "lock"): 65, (0.3, "lock"): 40}
    found = schedule.wall("state", "--time", "0.112,0.120 0.232,0.234")
    assert {key: round(n) for key, n in found.items()} == {
        ("running",): 3, ("lock",): 5, ("runnable",): 2,
    }  # fmt: skip


def test_waits_before_the_first_stack_have_its_cause_in_every_slice(tmp_path):
    schedule = Schedule(tmp_path).runs(100).leaves(150).runs(220)
    schedule.leaves(230, "main;futex_wait;schedule").runs(290)
    slices = schedule.wall("time,state", "--state", "blocked")
    assert slices == {(0.1, "lock"): 50, (0.2, "lock"): 80}


def test_run_queue_delay(tmp_path):
    schedule = Schedule(tmp_path).runs(1)
    for turn in range(200):
        schedule.leaves(100 * turn + 10, preempted=True).runs(
            100 * turn + 11 + (turn < 3) * turn * 9
        )
    (row,) = strict_json(schedule.run("--wall", "--run-queue", "--json").stdout)["threads"]
    assert row == {
        "comm": "demo", "pid": 1, "tid": 1, "waits": 200, "total_ns": 227 * MS,
        "mean_ns": 227 * MS // 200, "p99_ns": 1 * MS, "worst_ns": 19 * MS,
    }  # fmt: skip


def test_perfs_off_cpu_totals(tmp_path):
    fields = {"type": SOFTWARE, "sample_type": BASIC | CALLCHAIN}
    stacks = Stacks(
        tmp_path, Event("cpu-clock", **fields), Event("offcpu-time", config=10, **fields)
    )
    stacks.add("main;work", 3 * MS).add("main;wait", 9 * MS, event=1, time=2**64 - 2**32)
    found = stacks.table("symbol,state", "--wall")
    assert found == [("wait", "other", 9 * MS), ("work", "running", 3 * MS)]


def test_the_states_of_version_1():
    found = rows(FIXTURES / "wall" / "states-1.data", "comm,state")
    assert found.most_common(1)[0][0] == ("idle", "network")
    assert {("four_waits", "sleep"), ("four_waits", "lock")} < found.keys()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--wall"], "record with --off-cpu"),
        (["--sort", "state"], "needs --wall"),
        (["--state", "lock"], "needs --wall"),
        (["--no-idle"], "needs --wall"),
        (["--wall", "--state", "asleep"], "--state takes running"),
    ],
)
def test_refusals(tmp_path, arguments, message):
    assert message in Stacks(tmp_path).add("main").run(*arguments, status=2).stderr


def test_off_cpu_cannot_keep_to_some_cpus():
    assert "cannot take" in run("record", "--off-cpu", "-C", 0, "true", status=125).stderr
