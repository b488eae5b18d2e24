"""perf record's other options, and evlist, buildid-list and archive, against perf's."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from binaries import build, build_id
from containers import forget_cache, hottest
from counting import needs_counters, needs_root
from support import execute, run, run_json, tool

pytestmark = needs_counters
RECORD = ["record", "-e", "page-faults:u", "-c", "1"]
TOUCH = "char all[1 << 20]; int main() { for (int i = 0; i < 1 << 20; i += 512) all[i] = 1; }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def perf(*words):
    return execute(tool("perf"), *words).stdout


def fields(line):
    return set(re.split(r", (?!sample_freq })|\|", line.strip()))


def test_rarer_options_reach_the_kernel_and_evlist_shows_them_as_perf_does():
    options = "-s -R --switch-events --sample-identifier -g --kernel-callchains -z=2 -v -B --aio"
    run(*RECORD, *options.split(), "--no-bpf-event", "--synth=no", "true")
    shown = run("evlist", "-v").stdout
    assert fields(shown) == fields(perf("evlist", "-v"))
    wanted = ["inherit_stat: 1", "context_switch: 1", "exclude_callchain_user: 1", "RAW"]
    assert set(wanted) <= fields(shown) and not (Path.home() / ".debug").exists()


@pytest.mark.parametrize("option", [[], ["-F"], ["-g"]])
def test_evlist_prints_perfs_lines(option):
    run("record", "-e", "{cpu-clock:u,page-faults:u},task-clock/period=99999/u", "true")
    assert run("evlist", *option).stdout == perf("evlist", *option)


@pytest.mark.parametrize(
    "options, words",
    [
        ("-u no.such.user", "there is no user"),
        ("-u 3999999998", "has no process running"),
        ("-u 0 -a", "goes with none of"),
        ("--kcore", "--embed keeps"),
        ("--max-size=1M", "--switch-output=SIZE"),
        ("--filter x", "has none"),
        ("-e cpu-clock:u --strict-freq -F 99999999", "perf_event_max_sample_rate"),
    ],
)
def test_what_would_change_the_result_is_refused_by_name(options, words):
    result = run("record", "-e", "faults:u", *options.split(), "touch", "ran", status=125)
    assert words in result.stderr and not list(Path().iterdir())


@needs_root
def test_each_filter_is_for_the_event_before_it():
    entry, leave = "raw_syscalls:sys_enter", "raw_syscalls:sys_exit"
    if run("record", "-e", entry, "true", status=None).returncode:
        pytest.skip("needs /sys/kernel/tracing")
    script = "for n in 1 2 3; do printf 1234567; done"
    run(
        "record",
        "-e",
        leave,
        "--filter",
        "ret > 6",
        "--filter=ret < 8",
        f"-e{entry}",
        "sh",
        "-c",
        script,
    )
    counts = {event["name"]: event["samples"] for event in run_json("report")["events"]}
    assert counts[leave] == 3 and counts[entry] > 10
    result = run("record", "-e", leave, "--filter", "nothing == 1", "true", status=125)
    assert "refuses the filter" in result.stderr


def test_build_ids_are_listed_as_perf_lists_them():
    program = build(Path("app"), TOUCH).resolve()
    run(*RECORD, program)
    listed = set(run("buildid-list").stdout.splitlines())
    assert listed == {" ".join(line.split()) for line in perf("buildid-list").splitlines()}
    assert f"{build_id(program).hex()} {program}" in run("buildid-list", "-H").stdout.splitlines()
    assert "kallsyms" not in run("buildid-list", "-H").stdout
    assert run("buildid-list", "-i", program).stdout.strip() == build_id(program).hex()


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "none"])
def test_an_archive_gives_another_machine_the_names(flags):
    run(*RECORD, build(Path("app"), TOUCH, *flags).resolve())
    run("archive")
    os.remove("app")
    forget_cache()
    assert hottest() != "main"
    (Path.home() / ".debug").mkdir()
    execute(tool("tar"), "-xf", "perf.data.tar.bz2", "-C", Path.home() / ".debug")
    assert hottest() == "main" and (flags or " main" in perf("report", "--stdio"))


@needs_root
def test_a_users_processes_are_sampled_and_no_others():
    user = 3_000_000_000 + os.getpid()
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], user=user, cwd="/") as busy:
        try:
            run("record", "-e", "cpu-clock", "-u", str(user), "sleep", "0.5")
        finally:
            busy.kill()
    (event,) = run_json("report", "--sort", "pid")["events"]
    assert [row["pid"] for row in event["rows"]] == [busy.pid]
