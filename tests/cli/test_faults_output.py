"""stat and record with output that is full, closed, or not a plain file."""

import os
import resource
import shlex
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from counting import needs_counters, needs_root
from live_faults import (
    RECORD,
    SIGNAL_PARENT,
    STAT,
    TOUCH,
    attempt,
    files,
    limit,
    modes,
    samples_in,
    started,
    wait_for,
)
from support import PMUKIT, execute, tool

pytestmark = needs_counters
MODES = modes(
    ["stat", "record"],
    ["stat -I 1", "stat -r 3", "stat --rerun", "stat -p PID", "stat -a", "stat -j", "stat -x,"]
    + ["stat -I 1 --format html", "record -z", "record -p PID", "record -a"],
)
BOTH = modes(["stat", "record"], [])
SOMEONE = 54321


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("mode", MODES)
def test_a_full_device(mode):
    result = attempt(*mode, "-o", "/dev/full", "true", status=125)
    assert "cannot write /dev/full: No space left" in result.stderr
    assert stat.S_ISCHR(os.stat("/dev/full").st_mode)


@pytest.mark.parametrize("mode", MODES)
def test_a_size_limit_leaves_the_earlier_file(mode):
    Path("out").write_text("earlier" * 100)
    result = attempt(*mode, "-o", "out", "true", prepare=limit(resource.RLIMIT_FSIZE, 9))
    assert result.returncode == 125 and "cannot write out: File too large" in result.stderr
    assert files() == {"out": "earlier" * 100}


def test_intervals_before_a_size_limit_are_kept():
    words = [*STAT, "-x,", "-I", 1, "-o", "out", SIGNAL_PARENT, 0]
    result = attempt(*words, prepare=limit(resource.RLIMIT_FSIZE, 500), status=125)
    assert "File too large" in result.stderr and files()["out"].count("faults") >= 4


@needs_root
@pytest.mark.parametrize(
    "mode, room",
    [([*STAT, "-e", ",".join(["faults"] * 200), "-j"], 0), (RECORD, 0), (RECORD, 2**17)],
)
def test_a_full_disk_leaves_the_earlier_file(mode, room):
    if resource.getpagesize() != 4096:
        pytest.skip("needs pages of 4 KiB")
    mount = f"mount -t tmpfs -o size={4096 + room} none disk"
    os.mkdir("disk")
    if execute(tool("unshare"), "-m", "sh", "-c", mount, status=None).returncode:
        pytest.skip("cannot mount a tmpfs")
    command = shlex.join(map(str, [PMUKIT, *mode, "-o", "disk/out", TOUCH, 8000]))
    script = f"{mount}; echo earlier > disk/out; {command}; status=$?; cp disk/* .; exit $status"
    assert "No space left" in execute("unshare", "-m", "sh", "-c", script, status=125).stderr
    assert Path("out.old" if room else "out").read_text() == "earlier\n"
    assert not room or samples_in("out") > 1000


@pytest.mark.parametrize(
    "mode",
    modes(
        ["stat -I 1 --log-fd 1", "record -o -"],
        ["stat -I 1 -o /dev/stdout", "stat -a -I 1 --log-fd 1", "record -z -o -", "record -a -o -"],
    ),
)
def test_a_reader_that_leaves_ends_the_workload(mode):
    with started(*mode, "sh", "-c", f"while :; do {TOUCH} 9; done") as process:
        process.stdout.read(1)
        process.stdout.close()
        assert "Broken pipe" in process.stderr.read() and process.wait(60) == 125


@pytest.mark.parametrize("mode", MODES)
def test_closed_streams_stay_closed_and_messages_stay_out_of_the_file(mode):
    def prepare():
        os.closerange(0, 3)

    script = "for n in 0 1 2; do test ! -e /proc/$$/fd/$n || exit 1; done; kill -KILL $$"
    attempt(*mode, "-o", "out", "sh", "-c", script, prepare=prepare, status=137)
    assert "faults" in files()["out"] and "sh: Killed" not in files()["out"]


def test_a_closed_output_is_refused_before_the_workload_runs():
    assert not attempt(*STAT, "echo", "ran", prepare=lambda: os.close(2), status=125).stdout
    result = attempt(*RECORD, "-o", "-", "touch", "ran", prepare=lambda: os.close(1), status=125)
    assert "standard output: Bad file descriptor" in result.stderr and not files()


def test_naming_stdout_shares_it_with_the_workload():
    with open("out", "w") as out:
        attempt(*STAT, "-o", "/dev/stdout", "echo", "hello", stdout=out, status=0)
    assert files()["out"].startswith("hello\n") and "faults" in files()["out"]
    with open("out", "w") as out:
        result = attempt(*RECORD, "-o", "/dev/stdout", "echo", "hello", stdout=out, status=0)
    assert result.stderr.startswith("hello\n") and f"wrote {samples_in('out')} " in result.stderr
    assert "standard error" in attempt(*RECORD, "-o", "/dev/stderr", "true", status=125).stderr


def test_shorter_results_leave_nothing_of_the_earlier_ones():
    Path("out").write_text("earlier\n" * 9999)
    attempt(*STAT, "-o", "out", "true", status=0)
    assert "earlier" not in files()["out"] and "\0" not in files()["out"]


@pytest.mark.parametrize("mode", BOTH)
def test_a_link_stays_and_leads_to_the_results(mode):
    os.symlink("target", "link")
    for _ in ("dangling", "leading to a file"):
        attempt(*mode, "-o", "link", "true", status=0)
        assert os.readlink("link") == "target" and "faults" in files()["target"]


@needs_root
@pytest.mark.parametrize("mode", BOTH)
def test_another_users_link_leads_only_to_that_users_files(mode):
    Path("precious").write_text("earlier")
    for name in ("missing", "precious"):
        os.symlink(name, f"to-{name}")
        os.lchown(f"to-{name}", SOMEONE, SOMEONE)
        assert "will not write" in attempt(*mode, "-o", f"to-{name}", "true", status=125).stderr
    assert Path("precious").read_text() == "earlier" and len(os.listdir()) == 3
    os.chown("precious", SOMEONE, SOMEONE)
    attempt(*mode, "-o", "to-precious", "true", status=0)


@pytest.mark.parametrize("mode", BOTH)
def test_a_disk_is_refused(mode):
    try:
        # No driver has this number.
        os.mknod("disk", stat.S_IFBLK | 0o600, os.makedev(0, 0))
    except PermissionError:
        pytest.skip("needs to make a device file")
    assert "which is a disk" in attempt(*mode, "-o", "disk", "true", status=125).stderr


def test_no_recording_goes_to_a_terminal():
    ours, theirs = os.openpty()
    assert "terminal" in attempt(*RECORD, "-o", os.ttyname(theirs), "true", status=125).stderr
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("mode", BOTH)
def test_a_fifo_is_written_and_its_wait_can_be_interrupted(mode):
    os.mkfifo("fifo")
    with started(*mode, "-o", "fifo", "true") as process:
        assert b"faults" in Path("fifo").read_bytes() and process.wait(60) == 0
    with started(*mode, "-o", "fifo", "true", stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert os.listdir() == ["fifo"]
