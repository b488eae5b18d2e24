"""script beside perf script, and on fresh recordings of a program whose calls are known."""

import os
import re

import pytest
from script_text import script, stacks, symbols
from support import FIXTURES, execute, shared, shared_cases, tool

SOURCE = FIXTURES / "script" / "chain.c"
CALLERS = ["leaf", "middle", "finish", "outer", "main"]
NOT_COMPARABLE = ("magic-v1", "newperf", "intel-pt", "arm64-etm")
# Their stacks differ from perf's as docs/script.md lists.
OTHER_STACKS = ("lbr-callstack", "broadwell-dwarf", "amd-zen2")


def perf_script(recording, *arguments):
    if not execute(tool("perf"), "--version").stdout.startswith("perf version 6.1."):
        pytest.skip("needs perf 6.1: other versions lay out their columns differently")
    return execute("perf", "script", "-f", "-i", recording, *arguments).stdout


def assert_as_perf(recording, *arguments):
    """A live sample may land in a PLT, which perf names otherwise: filter those or omit symbols."""
    expected = perf_script(recording, *arguments)
    assert expected
    assert script(recording, *arguments).split("\n") == expected.split("\n")


def record(folder, *options, compiler="gcc", flags="", arguments=(), wrapper=()):
    binary, recording = folder / "chain", folder / "perf.data"
    execute(tool(compiler), "-O1", "-g", "-fno-plt", *flags.split(), "-o", binary, SOURCE)
    words = [tool("perf"), "record", "-qN", "--no-bpf-event", "-o", recording, *options]
    result = execute(*wrapper, *words, binary, *arguments, status=None)
    if result.returncode:
        pytest.skip(f"perf cannot record here: {result.stderr}")
    return recording


def record_dwarf(folder, flags="", **options):
    flags = "-fomit-frame-pointer " + flags
    return record(folder, "-e", "cpu-clock:u", "--call-graph", "dwarf", flags=flags, **options)


def stacks_from(function, recording, *arguments):
    found = stacks(script(recording, *arguments))
    found = [stack for stack in found if stack and stack[0].symbol == function]
    assert found
    return found


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(f"chain.c:{n}" for n, line in enumerate(lines, 1) if f"/* {comment} */" in line)


@pytest.fixture(scope="module")
def frame_pointers(tmp_path_factory):
    options = ["-g", "-d", "--sample-cpu", "-e", "cpu-clock:u,page-faults/period=1/u"]
    return record(tmp_path_factory.mktemp("fp"), *options, flags="-O0")


@pytest.fixture(scope="module")
def dwarf(tmp_path_factory):
    return record_dwarf(tmp_path_factory.mktemp("dwarf"))


@pytest.mark.parametrize("recording", shared_cases("recordings/**/*.data"))
def test_reference_recordings_print_as_in_perf(recording):
    """Symbols are left out: perf takes them from this machine whatever the recording's was."""
    if recording.name.startswith(NOT_COMPARABLE):
        pytest.skip("perf 6.1 cannot read it, or adds samples of its own from its AUX data")
    options = ["-G"] if recording.name.startswith(OTHER_STACKS) else []
    # perf 6.1 words data sources differently from 6.12.
    arguments = [*options, "-F", "-sym,-symoff,-dso,-event,-data_src"]
    # After a command of one letter we add a space, which stackcollapse-perf.pl needs.
    expected = re.sub(r"^(\S) (?= *\d)", r"\1  ", perf_script(recording, *arguments), flags=re.M)
    assert expected
    assert script(recording, *arguments).split("\n") == expected.split("\n")


@pytest.mark.parametrize("fields", ["brstack", "brstack,dso", "brstacksym", "ip,brstacksym,dso"])
@pytest.mark.parametrize("name", ["lbr-skylake-4.14", "amd-zen4-branch-spec"])
def test_branch_records(name, fields):
    assert_as_perf(shared(f"recordings/public/{name}.data"), "-F", fields)


@pytest.mark.parametrize(
    "arguments",
    [
        "-G --dsos chain",
        "-G --ns -F +pid,-period,-sym,-symoff",
        "-G -F pid,addr,ip,dso",
        "-G -S leaf",
        "-G -F comm,tid -c chain",
        "-F ip,dso --dsos chain --max-stack 2",
        "-F sw:comm,pid,time,ip",
        "-S leaf --max-stack 3",
    ],
)
def test_frame_pointer_recording_prints_as_in_perf(frame_pointers, arguments):
    assert_as_perf(frame_pointers, *arguments.split())


@pytest.mark.parametrize(
    "arguments", ["--no-inline -S leaf", "-S leaf --max-stack 4 -F +srcline", "-GS leaf -F +uregs"]
)
def test_dwarf_recording_prints_as_in_perf(dwarf, arguments):
    assert_as_perf(dwarf, *arguments.split())


@pytest.mark.parametrize("options", [[], ["-g"]])
def test_tracepoints_print_as_in_perf(tmp_path, options):
    private = [tool("unshare"), "--mount", "sh", "-c"]
    if os.geteuid() or execute(*private, "true", status=None).returncode:
        pytest.skip("needs root, to mount tracefs")
    mount = 'mount -t tracefs none /sys/kernel/tracing; exec "$@"'
    events = "sched:sched_process_exec,sched:sched_process_exit,signal:signal_generate,kmem:kmalloc"
    recording = record(
        tmp_path, "-e", events, *options, arguments=["signal"], wrapper=[*private, mount, "sh"]
    )
    assert f"filename={tmp_path}/chain pid=" in script(recording)
    assert_as_perf(recording, "--max-stack", "1")


def test_a_call_that_ends_its_function_is_named_after_it(frame_pointers):
    assert CALLERS in [symbols(stack)[:5] for stack in stacks_from("leaf", frame_pointers)]


def test_frame_pointer_stacks_show_inlined_calls_on_request(frame_pointers):
    assert "(inlined)" not in script(frame_pointers)
    for stack in stacks_from("innermost", frame_pointers, "--inline", "-F", "+srcline"):
        assert (stack[3].symbol, stack[3].line) == ("middle", line_of("calls leaf"))


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-gdwarf-4 -no-pie"),
        ("gcc", "-gdwarf-5 -gz"),
        ("gcc", "-gsplit-dwarf"),
        ("gcc", "-fno-asynchronous-unwind-tables"),  # .debug_frame only
        ("clang", "-gdwarf-5 -fno-optimize-sibling-calls"),  # No .debug_aranges
    ],
)
def test_unwinding_with_inlined_calls_and_lines(tmp_path, compiler, flags):
    recording = record_dwarf(tmp_path, flags, compiler=compiler)
    calls = [line_of(f"calls {name}") for name in ("innermost", "wrapper", "leaf")]
    for stack in stacks_from("innermost", recording, "-F", "+srcline"):
        assert symbols(stack)[:7] == ["innermost", "wrapper", *CALLERS]
        assert stack[-1].symbol == "_start"
        assert stack[0].line in (line_of("loop"), line_of("sum"))
        assert [frame.line for frame in stack[1:4]] == calls


def test_unwinding_through_a_signal_handler(tmp_path):
    for stack in stacks_from("leaf", record_dwarf(tmp_path, arguments=["signal"]), "--no-inline"):
        assert re.fullmatch(
            "leaf middle handler .* finish outer main .* _start", " ".join(symbols(stack))
        )


def test_unwinding_by_frame_pointers_where_there_are_no_tables(tmp_path):
    recording = record_dwarf(
        tmp_path, "-O0 -g0 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables"
    )
    assert CALLERS in [symbols(stack)[:5] for stack in stacks_from("leaf", recording)]
