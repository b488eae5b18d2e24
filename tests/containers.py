"""Containers made with unshare, which take their files with them when they end."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from live_faults import wait_for
from support import execute, run_json, tool

# A new /tmp hides the test's folder, which stays in reach as the working directory.
SETUP = "mount -t tmpfs none /tmp && mkdir /tmp/app && cp -a image/. /tmp/app && cd /tmp/app"


def container(command, setup=SETUP):
    """Runs a shell command as pid 1, among copies of the files in ./image."""
    unshare = [tool("unshare"), "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if execute(*unshare, "true", status=None).returncode:
        pytest.skip("needs the right to make namespaces")
    return [*unshare, "sh", "-c", f"{setup} && exec {command}"]


@contextmanager
def running(words):
    """Gives the pid of a command, or of a container's, once it has printed a line."""
    with subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield (children_of(process.pid) if "--fork" in words else [process.pid])[0]
        finally:
            process.kill()


def children_of(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{pid}\n" in status.read_text(errors="replace"):
                found.append(int(status.parent.name))
        except OSError:
            pass
    return found


def await_end(pid):
    wait_for(lambda: not Path(f"/proc/{pid}/root").exists())


def forget_cache():
    shutil.rmtree(Path.home() / ".debug", ignore_errors=True)


def rows(*options):
    return run_json("report", "--no-children", *options)["events"][0]["rows"]


def hottest(*options):
    return rows("--sort", "symbol", *options)[0]["symbol"]
