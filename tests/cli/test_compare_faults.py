"""compare under signals and short of resources, and its limits on saved results."""

import json
import os
import resource
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from serving import wait_for
from support import FIXTURES, PMUKIT, execute, run, run_json

RUNS = FIXTURES / "compare" / "runs-v1.json"
ONCE = ("--warmup", 0, "--max-runs", 1)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def signal_third_run(folder, number, waiting):
    """`waiting` writes the id of a process that would stay to the file `pid`."""
    job = f"echo >> log; [ $(wc -l < log) -lt 3 ] || {{ {waiting}; }}"
    words = [PMUKIT, "compare", "--json", "--warmup", "0", "--fail-above", "1", "--save", "runs"]
    with subprocess.Popen([*words, "true", job], cwd=folder, stdout=subprocess.PIPE) as process:
        path = folder / "pid"
        pid = int(wait_for(lambda: path.exists() and path.read_text()))
        process.send_signal(number)
        output = process.communicate()[0]
    try:
        wait_for(lambda: has_ended(pid))
    except AssertionError:
        os.kill(pid, signal.SIGKILL)
        raise
    return process.returncode, output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_whole_rounds_and_leaves_no_process(tmp_path, number):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        status, output = signal_third_run(tmp_path, number, "sleep 600 & echo $! > pid; wait")
    finally:
        signal.signal(signal.SIGINT, usual)
    report = json.loads(output)
    assert (status, report["verdict"], report["stopped"]) == (3, "inconclusive", "interrupted")
    for result in (report, run_json("compare", tmp_path / "runs")):
        assert [command["runs"] for command in result["commands"]] == [2, 2]


def test_sigkill_ends_the_command_and_keeps_the_earlier_file(tmp_path):
    (tmp_path / "runs").write_text("earlier")
    outcome = signal_third_run(tmp_path, signal.SIGKILL, "echo $$ > pid; exec sleep 600")
    assert outcome == (-signal.SIGKILL, b"")
    assert (tmp_path / "runs").read_text() == "earlier"


def test_processes_left_running_are_noted_and_left_alone(tmp_path):
    job = "sleep 600 & echo $! > pid"
    warnings = run_json("compare", *ONCE, "true", job, cwd=tmp_path)["warnings"]
    pid = int((tmp_path / "pid").read_text())
    ended = has_ended(pid)
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    assert not ended
    assert [line.split("'")[1] for line in warnings if "leaves processes" in line] == [job]


def test_a_command_can_wait_for_the_end_of_its_daemon():
    start = "pid=$(sh -c 'sleep 600 > /dev/null & echo $!')"
    job = f"{start}; kill $pid; while kill -0 $pid; do sleep 0.01; done"
    assert "leaves processes" not in run("compare", *ONCE, "true", job).stdout


def test_a_child_from_before_is_not_blamed_on_a_command():
    script = f"exec {PMUKIT} compare --max-runs 1 true true > >(cat)"
    output = execute("bash", "-c", script).stdout
    assert "wall-time" in output and "leaves processes" not in output


def test_runs_that_cannot_be_saved_are_shown_and_the_earlier_file_stays(tmp_path):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    path = tmp_path / "runs"
    path.write_text("earlier")
    result = run("compare", *ONCE, "--save", path, "true", "true", preexec_fn=fill_disk, status=2)
    assert f"cannot write {path}" in result.stderr and "wall-time" in result.stdout
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_saving_goes_through_links_and_pipes(tmp_path):
    (tmp_path / "target").write_text("earlier")
    (tmp_path / "link").symlink_to("target")
    run("compare", *ONCE, "--save", tmp_path / "link", "true")
    assert "pmukit-compare-runs" in (tmp_path / "target").read_text()
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        run("compare", *ONCE, "--save", tmp_path / "pipe", "true")
        assert "pmukit-compare-runs" in pipe.read()
    assert "Is a directory" in run("compare", "--save", tmp_path, "true", status=2).stderr


@pytest.mark.parametrize("limit", [5, 6, 8])
def test_too_few_descriptors_give_no_verdict(limit):
    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    events = ("-e", "page-faults,cs,migrations,task-clock", "--fail-above", 1)
    result = run("compare", *events, *ONCE, "true", "true", preexec_fn=restrict, status=2)
    assert not result.stdout and result.stderr.startswith("pmukit: ")


def saved(measures, commands=1):
    usual = {"name": "wall-time", "unit": "s", "step": 0, "coverage": 1, "values": [1]}
    command = {"command": "job", "measures": [{**usual, **measure} for measure in measures]}
    runs = {"format": "pmukit-compare-runs", "version": 1, "commands": [command] * commands}
    return json.dumps(runs)


REFUSED = {
    "more follows the runs": lambda: RUNS.read_text() * 2,
    "invalid JSON in line 3": lambda: RUNS.read_text().replace("40]", "40"),
    "invalid JSON in line 1": lambda: saved([{}]) + "\0x",
    "have no version": lambda: saved([{}]).replace('"version": 1', '"version": true'),
    "value 1 of wall-time": lambda: saved([{"values": [10**30]}]),
    "value 2 of wall-time": lambda: saved([{"values": [1, float("nan")]}]),
    "value 3 of wall-time": lambda: saved([{"values": [1, 1, 1e300]}]),
    "the step of wall-time": lambda: saved([{"step": -1}]),
    "the coverage of wall-time": lambda: saved([{"coverage": 2}]),
    "nesting too deep": lambda: '["pmukit-compare-runs",' + "[" * 40,
    "limit of 100 commands": lambda: saved([{}], 101),
    "limit of 100000 runs": lambda: saved([{"values": [1] * 100001}]),
    "limit of 4096 events": lambda: saved([{"name": f"e{i}"} for i in range(4097)]),
    "limit of 4096 bytes": lambda: saved([{"name": "e" * 4097}]),
    "limit of 5000000 values": lambda: '["pmukit-compare-runs"' + ",{}" * 600000,
}


@pytest.mark.parametrize("message", REFUSED)
def test_refused_files(message):
    assert message in run("compare", "/dev/stdin", input=REFUSED[message](), status=2).stderr
