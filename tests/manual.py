"""Runs the commands that a page of the manual shows, in order, in a folder with stand-ins."""

import os
import re
import shutil
import shlex
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from kernel_tree import needs_kernel_tree
from serving import serving
from support import BUILD, ROOT, execute, program, run, run_json, tool, write_tree

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# Their commands take seconds or need large programs, so scripts/test-integration runs them.
SLOW_PAGES = ["c2c", "clusters", "compare", "exports", "serve", "walkthrough"]
# These build, install or test pmukit: .ci/run, scripts/check-install and test_scripts.py run them.
BUILD_STEPS = re.compile(r"scripts/|bench/run|sudo |meson |dpkg-deb |source |fpath=|[A-Z_]+=")
SERVE_ADDRESS = "127.0.0.1:9747"
# The commands that need each of doctor's checks to pass.
NEEDS = {
    "software": r"pmukit (doctor|stat|compare)",
    "sampling": r"record (?!--dry-run)|report",
    "system_wide": r"pmukit serve| -a ",
}

STAND_INS = {
    "bin/make": "exec ./app",
    "bin/sleep": f"exec {shutil.which('sleep')} 0.05",
    "bin/srun": 'for rank in 0 1; do SLURM_PROCID=$rank "$@" || exit; done',
    "old": "./app; ./app; ./app",
    "new": "true",
}
WRONG_EVENTS = """[{"EventName": "WIDE", "EventCode": "0x2e", "UMask": "0x141"},
                   {"EventName": "TYPO", "EventCode": "0x2e", "UMaks": "0x41"}]"""
TRANSACTION_EVENTS = (
    "TX_C_TEND TX_NC_TEND TX_NC_TABORT TX_C_TABORT_SPECIAL TX_C_TABORT_NO_SPECIAL".split()
)


@dataclass
class Example:
    command: str
    shown: list = field(default_factory=list)


def examples_in_block(language, lines):
    found = []
    for line in lines if lines and lines[0].startswith("$ ") else []:
        if line.startswith("$ "):
            found.append(Example(line[2:]))
        else:
            found[-1].shown.append(line)
    if language == "sh":
        # A command goes on over indented lines, up to a loop's end.
        found = [Example(text) for text in re.split(r"\n(?! |done\b)", "\n".join(lines))]
    return [example for example in found if example.command.strip()]


def examples(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)\n```$", PAGES[page].read_text(), re.M | re.S)
    found = [one for kind, text in blocks for one in examples_in_block(kind, text.split("\n"))]
    return [example for example in found if not BUILD_STEPS.match(example.command)]


def make_stand_ins(folder):
    """The programs and files that the examples take for granted."""
    write_tree(folder, {name: f"#!/bin/sh\n{body}\n" for name, body in STAND_INS.items()})
    for name in STAND_INS:
        (folder / name).chmod(0o755)
    (folder / "bin/pmukit").symlink_to(BUILD / "pmukit")
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "touch_pages").symlink_to(program("touch_pages"))
    for name in ("app", "benchmark", "chain", "program", "solver"):
        (folder / name).symlink_to(program("manual_workload"))
    write_tree(
        folder,
        {
            "events/x86/mapfile.csv": "GenuineIntel-6-(3D|47),v1,broadwell,core\n",
            "events/x86/broadwell/cache.json": WRONG_EVENTS,
            "mainframe.txt": "".join(f"7,,{name},1000,100.00,,\n" for name in TRANSACTION_EVENTS),
        },
    )


def make_inputs(folder, text):
    """Recordings and saved runs, for a page that reads one without making it first."""
    if re.search(r"pmukit (mem |c2c )?report", text):
        # Every run has page faults, whereas a timer can miss a short one.
        method = "mem record" if re.search("(mem|c2c) report", text) else "record -e faults -c 1"
        run(*method.split(), "-g", "./app", cwd=folder)
        for name in ("old.data", "r0.data", "r1.data"):
            shutil.copy(folder / "perf.data", folder / name)
    for name in re.findall(r"\w+-stat\.txt", text):
        for _ in range(5):
            run("stat", "--append", "-e", "page-faults", "-o", name, "./app", cwd=folder)


def allowed_statuses(example):
    shown = "\n".join(example.shown)
    if "--fail-above" in example.command and "-e page-faults" not in example.command:
        return {0, 1, 3}  # A verdict on time depends on the machine.
    return {1} if re.search(r"^conflict:|^Fail:|\b[1-9]\d* faults$", shown, re.M) else {0}


def check_shown(example, output):
    """What is said of a modelled CPU or of files is the same on every machine."""
    if re.search(r"--cpus? |catalog check", example.command) and example.shown:
        pattern = re.escape("\n".join(example.shown).strip()).replace(re.escape("..."), "(?s:.*)")
        assert re.fullmatch(pattern, output.strip()), f"{example.command} now prints:\n{output}"


@contextmanager
def idle_process():
    """It ends when its input is closed."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


@contextmanager
def served_address(command):
    """Serves on a free port, since another program may have the default one."""
    arguments = shlex.split(command.removesuffix("&"))[2:]
    with serving(*arguments) as server:
        # The page is empty until the first read, which is over before a user has typed curl.
        if "-M" in arguments:
            server.page_with("metric_value")
        yield server.address


def skip_what_cannot_run(text):
    needs_kernel_tree()
    for name in re.findall(r"^(cc|curl|go|mpirun|perf) ", text, re.M):
        tool(name)
    checks = run_json("doctor", status=None)["checks"]
    for check, pattern in NEEDS.items():
        if re.search(pattern, text) and checks[check]["status"] != "works":
            pytest.skip(f"needs a machine and user that pass doctor's check '{check}'")
    if re.search("pmukit serve .*-G", text):
        mounts = Path("/proc/self/mounts").read_text()
        if not re.search(r" cgroup2 | cgroup \S*perf_event", mounts):
            pytest.skip("needs a cgroup file system")


def run_page(page, folder):
    """Returns each command's output."""
    found, outputs = examples(page), {}
    text = "\n".join(example.command for example in found)
    skip_what_cannot_run(text)
    make_stand_ins(folder)
    make_inputs(folder, text)
    env = {
        "PATH": f"{folder}/bin:{os.environ['PATH']}",
        "HOME": str(folder),
        "no_proxy": "127.0.0.1",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "OMPI_MCA_plm_rsh_agent": "false",
    }
    address = SERVE_ADDRESS
    with idle_process() as idle, ExitStack() as server:
        for example in found:
            command = example.command.replace("-p 1234", f"-p {idle.pid}")
            command = command.replace(SERVE_ADDRESS, address)
            if command.startswith("pmukit serve"):
                server.close()
                address = server.enter_context(served_address(command))
                continue
            merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            words = ["bash", "-o", "pipefail", "-c", command]
            result = execute(*words, cwd=folder, env=env, status=None, **merged)
            is_loop = command.startswith("for ")  # Its status is that of its last round.
            assert is_loop or result.returncode in allowed_statuses(example), result
            check_shown(example, result.stdout)
            outputs.setdefault(example.command, []).append(result.stdout)
    return outputs
