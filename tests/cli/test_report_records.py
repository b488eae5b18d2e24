"""report --tasks, -T and -D, and script's records and fields of the same kind."""

import re

import pytest
from binaries import PROGRAM, addresses, build, map_code
from counting import needs_counters
from perfdata_builder import BASIC, CALLCHAIN, CGROUP, CODE_PAGE_SIZE, CONTEXT_USER, CPU
from perfdata_builder import DATA_PAGE_SIZE, REGS_INTR, Event, Recording
from report_stacks import body
from support import execute, run, run_json, tool


def perf(*words):
    return execute(tool("perf"), *words).stdout


def test_tasks_are_a_tree_by_tid(tmp_path):
    recording = Recording()
    recording.comm(10, "make")
    recording.fork(30, 10)
    recording.fork(20, 10)
    recording.comm(20, "cc\033", exec=True)
    recording.fork(20, 20, 41)
    recording.exit(30)
    recording.fork(30, 20)
    path = recording.write(tmp_path / "perf.data")
    assert run("report", "--tasks", path).stdout.splitlines() == [
        "#      pid      tid     ppid  comm",
        "         0        0       -1 |swapper",
        "        10       10       -1 | make",
        "        20       20       10 |  cc\\x1b",
        "        30       30       20 |   cc\\x1b",
        "        20       41       20 |   cc\\x1b",
        "        30       30       10 |  make",
    ]
    tasks = run_json("report", "--tasks", "--pid", 10, path)["tasks"]
    assert tasks == [{"pid": 10, "tid": 10, "ppid": None, "comm": "make"}]


@pytest.fixture
def records(tmp_path):
    recording = Recording(Event(sample_type=BASIC | CPU | CALLCHAIN | CGROUP))
    recording.comm(1, "demo")
    recording.mmap2(1, 0x1000, 0x1000, "/nowhere")
    recording.cgroup(5, "/web")
    recording.sample(0x1010, cpu=1, cgroup=5, period=7, callchain=[CONTEXT_USER, 0x1010, 0x1020])
    recording.lost(3)
    recording.exit(1)
    return recording.write(tmp_path / "perf.data")


@pytest.mark.parametrize("command", ["report", "script"])
def test_a_dump_has_perfs_lines(records, command):
    def lines(text):
        return re.findall(r"^(?:\.|0x| \.\.\.|.*PERF_RECORD_(?!LOST)).*", text, re.M)

    ours = run(command, "-D", "-i", records).stdout
    assert lines(ours) == lines(perf(command, "-D", "-i", records)) and len(lines(ours)) > 40
    assert "PERF_RECORD_LOST lost 3" in ours
    assert ("SAMPLE events:" in ours, " 7 cycles:" in ours) == (
        command == "report",
        command != "report",
    )


def test_script_shows_losses_and_cgroups(records):
    shown = run("script", "-F", "cgroup", "--show-lost-events", "--show-cgroup-events", records)
    assert body(shown.stdout) == [
        "PERF_RECORD_CGROUP cgroup: 5 /web",
        " /web",
        "PERF_RECORD_LOST lost 3",
    ]
    assert run_json("script", "-F", "cgroup", records) == {"cgroup": "/web"}
    assert run("script", "-F", "-ipc", records).stdout == run("script", records).stdout


@pytest.mark.parametrize(
    "words, message",
    [
        ("report -D --json", "-D is for text"),
        ("report -D --comms x", "takes no filter"),
        ("report --tasks --stats", "nothing else"),
        ("report -T --format csv", "text or JSON"),
        ("report -s symoff", "use srcline"),
        ("script -F +brstackoff", "use brstack"),
    ],
)
def test_refusals(records, words, message):
    assert message in run(*words.split(), records, status=2).stderr


TOUCHERS = """
#include <pthread.h>
#include <sys/mman.h>
void *touch(void *pages) {
    for (long i = 0; i < (long)pages; i++) *(char *)mmap(0, 1, 3, 0x22, -1, 0) = 1;
}
int main(void) {
    pthread_t thread;
    for (long n = 1000; n < 4000; n += 1000)
        pthread_create(&thread, 0, touch, (void *)n), pthread_join(thread, 0);
}
"""


@needs_counters
def test_real_threads_counts_are_perfs(tmp_path, records):
    assert "record with -s" in run("report", "-T", records).stderr
    program = build(tmp_path / "app", TOUCHERS, "-pthread")
    run("record", "-s", "-e", "page-faults:u", "-o", records, program)
    counts = run_json("report", "-T", records)["thread_counts"]
    thousands = [round(row["count"] / 1000, 1) for row in counts if row["tid"] != row["pid"]]
    # The kernel leaves one of the four threads out.
    assert len(set(thousands)) >= 2 and set(thousands) <= {1, 2, 3}

    def table(text):
        return sorted(sorted(line.split()) for line in body(text.split("PID")[-1])[1:])

    assert table(run("report", "-T", records).stdout) == table(perf("report", "-T", "-i", records))
    run("record", "-s", "-e", "page-faults:u,cpu-clock:u", "-o", records, "true")
    assert "may be wrong" in run("report", "-T", records).stderr


def test_misc_is_perfs(records):
    words = ["script", "-F", "misc,time", "--show-task-events", "-i", records]
    assert run(*words).stdout == perf(*words) and "U " in perf(*words)


def test_rarer_fields(tmp_path):
    sampled = BASIC | REGS_INTR | DATA_PAGE_SIZE | CODE_PAGE_SIZE
    recording = Recording(Event(sample_type=sampled, regs_intr=0b101))
    program = build(tmp_path / "app", PROGRAM, "-g")
    base = map_code(recording, program)
    work = addresses(program)["work"]
    recording.sample(base + work)
    words = ["script", "-i", recording.write(tmp_path / "perf.data"), "-F"]
    fields = "iregs,data_page_size,code_page_size"
    assert run(*words, fields).stdout == perf(*words, fields)
    assert perf(*words, fields).split() == ["ABI:2", "AX:0x0", "CX:0x1", "4K", "4K"]
    assert run(*words, "ip,dsoff").stdout.split()[1] == f"({program}+{work:#x})"
    assert run_json(*words, "dsoff,code_page_size") == {
        "dso": str(program),
        "dsoff": hex(work),
        "code_page_size": 4096,
    }
    assert "  /" in run(*words, "ip,srcline", "--full-source-path").stdout.splitlines()[1]
