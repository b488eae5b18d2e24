"""Running stat and record in adverse conditions."""

import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from counting import needs_root
from support import PMUKIT, program, run_json

SIGNAL_PARENT = program("signal_parent")
TOUCH = program("touch_pages")
STAT = ["stat", "-e", "faults"]
RECORD = ["record", "-e", "page-faults:u", "-c", 1]
STOPPING = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
# With PMUKIT_ALL_FAULTS=1, each fault meets each mode, and the slow cases run.
THOROUGH = bool(os.environ.get("PMUKIT_ALL_FAULTS"))


def modes(usual, others):
    """Command lines as parameters. PID stands for a process that waits."""

    def parameter(text):
        command, *flags = text.split()
        words = [*(STAT if command == "stat" else RECORD), *flags]
        return pytest.param(words, id=text, marks=[needs_root] * ("-a" in flags))

    return [parameter(text) for text in usual + others * THOROUGH]


def faults(**settings):
    """The environment for programs/preload_faults.c."""
    return {
        "LD_PRELOAD": str(program("preload_faults.so")),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        **{f"FAULT_{name.upper()}": str(int(value)) for name, value in settings.items()},
    }


def limit(which, amount):
    return lambda: resource.setrlimit(which, (amount, amount))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextmanager
def waiting_process(threads=0):
    with subprocess.Popen([SIGNAL_PARENT, "0", str(threads)], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


@contextmanager
def started(*arguments, prepare=None, env=None, **options):
    def prepare_child():
        for number in STOPPING:
            signal.signal(number, signal.SIG_DFL)
        if prepare:
            prepare()

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen(
        [str(word) for word in (PMUKIT, *arguments)],
        env={**os.environ, **(env or {})},
        preexec_fn=prepare_child,
        start_new_session=True,
        errors="surrogateescape",
        **options,
    ) as process:
        try:
            yield process
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise


def attempt(*arguments, status=None, **options):
    """Workloads hold the output pipes, so one that is left behind makes this time out."""
    if "PID" in arguments:
        with waiting_process() as target:
            words = [target.pid if word == "PID" else word for word in arguments]
            return attempt(*words, status=status, **options)
    with started(*arguments, **options) as process:
        output, messages = process.communicate(timeout=60)
    assert status in (None, process.returncode), messages
    return subprocess.CompletedProcess(arguments, process.returncode, output, messages)


def samples_in(path):
    return sum(event["samples"] for event in run_json("report", "-i", path)["events"])


def files():
    return {path.name: path.read_text(errors="replace") for path in Path().iterdir()}
