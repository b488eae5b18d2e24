"""stat on this machine's kernel, with software events and tracepoints."""

import csv
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from counting import (
    json_rows,
    needs_counters,
    needs_paranoid_2,
    needs_root,
    stat_rows,
    value,
)
from support import PMUKIT, execute, program, run, tool

pytestmark = needs_counters
TOUCH = program("touch_pages")
START_UP_FAULTS = 400


def first_field(result):
    return int(result.stderr.split(",")[0])


def start(*arguments, **options):
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    words = [str(word) for word in (PMUKIT, "stat", "-j", *arguments)]
    return subprocess.Popen(words, text=True, **pipes, **options)


def test_page_faults_agree_with_perf():
    words = ["stat", "-x,", "-e", "page-faults", TOUCH, 5000]
    ours, theirs = first_field(run(*words)), first_field(execute(tool("perf"), *words))
    assert ours >= 5000 and ours == pytest.approx(theirs, abs=50)


@needs_paranoid_2
def test_page_faults_agree_with_perf_unprivileged(unprivileged):
    words = ["stat", "-x,", "-e", "page-faults", unprivileged.copy(TOUCH), 5000]
    ours, theirs = unprivileged.run(*words), unprivileged.execute(tool("perf"), *words)
    assert first_field(ours) == pytest.approx(first_field(theirs), abs=50)
    assert ours.stderr.split(",")[2] == theirs.stderr.split(",")[2] == "page-faults:u"


def with_tracefs(*words, **options):
    mount = "mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing"
    if execute(tool("unshare"), "-m", "sh", "-c", mount, status=None).returncode:
        pytest.skip("cannot mount tracefs")
    return execute("unshare", "-m", "sh", "-c", f'{mount}; exec "$@"', "sh", *words, **options)


@needs_root
def test_tracepoints_agree_with_perf():
    script = "/bin/true; /bin/true; /bin/true; :"
    words = ["stat", "-x,", "-e", "sched:sched_process_fork", "sh", "-c", script]
    ours, theirs = with_tracefs(PMUKIT, *words), with_tracefs(tool("perf"), *words)
    assert first_field(ours) == first_field(theirs) == 3


@needs_root
def test_a_user_who_cannot_read_tracefs_is_told_so(unprivileged):
    nobody = [tool("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"]
    if with_tracefs(*nobody, "ls", "/sys/kernel/tracing/events", status=None).returncode == 0:
        pytest.skip("tracefs is open to everyone here")
    words = [unprivileged.folder / "pmukit", "stat", "-e", "sched:sched_switch", "true"]
    message = with_tracefs(*nobody, *words, status=125).stderr
    assert "tracefs" in message and "root" in message


@needs_paranoid_2
def test_kernel_only_events_are_never_a_false_zero(unprivileged):
    words = ["-e", "context-switches,cpu-migrations", unprivileged.copy(TOUCH), 1, 40]
    switches, migrations = stat_rows(*words, runner=unprivileged.run)
    assert value(switches) >= 20 and switches["source"] == "rusage"
    assert "paranoid" in migrations["reason"]
    rows = stat_rows("-I", 99999, *words, runner=unprivileged.run)
    assert {row["status"] for row in rows} == {"unavailable"}
    assert stat_rows("--all-user", "-e", "cs", "true")[0]["status"] == "unavailable"


@needs_paranoid_2
@pytest.mark.parametrize("target", [["-a"], ["-p", os.getpid()]])
@needs_root
def test_a_forbidden_target_fails_and_keeps_the_old_output(unprivileged, target):
    output = unprivileged.folder / "counts"
    output.write_text("old")
    output.chmod(0o666)
    result = unprivileged.run("stat", *target, "-o", output, "echo", "ran", status=125)
    assert "cannot count" in result.stderr
    assert (result.stdout, output.read_text()) == ("", "old")


def test_children_are_inherited_unless_told():
    words = ["-e", "faults", "sh", "-c", f"{TOUCH} 3000; :"]
    assert value(stat_rows(*words)[0]) > 3000
    assert value(stat_rows("-i", *words)[0]) < START_UP_FAULTS


def test_repeats_give_the_mean_and_its_spread(tmp_path):
    script = f"read n < n; echo $((n + 1000)) > n; exec {TOUCH} $n"
    (tmp_path / "n").write_text("1000\n")
    (row,) = stat_rows("-r", 3, "-e", "faults", "sh", "-c", script, cwd=tmp_path)
    assert 2000 < value(row) < 2000 + START_UP_FAULTS
    assert row["variance"] == pytest.approx(100 * 1000 / 3**0.5 / value(row), abs=0.5)


@pytest.mark.parametrize(
    "words, status",
    [
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "ulimit -c 0; kill -SEGV $$"], 139),
        (["-I", 10, "sh", "-c", "exit 7"], 7),
        (["-r", 3, "sh", "-c", "test -e ran || { : > ran; exit 3; }"], 3),
        (["--timeout", 20, "sleep", 60], 143),
    ],
)
def test_the_workloads_status_is_kept(tmp_path, words, status):
    assert "faults" in run("stat", "-e", "faults", *words, status=status, cwd=tmp_path).stderr


@pytest.mark.parametrize("name, status", [("./missing", 127), ("./plain", 126)])
def test_a_program_that_cannot_start_has_no_counts(tmp_path, name, status):
    (tmp_path / "plain").write_text("")
    (line,) = run("stat", "-r", 2, name, status=status, cwd=tmp_path).stderr.splitlines()
    assert f"cannot run {name}" in line


def test_the_workload_starts_as_it_would_without_stat():
    def prepare():
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard))
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    events = ",".join(["faults"] * 40)
    state = ["grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits"]
    for words in (state, ["ls", "/proc/self/fd"]):
        watched = run("stat", "-r", 2, "-e", events, *words, preexec_fn=prepare)
        assert watched.stdout == 2 * execute(*words, preexec_fn=prepare).stdout


def test_an_interrupt_prints_what_was_counted():
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start("-r", 5, "-e", "faults", "cat", preexec_fn=prepare) as process:
        print("ready", file=process.stdin, flush=True)
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert value(json_rows(process.stderr.read())[0]) > 0


def test_a_comma_in_a_name_is_quoted_in_any_locale(tmp_path):
    name = "software/config=2,config1=0/"
    words = ["-e", f"task-clock,{name}", "true"]
    german = {"LC_ALL": "de_DE.UTF-8", "LOCPATH": str(tmp_path)}
    execute(tool("localedef"), "-ide_DE", "-fUTF-8", tmp_path / "de_DE.UTF-8", status=None)
    if execute("locale", "decimal_point", env=german).stdout != ",\n":
        pytest.skip("needs the sources of the German locale")
    clock, faults = csv.reader(run("stat", "-x,", *words, env=german).stderr.splitlines())
    assert len(clock) == len(faults) == 7 and faults[2].startswith(name)
    assert float(clock[0]) > 0 and clock[4] == "100.00"
    assert stat_rows(*words, env=german)[1]["event"].startswith(name)


@needs_root
@pytest.mark.parametrize(
    "flags",
    ["true", "-r2 true", "-aA true", "-a --per-core true", "-a --per-socket true"]
    + ["-a -I10 --interval-count=1"],
)
def test_csv_and_json_have_perfs_fields(flags):
    def shape(text):
        rows = csv.reader(text.splitlines())
        return [[field.strip(" .0123456789") for field in row] for row in rows]

    words = ["-e", "task-clock", *flags.split()]
    theirs = execute(tool("perf"), "stat", "-x,", *words).stderr
    assert shape(run("stat", "-x,", *words).stderr) == shape(theirs)
    theirs = json_rows(execute("perf", "stat", "-j", *words).stderr)
    assert set(stat_rows(*words)[0]) >= set(theirs[0]) - {"counters"}


def faults_around_first_interval(tmp_path, *flags):
    script = f"until [ -s out ]; do :; done; exec {TOUCH} 3000 30"
    run("stat", "-j", "-I5", *flags, "-o", "out", "-e", "faults", "sh", "-c", script, cwd=tmp_path)
    return json_rows((tmp_path / "out").read_text())


def test_intervals_add_up_to_the_whole(tmp_path):
    rows = faults_around_first_interval(tmp_path)
    total = sum(value(row) for row in rows if row["status"] == "measured")
    assert len(rows) > 1 and 3000 < total < 3000 + START_UP_FAULTS
    assert len(stat_rows("-I5", "--interval-count=2", "-ecs", "sleep", 60, status=143)) == 2


def test_a_delay_leaves_out_the_start(tmp_path):
    assert stat_rows("-D", 60000, "-e", "faults", "true")[0]["status"] == "never-ran"
    rows = faults_around_first_interval(tmp_path, "-D", 1)
    assert sum(value(row) for row in rows if row["status"] == "measured") > 3000


def test_control_counts_only_the_enabled_stretch(tmp_path):
    for name in ("ctl", "ack"):
        os.mkfifo(tmp_path / name)
    # `read` is built in. A task forked while the kernel switches counters can keep the old state.
    script = f"""
        tell() {{ echo $1 > ctl; read reply < ack; }}
        echo ping > ctl; head -c5 ack > reply
        {TOUCH} 5000; tell enable; {TOUCH} 2000; tell disable; {TOUCH} 5000"""
    words = ["-D", -1, "--control", "fifo:ctl,ack", "-e", "faults", "sh", "-c", script]
    assert 2000 < value(stat_rows(*words, cwd=tmp_path)[0]) < 3000
    assert (tmp_path / "reply").read_bytes() == b"ack\n\0"


@pytest.mark.parametrize("flag", ["-p", "-t"])
def test_attaching_counts_until_the_task_ends(flag):
    (commands, to_stat), (from_stat, acks) = os.pipe(), os.pipe()
    script = f"echo ready; read go; exec {TOUCH} 3000"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", script], **pipes) as task:
        task.stdout.readline()
        words = [flag, f"{task.pid},{task.pid}", f"--control=fd:{commands},{acks}"]
        with start(*words, "--per-thread", "-efaults", pass_fds=(commands, acks)) as process:
            os.close(acks)
            os.write(to_stat, b"ping\n")
            os.read(from_stat, 5)
            task.stdin.close()
            (row,) = json_rows(process.communicate(timeout=30)[1])
    for fd in (commands, to_stat, from_stat):
        os.close(fd)
    assert row["thread"] == f"sh-{task.pid}" and 3000 < value(row) < 3000 + START_UP_FAULTS


def test_attaching_finds_every_thread():
    script = "import threading as t; t.Thread(target=input).start(); print(flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as task:
        task.stdout.readline()
        rows = stat_rows("-p", task.pid, "--per-thread", "-e", "faults", "true")
        task.communicate(b"\n")
    assert len({row["thread"] for row in rows}) == 2


@needs_root
def test_a_cgroup_applies_to_the_events_before_it():
    result = run("stat", "-j", "-a", "-e", "faults,cs", "-G", "/", "-ecs", "true", status=None)
    if "no cgroup file system" in result.stderr:
        pytest.skip("needs cgroups")
    assert [row["cgroup"] for row in json_rows(result.stderr)] == ["/", "/", ""]
    assert "missing" in run("stat", "-a", "-G", "missing", "true", status=125).stderr


@pytest.fixture
def own_cgroup():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    try:
        folder = Path(roots[0]) / f"pmukit-test-{os.getpid()}"
        folder.mkdir()
    except (IndexError, OSError):
        pytest.skip("needs to create a cgroup")
    yield folder
    folder.rmdir()


@needs_root
def test_a_cgroup_counts_its_own_tasks_only(own_cgroup):
    script = '"$0" 8000; echo $$ > "$1"/cgroup.procs; sleep 0.01; "$0" 2000'
    words = ["-a", "-efaults,faults", "-G", f"{own_cgroup.name},", "sh", "-c", script]
    inside, everywhere = stat_rows(*words, program("touch_pages"), own_cgroup)
    assert 2000 <= value(inside) < 3000 and value(everywhere) >= 10000


def test_a_filter_that_kills_the_caller_is_survived():
    words = [program("block_perf_events"), "kill", PMUKIT, "stat", "-j", "-efaults,migrations"]
    faults, migrations = json_rows(execute(*words, "sh", "-c", "exit 7", status=7).stderr)
    assert faults["source"] == "rusage" and "seccomp" in migrations["reason"]
    assert "seccomp" in execute(*words, "-a", "true", status=125).stderr


def test_tool_events():
    duration, user = stat_rows("-e", "duration_time,user_time", "sleep", 0.05)
    assert value(duration) >= 5e7 > value(user) and duration["unit"] == "ns"
    assert stat_rows("-I", 99999, "-e", "user_time", "true")[0]["status"] == "unavailable"


def test_detail_levels_and_no_events():
    counts = [len(stat_rows(*flags, "true")) for flags in (["-n"], [], ["-d"], ["-dd"], ["-ddd"])]
    assert counts == [0, 8, 12, 18, 20]


def test_output_goes_where_it_is_told(tmp_path):
    output = tmp_path / "counts"
    for flags, rows in ([], 1), (["--append"], 2), ([], 1):
        assert run("stat", "-o", output, *flags, "-e", "faults", "true").stderr == ""
        assert output.read_text().count("faults") == rows
    assert "faults" in run("stat", "--log-fd", 1, "-e", "faults", "true").stdout
    assert "No space" in run("stat", "-o", "/dev/full", "true", status=125).stderr


@pytest.mark.parametrize(
    "words, message",
    [
        (["-e", "page-fautls"], "page-faults"),
        (["-A"], "add -a or -C"),
        (["--per-thread"], "add -p or -t"),
        (["-p", "12x"], "'12x' is not a process id"),
        (["-p", 2**30], "there is no process"),
        (["-C", 60000], "CPU 60000 is not online"),
        (["-G", "x"], "add -a or -C"),
        (["-a", "-p", 1], "not both"),
        (["-I", 0], "--interval-print takes"),
        (["--control", "pipe:x"], "fifo:CTL"),
        (["--log-fd", 99], "descriptor 99"),
        (["-o", "/missing/counts"], "/missing/counts"),
    ],
)
def test_bad_input_is_refused_before_the_workload_runs(words, message):
    result = run("stat", *words, "echo", "ran", status=125)
    assert message in result.stderr and not result.stdout
