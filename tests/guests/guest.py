"""Boots a guest once, runs shell commands in it, and returns what each of them did."""

import base64
import io
import os
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from counting import json_rows
from support import ROOT, execute, strict_json, write_tree

TIMEOUT = 600


@dataclass(frozen=True)
class Machine:
    architecture: str  # Of its programs: a folder that scripts/test-guests builds.
    emulator: str
    console: str
    kernel: str = ""  # A recipe in kernels/, or else Debian's kernel.
    boot_options: str = ""


def power(cpu):
    return Machine("ppc64el", f"qemu-system-ppc64 -M pseries,x-vof=on -cpu {cpu}", "hvc0")


MACHINES = {
    "power7": replace(power("power7"), architecture="ppc64", kernel="ppc64"),
    "power8": power("power8"),
    "power9": power("power9"),
    "power10": power("power10"),
    # With -icount, Arm's counters are exact.
    "neoverse-n1": Machine(
        "arm64",
        "qemu-system-aarch64 -M virt -icount shift=0,sleep=off -cpu neoverse-n1",
        "ttyAMA0",
    ),
    "max": Machine("s390x", "qemu-system-s390x -M s390-ccw-virtio -cpu max", "ttysclp0"),
}
OPTIONS = "-accel tcg -m 1G -nodefaults -nic none -display none -no-reboot"


class Results:
    """What the commands left, by their names. Each method checks the exit status."""

    def __init__(self, files):
        self.files = files

    def output(self, name, stream="stdout", status=0):
        actual = int(self.files[f"{name}.status"])
        assert actual == status, f"{name}: status {actual}\n{self.files[f'{name}.stderr']}"
        return self.files[f"{name}.{stream}"]

    def lines(self, name, **options):
        return self.output(name, **options).splitlines()

    def json(self, name, **options):
        return strict_json(self.output(name, **options))

    def counts(self, name):
        """The rows of `stat -j`."""
        return json_rows(self.output(name, "stderr"))


def write_ram_disk(path, base, jobs):
    """The kernel unpacks one archive after another, so the jobs are appended."""
    tree = write_tree(path.parent / "tree", {f"jobs/{name}": text for name, text in jobs.items()})
    names = "\n".join(["jobs", *(f"jobs/{name}" for name in jobs)]).encode()
    archive = execute("cpio", "-o", "-H", "newc", input=names, cwd=tree, text=False).stdout
    path.write_bytes(base.read_bytes() + archive)


def read_results(console):
    found = re.search(r"^results begin$(.*)^results end$", console, re.MULTILINE | re.DOTALL)
    if not found:
        pytest.fail(f"the guest stopped early, or ran for {TIMEOUT} s:\n{console[-4000:]}")
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(found[1]))) as archive:
        files = [member for member in archive if member.isfile()]
        return Results({Path(f.name).name: archive.extractfile(f).read().decode() for f in files})


def find_kernel(machine, built):
    if not machine.kernel:
        return built / "kernel"
    script = ROOT / "scripts/guests/kernel"
    if "PMUKIT_QUICK" not in os.environ:
        return execute(script, machine.kernel, timeout=None).stdout.strip()
    cached = execute(script, "--cached", machine.kernel, status=None).stdout.strip()
    return cached or pytest.skip("needs a kernel that is not cached: run scripts/test-guests")


def boot(name, commands, files=None, machine=None):
    """`commands` maps names to shell text. They run in the order of their names, in a folder that
    holds `files`. `machine` is for one that MACHINES lacks."""
    machine = machine or MACHINES[name]
    if machine.architecture not in os.environ["PMUKIT_ARCHITECTURES"].split():
        pytest.skip("needs a guest of another architecture")
    built = Path(os.environ["PMUKIT_GUESTS"]) / machine.architecture
    kernel = find_kernel(machine, built)
    jobs = {f"{job}.sh": text for job, text in commands.items()}
    log = built / f"{name}.console"
    log.write_text("")
    with tempfile.TemporaryDirectory() as folder:
        ram_disk = Path(folder) / "initrd"
        write_ram_disk(ram_disk, built / "initrd", {**jobs, **(files or {})})
        options = f"console={machine.console} quiet panic=-1 cryptomgr.notests"
        words = [*machine.emulator.split(), *OPTIONS.split(), "-serial", f"file:{log}"]
        words += ["-kernel", kernel, "-initrd", ram_disk]
        words += ["-append", f"{options} {machine.boot_options}"]
        try:
            execute(*words, stdin=subprocess.DEVNULL, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            pass  # The console shows where it hung.
    return read_results(log.read_text(errors="replace"))
