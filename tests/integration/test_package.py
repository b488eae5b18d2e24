"""Installing from the Debian package and from a clone, by scripts/check-install."""

import re

import pytest
from support import BUILD, PMUKIT, ROOT, execute, run, tool


def test_package_has_the_programs_version():
    version = execute(tool("dpkg-parsechangelog"), "-S", "Version", cwd=ROOT).stdout
    assert run("--version").stdout == f"pmukit {version}"


@pytest.mark.parametrize("way", ["deb", "clone"])
@pytest.mark.slow
def test_unprivileged_user_can_use_the_installation(way):
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        if int(setting.read()) > 2:
            pytest.skip("perf_event_paranoid forbids unprivileged counting")
    # Unpacking the kernel again and optimising would take minutes, and move no file.
    kernel = (BUILD / "data" / "kernel-tree").read_text().strip() or "none"
    env = {
        "PMUKIT_OPTIONS": f"-Dkernel_source={kernel} -Doptimization=0 -Ddebug=false",
        "DEB_BUILD_OPTIONS": "noopt noautodbgsym",
    }
    output = execute(ROOT / "scripts" / "check-install", way, env=env, timeout=900).stdout
    assert f"ok: {way}: pmukit mem record --heap" in output
    assert f"ok: {way}: perf stat report" in output
    assert f"ok: {way}: man pmukit-mem-record" in output


def test_systemd_accepts_the_unit(tmp_path):
    unit = (BUILD / "packaging" / "pmukit-serve.service").read_text()
    path = tmp_path / "pmukit-serve.service"
    path.write_text(re.sub(r'(?m)^ExecStart=".*"', f'ExecStart="{PMUKIT}"', unit))
    # It only warns of a setting that it does not know.
    result = execute(tool("systemd-analyze"), "verify", "--man=no", path)
    assert path.name not in result.stdout + result.stderr
