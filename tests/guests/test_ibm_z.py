"""The cpum_cf and cpum_sf drivers, on the software facilities in kernels/s390x."""

from functools import cache

import pytest
from counting import value
from guest import Machine, boot
from support import run_json

# QEMU runs a zEC12 only without the features that it cannot emulate.
MISSING_FEATURES = """asnlxr cmpsceh csske dateh2 dfp dfphp dfpzc emon hfpm hfpue nonqks parseh pfpo
tods kimd-sha-1 klmd-sha-1""".split()
MISSING_FEATURES += [
    f"{op}-{key}" for op in ("km", "kmc", "kmac") for key in ("dea", "tdea-128", "tdea-192")
]
ZEC12 = ",".join(["zEC12-base", *(f"{feature}=off" for feature in MISSING_FEATURES)])
# The first counter after each set, and its bit in the authorisation.
SETS = {
    "basic": (32, 2),
    "problem-state": (64, 4),
    "crypto": (128, 8),
    "extended": (288, 1),
}
# QEMU's CPU, pmukit's, the facility's two versions, the authorised sets, and whether it samples.
PARTITIONS = {
    "zec12": (ZEC12, "cf_zec12", 1, 3, 0xF, 1),
    "zec12-two-sets": (ZEC12, "cf_zec12", 1, 3, 0x3, 0),
    "zec12-no-sampling": (ZEC12, "cf_zec12", 1, 3, 0xF, 0),
    "zec12-no-sets": (ZEC12, "cf_zec12", 1, 3, 0x0, 0),
    "z15": ("max", "cf_z15", 3, 6, 0xF, 1),
}
BUSY = "dd if=/dev/zero of=/dev/null count=3000 status=none"
RAW_CODES = [*range(290), 447, 448, 495, 496]
RAW_EVENTS = [f"r{code:x}" for code in RAW_CODES]
RAW_EVENTS += [f"r{code:x}:{level}" for code in (2, 34, 128) for level in "uk"]
QUICK = ["zec12", "zec12-two-sets"]


def partitions(names):
    cases = [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in names]
    return pytest.mark.parametrize("name", cases)


every_partition = partitions(PARTITIONS)


def set_of(counter):
    return next((name for name, (end, _) in SETS.items() if counter < end), None)


@cache
def counters(cpu):
    """By the names that the catalog gives them, less those that need two threads on a core."""
    listed = run_json("list", "--cpu", cpu, "pmu")
    names = [row["event"] for row in listed if row["pmu"] == "cpum_cf"]
    codes = [int(row["config"], 16) for row in run_json("encode", "--cpu", cpu, *names)]
    return {name: code for name, code in zip(names, codes, strict=True) if set_of(code)}


@cache
def guest(name):
    model, cpu, first, second, authorised, sampling = PARTITIONS[name]
    facility = {"first_version": first, "second_version": second}
    facility |= {"authorised": authorised, "sampling": sampling}
    options = " ".join(f"soft_facility.{key}={setting}" for key, setting in facility.items())
    emulator = f"qemu-system-s390x -M s390-ccw-virtio -smp 2 -cpu {model}"
    commands = {
        "doctor": "pmukit doctor --json",
        "catalog": f"pmukit stat -j -e {','.join(counters(cpu))} {BUSY}",
        "record": f"pmukit record -o plain.data {BUSY} && pmukit report --json -i plain.data",
    }
    if not sampling:
        commands["raw"] = f"pmukit stat -j -e {','.join(RAW_EVENTS)} true"
        commands["raw-driver"] = "open_groups <raw-events"
    if name == "zec12":
        commands |= {
            "generic": "pmukit stat -j -e cycles,instructions,cycles:u,instructions:u,r80,"
            f"cycles:k {BUSY}",
            "group": f"pmukit stat -j -e '{{cycles,L1D_DIR_WRITES,task-clock}}' {BUSY}",
            "per-cpu": "pmukit stat -j -a -A -e cycles,instructions sleep 0.1",
            "record-g": f"pmukit record -g {BUSY} && pmukit report --json",
            "record-g-named": "pmukit record -g -e cpum_sf/SF_CYCLES_BASIC/ true",
            "record-named": f"pmukit record -c 1000000 -e SF_CYCLES_BASIC {BUSY} && "
            "pmukit report --json",
        }
    files = {"raw-events": "".join(f"{event}\n" for event in RAW_EVENTS)}
    return boot(name, commands, files, Machine("s390x", emulator, "ttysclp0", "s390x", options))


def nanoseconds(rows, codes):
    """Counter N gains N + 1 in a nanosecond, so each count gives the time that was counted."""
    return [value(row) / (code + 1) for row, code in zip(rows, codes, strict=True)]


def assert_same_time(times):
    assert times[0] > 0 and times == pytest.approx([times[0]] * len(times), rel=1e-9)


@every_partition
def test_the_machine_and_its_facility_are_identified(name):
    _, cpu, first, second, authorised, _ = PARTITIONS[name]
    (core,) = guest(name).json("doctor")["core_types"]
    assert core["model"] == cpu and core["cpu_id"].endswith(f",{first}.{second},{authorised:04x}")


@every_partition
def test_each_counter_counts_or_names_its_unauthorised_set(name):
    _, cpu, _, _, authorised, _ = PARTITIONS[name]
    codes = counters(cpu).values()
    assert {set_of(code) for code in codes} == set(SETS)
    counted = []
    for row, code in zip(guest(name).counts("catalog"), codes, strict=True):
        if SETS[set_of(code)][1] & authorised:
            assert row["status"] == "measured", row
            counted += nanoseconds([row], [code])
        else:
            assert row["status"] == "unavailable"
            assert f"the {set_of(code)} counter set is not authorised" in row["reason"]
    if authorised:
        assert_same_time(counted)


# Beside cpum_sf the kernel gives raw events to that driver alone, so it has no verdict on them.
@partitions(name for name, partition in PARTITIONS.items() if not partition[-1])
def test_a_raw_counter_is_counted_only_if_the_machine_has_it(name):
    """The driver opens some counters that no machine has, and they read 0."""
    rows, verdicts = guest(name).counts("raw"), guest(name).lines("raw-driver")
    _, _, first, _, _, _ = PARTITIONS[name]
    absent = {f"r{code:x}" for code in [*range(6, 32), *range(38 if first < 3 else 34, 64)]}
    wrong = [
        (event, verdict, row["counter-value"], row.get("reason"))
        for event, row, verdict in zip(RAW_EVENTS, rows, verdicts, strict=True)
        if (row["status"] == "measured") != (verdict == "opens" and event not in absent)
    ]
    assert wrong == []


def test_generic_and_raw_events_take_their_counters():
    *rows, kernel = guest("zec12").counts("generic")
    assert_same_time(nanoseconds(rows, [0, 1, 32, 33, 128]))
    assert kernel["status"] == "unavailable" and "kernel alone" in kernel["reason"]


def test_a_group_may_hold_a_clock():
    *rows, clock = guest("zec12").counts("group")
    assert_same_time(nanoseconds(rows, [0, 4]))
    assert value(rows[0]) / 1e6 == pytest.approx(value(clock), rel=0.2)


def test_each_cpu_is_counted():
    rows = [row for row in guest("zec12").counts("per-cpu") if "event" in row]
    assert [(row["event"], row["cpu"]) for row in rows] == [
        (event, cpu) for event in ("cycles", "instructions") for cpu in "01"
    ]
    assert min(nanoseconds(rows, [0, 0, 1, 1])) >= 0.1e9


def assert_profiles_dd(results, job, name):
    (event,) = results.json(job)["events"]
    assert event["name"].startswith(name) and event["samples"] > 10
    places = {(row["comm"], row["dso"]) for row in event["rows"]}
    assert {("dd", "busybox"), ("dd", "[kernel.kallsyms]")} <= places
    return event


@every_partition
def test_record_samples_cycles_if_the_sampling_facility_is_authorised(name):
    samples = PARTITIONS[name][-1]
    assert_profiles_dd(guest(name), "record", "cycles" if samples else "cpu-clock")
    assert ("instead of cycles" in guest(name).output("record", "stderr")) == (not samples)


def test_the_sampling_facilitys_event_can_be_named():
    event = assert_profiles_dd(guest("zec12"), "record-named", "SF_CYCLES_BASIC")
    assert event["period"] == event["samples"] * 1000000


def test_call_stacks_come_from_the_clock():
    assert_profiles_dd(guest("zec12"), "record-g", "cpu-clock")
    assert "no call stacks" in guest("zec12").output("record-g", "stderr")
    assert "no call stacks" in guest("zec12").output("record-g-named", "stderr", status=125)
