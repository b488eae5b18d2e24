"""Saved counts as logs and launchers keep them, and perf's layouts for hardware events."""

import itertools
import os

import pytest
from support import PMUKIT, execute, run, run_json, tool
from test_saved_runs import COUNTS, CSV, JSON, TABLE, counts, evaluate, metrics, rows

PREFIXES = {
    "srun": " 7: ",
    "open-mpi-4": "[1,7]<stderr>:",
    "open-mpi-5": "[prterun-node-81@1,7]<stderr>: ",
    "mpich": "[7] ",
    "pdsh": "node7.example: ",
    "jenkins": "[2024-01-02T10:00:00.123Z] ",
    "time-of-day": "10:00:00  ",
    "journal": "Jan  2 10:00:00 host perf[7]: ",
    "journal-iso": "2024-01-02T10:00:00+0100 host perf[7]: ",
    "journal-full": "Tue 2024-01-02 10:00:00 UTC host perf[7]: ",
    "journal-monotonic": "[   12.345678] host perf[7]: ",
    "compose": "app-7  | ",
    "compose-times": "app-7  | 2024-01-02T10:00:00.123456789Z ",
    "kubectl": "[pod/app-7/main] ",
    "container-runtime": "2024-01-02T10:00:00.123456789Z stderr F ",
    "container-build": "#7 0.345 ",
    "gitlab": "2024-01-02T10:00:00.123456Z 01E ",
    "github": "bench\tRun step 7\t2024-01-02T10:00:00.1234567Z ",
    "python": "2024-01-02 10:00:00,123 - INFO - ",
    "mailed-srun": "> 7: ",
}


def prefixed(prefix, text):
    return [f"{prefix}{line}\n" for line in text.splitlines()]


def by_run(result, event):
    return [entry["value"] for entry in result["counts"] if entry["event"] == event]


def marks(result):
    return {row["event"]: (row["coverage"], row.get("spread")) for row in result["counts"]}


@pytest.mark.parametrize("text", [TABLE, CSV, JSON], ids=["text", "csv", "json"])
@pytest.mark.parametrize("log", PREFIXES)
def test_a_logs_prefix_changes_nothing(log, text):
    result = evaluate("starting\n" + "".join(prefixed(PREFIXES[log], f"Result: 42\n{text}")))
    assert counts(result) == COUNTS and len(result["runs"]) == 1


@pytest.mark.parametrize("text", [TABLE, CSV, JSON], ids=["text", "csv", "json"])
@pytest.mark.parametrize("log", ["srun", "open-mpi-4", "journal", "compose-times"])
def test_ranks_that_print_at_once_are_kept_apart(log, text):
    other = text.replace("12,345", "54,321").replace("12345,", "54321,").replace('5"', '6"')
    ranks = [
        prefixed(PREFIXES[log].replace("7", "10"), other),
        prefixed(PREFIXES[log], text),
    ]
    result = evaluate("".join(itertools.chain(*zip(*ranks))))
    assert by_run(result, "page-faults") == [12345, 12346 if text == JSON else 54321]
    assert ["10" in entry["source"] for entry in result["runs"]] == [False, True]
    assert [row["value"] for row in result["metrics"] if row["name"] == "ipc"] == [
        1.5,
        1.5,
    ]


def test_open_mpi_tags_each_piece_of_a_line():
    text = (
        "[1,0]<stderr>:10,,[1,1]<stderr>:20,,[1,0]<stderr>:cycles,5,100.00,,\n"
        "[1,0]<stdout>:   3 page-faults\n"
        "[1,1]<stderr>:cycles[1,1]<stderr>:,5,100.00,,[1,1]<stderr>:\n"
    )
    result = evaluate(text)
    assert by_run(result, "cycles") == [10, 20] and len(result["counts"]) == 2


@pytest.mark.parametrize("writer", ["pmukit", "perf"])
def test_a_real_launchers_output_reads_back(writer):
    launcher = [tool("mpirun"), "--oversubscribe", "--tag-output", "-n", "3"]
    command = [
        PMUKIT if writer == "pmukit" else tool("perf"),
        "stat",
        "-e",
        "page-faults",
        "true",
    ]
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    made = execute(*launcher, *command, env={**os.environ, **allowed}, status=None)
    if made.returncode or "<not supported>" in made.stderr:
        pytest.skip(f"{writer} cannot count here")
    found = run_json("metrics", "-", input=made.stderr)["counts"]
    assert [row["run"] for row in found] == [1, 2, 3] and all(row["value"] > 10 for row in found)


def test_a_faults_line_is_that_of_the_log():
    text = "".join(prefixed("1: ", CSV) + prefixed("0: ", CSV.replace("12345,,", "n/a,,")))
    assert "-:7: left out" in run("metrics", "-", input=text).stderr


@pytest.mark.parametrize("text", [TABLE, CSV], ids=["text", "csv"])
@pytest.mark.parametrize("prefix", ["    12  ", "said node "])
def test_an_unknown_prefix_is_named_as_the_cause(prefix, text):
    assert "prefix" in run("metrics", "-", input="".join(prefixed(prefix, text)), status=2).stderr


def test_a_number_of_cpus_is_no_count():
    run("metrics", "-", input="S0,8,,msec,task-clock,44002435,100.00,,\n", status=2)


def test_a_threads_name_is_no_prefix():
    (row,) = evaluate("tmux: server-12,5,,faults,1,100.00,,\n")["counts"]
    assert (row["thread"], row["value"]) == ("tmux: server-12", 5)


@pytest.mark.parametrize(
    "start",
    [
        "",
        "     1.000000000 ",
        "CPU1  ",
        "S0-D0-C1           2 ",
        "     1.000000000 S0        8 ",
        "     GC Thread#0-71      ",
    ],
)
def test_a_counts_marks_may_follow_its_last_ratio(start):
    blank = start + " " * 49
    text = (
        f"{start}     3,000      instructions     #    0.50  insn per cycle\n"
        f"{blank} #    0.25  stalled cycles per insn\n"
        f"{blank} #     12.0 %  tma_retiring  ( +-  3.00% )  (40.00%)\n"
        f"{start}     6,000      cycles           #    3.000 GHz\n"
    )
    assert marks(evaluate(text)) == {"instructions": (40, 3), "cycles": (100, None)}


@pytest.mark.parametrize("heading", ["TopdownL1", ""])
def test_the_marks_of_a_hidden_event_belong_to_no_count(heading):
    """perf names the default topdown group only the first time."""
    text = (
        "     1.000000000     30      branch-misses    #    1.00% of all branches\n"
        f"     1.000000000 {heading:>32}                 #     20.0 %  tma_backend_bound\n"
        "     1.000000000                              #     10.0 %  tma_retiring  (50.00%)\n"
    )
    assert marks(evaluate(text)) == {"branch-misses": (100, None)}


def test_a_pmus_name_after_an_event_does_not_hide_it():
    result = evaluate(rows(("cycles [cpu]", 4), ("INST_RETIRED.ANY [cpu]", 8)))
    assert metrics(result)["ipc"] == 2


def test_unmerged_rows_are_shown_and_summed_for_each_group():
    names = [f"UNC_M_CAS_COUNT.RD [uncore_imc_{box}]" for box in (0, 1)]
    result = evaluate("# started on Monday\n" + rows(*zip(names * 2, [1, 2, 10, 20])))
    assert by_run(result, names[1]) == [2, 20]
    assert by_run(result, "UNC_M_CAS_COUNT.RD") == [3, 30]


@pytest.mark.parametrize(
    "text",
    [
        "#  time  cpu  GHz  insn per cycle\n     1.000000000 CPU0    2.500    1.50    0.25\n",
        "time,GHz,insn per cycle,\n1.000000000,2.500,1.50,\n",
        '{"GHz" : "2.500", "insn per cycle" : "1.50"}\n',
    ],
)
def test_metrics_alone_are_never_read_as_counts(text):
    assert "--metric-only" in run("metrics", "-", input=text, status=2).stderr
