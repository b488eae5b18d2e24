"""Files that are in containers, or replaced or deleted, keep their names, and never get others'."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from binaries import build, build_id, split_debug
from containers import await_end, container, forget_cache, hottest, rows, running
from counting import needs_counters, needs_root
from live_faults import wait_for
from support import PMUKIT, execute, run, strict_json, tool

pytestmark = needs_counters
RECORD = ["record", "-e", "cpu-clock:u"]
NO_ID = "-Wl,--build-id=none"
both_identities = pytest.mark.parametrize("flags", [[], [NO_ID]], ids=["build id", "none"])

# It stays until the recorder, whose pid it may not see, has had time to look at it.
SPIN = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
void __attribute__((noinline)) NAME(void) { for (volatile int i = 0; i < 1000000; i++); }
void spin(int for_ever) {
    puts("NAME is ready"), fflush(stdout); /* Symbols alone do not change a build id. */
    while (for_ever || clock() < CLOCKS_PER_SEC / 25) NAME();
    if (getenv("LINGER")) usleep(400000);
}
"""
MAIN = "void spin(int); int main(int count, char **words) { spin(count > 1); return 0; }"
JIT = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
__attribute__((section("code"), used)) static void loop(void) {
    for (volatile int i = 0; i < 1000000; i++);
}
extern char __start_code[], __stop_code[];
int main(int count, char **words) {
    char path[64], *code = mmap((void *)0x10000000, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, __start_code, __stop_code - __start_code);
    __builtin___clear_cache(code, code + 4096);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    for (int at_exit = 0; at_exit < 2; at_exit++) {
        if (*words[1] != '-' && at_exit == (count == 2)) {
            FILE *map = fopen(path, "w");
            fprintf(map, "%lx 1000 %s\n", (long)code, words[1]), fclose(map);
        }
        if (at_exit) break;
        puts("ready"), fflush(stdout);
        while (count > 2 || clock() < CLOCKS_PER_SEC / 25) ((void (*)(void))code)();
        usleep(400000);
    }
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spinner(path, name, *flags):
    return build(Path(path), SPIN.replace("NAME", name) + MAIN, *flags)


def jit():
    return build(Path("image/jit"), JIT, "-O1", "-fno-stack-protector")


def cached():
    return {row["path"]: row for row in strict_json(run("cache", "list", "--json").stdout)}


def names_by_command():
    found = rows("--sort", "comm,symbol", "--dsos", "app")
    return {(row["comm"], row["symbol"]) for row in found if row["symbol"].endswith("_work")}


@both_identities
def test_a_rebuilt_program_keeps_its_names(flags):
    spinner("app", "old_work", *flags)
    run(*RECORD, "./app")
    spinner("app", "new_work", *flags)
    assert hottest() == "old_work"
    forget_cache()
    result = run("report")
    assert "_work" not in result.stdout and "is another build" in result.stderr


@both_identities
def test_a_linked_copy_that_is_rewritten_in_place_gives_no_wrong_names(flags):
    spinner("app", "old_work", *flags)
    run(*RECORD, "./app")
    before = Path("app").stat()
    shutil.copyfile(spinner("other", "new_work", *flags), "app")
    os.utime("app", ns=(before.st_atime_ns, before.st_mtime_ns))
    result = run("report")
    assert "new_work" not in result.stdout
    assert "old_work" in result.stdout or "is another build" in result.stderr


@both_identities
@pytest.mark.parametrize("replace", ["mv", "cp"])
def test_one_path_is_two_programs_in_turn(flags, replace):
    spinner("app", "old_work", *flags)
    spinner("other", "new_work", *flags)
    script = f"ln -s app first; ln -s app second; LINGER=1 ./first; {replace} other app; ./second"
    run(*RECORD, "sh", "-c", script)
    found = names_by_command()
    assert found - {("first", "old_work")} == {("second", "new_work")}
    assert replace == "cp" or len(found) == 2


@both_identities
def test_a_container_and_the_host_have_different_programs_at_one_path(flags):
    spinner("bin/app", "host_work", *flags)
    spinner("image/app", "inner_work", *flags)
    setup = "mount -t tmpfs none bin && cp image/app bin && ln -s app bin/inner"
    inner = container("env LINGER=1 bin/inner", setup)
    run(*RECORD, "sh", "-c", 'bin/app; exec "$@"', "sh", *inner)
    assert names_by_command() == {("app", "host_work"), ("inner", "inner_work")}


@both_identities
@pytest.mark.parametrize("recorder", ["pmukit", "pmukit -N", "perf"])
def test_a_running_container_has_names(flags, recorder):
    spinner("image/app", "inner_work", *flags)
    name, *options = recorder.split()
    words = [PMUKIT] if name == "pmukit" else [tool("perf")]
    options += ["-N", "--no-bpf-event", "-o", "perf.data"] if name == "perf" else []
    with running(container("./app forever")) as pid:
        execute(*words, *RECORD, *options, "-p", pid, "--", "sleep", 0.3)
        assert hottest() == "inner_work"
    await_end(pid)
    assert (hottest() == "inner_work") == (recorder == "pmukit")


def test_a_stream_from_a_container_has_names():
    spinner("image/app", "inner_work")
    words = [PMUKIT, *RECORD, "-q", "-o", "-", *container("env LINGER=1 ./app")]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as recorder:
        assert "inner_work" in run("script", "-i", "-", stdin=recorder.stdout).stdout


@needs_root
def test_an_upgraded_library_has_names_and_callers():
    build(Path("libspin.so"), SPIN.replace("NAME", "old_work"), "-shared", "-fPIC")
    build(Path("app"), MAIN, "-L.", "-lspin", f"-Wl,-rpath,{Path.cwd()}")
    with running(["./app", "forever"]) as pid:
        build(Path("libspin.so"), SPIN.replace("NAME", "new_work"), "-shared", "-fPIC")
        run(*RECORD, "--call-graph", "dwarf", "-p", pid, "sleep", 0.3)
    assert ";main;spin;old_work " in run("report", "--format", "folded").stdout


def test_two_containers_with_the_same_inner_pid_keep_their_own_jit_maps():
    """Each map is written as its process exits, as Java does."""
    jit()
    twice = '"$@" ./jit first; "$@" ./jit second'
    run(*RECORD, "sh", "-c", twice, "sh", *container('"$@"'), "sh")
    assert {row["symbol"] for row in rows("--sort", "symbol")[:2]} == {"first", "second"}


def test_a_running_containers_jit_map_is_found_without_the_cache():
    jit()
    with running(container("./jit compiled forever")) as pid:
        assert "JIT files are not kept" in run(*RECORD, "-N", "-p", pid, "sleep", 0.3).stderr
        assert hottest() == "compiled"


@pytest.mark.parametrize("trap", ["mkfifo", "ln -s /dev/zero", "ln -s /proc/self/root$PWD/secret"])
def test_a_jit_map_that_is_no_plain_file_is_not_read(trap):
    jit()
    Path("secret").write_text("0 ffffffffffff leaked\n")
    setup = f"mount -t tmpfs none /tmp && {trap} /tmp/perf-1.map"
    run(*RECORD, *container("image/jit -", setup))
    result = run("report")
    assert "leaked" not in result.stdout and "no symbols for [JIT]" in result.stderr


def test_a_map_from_an_earlier_process_with_the_pid_is_refused():
    jit()
    script = "m=/tmp/perf-$$.map; echo 10000000 1000 old >$m; touch -d 2001-01-01 $m; echo $m"
    stale = Path(run(*RECORD, "sh", "-c", f"{script}; exec image/jit -").stdout.split()[0])
    result = run("report")
    stale.unlink()
    assert " old" not in result.stdout and "from an earlier process" in result.stderr


def test_a_container_is_not_named_from_an_old_map_of_the_host():
    jit()
    script = "m=/tmp/perf-$$.map; echo 10000000 1000 old >$m; touch -d 2001-01-01 $m; echo $m"
    inside = ["unshare", "--mount", *container("./jit -")[-3:]]
    output = run(*RECORD, "sh", "-c", f'{script}; exec "$@"', "sh", *inside).stdout
    result = run("report")
    os.unlink(output.split()[0])
    assert " old" not in result.stdout and "from an earlier process" in result.stderr


def test_a_restarted_container_is_not_named_from_its_last_runs_map():
    jit()
    Path("image/old.map").write_text("10000000 1000 old\n")
    os.utime("image/old.map", (10**9, 10**9))
    with running(container("sh -c 'mv old.map /tmp/perf-1.map; exec ./jit - forever'")) as pid:
        run(*RECORD, "-p", pid, "sleep", 0.3)
        result = run("report")
    assert "[JIT]" in result.stdout and " old" not in result.stdout


def test_the_map_of_an_idle_parent_is_kept_for_its_child():
    forks = 'if (fork()) { puts("ready"), fflush(stdout); wait(0); continue; }'
    source = "#include <sys/wait.h>\n" + JIT.replace('puts("ready"), fflush(stdout);', forks)
    build(Path("image/jit"), source.replace("usleep(400000);", "usleep(400000), _exit(0);"), "-O1")
    run(*RECORD, "-c", 10**7, *container("./jit compiled"))
    assert hottest() == "compiled"


@pytest.mark.parametrize(
    "name, flag", [("node", "--perf-prof"), ("python3.12", "-X perf"), ("python3.11", None)]
)
def test_a_runtime_without_its_jit_files_gets_its_flag_named(name, flag):
    spinner(name, "interpret")
    notice = run(*RECORD, f"./{name}").stderr
    assert flag in notice if flag else "wrote no map" not in notice


def test_only_sampled_files_are_kept_and_perf_finds_them():
    build(Path("libidle.so"), "void idle(void) {}", "-shared", "-nostdlib")
    spinner("app", "old_work", "-Wl,--no-as-needed", "-L.", "-lidle", f"-Wl,-rpath,{Path.cwd()}")
    run(*RECORD, "-g", "./app")
    assert cached()[str(Path("app").resolve())]["id"] == build_id("app").hex()
    assert not any("libidle" in path for path in cached())
    os.remove("app")
    assert "old_work" in execute(tool("perf"), "report", "--stdio").stdout


@pytest.mark.parametrize("has_perfs_folder", [False, True])
def test_pruning_spares_the_probes_that_perf_wrote_through_our_link(has_perfs_folder):
    forget_cache()
    app = spinner("app", "old_work").resolve()
    run(*RECORD, "./app")
    cache, name = Path.home() / ".debug", build_id(app).hex()
    probes = cache / ".build-id" / name[:2] / name[2:] / "probes"
    if has_perfs_folder:
        execute(tool("perf"), "buildid-cache", "--add", app)
    probes.write_text("#old_work\n")
    run("cache", "prune", "--all")
    assert not cached()
    assert [path.read_text() for path in cache.rglob("probes")] == ["#old_work\n"]
    assert probes.exists() == has_perfs_folder


def test_a_containers_debug_file_is_kept_with_its_program():
    split_debug(spinner("image/app", "inner_work"), Path("image/.debug/app.debug"))
    run(*RECORD, *container("env LINGER=1 ./app"))
    assert hottest() == "inner_work"


def test_a_stripped_copy_in_the_cache_gives_way_to_the_whole_program():
    execute(tool("strip"), spinner("app", "work"), "-o", "stripped")
    for program in "./stripped", "./app":
        run(*RECORD, program)
    os.remove("app")
    assert hottest() == "work"


def test_nothing_is_kept_when_asked_not_to():
    run(*RECORD, "-N", spinner("app", "work").resolve())
    assert not (Path.home() / ".debug").exists()


def test_the_cache_stays_within_its_size_by_dropping_the_oldest():
    for name in "abc":
        program = spinner(name, f"{name}_work", "-static")
        limit = {"PMUKIT_CACHE_SIZE": str(program.stat().st_size * 5 // 2)}
        run(*RECORD, f"./{name}", env=limit)
    assert [Path(path).name for path in cached() if path[0] == "/"] == ["c", "b"]
    result = run(*RECORD, "./a", env={"PMUKIT_CACHE_SIZE": "10K"})
    assert "does not fit" in result.stderr and hottest() == "a_work"
    assert "size such as" in run("cache", "prune", "--size", "lots", status=2).stderr


@pytest.mark.parametrize("perf_is_first", [True, False])
def test_pruning_leaves_what_perf_stored(perf_is_first):
    app = spinner("app", "old_work").resolve()
    steps = [[tool("perf"), "buildid-cache", "-a", app], [PMUKIT, *RECORD, app]]
    for words in steps if perf_is_first else steps[::-1]:
        execute(*words)
    app.unlink()
    assert "removed" in run("cache", "prune", "--all").stdout and not cached()
    assert hottest() == "old_work"


def test_a_cache_that_cannot_be_written_costs_only_a_notice():
    Path("file").touch()
    result = run(*RECORD, "--buildid-dir", "file/cache", spinner("app", "work").resolve())
    assert result.stderr.count("cannot keep") == 1 and hottest() == "work"


def test_busy_children_that_were_left_out_are_named():
    spinner("app", "work")
    words = ["sh", "-c", "./app forever & wait"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True) as parent:
        try:
            parent.stdout.readline()
            notice = run(*RECORD, "-p", parent.pid, "sleep", 0.6).stderr
            pids = re.search(r"leaves out children .* -p ([\d,]+)", notice)[1]
            assert "leaves out" not in run(*RECORD, "-p", pids, "sleep", 0.3).stderr
        finally:
            os.killpg(parent.pid, signal.SIGKILL)
    assert hottest() == "work"


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [row[1] for row in mounts if row[2] == "cgroup" and "perf_event" in row[3]]
    roots += [row[1] for row in mounts if row[2] == "cgroup2"]
    try:
        path = Path(roots[0]) / f"pmukit-test-{os.getpid()}"
        path.mkdir()
    except (IndexError, OSError):
        pytest.skip("needs to make a cgroup")
    yield path
    wait_for(lambda: not (path / "cgroup.procs").read_text())
    path.rmdir()


def test_only_the_chosen_cgroup_is_sampled(cgroup):
    spinner("inner", "inner_work")
    spinner("outer", "outer_work")
    script = f"./outer; echo $$ >{cgroup}/cgroup.procs; exec ./inner"
    run(*RECORD, "-G", cgroup.name, "sh", "-c", script)
    assert hottest() == "inner_work" and "outer" not in {row["comm"] for row in rows()}
    assert "2 cgroups for 1 event" in run(*RECORD, "-G", "a,b", "true", status=125).stderr


def test_each_sample_has_its_cgroup(cgroup):
    spinner("inner", "inner_work")
    run(*RECORD, "--all-cgroups", "sh", "-c", f"echo $$ >{cgroup}/cgroup.procs; exec ./inner")
    report = execute(tool("perf"), "report", "--stdio", "-q", "--sort", "cgroup").stdout
    assert report.split()[1] == f"/{cgroup.name}"
