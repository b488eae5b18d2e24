"""`doctor` on the live kernel: as root, unprivileged, in namespaces and under seccomp."""

import csv
import os
import re
from pathlib import Path

import pytest
from support import PMUKIT, execute, program, run, run_json, strict_json, tool

SETTING = Path("/proc/sys/kernel/perf_event_paranoid")
PARANOID = int(SETTING.read_text()) if SETTING.exists() else None
MOUNT_TRACEFS = 'mount -t tracefs nodev /sys/kernel/tracing && exec "$@"'

pytestmark = pytest.mark.skipif(PARANOID is None, reason="needs a kernel with perf events")


def status(report, check):
    return report["checks"][check]["status"]


def obstacle(report, check):
    return report["obstacles"][report["checks"][check]["obstacle"]]


@pytest.fixture
def counting():
    """Skips where the tests themselves may not open events."""
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("needs a process with no seccomp filter")
    if PARANOID > 2 and os.geteuid() != 0:
        pytest.skip("needs root, or perf_event_paranoid of 2 at most")


@pytest.fixture
def root(counting):
    if os.geteuid() != 0 or execute(tool("unshare"), "-m", "true", status=None).returncode:
        pytest.skip("needs root with its capabilities")


def test_root_may_do_all_that_needs_no_hardware(root):
    words = ("unshare", "-m", "sh", "-c", f"umount -q /sys/kernel/tracing; {MOUNT_TRACEFS}", "-")
    report = strict_json(execute(*words, PMUKIT, "doctor", "--json").stdout)
    for check in ("software", "kernel", "system_wide", "sampling", "tracepoints"):
        assert status(report, check) == "works", check


def test_unmounted_tracefs_gets_the_mount_command(root, unprivileged):
    hide = 'mount -t tmpfs none /sys/kernel && exec "$@"'
    words = ("unshare", "-m", "sh", "-c", hide, "-")
    report = strict_json(execute(*words, PMUKIT, "doctor", "--json").stdout)
    assert obstacle(report, "tracepoints")["fix"].startswith("run: mount -t tracefs")
    if PARANOID <= 2:
        user = (tool("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups")
        text = execute(*words, *user, unprivileged.folder / "pmukit", "doctor").stdout
        assert "only root can mount it" in text and "sudo mount -t tracefs" in text


def test_unprivileged_follows_the_paranoid_level(counting, unprivileged):
    result = unprivileged.run("doctor", "--json", status=int(PARANOID > 2))
    report = strict_json(result.stdout)
    assert report["paranoid"] == PARANOID
    for check, highest in {"software": 2, "sampling": 2, "kernel": 1, "system_wide": 0}.items():
        assert status(report, check) == ("works" if PARANOID <= highest else "denied")
        if highest < PARANOID <= 2:
            assert f"perf_event_paranoid={highest}" in obstacle(report, check)["fix"]


def test_root_of_a_user_namespace_is_told_why(counting):
    words = (tool("unshare"), "--map-root-user")
    if PARANOID < 1 or execute(*words, "true", status=None).returncode:
        pytest.skip("needs user namespaces, and perf_event_paranoid of 1 at least")
    report = strict_json(execute(*words, PMUKIT, "doctor", "--json", status=None).stdout)
    assert "user namespace" in obstacle(report, "system_wide")["cause"]


@pytest.mark.parametrize("action", ["eperm", "enosys", "kill"])
def test_seccomp_is_named(action):
    words = (program("block_perf_events"), action, PMUKIT, "doctor", "--json")
    report = strict_json(execute(*words, status=1).stdout)
    assert {status(report, check) for check in report["checks"]} == {"denied"}
    assert obstacle(report, "software")["name"] == "seccomp"


def test_a_harmless_filter_is_not_blamed(counting):
    words = (program("block_perf_events"), "allow", PMUKIT, "doctor", "--json")
    report = strict_json(execute(*words).stdout)
    assert status(report, "software") == "works"
    assert "seccomp" not in [found["name"] for found in report["obstacles"]]


def test_text_and_perf_cpuid(counting):
    text = run("doctor", env={"PERF_CPUID": "Made-1-2-3"}).stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert {"CPU id Made-1-2-3", "Count software events yes"} <= set(lines)


def test_the_self_test_claims_nothing_without_a_pmu():
    if status(run_json("doctor", status=None), "hardware") == "works":
        pytest.skip("needs a machine with no PMU")
    text = run("doctor", "--self-test", "--json", status=3).stdout
    report = strict_json(text)
    assert report["verdict"] == "untested" and len(report["checks"]) >= 7
    for row in report["checks"]:
        assert (row["verdict"], row["measured"]) == ("untested", None) and row["reason"]
    assert re.fullmatch(r"[0-9.]+", report["kernel"])
    assert not any(private in text for private in (f'"{os.uname().nodename}"', os.getcwd() + "/"))


def test_the_self_test_survives_seccomp():
    words = (program("block_perf_events"), "kill", PMUKIT, "doctor", "--self-test")
    assert "seccomp" in execute(*words, status=3).stderr


def test_the_self_test_is_for_this_machine():
    assert "this machine" in run("doctor", "--self-test", "--cpu", "power8", status=2).stderr


def test_csv_has_a_row_for_each_check(tmp_path):
    run("doctor", "--format", "csv", "-o", tmp_path / "checks.csv", status=None)
    rows = csv.DictReader((tmp_path / "checks.csv").read_text().splitlines())
    checks = run_json("doctor", status=None)["checks"]
    assert {row["check"]: row["status"] for row in rows} == {
        name: check["status"] for name, check in checks.items()
    }


def test_operands_are_refused():
    assert "'now'" in run("doctor", "now", status=2).stderr


def test_a_modelled_cpu_is_described_and_nothing_is_tried():
    report = run_json("doctor", "--cpu", "broadwell")
    assert report["core_types"][0]["model"] == "broadwell" and not report["obstacles"]
    assert {"cpu", "msr", "uncore_cbox"} <= {pmu["name"] for pmu in report["pmus"]}
    assert {check["status"] for check in report["checks"].values()} == {"not-tried"}
    assert "Nothing was tried" in run("doctor", "--cpu", "power7").stdout
