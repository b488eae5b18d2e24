"""Boots a guest once, runs shell commands in it, and returns what each of them did."""

import base64
import io
import os
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from counting import json_rows
from support import execute, strict_json, write_tree

TIMEOUT = 600
# Architecture, emulator and console. With -icount, Arm's counters are exact.
POWER = ("ppc64el", "qemu-system-ppc64 -M pseries,x-vof=on", "hvc0")
MACHINES = {
    "power8": POWER,
    "power9": POWER,
    "power10": POWER,
    "neoverse-n1": ("arm64", "qemu-system-aarch64 -M virt -icount shift=0,sleep=off", "ttyAMA0"),
    "max": ("s390x", "qemu-system-s390x -M s390-ccw-virtio", "ttysclp0"),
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


def boot(cpu, commands, files=None):
    """`commands` maps names to shell text, which runs in a folder that holds `files`."""
    architecture, emulator, console = MACHINES[cpu]
    built = Path(os.environ["PMUKIT_GUESTS"]) / architecture
    jobs = {f"{name}.sh": text for name, text in commands.items()}
    log = built / f"{cpu}.console"
    log.write_text("")
    with tempfile.TemporaryDirectory() as folder:
        ram_disk = Path(folder) / "initrd"
        write_ram_disk(ram_disk, built / "initrd", {**jobs, **(files or {})})
        words = [*emulator.split(), *OPTIONS.split(), "-cpu", cpu, "-serial", f"file:{log}"]
        words += ["-kernel", built / "kernel", "-initrd", ram_disk]
        words += ["-append", f"console={console} quiet panic=-1 cryptomgr.notests"]
        try:
            execute(*words, stdin=subprocess.DEVNULL, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            pass  # The console shows where it hung.
    return read_results(log.read_text(errors="replace"))
