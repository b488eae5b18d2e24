"""Running stat, and synthetic PMUs for it to count on."""

import os
from pathlib import Path

import pytest
from support import program, run, strict_json, write_tree

PARANOID_FILE = Path("/proc/sys/kernel/perf_event_paranoid")
PARANOID = int(PARANOID_FILE.read_text()) if PARANOID_FILE.exists() else None
IS_ROOT = os.geteuid() == 0
ANY_CPU = -2
ANY_CONFIG = 2**64 - 1

needs_counters = pytest.mark.skipif(
    PARANOID is None or (PARANOID > 2 and not IS_ROOT), reason="needs perf_event_open"
)
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
needs_paranoid_2 = pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid at 2")


def json_rows(text):
    return [strict_json(line) for line in text.splitlines()]


def stat_rows(*arguments, runner=run, **options):
    return json_rows(runner("stat", "-j", *arguments, **options).stderr)


def value(row):
    return float(row["counter-value"])


def fake_event(type, config, reading=(0, 0, 0), cpu=ANY_CPU, errno=0, group_errno=0):
    """`reading` is the value, the time enabled and the time running."""
    return " ".join(str(word) for word in (type, config, cpu, errno, group_errno, *reading))


class FakeMachine:
    """Two sockets of one core with two threads: see programs/preload_fake_pmu.c."""

    def __init__(self, root, pmus, events, cpu_id="GenuineIntel-6-FE-0"):
        self.log = root / "opened"
        files = {"opened": "", "sys/bus/event_source/devices/software/type": "1"}
        for name, contents in pmus.items():
            for path, text in {"format/event": "config:0-7", **contents}.items():
                files[f"sys/bus/event_source/devices/{name}/{path}"] = str(text)
        system = "sys/devices/system"
        files[f"{system}/cpu/online"] = files[f"{system}/cpu/present"] = "0-3"
        files[f"{system}/node/online"] = "0"
        files[f"{system}/node/node0/cpulist"] = "0-3"
        for cpu in range(4):
            place = {"physical_package_id": cpu // 2, "die_id": 0, "core_id": 0}
            for name, number in place.items():
                files[f"{system}/cpu/cpu{cpu}/topology/{name}"] = str(number)
        write_tree(root, files)
        self.env = {
            "LD_PRELOAD": str(program("preload_fake_pmu.so")),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "PERF_CPUID": cpu_id,
            "FAKE_ROOT": str(root),
            "FAKE_EVENTS": "\n".join(events),
            "FAKE_LOG": str(self.log),
        }

    def run(self, *arguments, **options):
        return run(*arguments, env=self.env, **options)

    def rows(self, *arguments, **options):
        return stat_rows(*arguments, runner=self.run, **options)

    def opened(self):
        """(type, config, cpu, in a group) for each attempt."""
        return [tuple(map(int, line.split())) for line in self.log.read_text().splitlines()]


def broadwell(root, events=(), limit=99, free=None, pmus=None):
    """With SMT and no watchdog. Any core event that `events` does not name counts 6000."""
    fields = {"event": "0-7", "umask": "8-15", "edge": 18, "any": 21, "inv": 23, "cmask": "24-31"}
    cpu = {"type": 4, **{f"format/{name}": f"config:{bits}" for name, bits in fields.items()}}
    others = [fake_event(type, ANY_CONFIG, (6000, 6000, 6000)) for type in (0, 3, 4)]
    pmus = {"cpu": cpu, **(pmus or {})}
    machine = FakeMachine(root, pmus, [*events, *others], "GenuineIntel-6-3D-4")
    settings = {"sys/devices/system/cpu/smt/active": "1", "proc/sys/kernel/nmi_watchdog": "0"}
    write_tree(root, settings)
    machine.env["FAKE_COUNTERS"] = f"{limit} {free or limit}"
    return machine
