"""Large and odd machines, event lists and metrics files."""

import os
from pathlib import Path

import pytest
from large_machine import CPUS, PMUS, write_large_machine
from plan_checks import repeated
from support import run, run_json, write_tree

ARM_CORE = (
    "processor : {}\nCPU implementer : 0x41\nCPU variant : 0\nCPU part : {}\nCPU revision : 0\n"
)


def sysfs_faults(root):
    found = run_json("doctor", "--sysroot", root)["obstacles"]
    return [obstacle["cause"] for obstacle in found if obstacle["name"] == "sysfs"]


def fill(folder, count):
    first = write_tree(folder, {"0": "config:0"}) / "0"
    for number in range(1, count):
        os.link(first, f"{folder}/{number}")


def test_a_machine_with_256_cpus_and_64_uncore_pmus(tmp_path):
    machine = ("--sysroot", write_large_machine(tmp_path, 256, 16))
    assert run_json("doctor", *machine)["topology"] == {"cpus": 256, "cores": 128, "sockets": 2}
    listed = [event for event in run_json("list", *machine, "ticks") if event["name"] == "ticks"]
    assert len(listed) == 4
    assert len({event["type"] for event in run_json("encode", *machine, "ticks")}) == 64
    plan = run_json("plan", *machine, "-e", "ticks", status=None)
    assert len(plan["groups"]) + len(plan["ungrouped"]) == 64


def test_too_many_pmus(tmp_path):
    fill(tmp_path / PMUS, 4097)
    assert "limit of 4096 PMUs" in run("list", "--sysroot", tmp_path, status=2).stderr


@pytest.mark.parametrize("folder, limit", [("format", 256), ("events", 16384)])
def test_a_pmus_folder_with_too_many_files_is_left_out(tmp_path, folder, limit):
    fill(tmp_path / PMUS / "made" / folder, limit + 1)
    (fault,) = sysfs_faults(tmp_path)
    assert f"made/{folder} has more than the limit of {limit} files" in fault


@pytest.mark.parametrize("size, limit", [(4097, 4096), (2 << 20, 1 << 20)])
def test_a_long_event_file_is_left_out(tmp_path, size, limit):
    (fault,) = sysfs_faults(write_tree(tmp_path, {f"{PMUS}/made/events/long": "a" * size}))
    assert f"limit of {limit} bytes" in fault


def test_too_many_arm_cores(tmp_path):
    for cpuinfo, cause in [
        ("".join(ARM_CORE.format(cpu, cpu) for cpu in range(65)), "64 kinds of core"),
        ("processor : 0\n" * 65536 + ARM_CORE.format(0, 1), "65536 processors"),
    ]:
        write_tree(tmp_path, {"proc/cpuinfo": cpuinfo})
        assert cause in run("doctor", "--sysroot", tmp_path, status=2).stderr


@pytest.mark.parametrize("target", [None, "/dev/zero", "itself"], ids=["fifo", "device", "loop"])
def test_what_is_no_file_in_a_sysroot_is_not_waited_for(tmp_path, target):
    def spoil(name):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if target:
            path.symlink_to(path if target == "itself" else target)
        else:
            os.mkfifo(path)
        return str(path)

    write_large_machine(tmp_path, 2, 1)
    spoil(f"{CPUS}/cpu0/topology/thread_siblings_list")
    spoiled = [spoil(f"{PMUS}/uncore_cha_0/{name}") for name in ("type", "format/event")]
    faults = sysfs_faults(tmp_path)
    assert len(faults) == 2 and all(path in fault for path, fault in zip(spoiled, faults))
    path = spoil("sys/kernel/tracing/events/sched/wakeup/id")
    assert path in run("encode", "--sysroot", tmp_path, "sched:wakeup", status=2).stderr
    for name in f"{CPUS}/online", "proc/cpuinfo":
        assert spoil(name) in run("doctor", "--sysroot", tmp_path, status=2).stderr


@pytest.mark.parametrize(
    "words, cause",
    [
        (["encode", f"cycles/name={'a' * 4096}/"], "limit of 4096 bytes"),
        (["encode", "{cycles}:" + "u" * 4097], "limit of 4096 bytes"),
        (["encode", f"cycles/{repeated('time', 65)}/"], "more than 64 terms"),
        (["encode", *[repeated("cs", 32769)] * 2], "more than 65536 events"),
        (["plan", "--check", repeated("cs", 1024)], "at most 1023 events"),
        (["encode", "cycles/branch_type='any_call,u'/"], "only name= takes commas"),
        (["encode", "mem:0x10/config2=0/"], "no term 'config2'"),
        (["encode", "user_time/config=9/"], "no term 'config'"),
    ],
    ids=range(8),
)
def test_event_lists_that_are_refused(words, cause):
    assert cause in run(*words, "--cpu", "broadwell", status=2).stderr


def test_a_long_line_in_a_batch():
    result = run("plan", "--cpu", "power8", "--batch", "-", input="r" * (1 << 20), status=2)
    assert "-:1: the line is longer than 1 MiB" in result.stderr


@pytest.mark.parametrize(
    "event", ["cpu-clock/config1=0x5/", "1:0x100000000", "77:0x1/config3=0x2/"]
)
def test_perfs_spelling_keeps_every_config(event):
    assert run_json("encode", "--cpu", "power8", event)[0]["perf"] == event


def test_a_whole_word_stays_beside_fields_that_are_not_known(tmp_path):
    events = '[{"EventName": "A", "Unit": "made"}]'
    run("catalog", "import", write_tree(tmp_path, {"x86/broadwell/a.json": events}))
    (event,) = run_json("encode", "--cpu", "broadwell", "uncore_made/config1=3,a=1/")
    assert event["perf"] == "uncore_made/config1=3,a=1/"
    (event,) = run_json("encode", "--cpu", "broadwell", "uncore_made/a=1,r6f/")
    assert (event["perf"], event["config"]) == ("uncore_made/config=0x6f,a=1/", None)


def test_a_long_list_is_still_packed_tightly():
    plan = run_json("plan", "--cpu", "broadwell", "-e", repeated("rc4", 4000))
    assert len(plan["groups"]) == 1000


@pytest.mark.parametrize(
    "text, cause",
    [
        ("[a]\nformula = 1\n" * 4097, "metrics.txt:8193: more than the limit of 4096 metrics"),
        ("#" * (1 << 20) + "\n", "limit of 1048576 bytes"),
        ("[a]\nformula = " + "a" * 65537, "longer than 65536 characters"),
        ("[a]\nformula = " + "(" * 201, "more than 200 levels"),
    ],
    ids=range(4),
)
def test_metrics_files_that_are_refused(text, cause):
    write_tree(Path(os.environ["XDG_CONFIG_HOME"]), {"pmukit/metrics.txt": text})
    assert cause in run("list", "--cpu", "power7", "--metrics", status=2).stderr
