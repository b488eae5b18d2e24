"""stat and record under signals, and with workloads and targets that misbehave."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from counting import json_rows, needs_counters, value
from live_faults import (
    RECORD,
    SIGNAL_PARENT,
    STAT,
    STOPPING,
    THOROUGH,
    attempt,
    faults,
    files,
    modes,
    samples_in,
    started,
    wait_for,
    waiting_process,
)
from support import PMUKIT, execute, program, write_tree

pytestmark = needs_counters
MODES = modes(
    ["stat", "record"],
    ["stat -I 1", "stat -r 3", "stat --rerun", "stat -p PID", "stat -a"]
    + ["record -z", "record -p PID", "record -a"],
)
EARLIER = {"out": "earlier", "out.old": "oldest"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tree(tmp_path, EARLIER)


def check_results(mode, result):
    if mode[0] == "stat":
        assert "faults" in files()["out"] and "earlier" not in files()["out"]
    else:
        assert f"wrote {samples_in('out')} sample" in result.stderr
        assert files()["out.old"] == "earlier"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("number", STOPPING)
def test_a_signal_before_the_start_runs_nothing(mode, number):
    env = faults(signal_at_open=number)
    result = attempt(*mode, "-o", "out", "echo", "ran", env=env, status=128 + number)
    assert "stopped before the start" in result.stderr
    assert not result.stdout and files() == EARLIER


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("number", STOPPING)
def test_a_signal_in_mid_run_gives_the_results_so_far(mode, number):
    result = attempt(*mode, "-o", "out", SIGNAL_PARENT, int(number), status=128 + number)
    assert result.stdout == "running\n"
    check_results(mode, result)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("number", STOPPING if THOROUGH else [signal.SIGINT])
def test_a_signal_at_the_end_cuts_nothing_short(mode, number):
    result = attempt(*mode, "-o", "out", "true", env=faults(signal_at_stop=number))
    assert result.returncode == (128 + number if "-r" in mode else 0)
    check_results(mode, result)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("moment", ["open", "run", "stop"])
def test_sigkill_takes_the_workload_along_and_keeps_earlier_results(mode, moment):
    env = faults(**{f"signal_at_{moment}": signal.SIGKILL})
    command = ["true"] if moment == "stop" else [SIGNAL_PARENT, int(signal.SIGKILL)]
    result = attempt(*mode, "-o", "out", *command, env=env, status=-signal.SIGKILL)
    assert bool(result.stdout) == (moment == "run")
    assert "earlier" in files().values() or "-I" in mode


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name, status", [("./missing", 127), ("./out.old", 126)])
def test_a_workload_that_cannot_start_leaves_earlier_results(mode, name, status):
    assert f"cannot run {name}" in attempt(*mode, "-o", "out", name, status=status).stderr
    assert files() == EARLIER


def test_no_interval_is_printed_while_the_command_is_looked_for():
    attempt(*STAT, "-I", 1, "-o", "out", "missing", env={"PATH": "x:" * 50000}, status=127)
    assert files() == EARLIER


@pytest.mark.parametrize("mode", [STAT, RECORD])
def test_sigterm_reaches_grandchildren_and_stopped_ones(mode):
    script = f"{SIGNAL_PARENT} 0 | (read line; kill -STOP $$; kill -TERM $PPID; exec sleep 600)"
    result = attempt(*mode, "-o", "out", "sh", "-c", script)
    assert result.returncode == 143
    check_results(mode, result)


@pytest.mark.parametrize("mode", [STAT, RECORD])
def test_a_daemon_that_the_workload_leaves_is_neither_awaited_nor_killed(mode):
    os.mkfifo("go")
    with started(*mode, "sh", "-c", "(read word < go; echo alive) &") as process:
        assert process.wait(60) == 0
        Path("go").write_text("\n")
        assert process.communicate(timeout=60)[0] == "alive\n"


def block_sigterm():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])


def test_a_workload_that_outlasts_sigterm_is_killed_when_the_user_insists():
    words = [SIGNAL_PARENT, int(signal.SIGTERM)]
    with started(*STAT, *words, prepare=block_sigterm) as stat:
        with started(*RECORD, *words, prepare=block_sigterm) as record:
            for process, last_words in (stat, "faults"), (record, "wrote"):
                assert any("still runs after SIGTERM" in line for line in process.stderr)
                process.send_signal(signal.SIGTERM)
                assert last_words in process.stderr.read() and process.wait(60) == 137


@pytest.mark.skipif(not THOROUGH, reason="takes 6 s; set PMUKIT_ALL_FAULTS=1")
def test_a_timeout_holds_for_a_workload_that_outlasts_sigterm():
    words = [*STAT, "-j", "--timeout", 1, SIGNAL_PARENT, 0]
    assert len(json_rows(attempt(*words, prepare=block_sigterm, status=137).stderr)) == 1


def deafen():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())


@pytest.mark.parametrize("mode", MODES)
def test_the_status_arrives_whatever_the_parent_did_to_signals(mode):
    check_results(mode, attempt(*mode, "-o", "out", "false", prepare=deafen, status=1))


def test_a_filter_that_kills_the_caller_is_noticed_with_sigchld_ignored():
    words = [program("block_perf_events"), "kill", PMUKIT, *RECORD, "-o", "out", "true"]
    assert "seccomp" in execute(*words, preexec_fn=deafen, status=125).stderr
    assert files() == EARLIER


@pytest.mark.parametrize("mode", [STAT, RECORD])
@pytest.mark.parametrize("flag", ["-p", "-t"])
def test_a_target_that_ends_before_it_is_opened(mode, flag):
    with waiting_process() as gone:
        words = [*mode, "-o", "out", flag, gone.pid]
        assert "ended" in attempt(*words, env=faults(victim=gone.pid), status=125).stderr
    assert files() == EARLIER
    with waiting_process() as gone, waiting_process() as other:
        words = [*mode, "-o", "out", flag, f"{gone.pid},{other.pid}", "true"]
        check_results(mode, attempt(*words, env=faults(victim=gone.pid), status=0))


@pytest.mark.parametrize("flag", ["-p", "-t"])
@pytest.mark.parametrize("command", [[], [SIGNAL_PARENT, 0]])
def test_a_recording_ends_with_its_target(flag, command):
    with waiting_process() as target:
        with started(*RECORD, "-o", "new", flag, target.pid, *command) as process:
            wait_for(Path("new").exists)
            target.kill()
            assert "wrote" in process.communicate(timeout=60)[1] and process.returncode == 0


def test_a_later_run_counts_threads_that_an_earlier_one_saw_start():
    os.mkfifo("go")
    os.mkfifo("done")
    script = """if 1:
        import mmap, sys, threading
        def serve():
            while True:
                open("done", "w").close()
                open("go").read()
                with mmap.mmap(-1, 1000 * mmap.PAGESIZE, mmap.MAP_PRIVATE) as memory:
                    memory.madvise(mmap.MADV_NOHUGEPAGE)
                    memory[:: mmap.PAGESIZE] = bytes(1000)
        print(flush=True)
        open("go").read()
        threading.Thread(target=serve).start()"""
    pipe = {"stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipe) as target:
        try:
            target.stdout.readline()
            words = ["-j", "-r", 2, "-p", target.pid, "sh", "-c", ": > go; cat done"]
            (row,) = json_rows(attempt(*STAT, *words, status=0).stderr)
        finally:
            target.kill()
    assert value(row) >= 500
