"""Call chains that do not start at their sample: those of precise events, and deferred ones."""

import pytest

from perfdata_builder import (
    BASIC, CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED, KERNEL, USER, Event,
)  # fmt: skip
from report_stacks import Stacks
from support import run

CODE = 0x7000_0000
FUNCTIONS = ["_start", "main", "hot", "inner", "other", "a", "b"]
SIZE = 0x100


class Program(Stacks):
    """User code, named by a JIT map. Chains are written from the innermost frame."""

    def __init__(self, folder, *flags, precise=2):
        event = Event(
            sample_type=BASIC | CALLCHAIN, precise=precise, flags=("sample_id_all", *flags)
        )
        super().__init__(folder, event)
        self.recording.mmap2(1, CODE, 1 << 20, "//anon")
        (folder / "tmp").mkdir()
        (folder / "tmp/perf-1.map").write_text(
            "".join(f"{CODE + n * SIZE:x} {SIZE:x} {name}\n" for n, name in enumerate(FUNCTIONS))
        )

    def user(self, names, offset=0x10):
        return [CODE + FUNCTIONS.index(name) * SIZE + offset for name in names.split()]

    def kernel(self, names):
        return [CONTEXT_KERNEL, *map(self.address, names.split())] if names else []

    def precise(self, function, chain, kernel=""):
        in_user = function in FUNCTIONS
        ip = self.user(function, 4)[0] if in_user else self.address(function) - 4
        words = [*self.kernel(kernel), CONTEXT_USER, *self.user(chain)]
        self.recording.sample(ip, cpumode=USER if in_user else KERNEL, callchain=words)
        return self

    def deferred(self, kernel, cookie, **fields):
        chain = [*self.kernel(kernel), CONTEXT_USER_DEFERRED, cookie]
        self.recording.sample(chain[1], cpumode=KERNEL, callchain=chain, **fields)

    def folded(self, *arguments, **form):
        words = [*self.arguments(**form), "--symfs", self.folder, *arguments]
        self.result = run("report", *words, "--format", "folded")
        lines = (
            line.replace("_[k]", "").replace("_[j]", "") for line in self.result.stdout.splitlines()
        )
        return {stack.removeprefix("demo;"): int(n) for stack, n in map(str.split, lines)}


@pytest.mark.parametrize(
    "function, chain, kernel, stack",
    [
        ("hot", "hot main _start", "", "_start;main;hot"),
        ("hot", "main _start", "", "_start;main;hot"),
        ("main", "hot main _start", "", "_start;main"),
        ("main", "inner hot main _start", "", "_start;main"),
        ("hot", "hot hot hot main", "", "main;hot;hot;hot"),
        ("hot", "inner hot hot main", "", "main;hot;hot"),
        ("hot", "hot main", "do_read entry", "main;hot"),
        ("main", "hot main _start", "do_read entry", "_start;main"),
        ("hot", "main _start", "do_read entry", "_start;main;hot"),
        ("do_read", "hot main", "", "main;hot;do_read"),
        ("do_read", "hot main", "entry", "main;hot;entry;do_read"),
        ("entry", "hot main", "do_read entry", "main;hot;entry"),
        ("do_read", "hot main", "do_read entry", "main;hot;entry;do_read"),
    ],
)
def test_no_caller_vanishes_or_is_invented(tmp_path, function, chain, kernel, stack):
    assert Program(tmp_path).precise(function, chain, kernel).folded() == {stack: 1}


def test_the_other_stacks_tell_a_caller_from_the_next_callee(tmp_path):
    program = Program(tmp_path)
    for _ in range(30):
        program.precise("hot", "hot main _start")
    program.precise("hot", "inner other main _start").precise("hot", "other main _start")
    assert program.folded() == {"_start;main;hot": 32}


def test_a_few_other_stacks_do_not_rule_a_caller_out(tmp_path):
    program = Program(tmp_path).precise("hot", "hot main").precise("hot", "other main")
    assert program.folded() == {"main;hot": 1, "main;other;hot": 1}


def test_a_return_within_mutual_recursion(tmp_path):
    program = Program(tmp_path).precise("a", "a b a main").precise("a", "b a main")
    assert program.folded() == {"main;a;b;a": 2}


def test_the_depth_limit_counts_the_repaired_stack(tmp_path):
    program = Program(tmp_path).precise("hot", "inner hot main _start")
    assert program.folded("--max-stack", 2) == {"main;hot": 1}


@pytest.mark.parametrize("form", [{}, {"big_endian": True}, {"pipe": True, "compression": 83}])
def test_deferred_user_chains_are_stitched(tmp_path, form):
    program = Program(tmp_path, "defer_callchain", precise=0)
    recording = program.recording
    recording.fork(1, 1, tid=2)
    program.deferred("do_read entry", 7)
    program.deferred("schedule entry", 7, tid=2)
    program.deferred("entry", 7)
    recording.deferred_chain(1, 7, program.user("hot main"))
    # The other thread sleeps through many rounds and windows.
    for _ in range(12):
        for _ in range(700):
            program.add("idle")
        recording.round()
    recording.deferred_chain(1, 7, program.user("other main"), tid=2)
    assert program.folded(**form) == {
        "main;hot;entry;do_read": 1, "main;hot;entry": 1,
        "main;other;entry;schedule": 1, "idle": 8400,
    }  # fmt: skip
    assert "warning" not in program.result.stderr

    script = run("script", *program.arguments(**form), "--symfs", tmp_path, "-F", "ip,sym").stdout
    stacks = [text.split()[1::2] for text in script.split("\n\n")[:3]]
    assert stacks == [
        ["do_read", "entry", "hot", "main"],
        ["schedule", "entry", "other", "main"],
        ["entry", "hot", "main"],
    ]


def test_a_deferred_chain_that_never_comes_is_said_to_be_missing(tmp_path):
    program = Program(tmp_path, "defer_callchain", precise=0)
    program.deferred("do_read entry", 7)
    program.recording.deferred_chain(1, 8, program.user("hot main"))
    assert program.folded() == {"entry;do_read": 1}
    assert "user callers of 1 sample are missing" in program.result.stderr
    assert "user callers of 1 sample" in run("script", *program.arguments()).stderr


def test_a_stray_word_in_a_user_chain_is_no_deferral(tmp_path):
    program = Program(tmp_path)
    chain = [CONTEXT_USER, *program.user("hot main"), CONTEXT_USER_DEFERRED]
    program.recording.sample(chain[1], callchain=chain)
    assert program.folded() == {"main;hot": 1}
    assert "deferred" not in program.result.stderr
