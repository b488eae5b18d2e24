"""scripts/run on a machine whose package tools and build tools are stand-ins."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, execute, write_tree

STAND_INS = {
    "id": 'echo "$FAKE_UID"',
    "sudo": 'echo sudo >>"$LOG"; exec "$@"',
    "dpkg-query": """shift 3
        for name; do
            case " $MISSING " in
            *" $name "*) printf '<not-installed %s>' "$name" ;;
            *) printf '<installed %s>' "$name" ;;
            esac
        done""",
    "apt-get": """cat >/dev/null; echo "apt-get $*" | tee -a "$LOG"
        case "$*" in *"$UNAVAILABLE"*) exit 100 ;; esac""",
    "meson": 'echo "meson $*" | tee -a "$LOG"; touch "$PMUKIT_BUILD/build.ninja"',
    "ninja": 'echo "ninja: ${NINJA_SAYS:-no work to do}"; exit "${NINJA_STATUS:-0}"',
}
REAL_TOOLS = "bash cat dirname env find flock grep mkdir realpath sed sort tee touch".split()


def is_debian():
    release = Path("/etc/os-release")
    return release.exists() and "ID=debian" in release.read_text().splitlines()


on_debian = pytest.mark.skipif(not is_debian(), reason="needs Debian")


class Machine:
    def __init__(self, folder):
        self.folder = folder
        scripts = {f"bin/{name}": body for name, body in STAND_INS.items()}
        scripts["build/pmukit"] = 'pwd; printf "[%s]" "$@"; cat; exit 7'
        write_tree(folder, {path: f"#!/bin/sh\n{body}\n" for path, body in scripts.items()})
        for path in scripts:
            (folder / path).chmod(0o755)
        for name in REAL_TOOLS:
            (folder / "bin" / name).symlink_to(shutil.which(name))

    def run(self, *arguments, status=7, **settings):
        log = write_tree(self.folder, {"log": ""}) / "log"
        env = {
            "PATH": str(self.folder / "bin"),
            "PMUKIT_BUILD": "build",
            "PMUKIT_OPTIONS": "",
            "LOG": str(log),
            "FAKE_UID": "0",
            "UNAVAILABLE": "nothing",
            **settings,
        }
        script = ROOT / "scripts" / "run"
        result = execute(script, *arguments, cwd=self.folder, env=env, input="in", status=status)
        self.calls = log.read_text().splitlines()
        return result

    def calls_of(self, program):
        return [call for call in self.calls if call.startswith(program)]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_folder_arguments_input_output_and_status_are_the_programs(machine):
    result = machine.run("a b", "", "*", MISSING="meson", NINJA_SAYS="compiling")
    assert result.stdout == f"{machine.folder}\n[a b][][*]in"
    assert "compiling" in result.stderr


def test_a_second_run_is_silent_and_does_nothing(machine):
    machine.run()
    assert machine.run().stderr == ""
    assert machine.calls == []


def test_new_options_reconfigure(machine):
    machine.run()
    machine.run(PMUKIT_OPTIONS="-Dwerror=true")
    assert "-Dwerror=true --reconfigure" in machine.calls_of("meson")[0]


@on_debian
@pytest.mark.parametrize("uid, sudo_calls", [("0", 0), ("1000", 2)])
def test_only_missing_packages_are_installed(machine, uid, sudo_calls):
    result = machine.run(MISSING="meson libjson-c-dev", FAKE_UID=uid)
    update, install = machine.calls_of("apt-get")
    assert update.endswith(" update")
    assert install.endswith("--no-install-recommends meson libjson-c-dev")
    assert "installing meson libjson-c-dev\n" in result.stderr
    assert len(machine.calls_of("sudo")) == sudo_calls


@on_debian
def test_the_kernel_source_is_optional_and_tried_once(machine):
    settings = {"MISSING": "linux-source-6.12", "UNAVAILABLE": "linux-source-6.12"}
    assert "goes on without it" in machine.run(**settings).stderr
    assert machine.run(**settings).stderr == ""


def test_another_distribution_is_told_what_it_needs(machine):
    (machine.folder / "bin" / "dpkg-query").unlink()
    assert "libjson-c-dev" in machine.run().stderr
    assert machine.calls_of("apt-get") == []


def test_a_failed_build_does_not_run_the_old_program(machine):
    result = machine.run(NINJA_SAYS="error", NINJA_STATUS="1", status=125)
    assert result.stdout == ""
    assert "the build failed" in result.stderr
