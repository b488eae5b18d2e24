#!/usr/bin/env python3
"""Counts a piece of Python through ctypes. An argument names the library, if not installed."""

import ctypes
import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p

ALLOW_MISSING = 4


class Options(ctypes.Structure):
    """The front of struct pmukit_counters_options: `size` tells the library where it ends."""

    _fields_ = [
        ("size", c_size_t),
        ("events", c_char_p),
        ("metrics", c_char_p),
        ("flags", c_uint64),
    ]


class Value(ctypes.Structure):
    """The front of struct pmukit_value."""

    _fields_ = [
        ("name", c_char_p),
        ("unit", c_char_p),
        ("status", c_int),
        ("value", c_double),
        ("count", c_uint64),
        ("coverage", c_double),
        ("reason", c_char_p),
    ]


library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libpmukit.so.0")
library.pmukit_error_message.restype = c_char_p


def call(name: str, *arguments: object) -> None:
    function = getattr(library, f"pmukit_counters_{name}")
    function.restype = c_void_p
    if error := function(*arguments):
        message = library.pmukit_error_message(c_void_p(error)).decode()
        library.pmukit_error_free(c_void_p(error))
        raise OSError(message)


def values(counters: c_void_p) -> Iterator[Value]:
    for function in (library.pmukit_counters_event, library.pmukit_counters_metric):
        function.restype = POINTER(Value)
        index = 0
        while pointer := function(counters, c_size_t(index)):
            yield pointer.contents
            index += 1


@contextmanager
def counting(events: str, metrics: str = "") -> Iterator[dict[str, str]]:
    """Gives a dictionary that is filled when the block ends."""
    options = Options(ctypes.sizeof(Options), events.encode(), metrics.encode(), ALLOW_MISSING)
    counters, found = c_void_p(), dict[str, str]()
    call("open", byref(options), byref(counters))
    try:
        call("start", counters)
        yield found
        call("stop", counters)
        call("evaluate", counters)
        for value in values(counters):
            number = f"{value.value:.10g} {value.unit.decode()}".strip()
            found[value.name.decode()] = value.reason.decode() if value.reason else number
    finally:
        library.pmukit_counters_free(counters)


with mmap.mmap(-1, 1000 * mmap.PAGESIZE) as memory:
    with counting("page-faults,task-clock,instructions", "faults_per_second") as result:
        for offset in range(0, len(memory), mmap.PAGESIZE):
            memory[offset] = 1
for name, shown in result.items():
    print(f"{name}: {shown}")
