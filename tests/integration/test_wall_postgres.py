"""What PostgreSQL's backends wait for when they all update one row, and who ends the wait."""

import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest
from support import execute, run, run_json

TRANSACTION = "begin;\nupdate counter set n = n + 1;\nselect pg_sleep(0.002);\ncommit;\n"


@pytest.fixture
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs:
        pytest.skip("needs postgres")
    if os.geteuid() or not Path("/sys/kernel/tracing/events/sched").exists():
        pytest.skip("needs root and tracefs")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        user = {"user": "nobody", "cwd": "/"}
        execute(programs / "initdb", "--no-sync", "-U", "postgres", f"{folder}/data", **user)
        words = [programs / "postgres", "-D", f"{folder}/data", "-k", folder, "-h", "", "-F"]
        address = ["-h", folder, "-U", "postgres"]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL, **user) as server:
            try:
                while execute(programs / "pg_isready", *address, status=None).returncode:
                    assert server.poll() is None
                    time.sleep(0.1)
                yield server.pid, programs, address
            finally:
                server.send_signal(signal.SIGINT)


@pytest.mark.slow
def test_lock_waits_lead_to_the_commit_that_ends_them(postgres, tmp_path):
    pid, programs, address = postgres
    execute(programs / "psql", *address, "-c", "create table counter as select 0 as n")
    (tmp_path / "update.sql").write_text(TRANSACTION)
    load = [programs / "pgbench", *address, "-n", "-c", 8, "-T", 2, "-f", tmp_path / "update.sql"]
    run(
        "record", "--off-cpu", "-m", "16M", "-o", tmp_path / "pg.data", "-p", pid, *load, "postgres"
    )

    def rows(keys, *arguments, value="period"):
        words = ["--wall", "-i", tmp_path / "pg.data", "--sort", keys, *arguments]
        found = run_json("report", *words)["events"][0]["rows"]
        return Counter({tuple(row[key] for key in keys.split(",")): row[value] for row in found})

    states = rows("state")
    assert states["lock",] > states.total() * 0.25
    callers = rows("symbol", "--state", "lock", "--children", value="children_period")
    assert callers["LockAcquireExtended",] > states["lock",] * 0.8
    wakers = rows("waker,waker_stack", "--state", "lock")
    releases = sum(n for (comm, stack), n in wakers.items() if "ProcLockWakeup" in stack)
    assert wakers.most_common(1)[0][0][0] == "postgres" and releases > wakers.total() * 0.5
