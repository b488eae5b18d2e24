"""stat and record on a kernel that is old, short of resources, or loses a CPU."""

import errno
import os
import re
import resource
from pathlib import Path

import pytest
from counting import FakeMachine, fake_event, json_rows, needs_counters, value
from live_faults import (
    RECORD,
    STAT,
    TOUCH,
    attempt,
    faults,
    files,
    limit,
    modes,
    samples_in,
    waiting_process,
)
from support import run_json, write_tree

pytestmark = needs_counters


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def rows(*arguments, **settings):
    return json_rows(attempt("stat", "-j", *arguments, env=faults(**settings), status=0).stderr)


@pytest.mark.parametrize(
    "mode",
    modes(
        ["stat -p PID", "record -p PID"],
        ["stat", "stat -I 9", "stat -r 2", "stat --rerun", "stat -a"]
        + ["record", "record -z", "record -a"],
    ),
)
def test_too_few_descriptors_fail_cleanly_at_every_step(mode):
    Path("out").write_text("earlier")
    # With fewer, the loader fails. A recording takes one or two for each CPU.
    for amount in [*range(4, 13), 16 + 2 * os.cpu_count()]:
        prepare = limit(resource.RLIMIT_NOFILE, amount)
        result = attempt(*mode, "-o", "out", "echo", "ran", prepare=prepare)
        if result.returncode == 0:
            break
        assert result.returncode == 125 and re.search("open files|descriptor", result.stderr)
        assert not result.stdout and files() == {"out": "earlier"}
    assert result.returncode == 0 and amount > 4 and "faults" in files()["out"]


def test_many_threads_pass_the_soft_limit_on_descriptors():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 64 * os.cpu_count():
        pytest.skip("needs a higher hard limit on descriptors")

    def prepare():
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, hard))

    with waiting_process(threads=40) as target:
        words = ["-p", target.pid, "true"]
        result = attempt(*STAT, "-j", "--per-thread", *words, prepare=prepare, status=0)
        assert len(json_rows(result.stderr)) == 41
        attempt(*RECORD, *words, prepare=prepare, status=0)
        for mode in STAT, RECORD:
            result = attempt(*mode, *words, prepare=limit(resource.RLIMIT_NOFILE, 20), status=125)
            assert "raise ulimit" in result.stderr


def test_little_lockable_memory():
    page = resource.getpagesize()
    result = attempt(*RECORD, "true", env=faults(lockable=3 * page), status=0)
    assert f"buffer has only {2 * page // 1024} KiB" in result.stderr
    kept = files()
    for flags, lockable in ([], page), (["-m", 4], 3 * page):
        result = attempt(*RECORD, *flags, "echo", "ran", env=faults(lockable=lockable), status=125)
        assert "ulimit -l" in result.stderr and not result.stdout and files() == kept


def test_a_high_rate_gets_buffers_that_outlast_a_stall():
    """20,000 samples do not fit the usual 512 KiB."""
    if os.cpu_count() > 64 or attempt(*RECORD, "-m", "4M", "true").returncode:
        pytest.skip("needs to lock 4 MiB for each CPU")
    script = f"kill -STOP $PPID; {TOUCH} 20000; kill -CONT $PPID"
    words = [*RECORD, "-e", "cpu-clock/period=99999/u"]
    result = attempt(*words, "sh", "-c", script, status=0)
    assert "full buffers" not in result.stderr and samples_in("perf.data") > 20000


@pytest.mark.parametrize("size", ["128K", "64K", "16K"])
def test_a_loss_is_not_blamed_on_buffers_that_had_room(size):
    result = attempt(*RECORD, "-m", size, "true", env=faults(lost=1000), status=0)
    if "lost" not in result.stderr and "dropped" not in result.stderr:
        assert int(os.uname().release.split(".")[0]) < 6
        pytest.skip("needs Linux 6.0")
    assert "buffers had room" in result.stderr and "full buffers" not in result.stderr
    warning = attempt("report", status=0).stderr
    assert "lost while recording" in warning and "-m" not in warning


def test_a_buffer_that_is_full_at_the_end_gets_the_blame():
    script = f"kill -STOP $PPID; {TOUCH} 5000; kill -CONT $PPID"
    result = attempt(*RECORD, "-m", 1, "sh", "-c", script, status=0)
    assert "full buffers" in result.stderr and "had room" not in result.stderr
    assert "larger buffer (-m)" in attempt("report", status=0).stderr


@pytest.mark.parametrize("version", [314, 316, 519])
def test_an_old_kernel_gives_the_same_numbers(version):
    assert 1000 < value(rows("-e", "faults", TOUCH, 1000, linux=version)[0]) < 1400
    attempt(*RECORD, TOUCH, 1000, env=faults(linux=version), status=0)
    (event,) = run_json("report", "--sort", "dso")["events"]
    assert event["rows"][0]["dso"] == "touch_pages" and event["rows"][0]["samples"] >= 1000


@pytest.mark.parametrize(
    "version, flags, words",
    [
        (313, [], "Linux 3.14"),
        (400, ["-k", "monotonic"], "-k needs Linux 4.1"),
        (407, ["--call-graph", "fp,9"], "needs Linux 4.8"),
    ],
)
def test_what_an_old_kernel_lacks_is_named_and_not_dropped(version, flags, words):
    assert words in attempt(*RECORD, *flags, "true", env=faults(linux=version), status=125).stderr


@pytest.mark.parametrize(
    "name, words",
    [
        ("E2BIG", "too old"),
        ("EBADF", "cgroup"),
        ("EBUSY", "another program"),
        ("EINTR", "uprobe"),
        ("ENODEV", "offline"),
        ("ENOENT", "no such event"),
        ("ENOMEM", "out of memory"),
        ("ENOSPC", "debug register"),
        ("ENOSYS", "--call-graph fp"),
        ("EOVERFLOW", "perf_event_max_stack"),
        ("ENFILE", "descriptor"),
    ],
)
def test_each_refusal_has_its_own_words(name, words):
    env = faults(errno=getattr(errno, name))
    assert words in attempt(*RECORD, "--call-graph", "dwarf", "true", env=env, status=125).stderr


def test_leaving_guests_out_is_mentioned():
    (row,) = rows("-e", "faults", "true", no_guests=True)
    assert value(row) > 0 and "virtual machines are left out" in row["note"]
    assert "left out" in attempt(*RECORD, "true", env=faults(no_guests=True), status=0).stderr


def test_a_pinned_group_that_lost_its_counters_has_no_values():
    *group, other = rows("-e", "{faults,minor-faults}:D,faults", "true", pinned=True)
    assert [row["status"] for row in group] == ["unavailable"] * 2 and value(other) > 0
    assert all("pinned" in row["reason"] for row in group)


def test_enabling_again_does_not_hide_a_lost_pin():
    os.mkfifo("ctl")
    os.mkfifo("ack")
    script = "for word in disable enable; do echo $word > ctl; read reply < ack; done"
    words = [
        "--control",
        "fifo:ctl,ack",
        "-e",
        "{faults,minor-faults}:D,faults",
        "sh",
        "-c",
        script,
    ]
    assert {row["status"] for row in rows(*words)} == {"measured"}
    *group, other = rows(*words, pinned_once=True)
    assert ["pinned" in row["reason"] for row in group] == [True, True] and value(other) > 0


def test_a_cpu_that_goes_offline_is_mentioned(tmp_path):
    machine = FakeMachine(tmp_path / "machine", {}, [fake_event(1, 2, (5, 9, 9))])
    online = tmp_path / "machine/sys/devices/system/cpu/online"

    def note(*flags, then):
        online.write_text("0-3")
        (row,) = machine.rows("-e", "faults", *flags, "sh", "-c", f"echo {then} > {online}")
        return row.get("note", "")

    assert "offline" in note("-a", then="0-2") and "offline" in note("-a", then="0-4")
    assert "offline" in note("-C", 3, then="0-2")
    assert note("-a", then="0-3") == note("-C", 0, then="0-2") == ""
    online.write_text("0")
    assert "came online" in machine.run("record", "sh", "-c", f"echo 0-1 > {online}").stderr


def test_the_runs_before_a_failure_are_printed(tmp_path):
    machine = FakeMachine(tmp_path / "machine", {}, [fake_event(1, 2, (5, 9, 9))])
    online = tmp_path / "machine/sys/devices/system/cpu/online"
    script = f"echo >> runs; if [ $(wc -l < runs) = 3 ]; then echo damaged > {online}; fi"
    result = machine.run(*STAT, "-a", "-r", 5, "sh", "-c", script, status=125)
    assert "(2 runs)" in result.stderr and "damaged" in result.stderr.splitlines()[-1]


def test_a_cpu_that_is_gone_when_it_is_opened(tmp_path):
    events = [fake_event(1, 2, cpu=3, errno=errno.ENODEV), fake_event(1, 2, (5, 9, 9))]
    (row,) = FakeMachine(tmp_path / "machine", {}, events).rows("-a", "-e", "faults", "true")
    assert row["status"] == "unavailable" and "offline" in row["reason"]


def test_256_cpus(tmp_path):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 512:
        pytest.skip("needs a higher hard limit on descriptors")
    machine = FakeMachine(tmp_path / "machine", {}, [fake_event(1, 2, (5, 9, 9))])
    write_tree(tmp_path / "machine", {"sys/devices/system/cpu/online": "0-255"})
    assert value(machine.rows("-a", "-e", "faults", "true")[0]) == 5 * 256
    assert len(machine.rows("-aA", "-e", "faults", "true")) == 256
