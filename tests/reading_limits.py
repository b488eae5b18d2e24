"""Running a command that reads a recording within the time and memory that it promises."""

import functools
import resource
import subprocess

from support import BUILD

ADDRESS_SPACE = 2_000_000 * 1024


@functools.cache
def is_sanitized():
    """A sanitizer reserves terabytes of address space, and is several times slower."""
    program = (BUILD / "pmukit-full").read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


def limited(seconds=5):
    """Options for run(). The limit is on CPU time, which a busy machine does not stretch."""

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))

    return {
        "preexec_fn": None if is_sanitized() else set_limits,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.PIPE,
    }
