"""Probes on functions, and filters on tracepoints."""

import os
import time

import pytest
from counting import json_rows, needs_root, value
from support import PMUKIT, execute, run, run_json, tool
from test_stat import with_tracefs

pytestmark = needs_root

SOURCE = """
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
namespace shop { __attribute__((noinline)) void sell(int) { asm(""); } }
extern "C" __attribute__((noinline)) void step() { asm(""); }
static void *steps(void *) { for (int i = 0; i < 100; i++) step(); return 0; }
int main() {
    pthread_t thread;
    pthread_create(&thread, 0, steps, 0);
    pthread_join(thread, 0);
    if (!fork()) { steps(0); _exit(0); }
    wait(0);
    steps(0);
    for (int fd = 900; fd < 907; fd++) { shop::sell(fd); close(fd); }
}
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    path = tmp_path_factory.mktemp("probed") / "an app"
    if with_tracefs("test", "-e", "/sys/kernel/tracing/uprobe_events", status=None).returncode:
        pytest.skip("needs /sys/kernel/tracing/uprobe_events")
    execute(tool("g++"), "-pthread", "-xc++", "-o", path, "-", input=SOURCE)
    return path


def probes_of(pid):
    lines = with_tracefs("cat", "/sys/kernel/tracing/uprobe_events").stdout.splitlines()
    return [line for line in lines if f"pmukit_{pid}_" in line]


def test_calls_are_counted_in_threads_and_children(app):
    events = [f"uprobe:{app}:step", f"uprobe:{app}:shop::sell"]
    script = 'echo $PPID; for run in 1 2 3 4 5; do "$0"; done'
    # On one CPU, the kernel switches straight from a parent to its child.
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0)), PMUKIT]
    result = with_tracefs(*pinned, "stat", "-j", "-e", ",".join(events), "sh", "-c", script, app)
    counts = {row["event"]: value(row) for row in json_rows(result.stderr)}
    assert counts == dict(zip(events, (1500, 35)))
    assert not probes_of(int(result.stdout))


def test_calls_are_sampled(app, tmp_path):
    path = tmp_path / "perf.data"
    with_tracefs(PMUKIT, "record", "-N", "-o", path, "-e", f"uprobe:{app}:step/period=1/", app)
    (event,) = run_json("report", "-i", path, "--sort", "symbol")["events"]
    assert event["name"] == f"uprobe:{app}:step"
    assert [(row["symbol"], row["samples"]) for row in event["rows"]] == [("step", 300)]


def test_a_killed_pmukit_leaves_no_probe(app):
    script = "echo $PPID; grep -c pmukit_${PPID}_ /sys/kernel/tracing/uprobe_events; kill -9 $PPID"
    words = ["stat", "-e", f"uprobe:{app}:step", "sh", "-c", script]
    pid, defined = map(int, with_tracefs(PMUKIT, *words, status=-9).stdout.split())
    deadline = time.monotonic() + 60
    while probes_of(pid) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert defined == 1 and not probes_of(pid)


@pytest.mark.parametrize(
    "event, message",
    [("{}:nothing", "no function nothing"), ("{}", "BINARY:FUNCTION"), ("/none:f", "No such")],
)
def test_a_wrong_probe_says_why(app, event, message):
    assert message in run("stat", "-e", "uprobe:" + event.format(app), "true", status=125).stderr


def test_each_filter_is_for_the_events_before_it(app):
    event = ["-e", "syscalls:sys_enter_close", "--filter"]
    words = [*event, "fd >= 900", *event, "fd >= 900", "--filter", "fd < 902", app]
    rows = json_rows(with_tracefs(PMUKIT, "stat", "-j", *words).stderr)
    assert [value(row) for row in rows] == [7, 2]
    assert "refuses" in with_tracefs(PMUKIT, "stat", *event, "no == 1", app, status=125).stderr
    assert "tracepoints" in run("stat", "-e", "cs", "--filter", "a", app, status=125).stderr
