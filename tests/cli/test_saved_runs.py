"""pmukit metrics: reading saved stat output, and the metrics that it gives."""

import csv
import os
import re

import pytest
from kernel_tree import needs_kernel_tree
from support import PMUKIT, execute, run, run_json, shared, strict_json, tool

TABLE = """
 Performance counter stats for './job':

          1,234.50 msec task-clock                #    0.617 CPUs utilized
            12,345      page-faults               #   10.000 K/sec
         4,000,000      cycles                                            (50.00%)
         6,000,000      instructions              #    1.50  insn per cycle
   <not supported>      branches

       2.000000000 seconds time elapsed
"""
CSV = """1234.50,msec,task-clock,1234500000,100.00,0.617,CPUs utilized
12345,,page-faults,1234500000,100.00,10.000,K/sec
4000000,,cycles,617250000,50.00,,
6000000,,instructions,1234500000,100.00,1.50,insn per cycle
<not supported>,,branches,0,100.00,,
"""
ROWS = [line.split(",") for line in CSV.splitlines()]
JSON = "".join(
    f'{{"counter-value" : "{r[0]}", "unit" : "{r[1]}", "event" : "{r[2]}", '
    f'"pcnt-running" : {r[4]}}}\n'
    for r in ROWS
)
COUNTS = {
    "task-clock": 1234.5,
    "page-faults": 12345,
    "cycles": 4e6,
    "instructions": 6e6,
    "branches": None,
}
FORMS = {
    "text": TABLE,
    "german": TABLE.translate(str.maketrans(",.", ".,")),
    "french": TABLE.replace(",", "\u202f").replace(".", ","),
    "swiss": TABLE.replace(",", "\u2019"),
    "indian": TABLE.replace("4,000,000", "40,00,000"),
    "windows": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "colour": TABLE.replace("1.50", "\x1b[31m1.50\x1b[m").replace("cycles", "\x1b[1mcycles\x1b[0m"),
    "noisy": "  42 apples\n1,5 cache-misses\nno line end" + TABLE + "3 page-faults\n",
    "mail": "".join(f"> > {line}\n" for line in TABLE.splitlines()),
    "ci-log": "".join(f"2024-01-02T10:00:00.1234567Z {line}\n" for line in TABLE.splitlines()),
    "csv-ci-log": "".join(f"2024-01-02T10:00:00+01:00 {line}\n" for line in CSV.splitlines()),
    "csv": CSV,
    "csv-decimal-comma": CSV.replace(".", ","),
    "csv-semicolon": CSV.replace(",", ";").replace(".", ","),
    "csv-any-separator": CSV.replace(",", "@@"),
    "csv-quoted": "".join(",".join(f'"{field}"' for field in row) + "\n" for row in ROWS),
    "json": JSON,
    "json-decimal-comma": JSON.replace(".", ","),
}


def evaluate(text, *options, cpu="broadwell"):
    return run_json("metrics", "--cpu", cpu, *options, "-", input=text)


def counts(result):
    return {entry["event"]: entry["value"] for entry in result["counts"]}


def metrics(result):
    return {entry["name"]: entry["value"] for entry in result["metrics"]}


def rows(*pairs):
    return "".join(f"{value},,{event},1000,100.00,,\n" for event, value in pairs)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(form):
    result = evaluate(FORMS[form])
    assert counts(result) == COUNTS
    [ipc] = [entry for entry in result["metrics"] if entry["name"] == "ipc"]
    assert (ipc["value"], ipc["status"], ipc["coverage"]) == (1.5, "scaled", 50)


def test_an_ambiguous_number_names_its_line_and_the_flag():
    text = " Performance counter stats for 'x':\n\n   1,234 msec task-clock\n"
    message = run("metrics", "-", input=text, status=2).stderr
    assert ":3: '1,234' is ambiguous" in message and "--decimal" in message
    assert counts(evaluate(text, "--decimal", "point")) == {"task-clock": 1234}
    assert counts(evaluate(text, "--decimal", "comma")) == {"task-clock": 1.234}


def test_a_file_with_no_counts_is_an_error():
    assert "no counts" in run("metrics", "-", input="42 apples\n", status=2).stderr


def test_a_damaged_row_is_reported():
    assert "-:2: left out" in run("metrics", "-", input=CSV.replace("12345,,", "n/a,,")).stderr


def test_names_match_by_their_codes():
    assert metrics(evaluate(rows(("PM_CYC", 8), ("r2", 4)), cpu="power8"))["cpi"] == 2


def test_privilege_levels_are_never_mixed():
    [same] = evaluate(rows(("cycles:u", 4), ("cpu/instructions/u", 8)), "-M", "ipc")["metrics"]
    assert (same["value"], same["modifiers"]) == (2, "u")
    [mixed] = evaluate(rows(("cycles:u", 4), ("instructions", 8)), "-M", "ipc")["metrics"]
    assert mixed["value"] is None and "cycles:u" in mixed["reason"]


def test_the_user_can_give_the_duration():
    text = rows(("faults", 10))
    assert metrics(evaluate(text))["faults_per_second"] is None
    assert metrics(evaluate(text, "--set", "duration_time=4"))["faults_per_second"] == 2.5


def test_the_user_can_give_a_literal():
    options = ("-M", "tma_info_system_cpu_utilization")
    needs_kernel_tree()
    text = rows(("CPU_CLK_UNHALTED.REF_TSC", 30), ("msr/tsc/", 60))
    assert "--set num_cpus_online" in evaluate(text, *options)["metrics"][0]["reason"]
    assert evaluate(text, *options, "--set", "num_cpus_online=1")["metrics"][0]["value"] == 0.5


def test_intervals_and_cpus_are_labelled_and_summed():
    cells = [(1.0, "CPU0", 10), (1.0, "CPU1", 20), (1.5, "CPU0", 30), (1.5, "CPU1", 60)]
    result = evaluate(
        "".join(f"{time:.9f},{cpu},{value},,faults,1,100.00,,\n" for time, cpu, value in cells)
    )
    assert [(entry["time"], entry["cpu"], entry["value"]) for entry in result["counts"]] == cells
    assert [entry["value"] for entry in result["metrics"]] == pytest.approx([10, 20, 60, 120])
    assert metrics(result["totals"]) == {"faults_per_second": pytest.approx(80)}


def test_a_total_that_lacks_an_interval_has_no_value():
    text = "1.0,5,,cycles,1,100.00\n1.0,5,,instructions,1,100.00\n2.0,5,,cycles,1,100.00\n"
    assert counts(evaluate(text)["totals"]) == {"cycles": 10, "instructions": None}


def test_appended_runs_stay_apart():
    text = rows(("cycles", 1), ("instructions", 2), ("cycles", 1), ("instructions", 3))
    output = run("metrics", "-M", "ipc", "-x,", "-", input=text).stdout
    found = [
        (row["run"], row["value"])
        for row in csv.DictReader(output.splitlines())
        if row["kind"] == "metric"
    ]
    assert found == [("1", "2"), ("2", "3")]


@pytest.mark.parametrize(
    "options", [[], ["-r", "2"], ["-I", "20"]], ids=["once", "repeats", "intervals"]
)
@pytest.mark.parametrize("form", [[], ["-x,"], ["-j"]], ids=["text", "csv", "json"])
@pytest.mark.parametrize("writer", ["pmukit", "perf"])
def test_real_output_reads_back(writer, form, options):
    command = (
        [PMUKIT, "stat", "-M", "faults_per_second"]
        if writer == "pmukit"
        else [tool("perf"), "stat"]
    )
    made = execute(
        *command, *form, *options, "-e", "task-clock,page-faults", "sleep", "0.03", status=None
    )
    if made.returncode or "<not supported>" in made.stderr:
        pytest.skip(f"{writer} cannot count here")
    result = run_json("metrics", "-", input=made.stderr)
    found = [entry for entry in result["counts"] if not entry["event"].startswith("duration_time")]
    assert {entry["event"].split(":")[0] for entry in found} == {"task-clock", "page-faults"}
    faults = [entry["value"] for entry in found if entry["event"].startswith("page-faults")]
    assert len(faults) == len(re.findall("page-faults(?!: | never ran)", made.stderr))
    assert str(max(value or 0 for value in faults)) in made.stderr.replace(",", "")


@pytest.mark.parametrize(
    "name, length, index, event, value",
    [
        ("csv-hybrid-metricgroup.csv", 12, 5, "cpu_atom/cycles/", 3359282),
        ("csv-interval-summary.csv", 8, 0, "cpu-clock", 8012.72),
        ("interval-power-hv24x7.txt", 4, 3, "hv_24x7/pm_pb_cyc,chip=1/", 9366092),
        ("json-sapphirerapids.json", 8, 4, "cycles", 48433482),
        ("text-dot-thousands.txt", 4, 1, "cache-misses", 69551),
        ("text-hybrid-not-counted-decimal-comma.txt", 12, 0, "task-clock", 68.59),
        ("text-per-cpu-arm-3.9.txt", 16, 15, "cs", 1557),
        ("text-power-cpi-multiplexed.txt", 9, 3, "pm_run_inst_cmpl", 6728401038),
        ("text-s390-transactions.txt", 8, 0, "task-clock", 0.939985),
        ("text-topdown-several-runs.txt", 39, 17, "cycles", 73634185028),
    ],
)
def test_reference_files(name, length, index, event, value):
    found = run_json("metrics", shared(f"stat/{name}"))["counts"]
    assert (len(found), found[index]["event"], found[index]["value"]) == (length, event, value)


def reference(name, cpu):
    needs_kernel_tree()
    return run_json("metrics", "--cpu", cpu, shared(f"stat/{name}"))


def test_s390_metrics():
    found = metrics(reference("text-s390-transactions.txt", "z13"))
    assert found["vendor:cpi"] == pytest.approx(4785929 / 2557145)
    assert found["cpus_utilized"] == pytest.approx(0.939985e-3 / 1.001934710)
    assert found["transaction"] == 0


def test_power_metrics_take_the_count_from_their_own_group():
    found = metrics(reference("text-power-cpi-multiplexed.txt", "power9"))
    assert found["bru_stall_cpi"] == pytest.approx(569884 / 5662892875)
    assert found["dcache_miss_stall_cpi"] == pytest.approx(25347764 / 6727267383)


def test_power_bus_frequency_holds_for_one_second_only():
    result = reference("interval-power-hv24x7.txt", "power9")
    expected = [count * 2.5e-7 for count in (9356933, 9366134, 9365868, 9366092)]
    assert [entry["value"] for entry in result["metrics"]] == pytest.approx(expected)
    assert set(metrics(result["totals"]).values()) == {None}


def test_counts_in_different_units_are_not_added():
    text = "CPU0,1.50,msec,task-clock,1,100.00\nCPU1,1500000,ns,task-clock,1,100.00\n"
    assert "changes its unit in line 2" in run("metrics", "-", input=text, status=2).stderr
    assert counts(evaluate(text.replace("1500000,ns", "1.00,MSEC"))["totals"]) == {
        "task-clock": 2.5
    }


def test_decimals_are_read_exactly():
    values = ["0.1", "0.30", "1234.5678", "99999999999.99", "1234567890123.4567", "1e+15"]
    text = "".join(f"{value};Joules;a/b{i}/;1;100.00\n" for i, value in enumerate(values))
    found = list(counts(evaluate(text, cpu="zec12")).values())
    assert found == [float(f"{float(value):.15g}") for value in values]


PAST_LIMITS = {
    "100000 runs": lambda: "1,,cs,1,100.00\n" * 100001,
    "4096 different events": lambda: rows(*((f"r{i:x}", 1) for i in range(4097))),
    "64 combinations": lambda: rows(*((f"cpu{i}/cycles/", 1) for i in range(65))),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_limits(limit):
    result = run("metrics", "--cpu", "zec12", "-", input=PAST_LIMITS[limit](), status=2)
    assert f"limit of {limit}" in result.stderr


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge", "w") as file:
        file.truncate((512 << 20) + 1)
    assert "limit of 512 MiB" in run("metrics", tmp_path / "huge", status=2).stderr


@pytest.mark.skipif("PMUKIT_LONG_TESTS" not in os.environ, reason="set PMUKIT_LONG_TESTS to run it")
def test_the_limit_on_counts():
    text = "1,,cs,1,100.00\n" * 10_000_001
    assert "limit of 10000000 counts" in run("metrics", "-", input=text, status=2).stderr


def test_an_overlong_line_is_reported():
    text = rows(("cs", 1)) + rows(("faults", 2)).replace("\n", "x" * 4096 + "\n")
    assert "-:2: left out" in run("metrics", "-", input=text).stderr


@pytest.mark.parametrize("second", ["measured", "scaled"])
def test_a_kind_of_core_that_took_no_turns_stays_measured(second):
    text = "".join(
        f'{{"interval": {time}, "counter-value": "{value}", "event": "cpu_atom/{event}/", '
        f'"pcnt-running": 25.0, "status": "{status}"}}\n'
        for time, status in ((1.0, "measured"), (2.0, second))
        for event, value in (("cycles", 4), ("instructions", 6))
    )
    result = evaluate(text, cpu="broadwell")
    assert [row["status"] for row in result["counts"]] == ["measured"] * 2 + [second] * 2
    ipc = [row for row in result["totals"]["metrics"] if row["name"].startswith("ipc")]
    assert [(row["value"], row["status"], row["coverage"]) for row in ipc] == [(1.5, second, 25)]


@pytest.mark.parametrize("separator", [",", "text"])
@pytest.mark.parametrize("damaged", range(6))
def test_a_row_that_lost_its_time_is_no_run_of_its_own(separator, damaged):
    lines = []
    for number in range(6):
        time, event = (
            f"{number // 2 + 1}.000000000",
            ("cycles", "instructions")[number % 2],
        )
        if separator == ",":
            line = [time, f"50,,{event},1000,100.00,,"]
        else:
            line = [time, f"     50      {event}    # 1.00 insn per cycle"]
        lines.append(separator.replace("text", " ").join(line[number == damaged :]))
    result = run("metrics", "--json", "-", input="\n".join(lines) + "\n")
    assert f"-:{damaged + 1}: left out" in result.stderr
    assert len(strict_json(result.stdout)["runs"]) == 1


def test_rows_that_repeat_their_core_have_no_total():
    row = "CPU{},50,,cpu/event=0x3c,percore=1/,1000,100.00,,\n"
    result = strict_json(run("metrics", "--json", "-", input=row.format(0) + row.format(1)).stdout)
    assert [count["value"] for count in result["counts"]] == [50, 50]
    (total,) = result["totals"]["counts"]
    assert total["value"] is None and "--percore-show-thread" in total["reason"]
