"""The reasons for which a test may be skipped. With PMUKIT_STRICT_SKIPS=1, any other fails the run.

A reason belongs here if it is in the machine's nature. A missing package does not: add it to
scripts/packages.sh. Nor does a reason that a fault in pmukit could bring about.
"""

import os
import re
from pathlib import Path

from kernel_tree import kernel_tree
from support import BUILD, SHARED

ALWAYS = [
    # Asked for by name.
    r"PMUKIT_ALL_FAULTS|PMUKIT_LONG_TESTS",
    r"needs a guest of another architecture|needs a kernel that is not cached",
    # The CPU, and the kernel's configuration.
    r"x86-64|an x86 machine|CPUs 0 and 1|two CPUs|pages of 4 KiB|a machine with no PMU",
    r"doctor's check '(hardware|precise|tracepoints)",
    r"perf_event_paranoid|tracefs is open to everyone|needs root and tracefs",
    r"^needs /(dev|proc|sys)/",
    r"cgroup|namespace|cannot mount|large sparse files|a higher hard limit|needs to lock",
    r"too busy to run two threads",
    # What is installed beside the build.
    r"a catalog is installed|an installed pmukit-full",
    # The limits of peers.
    r"perf (6\.1 )?cannot read it|the emulator marked all",
]
WITHOUT_ROOT = r"root|may not sample|doctor's check|kallsyms|device file|to trace a process"
WITHOUT_KERNEL_TREE = (
    r"kernel's (event tree|event tables|uncore events)|(topdown_trees|vendor_metrics)\w+ lacks"
)
WITH_SANITIZERS = r"sanitizer|leak checker|running_out_of_descriptors\w+ lacks"


def is_sanitized():
    return b"-fsanitize=" in Path(BUILD, "compile_commands.json").read_bytes()


def is_expected(reason):
    patterns = [*ALWAYS]
    patterns += [WITHOUT_ROOT] * (os.geteuid() != 0)
    patterns += [WITHOUT_KERNEL_TREE] * (not kernel_tree())
    patterns += [WITH_SANITIZERS] * is_sanitized()
    patterns += [r"the reference data in \.\./shared"] * (not SHARED.exists())
    return re.search("|".join(patterns), reason)
