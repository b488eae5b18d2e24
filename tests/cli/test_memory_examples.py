"""Records each example for real, and checks that the report gives its known answer."""

import os
import platform
from collections import Counter

import pytest
from counting import needs_counters
from script_text import threads_overlapped
from support import BUILD, ROOT, execute, run, strict_json, tool

pytestmark = [
    needs_counters,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="timer mode decodes x86-64 only"),
]
needs_two_cpus = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs to contend"
)
SCALE = "0.3"
ATTEMPTS = 5
TWO_THREADS = """
int main(void) {
    pthread_t a, b;
    return start_thread(&a, 0, first) || start_thread(&b, 1, second) ||
           pthread_join(a, 0) || pthread_join(b, 0);
}
"""


def compiled(folder, name, command):
    if not command:
        return BUILD / "examples" / name
    compiler, *flags = command.split()
    source = ROOT / "examples" / "memory" / f"{name}.c"
    execute(tool(compiler), *flags, "-g", "-pthread", source, "-o", folder / name)
    return folder / name


def built(folder, source):
    (folder / "own.c").write_text('#include "start_thread.h"\n' + source + TWO_THREADS)
    flags = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", "-I", ROOT / "examples" / "memory"]
    execute(tool("gcc"), *flags, folder / "own.c", "-o", folder / "own")
    return folder / "own"


def report(folder, command, program, record_options=(), report_options=()):
    data = folder / "perf.data"
    timer = ["--method", "timer", "-F", 2000]
    run(command, "record", *timer, *record_options, "-o", data, "--", program, SCALE)
    return strict_json(run(command, "report", "-i", data, "--json", *report_options).stdout)


def contended(folder, program):
    """Threads contend only while both run, which a busy machine may not allow the first time."""
    for _ in range(ATTEMPTS):
        lines = report(folder, "c2c", program)["lines"]
        if lines:
            return lines[0]
    if not threads_overlapped(folder):
        pytest.skip("the machine is too busy to run two threads at once")
    pytest.fail("no contended line was found")


def busy_fields(line):
    """A neighbour in the line that each thread reads once may get a sample too."""
    return {offset["field"] for offset in line["offsets"] if offset["samples"] > 2}


def hottest(folder, program, *record_options):
    """The object and field with the most samples, of those that have an address."""
    result = report(folder, "mem", program, record_options, ["--sort", "object,field"])
    samples = Counter()
    for event in result["events"]:
        for row in event["rows"]:
            if row["status"] == "resolved":
                samples[row["object"], row["field"]] += row["samples"]
    return samples.most_common(1)[0][0]


@pytest.mark.parametrize("compiler", ["", "gcc -O1", "clang -O2"])
def test_chase_names_the_node_field(tmp_path, compiler):
    program = compiled(tmp_path, "pointer_chase", compiler)
    assert hottest(tmp_path, program) == ("nodes", "node.value")


@pytest.mark.parametrize("compiler", ["", "gcc -O0", "gcc -O2 -fno-pie -no-pie", "clang -O2"])
def test_gather_blames_the_big_table(tmp_path, compiler):
    assert hottest(tmp_path, compiled(tmp_path, "gather", compiler))[0] == "big_table"


def test_heap_object_names_its_site_and_field(tmp_path):
    name, field = hottest(tmp_path, BUILD / "examples" / "heap_object", "--heap")
    assert "open_accounts" in name
    assert field == "account.balance"


def test_perf_reads_a_heap_recording(tmp_path):
    (event,) = report(tmp_path, "mem", BUILD / "examples" / "padded", ["--heap"])["events"]
    script = execute(tool("perf"), "script", "-F", "tid", "-i", tmp_path / "perf.data")
    assert len(script.stdout.split()) == event["samples"] > 0


@needs_two_cpus
@pytest.mark.parametrize("compiler", ["", "gcc -O0", "clang -O2"])
@pytest.mark.parametrize(
    "name, verdict, fields",
    [
        ("false_sharing", "false-sharing", {"counters.produced", "counters.consumed"}),
        ("true_sharing", "true-sharing", {"counters.operations"}),
    ],
)
def test_sharing_gets_its_verdict(tmp_path, compiler, name, verdict, fields):
    line = contended(tmp_path, compiled(tmp_path, name, compiler))
    assert (line["object"], line["verdict"]) == ("counters", verdict)
    assert busy_fields(line) == fields


@needs_two_cpus
def test_the_padded_fix_reports_nothing(tmp_path):
    assert report(tmp_path, "c2c", BUILD / "examples" / "padded")["lines"] == []


@needs_two_cpus
def test_an_access_with_only_a_base_is_in_no_line(tmp_path):
    """Taken for an address, the base would truly share table[0] with the writer."""
    source = """
    _Alignas(128) long table[16] = { [4] = 4 };
    volatile _Alignas(128) int done[32];
    void *first(void *unused) {
        while (!done[0]) __sync_fetch_and_add(table, 1);
        return unused;
    }
    void *second(void *unused) {
        long index = 4, left = 50000000;
        asm volatile("1: mov (%2,%0,8), %0; dec %1; jnz 1b"
                     : "+r"(index), "+r"(left) : "r"(table));
        done[0] = 1;
        return unused;
    }
    """
    result = report(tmp_path, "c2c", built(tmp_path, source))
    assert result["lines"] == []
    assert result["unresolved_samples"] >= 20


@needs_two_cpus
def test_a_mutex_is_one_field(tmp_path):
    source = """
    _Alignas(128) struct { pthread_mutex_t m; } lk;
    void *first(void *unused) {
        for (int i = 0; i < 20000000; i++)
            if (!pthread_mutex_trylock(&lk.m)) pthread_mutex_unlock(&lk.m);
        return unused;
    }
    #define second first
    """
    line = contended(tmp_path, built(tmp_path, source))
    assert line["verdict"] == "true-sharing"
    assert busy_fields(line) == {"lk.m"}
    assert line["advice"].count("lk.m") == 1


def test_an_empty_report_says_when_it_cannot_tell(tmp_path):
    """It runs for a set CPU time, so it has some 60 samples on a machine of any speed."""
    source = """
    #include <time.h>
    _Alignas(128) long counter;
    void *first(void *unused) {
        while (clock() < CLOCKS_PER_SEC * 3 / 10)
            for (int i = 0; i < 1000000; i++) __sync_fetch_and_add(&counter, 1);
        return unused;
    }
    void *second(void *unused) { return unused; }
    """
    program, data = built(tmp_path, source), tmp_path / "perf.data"
    run("c2c", "record", "--method", "timer", "-F", "200", "-o", data, "--", program)
    assert "record for longer" in run("c2c", "report", "-i", data).stdout
    program.unlink()
    assert "Cannot tell" in run("c2c", "report", "-i", data).stdout


@needs_two_cpus
@pytest.mark.parametrize(
    "memory, name",
    [
        ("mmap(0, 4096, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0)", "[shared anon]"),
        ("mmap(0, 4096, 3, MAP_SHARED, file, 0)", "memfd:pair"),
        ("shmat(segment, 0, 0)", "SYSV"),
    ],
)
def test_processes_contend_in_shared_memory(tmp_path, memory, name):
    """Where it can, each process maps the memory for itself, at an address of its own."""
    source = f"""
    #define _GNU_SOURCE
    #include <sched.h>
    #include <sys/mman.h>
    #include <sys/shm.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(void) {{
        int file = memfd_create("pair", 0), segment = shmget(IPC_PRIVATE, 4096, 0600);
        long *pair = ftruncate(file, 4096) ? 0 : {memory};
        void *attached = shmat(segment, 0, 0);
        shmctl(segment, IPC_RMID, 0);
        int is_child = !fork(), skipped = 0;
        if (is_child && {int(name != "[shared anon]")}) pair = {memory};
        cpu_set_t allowed, one = {{ 0 }};
        sched_getaffinity(0, sizeof(allowed), &allowed);
        for (int cpu = 0; !CPU_COUNT(&one); cpu++)
            if (CPU_ISSET(cpu, &allowed) && skipped++ == is_child) CPU_SET(cpu, &one);
        sched_setaffinity(0, sizeof(one), &one);
        for (int i = 0; i < 12000000; i++) __sync_fetch_and_add(pair + is_child, 1);
        wait(0);
        return !attached;
    }}
    """
    execute(tool("gcc"), "-O2", "-g", "-o", tmp_path / "pair", "-xc", "-", input=source)
    line = contended(tmp_path, tmp_path / "pair")
    assert line["verdict"] == "false-sharing" and name in line["object"]
    assert len({thread["pid"] for thread in line["threads"]}) == 2
