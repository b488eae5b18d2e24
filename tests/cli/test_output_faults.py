"""Every command that prints, when its output cannot be written."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from counting import needs_counters
from page_samples import false_sharing
from report_stacks import Stacks
from serving import wait_for
from support import FIXTURES, PMUKIT, execute, run

RUNS = FIXTURES / "compare" / "runs-v1.json"
PRINTING = [
    "--help",
    "--version",
    "plan --help",
    "mem --help",
    "report -i sharing.data",
    "report -i sharing.data --json",
    "report -i sharing.data --format folded",
    "report -i sharing.data --format html",
    "script -i sharing.data",
    "mem report -i sharing.data",
    "c2c report -i sharing.data",
    "diff sharing.data sharing.data",
    "compare runs.json",
    "compare --max-runs 1 --warmup 0 true true",
    "metrics --cpu power8 counts.csv",
    "metrics --cpu power8 --json counts.csv counts.csv",
    "plan --cpu power8 -e cycles",
    "list --cpu power8",
    "encode --cpu power8 cycles",
    "decode data-src 0x42",
    "catalog list --json",
    "doctor --cpu power8",
    "annotate -i sharing.data --json",
    "evlist -i sharing.data",
    "buildid-list -i sharing.data --json",
    "cache list --json",
]
# These write to stderr or to a file, or need counters, and their own tests cover that.
OTHERS = {"stat", "record", "serve", "top", "embed", "archive", "inject", "buildid-cache"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs")
    false_sharing(path)
    shutil.copy(RUNS, path / "runs.json")
    (path / "counts.csv").write_text("5,,cycles,10,100.00,,\n")
    return path


def test_the_table_has_every_command():
    commands = set(re.findall(r"^  ([\w-]+) ", run("--help").stdout, re.MULTILINE))
    assert commands - {line.split()[0] for line in PRINTING} == OTHERS


@pytest.mark.parametrize("line", PRINTING)
def test_lost_output_is_never_a_success(folder, line):
    def attempt(**options):
        result = run(*line.split(), cwd=folder, stderr=subprocess.PIPE, status=None, **options)
        return result.returncode, re.findall("pmukit: cannot write .*: (.*)", result.stderr)

    with open("/dev/full", "w") as full:
        assert attempt(stdout=full) == (2, ["No space left on device"])
    assert attempt(preexec_fn=lambda: os.close(1)) == (2, ["Bad file descriptor"])
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        # A shell gives 141 for both.
        assert attempt(stdout=pipe) in ((-signal.SIGPIPE, []), (141, []))


def test_a_closed_pipe_is_quiet_where_sigpipe_is_ignored():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        options = {"stdout": pipe, "stderr": subprocess.PIPE, "restore_signals": False}
        assert not run("list", "--cpu", "power8", status=141, **options).stderr


def test_no_file_takes_the_place_of_a_closed_stream(tmp_path):
    """With CSV, warnings go to stderr while the output file is open."""
    path, arguments = tmp_path / "out", ("compare", "--format", "csv", RUNS)
    usual = run(*arguments)
    run(*arguments, "-o", path, preexec_fn=lambda: os.close(2))
    assert usual.stderr and path.read_text() == usual.stdout
    closed = run("metrics", "-", preexec_fn=lambda: os.close(0), status=2)
    assert "cannot read standard input" in closed.stderr


@needs_counters
def test_a_workload_finds_its_stream_closed(tmp_path):
    check = ("test", "!", "-e", "/proc/self/fd/0")
    run("stat", "-e", "task-clock", "-o", tmp_path / "out", *check, preexec_fn=lambda: os.close(0))


def test_a_missing_second_executable_is_named(tmp_path):
    alone = shutil.copy(PMUKIT, tmp_path)
    result = execute(alone, "metrics", "--help", status=None)
    if result.returncode == 0:
        pytest.skip("an installed pmukit-full stands in")
    assert result.returncode == 2 and "cannot run pmukit-full" in result.stderr


def start_on_terminal(tmp_path, pager):
    screen, device = os.openpty()
    words = [PMUKIT, "report", *Stacks(tmp_path).add("main").arguments()]
    process = subprocess.Popen(
        words,
        stdout=device,
        stderr=device,
        cwd=tmp_path,
        env={**os.environ, "PAGER": pager},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(device)
    return process, screen


def read_to_the_end(screen):
    text = b""
    with open(screen, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while chunk := terminal.read(65536):
            text += chunk
    return text.decode()


@pytest.mark.parametrize("pager", ["no-such-pager", "false", "'"])
def test_a_pager_that_fails_loses_nothing(tmp_path, pager):
    process, screen = start_on_terminal(tmp_path, pager)
    assert "[k] main" in read_to_the_end(screen)
    assert process.wait() == 0


def test_ctrl_c_leaves_the_terminal_to_the_pager_until_it_ends(tmp_path):
    """As less does, this pager outlives Ctrl-C."""
    os.mkfifo(tmp_path / "keys")
    pager = "sh -c 'trap \"\" INT; cat > text; echo $PPID > ready; read key < keys'"
    process, screen = start_on_terminal(tmp_path, pager)
    ready = tmp_path / "ready"
    shell = int(wait_for(lambda: ready.exists() and ready.read_text()))
    os.killpg(process.pid, signal.SIGINT)
    with open(tmp_path / "keys", "w") as keys:
        assert process.poll() is None and Path(f"/proc/{shell}").exists()
        keys.write("q\n")
    assert process.wait() == -signal.SIGINT
    assert not read_to_the_end(screen)
