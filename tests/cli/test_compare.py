import csv
import io
import json
import os
import pty

import pytest
from counting import FakeMachine, broadwell, fake_event, needs_counters
from support import FIXTURES, program, run, run_json

RUNS = FIXTURES / "compare" / "runs-v1.json"
FEW = ("--max-runs", 5)


def touching(pages):
    return f"{program('touch_pages')} {pages}"


def measures(report):
    return {measure["name"]: measure for measure in report["measures"]}


def gate(percent, *arguments, status):
    """The budget is so large that a stall does not end the runs."""
    options = ("--time-budget", 100, "--no-causes", "--fail-above", percent)
    return run_json("compare", *options, *arguments, status=status)


def error(*arguments):
    result = run("compare", *arguments, status=2)
    assert not result.stdout
    return result.stderr


@pytest.mark.parametrize("pages, status", [(2062, 1), (2000, 0), (1900, 0)])
def test_gate_catches_three_percent_more_page_faults(pages, status):
    report = gate(2, "-e", "page-faults", touching(2000), touching(pages), status=status)
    (faults,) = [measure for measure in report["measures"] if measure["verdict"]]
    assert faults["value"] - faults["baseline"] == pytest.approx(pages - 2000, abs=5)
    assert report["stopped"] == "clear"


def test_a_failed_gate_samples_both_sides_for_the_cause():
    options = ("--time-budget", 0, "--min-runs", 10, "-e", "page-faults", "--fail-above", 2)
    report = run_json("compare", "--causes", *options, touching(2000), touching(2200), status=1)
    cause = report["causes"][0]
    assert (cause["function"], cause["status"]) == ("main", "sampled")
    assert cause["value"] - cause["baseline"] == pytest.approx(200, abs=10)
    assert 0 < cause["low_percent"] < cause["change_percent"] < cause["high_percent"]


def test_the_verdict_stands_if_sampling_fails(tmp_path):
    tiring = f"echo >> log; [ $(wc -l < log) -le 11 ] && {touching(3000)}"
    options = ("--min-runs", 10, "--max-runs", 10, "-e", "page-faults", "--fail-above", 2)
    words = ("--causes", *options, touching(1000), tiring)
    report = run_json("compare", *words, cwd=tmp_path, status=1)
    assert not report["causes"] and "failed with status 1" in report["warnings"][0]


@pytest.mark.parametrize(
    "limit, runs", [("--max-runs=12", 10), ("--time-budget=0", 10), ("--max-runs=14", 14)]
)
def test_sampling_keeps_within_the_users_limits(tmp_path, limit, runs):
    options = (limit, "--warmup=0", "--min-runs=10", "-e", "page-faults", "--fail-above", 2)
    logging = f"echo >> log; {touching(3000)}"
    report = run_json("compare", *options, touching(1000), logging, cwd=tmp_path, status=1)
    assert len((tmp_path / "log").read_text()) <= runs
    assert bool(report["causes"]) == (runs > 10)
    hints = [line for line in report["warnings"] if "add --causes" in line]
    assert [limit.split("=")[0] in line for line in hints] == [True] * (runs == 10)


def timed_runs(*sides):
    """Each side has its values of wall time and of task-clock."""
    usual = {"unit": "s", "step": 0, "coverage": 1}
    commands = [
        {
            "command": "job",
            "measures": [
                {**usual, "name": name, "values": values}
                for name, values in zip(("wall-time", "task-clock"), side)
            ],
        }
        for side in sides
    ]
    return json.dumps({"format": "pmukit-compare-runs", "version": 1, "commands": commands})


def alternating(pairs, factor=1):
    steady, noisy = [1, 1] * pairs, [factor * 1.05, factor / 1.05] * pairs
    return timed_runs((steady, steady), (noisy, [1.001, 0.999] * pairs))


def test_an_inconclusive_gate_forecasts_what_would_decide_it():
    def judge(status, *arguments):
        words = ("compare", "--fail-above", 1, "/dev/stdin")
        return run_json(*words, input=alternating(*arguments), status=status)

    report = judge(3, 15)
    outlook = measures(report)["wall-time"]["outlook"]
    assert outlook["steadier"] == "task-clock" and "--simulate" in report["warnings"][1]
    pairs, detectable = (int(outlook["runs_needed"] / 2), outlook["detectable_percent"] / 100)
    assert measures(judge(0, pairs))["wall-time"]["outlook"] is None
    judge(3, int(pairs * 0.8))
    judge(1, 15, 1 + 1.02 * detectable)
    judge(3, 15, 1 + 0.98 * detectable)


def test_a_robust_gate_decides_despite_stalls():
    runs = timed_runs(([1] * 30,), ([1.001, 0.999, 1, 1.002, 0.998, 3] * 5,))
    words = ("compare", "--fail-above", 1, "/dev/stdin")
    run(*words, input=runs, status=3)
    assert "fifth" in run(*words, "--robust", input=runs).stdout


def test_pinning():
    words = ("compare", "--show-output", "--warmup=0", "--max-runs=1")
    shower, cpu = "grep Cpus_allowed_list /proc/self/status", min(os.sched_getaffinity(0))
    assert f"list:\t{cpu}\n" in run(*words, f"--pin={cpu}", shower, "true").stdout
    assert run(*words, "--pin", shower, "true").stdout.split()[1].isdigit()
    assert "CPU 60000" in error("--pin=60000", "true", "true")


def test_too_few_runs_are_inconclusive():
    report = gate(1, "--max-runs", 2, "true", "true", status=3)
    assert measures(report)["wall-time"]["low_percent"] is None


def test_peak_memory_is_the_commands_own_or_unavailable():
    pages = (128 << 20) // os.sysconf("SC_PAGESIZE")
    report = run_json("compare", "--max-runs", 1, touching(pages // 2), touching(pages))
    memory = measures(report)["peak-memory"]
    assert memory["value"] - memory["baseline"] == pytest.approx(64 << 20, rel=0.05)
    mixed = measures(run_json("compare", "--max-runs", 1, "true", touching(pages)))["peak-memory"]
    assert mixed["value"] > 120 << 20
    assert mixed["baseline"] < 3e6 if mixed["baseline"] else "too small" in mixed["unavailable"]


def test_rounds_hold_each_command_once_in_a_changing_order(tmp_path):
    commands = [f"printf {letter} >> log" for letter in "abc"]
    run("compare", "--warmup", 2, "--min-runs", 20, "--max-runs", 20, *commands, cwd=tmp_path)
    log = (tmp_path / "log").read_text()
    rounds = ["".join(letters) for letters in zip(log[::3], log[1::3], log[2::3])]
    assert len(rounds) == 22 and len(set(rounds)) > 2
    assert all(sorted(letters) == list("abc") for letters in rounds)


def test_a_spent_budget_still_gives_five_runs():
    report = run_json("compare", "--time-budget", 0, "true", "true")
    assert (report["stopped"], report["commands"][1]["runs"]) == ("time-budget", 5)


def test_output_is_discarded_unless_asked_for():
    commands = ("--max-runs", 1, "expr 12000 + 345", "true")
    assert "12345\n" not in run("compare", *commands).stdout
    assert "12345\n" in run("compare", "--show-output", *commands).stdout
    assert run_json("compare", "--show-output", *commands)["measures"]


def test_an_interruption_prints_the_whole_rounds(tmp_path):
    stopper = "echo >> log; [ $(wc -l < log) -lt 5 ] || kill -INT $PPID"
    report = run_json("compare", "true", stopper, cwd=tmp_path, status=3)
    assert report["stopped"] == "interrupted"
    assert [command["runs"] for command in report["commands"]] == [3, 3]


def test_the_bar_is_for_terminals_only():
    assert not run("compare", *FEW, "true", "true").stderr
    ours, theirs = pty.openpty()
    run("compare", "--max-runs", 2, "sleep 0.3", "true", stderr=theirs)
    assert b"Comparing [" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["true", "false"], "'false' failed with status 1"),
        (["true", "exit 7"], "status 7"),
        (["true", "kill -9 $$"], "status 137"),
        (["true", "no-such-file.json"], "neither a command nor a saved result"),
        (["true"], "give two commands"),
        (["true", " "], "empty"),
        (["--fail-above", "nan", "true", "true"], "takes a number"),
        (["--save", "/no/such/folder", "true"], "cannot write"),
        (["--fail-above", 1, "-e", "cycles", RUNS], "cannot gate on cycles: no PMU"),
        (["--fail-above", 1, "-e", "branches", RUNS], "cannot gate on branches"),
    ],
)
def test_errors(arguments, message):
    assert message in error(*arguments)


@needs_counters
def test_a_gate_on_a_missing_counter_is_an_error(tmp_path):
    machine = FakeMachine(tmp_path, {}, [])
    arguments = ("compare", *FEW, "-e", "cycles", "true", "true")
    assert "Note: cycles: " in machine.run(*arguments).stdout
    assert "cannot gate on cycles" in machine.run(*arguments, "--fail-above", 5, status=2).stderr


@needs_counters
def test_a_metric_is_gated_without_its_operands(tmp_path):
    machine = broadwell(tmp_path, [fake_event(0, 4, (100, 1000, 500))])
    arguments = ("--json", "--fail-above", 5, "-M", "ipc", "true", "true")
    report = json.loads(machine.run("compare", *arguments).stdout)
    (gated,) = [measure for measure in report["measures"] if measure["verdict"]]
    assert (gated["name"].lower(), gated["value"], gated["higher_is_better"]) == ("ipc", 1, True)
    assert "multiplexed" in machine.run("compare", *FEW, "-e", "branches", "true", "true").stdout


def test_version_1_runs_stay_paired():
    report = gate(5, RUNS, status=1)
    time = measures(report)["wall-time"]
    assert [time["low_percent"], time["high_percent"]] == pytest.approx([10, 10])
    assert "1 outlier in 8 runs" in report["warnings"][0]
    assert any("ipc: multiplexed" in warning for warning in report["warnings"])


def test_a_fall_in_ipc_is_the_regression():
    gate(5, "-M", "IPC", RUNS, status=1)
    gate(5, "-M", "ipc", "--lower-is-better", "ipc", RUNS, status=0)
    gate(5, "--higher-is-better", "wall-time", RUNS, status=0)


def test_gated_measures_share_the_confidence():
    two = measures(gate(5, "-M", "ipc,wall-time", RUNS, status=1))["ipc"]
    assert two == measures(gate(5, "-M", "ipc", "--confidence", 97.5, RUNS, status=1))["ipc"]


def test_csv_and_markdown(tmp_path):
    rows = list(csv.DictReader(io.StringIO(run("compare", "--format", "csv", RUNS).stdout)))
    assert float(rows[0]["change_percent"]) == pytest.approx(10)
    assert (rows[2]["value"], rows[2]["unavailable"]) == ("", "no PMU")
    run("compare", "--format", "markdown", "-o", tmp_path / "out", RUNS)
    text = (tmp_path / "out").read_text()
    assert r"./new \| \<b\>" in text and "| +10.00% to +10.00% | higher |" in text
    gated = run("compare", "--format", "markdown", "--fail-above", 5, RUNS, status=1).stdout
    assert gated.startswith("**Fail: ") and "no causes are shown" in gated


def test_a_saved_baseline_stands_for_its_command(tmp_path):
    saved, event = tmp_path / "old.json", ("-e", "page-faults")
    run("compare", *event, "--min-runs", 10, "--max-runs", 10, "--save", saved, touching(1000))
    report = gate(2, *event, saved, touching(1100), status=1)
    assert "not interleaved" in report["warnings"][0]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"version": 1', '"version": 2', "version 2"),
        ("40]", '"x"]', "value 8"),
        ("]}]}", "", "JSON"),
    ],
)
def test_damaged_runs(tmp_path, old, new, message):
    (tmp_path / "runs").write_text(RUNS.read_text().replace(old, new))
    assert message in error(tmp_path / "runs")


@pytest.mark.parametrize("repeats, status", [(1, 3), (10, 1)])
def test_saved_output_of_stat(tmp_path, repeats, status):
    files = [tmp_path / "old", tmp_path / "new"]
    for path, pages in zip(files, (1000, 1100)):
        run("stat", "-r", repeats, "-e", "page-faults", "-o", path, *touching(pages).split())
    report = gate(2, "-e", "page-faults", *files, status=status)
    assert report["commands"][0]["runs"] == repeats


def test_a_repeated_count_with_no_spread_was_constant(tmp_path):
    for count in (1000, 1030):
        heading = " Performance counter stats for 'job' (10 runs):"
        (tmp_path / f"{count}.txt").write_text(f"{heading}\n\n   {count}      page-faults\n")
    gate(2, "-e", "page-faults", tmp_path / "1000.txt", tmp_path / "1030.txt", status=1)


def test_gate_on_peak_memory_and_wall_time_by_name():
    pages = (16 << 20) // os.sysconf("SC_PAGESIZE")
    commands = (touching(4 * pages), touching(6 * pages))
    report = gate(20, "--min-runs", 5, "-e", "peak-memory", *commands, status=1)
    assert [measure["name"] for measure in report["measures"] if measure["verdict"]] == [
        "peak-memory"
    ]
    report = gate(1, "--max-runs", 1, "-e", "wall-time,page-faults", "true", "true", status=3)
    assert len([measure for measure in report["measures"] if measure["verdict"]]) == 2


def test_misspelt_direction_is_an_error():
    assert "'wal-time' is not among" in error("--higher-is-better", "wal-time", RUNS)


def test_output_does_not_overwrite_saved_runs(tmp_path):
    saved = tmp_path / "runs.json"
    saved.write_bytes(RUNS.read_bytes())
    assert "would overwrite" in error("-o", saved, saved)
    assert "would overwrite" in error("-o", saved, "--save", saved, "true", "true")
    assert saved.read_bytes() == RUNS.read_bytes()


def test_files_that_are_no_saved_runs_are_named_for_what_they_are(tmp_path):
    run("compare", "--json", "-o", tmp_path / "printed.json", RUNS)
    assert "--save FILE" in error(tmp_path / "printed.json", "true")
    (tmp_path / "job.sh").write_text("#!/bin/sh\n")
    assert "not executable" in error(tmp_path / "job.sh", "true")


def test_damaged_line_and_run_with_only_a_time(tmp_path):
    heading = " Performance counter stats for 'job':\n\n"
    (tmp_path / "a.txt").write_text(heading + " 1.0 seconds time elapsed\n")
    (tmp_path / "b.txt").write_text(
        heading + " 12x4  page-faults  # 1.0 K/sec\n 2.0 seconds time elapsed\n"
    )
    report = run_json("compare", tmp_path / "a.txt", tmp_path / "b.txt")
    assert measures(report)["wall-time"]["change_percent"] == pytest.approx(100)
    assert any("b.txt:3: left out" in warning for warning in report["warnings"])


def test_files_that_lack_a_measure(tmp_path):
    path = tmp_path / "runs.csv"
    faults, switches = "5,,faults,10,100.00,,\n", "3,,cs,10,100.00,,\n"
    runs = [faults + switches, faults + switches, faults]
    path.write_text("".join("# started on Monday\n" + rows for rows in runs))
    assert "such as faults, cs" in error("--fail-above", 1, path, path)
    assert "cs: only 2 of the 3 runs" in run("compare", path, path).stdout


def test_saved_results_may_come_through_a_pipe(tmp_path):
    piped = run_json("compare", "/dev/stdin", input=RUNS.read_text())
    assert piped["measures"] == run_json("compare", RUNS)["measures"]
    path = tmp_path / "after.csv"
    path.write_text("6,,faults,10,100.00,,\n")
    report = run_json("compare", "/dev/stdin", path, input="4,,faults,10,100.00,,\n")
    assert measures(report)["faults"]["change_percent"] == pytest.approx(50)


def stat_file(path, cycles, modifiers=""):
    path.write_text(
        "".join(
            f"{count},,cycles{modifiers},10,100.00,,\n2000,,instructions{modifiers},10,100.00,,\n"
            for count in [cycles, cycles + 1] * 5
        )
    )
    return path


def test_metrics_are_computed_from_saved_output_of_stat(tmp_path):
    old, new = stat_file(tmp_path / "old", 1000), stat_file(tmp_path / "new", 1250)
    report = gate(5, "--cpu", "power8", "-M", "IPC", old, new, status=1)
    (ipc,) = [measure for measure in report["measures"] if measure["verdict"]]
    assert [ipc["baseline"], ipc["value"]] == pytest.approx([2, 1.6], rel=0.001)
    gate(5, "--cpu", "power8", "-M", "ipc", new, old, status=0)
    arguments = ("--cpu", "power8", "--fail-above", 5, "-M")
    assert "not in the file" in error(*arguments, "branch_miss_rate", old, new)
    user = stat_file(tmp_path / "user", 1000, ":u")
    assert "different privilege levels" in error(*arguments, "ipc", old, user)


@pytest.mark.parametrize("spread, status", [("0.10", 1), ("5.00", 3)])
def test_a_metric_of_repeated_counts_takes_their_spreads(tmp_path, spread, status):
    for cycles in (1000, 1250):
        (tmp_path / f"{cycles}.txt").write_text(
            " Performance counter stats for 'job' (10 runs):\n"
            f"   {cycles}      cycles     ( +- {spread}% )\n   2000      instructions\n"
        )
    files = (tmp_path / "1000.txt", tmp_path / "1250.txt")
    gate(5, "--cpu", "power8", "-M", "ipc", *files, status=status)


@pytest.mark.parametrize("name, is_gain", [("vendor:ipc", True), ("ipc:u", True), ("ipc:x", False)])
def test_a_colon_alone_does_not_turn_the_direction(name, is_gain):
    text = RUNS.read_text().replace('"ipc"', f'"{name}"')
    found = measures(run_json("compare", "/dev/stdin", input=text))[name]
    assert found["higher_is_better"] == is_gain


def test_runs_in_different_units_are_not_mixed(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("1.50,Joules,power/energy-pkg/,1,100.00\n15,,power/energy-pkg/,1,100.00\n")
    found = measures(run_json("compare", path, path))["power/energy-pkg/"]
    assert "different units" in found["unavailable"]


@pytest.mark.parametrize("clock", ["task-clock", "cpu-clock:u"])
@pytest.mark.parametrize(
    "after", ["2,200,000,000", "2200000000 ns", "2200.000001", "2,200.00 msec"]
)
def test_a_clock_is_compared_in_whatever_unit_perf_printed_it(tmp_path, clock, after):
    for name, count in (("before", "2,000.00 msec"), ("after", after)):
        (tmp_path / f"{name}.txt").write_text(
            f" Performance counter stats for './app':\n\n  {count} {clock}  # 1.0 CPUs utilized\n"
            "\n       2.000000000 seconds time elapsed\n"
        )
    files = (tmp_path / "before.txt", tmp_path / "after.txt")
    found = measures(run_json("compare", *files))[clock]
    assert (round(found["change_percent"], 3), found["unit"]) == (10, "msec")


def test_a_metrics_direction_is_data_and_is_saved(tmp_path):
    (tmp_path / "pmukit").mkdir()
    (tmp_path / "pmukit/metrics.txt").write_text(
        "[ipc_loss]\nformula = page\\-faults\nbetter = Lower\n"
        "[yield]\nformula = page\\-faults\nbetter = higher\n"
        "[throughput]\nformula = page\\-faults\n"
    )
    saved, env = tmp_path / "runs.json", {"XDG_CONFIG_HOME": str(tmp_path)}
    words = ["-Mipc_loss,yield,throughput", "--max-runs=2", "--save", saved, "true", "true"]
    live = run_json("compare", "--fail-above=1000", *words, env=env, status=None)
    for result in (live, run_json("compare", saved)):
        gains = {name for name, found in measures(result).items() if found["higher_is_better"]}
        assert gains == {"yield", "throughput"}
    assumed = [line.split(":")[0] for line in live["warnings"] if "was assumed" in line]
    assert assumed == ["throughput"]


@pytest.mark.parametrize(
    "name, is_gain",
    [("tma_info_bad_spec_ipmispredict", True), ("tma_info_core_flopc", True), ("cpi", False)],
)
def test_a_vendors_direction_is_known_for_runs_that_were_saved_without_it(name, is_gain):
    text = RUNS.read_text().replace('"ipc"', f'"{name}"')
    found = measures(run_json("compare", "/dev/stdin", input=text))[name]
    assert found["higher_is_better"] == is_gain
