"""Recording on the live kernel. perf judges the files, except those that were cut short."""

import os
import re
import resource
import select
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from counting import FakeMachine, needs_counters, needs_paranoid_2, needs_root
from live_faults import TOUCH, limit, wait_for
from support import PMUKIT, execute, program, run, run_json, tool, write_tree

pytestmark = needs_counters
SPIN = ["sh", "-c", "i=0; while [ $i -lt 15000 ]; do i=$((i+1)); done"]
FOR_EVER = ["sh", "-c", "echo $$ >pid; while :; do :; done"]
CLOCK = ["-e", "cpu-clock:u"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


def written(result):
    return int(re.search(r"wrote (\d+) sample", result.stderr)[1])


def perf(*words):
    return execute(tool("perf"), *words).stdout


def samples(fields):
    return [line.split() for line in perf("script", "-G", "-F", fields).splitlines()]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def start_recording(*options):
    words = [PMUKIT, "record", *options, *FOR_EVER]
    recorder = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: Path("perf.data").exists() and Path("pid").exists())
    size = Path("perf.data").stat().st_size
    wait_for(lambda: Path("perf.data").stat().st_size > size + 4000 and Path("pid").read_text())
    return recorder, int(Path("pid").read_text())


@pytest.mark.parametrize(
    "options, attr",
    [
        ("", "sample_freq }: 4000"),
        ("-F 4999 -g", "CALLCHAIN"),
        ("-c 200000", "sample_freq }: 200000"),
        ("--call-graph dwarf,1001 -z", "sample_stack_user: 1008"),
        ("--call-graph fp,9 -z3", "sample_max_stack: 9"),
        ("-d -W", "ADDR|PERIOD|DATA_SRC|WEIGHT"),
        ("-k CLOCK_MONOTONIC", "clockid: 1"),
        ("--user-regs", "REGS_USER"),
        ("-e cpu-clock/period=300000,call-graph=fp/u", "sample_freq }: 300000"),
    ],
)
def test_perf_reads_every_sample(options, attr):
    count = written(run("record", *CLOCK, *options.split(), *SPIN))
    rows = samples("comm,ip,dso")
    assert len(rows) == count > 10
    assert any(row[0] == "sh" and "libc" in row[-1] for row in rows)
    assert attr in perf("evlist", "-v").replace("WEIGHT|DATA_SRC", "DATA_SRC|WEIGHT")
    assert sum(event["samples"] for event in run_json("report")["events"]) == count


def test_a_period_counts_events_across_a_ring_that_wraps():
    result = run("record", "-e", "page-faults:u", "-c", 7, "-m", 2, program("touch_pages"), 14000)
    lost = re.search(r"lost (\d+)", result.stderr)
    assert len(samples("ip")) == written(result)
    assert 1990 < written(result) + (int(lost[1]) if lost else 0) < 2100


def test_the_header_describes_the_host_and_the_files():
    run("record", *CLOCK, *SPIN)
    header = perf("report", "--header-only", "-I")
    for part in (f"os release : {os.uname().release}", "software = 1", "cmdline : pmukit record"):
        assert part in header
    shell = os.path.realpath(tool("sh"))
    assert f"{perf('buildid-list', '-i', shell).strip()} {shell}" in perf("buildid-list")
    assert Path("perf.data").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_a_stream_holds_none_of_the_workloads_output(options):
    with open("perf.data", "wb") as stream:
        words = [*CLOCK, *options, "-o", "-", "sh", "-c", f"echo hello; {SPIN[2]}"]
        result = run("record", *words, stdout=stream, stderr=subprocess.PIPE)
    assert result.stderr.startswith("hello\n")
    assert len(samples("ip")) == written(result) == run_json("report")["events"][0]["samples"]


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs the names of x86-64's vDSO")
def test_both_readers_name_the_vdso():
    run("record", *CLOCK, sys.executable, "-c", "import time\nfor _ in range(10**6): time.time()")
    assert ["__vdso_clock_gettime"] in [row[1:] for row in samples("ip,sym")]
    assert "__vdso_clock_gettime" in run("report").stdout


def test_a_name_term_is_the_whole_name():
    run("record", "-e", "page-faults/name=mine,period=1/u", "true")
    assert [event["name"] for event in run_json("report")["events"]] == ["mine"]


def test_a_group_is_read_in_its_leaders_samples():
    """What follows the last sample on each CPU is in none, so the leader is no timer."""
    run("record", "-e", "{page-faults/period=10/,minor-faults}:Su", TOUCH, 5000)
    rows = samples("period,event")
    reads = [int(row[0]) for row in rows if "minor-faults" in row[1]]
    assert len(reads) == len(rows) / 2 < 540 and 4500 < sum(reads) < 5400


@pytest.mark.parametrize("flag", ["-p", "-t", pytest.param("-a", marks=needs_root)])
def test_running_processes_are_described(flag):
    with subprocess.Popen(FOR_EVER) as busy:
        try:
            wait_for(Path("pid").exists)
            ticks = f"$(cut -d' ' -f14 /proc/{busy.pid}/stat)"
            wait = f"end=$(({ticks} + 5)); until [ {ticks} -ge $end ]; do sleep 0.02; done"
            run("record", *CLOCK, flag, *([] if flag == "-a" else [busy.pid]), "sh", "-c", wait)
        finally:
            busy.kill()
    rows = [row for row in samples("comm,pid,ip,dso") if row[1] == str(busy.pid)]
    assert rows and all(row[0] == "sh" and row[3].startswith("(/") for row in rows)


def test_children_and_delays():
    parent = ["sh", "-c", '"$@"; :', "sh", program("touch_pages"), 3000]
    faults = ["record", "-e", "page-faults:u", "-c", 1]
    assert written(run(*faults, *parent)) > 3000 > written(run(*faults, "-i", *parent))
    assert written(run(*faults, "-D", 60000, *parent)) == 0
    script = f'until [ "$(find . -name late -size +300k)" ]; do {TOUCH} 10000; done'
    assert written(run(*faults, "-D", 1, "-o", "late", "sh", "-c", script)) > 3000


@needs_root
@pytest.mark.parametrize("output", ["-o perf.data", "-o - >perf.data"])
def test_perf_decodes_tracepoints(output):
    mount = "mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing"
    if execute(tool("unshare"), "-m", "sh", "-c", mount, status=None).returncode:
        pytest.skip("cannot mount tracefs")
    events = "sched:sched_process_exec,sched:sched_process_exit"
    execute("unshare", "-m", "sh", "-c", f"{mount}; {PMUKIT} record -e {events} {output} /bin/true")
    assert re.search(r"filename=/bin/true.*\n.*comm=true", perf("script"))


def test_cpu_clock_stands_in_for_cycles(tmp_path):
    machine = FakeMachine(tmp_path / "machine", {}, [])
    write_tree(tmp_path / "machine", {"sys/devices/system/cpu/online": "0"})
    assert "sampling cpu-clock instead of cycles: " in machine.run("record", "true").stderr
    assert perf("evlist").startswith("cpu-clock")
    assert machine.run("record", "-q", "true").stderr == ""


@needs_paranoid_2
def test_a_user_with_little_lockable_memory(unprivileged):
    # All of a user's recordings share one allowance, so root takes a user that nothing else has.
    own = {"user": 40000 + os.getpid() % 20000} if os.geteuid() == 0 else {}
    output = unprivileged.folder / "locked.data"

    def record(*words, **options):
        words = [unprivileged.folder / "pmukit", "record", "-o", output, *words]
        options.update(own, preexec_fn=limit(resource.RLIMIT_MEMLOCK, 0), cwd=unprivileged.folder)
        home = {name: str(unprivileged.folder) for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME")}
        return execute(*words, env=home, **options)

    words = ["-e", "cpu-clock", "--call-graph", "dwarf"]
    result = record(*words, *SPIN)
    assert "user code only" in result.stderr and written(result) > 0
    assert perf("evlist", "-f", "-i", output) == "cpu-clock:u\n"
    assert written(record(*CLOCK, "-g", *SPIN)) > 0
    assert "ulimit -l" in record(*words, "-m", "64M", "true", status=125).stderr


def test_losses_are_reported():
    script = f"kill -STOP $PPID; {program('touch_pages')} 5000; kill -CONT $PPID; {SPIN[2]}; ls"
    result = run("record", "-e", "page-faults:u", "-c", 1, "-m", 1, "sh", "-c", script)
    assert 4500 < int(re.search(r"lost (\d+)", result.stderr)[1]) < 6000


def test_the_status_is_the_workloads():
    run("record", *CLOCK, "sh", "-c", "exit 7", status=7)
    run("record", *CLOCK, "sh", "-c", "kill -KILL $$", status=137)


def test_an_earlier_file_moves_only_when_recording_starts():
    files = {"perf.data": "earlier", "perf.data.old": "oldest"}
    write_tree(Path(), files)
    run("record", *CLOCK, "./missing", status=127)
    run("record", *CLOCK, "-b", "touch", "ran", status=125)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files
    run("record", *CLOCK, "true")
    assert Path("perf.data.old").read_text() == "earlier"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly(number):
    recorder, workload = start_recording(*CLOCK)
    recorder.send_signal(number)
    message = recorder.communicate()[1]
    assert f"wrote {len(samples('ip'))} samples" in message
    assert has_ended(workload)


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_samples_survive_sigkill(options):
    recorder, workload = start_recording(*CLOCK, *options)
    recorder.kill()
    recorder.communicate()
    wait_for(lambda: has_ended(workload))
    (event,) = run_json("report")["events"]
    assert event["samples"] > 20 and event["name"] == "cpu-clock:u"
    assert run("report").stderr


def test_samples_survive_a_full_disk():
    script = f"echo $$ >pid; {TOUCH} 8000; exec sleep 600"
    words = ["-e", "page-faults:u", "-c", 1, "sh", "-c", script]
    result = run("record", *words, preexec_fn=limit(resource.RLIMIT_FSIZE, 200001), status=125)
    assert "perf.data: File too large" in result.stderr
    assert has_ended(int(Path("pid").read_text()))
    assert 3000 < run_json("report")["events"][0]["samples"] <= 200000 / 32


@pytest.mark.parametrize(
    "options, cause",
    [
        ("-F 0", "--freq"),
        ("-F 99 -c 9", "not both"),
        ("-m 3X", "--mmap-pages"),
        ("-k sundial", "--clockid"),
        ("--call-graph dwarf,70000", "65528"),
        ("--call-graph lbr -b", "not both"),
        ("--call-graph lbr", "fp or dwarf"),
        ("--user-regs=zz", "unknown register 'zz'"),
        ("-e duration_time", "only stat"),
        ("-e cpu-clock/overwrite/", "overwrite"),
        ("-o missing/file", "missing/file"),
    ],
)
def test_misuse_is_explained(options, cause):
    assert cause in run("record", *CLOCK, *options.split(), "true", status=125).stderr
    assert not os.listdir()


def test_a_stream_releases_its_last_samples_while_the_workload_is_idle():
    """A reader may show a sample once two rounds have ended after it."""
    sample, finished_round = 9, 68
    words = [PMUKIT, "record", "-q", "-e", "faults:u", "-c", "1", "-o", "-", "cat"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        data, at, types = b"", 16, []
        while sample not in types or types[-2:] != [finished_round] * 2:
            assert select.select([recorder.stdout], [], [], 20)[0]
            data += os.read(recorder.stdout.fileno(), 1 << 20)
            while at + 8 <= len(data):
                kind, _, size = struct.unpack_from("IHH", data, at)
                types.append(kind)
                at += size
        recorder.communicate()
    assert recorder.returncode == 0
