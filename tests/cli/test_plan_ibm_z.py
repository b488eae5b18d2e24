"""IBM Z's counter sets. The expected values are from the cpum_cf driver's source."""

import pytest
from support import run, run_json, write_tree

CPUINFO = "vendor_id: IBM/S390\nprocessor 0: version = 00, identification = 0, machine = 2827\n"


def counter(number):
    return f"cpum_cf/event={number}/"


def check(events, *options):
    return run("plan", "--check", "-e", events, *options, status=None).stdout.strip()


def machine(root, version, authorisation):
    facility = f"CPU-MF: Counter facility: version={version} authorization={authorisation:04x}\n"
    write_tree(root, {"proc/cpuinfo": CPUINFO, "proc/service_levels": facility})
    return "--sysroot", root


def test_every_counter_fits_in_one_group():
    numbers = [*range(6), *range(32, 38), *range(64, 80), *range(128, 180)]
    (group,) = run_json("plan", "--cpu", "zec12", "-e", ",".join(map(counter, numbers)))["groups"]
    counters = [event["counter"] for event in group["events"]]
    assert sorted(int(name.split()[1]) for name in counters) == numbers
    assert {"counter 0 (basic set)", "counter 77 (crypto set)"} < set(counters)


def test_user_mode_moves_to_the_problem_state_set():
    (group,) = run_json("plan", "--cpu", "zec12", "-e", "cycles:u,instructions")["groups"]
    assert [event["counter"] for event in group["events"]] == [
        "counter 32 (problem-state set)",
        "counter 1 (basic set)",
    ]


@pytest.mark.parametrize(
    "event, words",
    [
        ("cycles:k", "no counter for the kernel alone"),
        (counter(77) + "u", "remove the u, k or h modifier"),
        ("cpum_cf/event=1,period=1000/", "cannot sample"),
        ("instructions/period=1000/", "cannot sample"),
        ("branches", "no such generic event"),
        (counter(300), "in no counter set"),
        (counter(448), "version 1.3 of the counter facility has no counter 448"),
    ],
)
def test_refusals(event, words):
    line = check(event, "--cpu", "zec12")
    assert line.startswith("conflict: ") and words in line


@pytest.mark.parametrize(
    "cpu, version, last_counters",
    [
        ("z10", "1.1", [37, 79, 159]),
        ("z196", "1.2", [37, 79, 175]),
        ("zec12", "1.3", [37, 79, 255]),
        ("z14", "3.5", [33, 79, 255]),
        ("z15", "3.6", [33, 83]),
    ],
)
def test_version_limits(tmp_path, cpu, version, last_counters):
    for options in ("--cpu", cpu), machine(tmp_path, version, 0x2F):
        for last in last_counters:
            assert check(counter(last), *options) == "fits"
            assert f"version {version} of" in check(counter(last + 1), *options)


@pytest.mark.parametrize(
    "number, name, bit",
    [
        (0, "basic", 0x02),
        (32, "problem-state", 0x04),
        (64, "crypto", 0x08),
        (287, "extended", 0x01),
        (448, "MT-diagnostic", 0x20),
    ],
)
def test_authorisation(tmp_path, number, name, bit):
    assert check(counter(number), "--smt", "on", *machine(tmp_path, "3.6", bit)) == "fits"
    line = check(counter(number), "--smt", "on", *machine(tmp_path, "3.6", 0x2F & ~bit))
    assert f"the {name} counter set is not authorised" in line


def test_multithreading_counters_need_smt():
    assert check(counter(448), "--cpu", "z13", "--smt", "on") == "fits"
    assert "only with SMT on" in check(counter(448), "--cpu", "z13", "--smt", "off")


def test_no_limit_is_assumed_without_a_facility_line(tmp_path):
    write_tree(tmp_path, {"proc/cpuinfo": CPUINFO})
    assert check(counter(287), "--sysroot", tmp_path) == "fits"
