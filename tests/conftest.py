"""Isolates tests from the user's settings, runs cmocka programs, and prints the closing line."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from expected_skips import is_expected
from support import BUILD, execute

NOBODY = 65534

# Debian's profile names a public server. No test, and no tool that one runs, may ask it.
for name in [name for name in os.environ if name.startswith("DEBUGINFOD_")]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.delenv("PERF_CPUID", raising=False)


class Unprivileged:
    """Runs programs with no privileges, from a folder that such a user can enter."""

    def __init__(self, folder):
        self.folder = folder

    def copy(self, path):
        return Path(shutil.copy(path, self.folder))

    def execute(self, *words, **options):
        if os.geteuid() == 0:
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        home = str(self.folder)
        env = {"HOME": home, "XDG_DATA_HOME": home, "XDG_CONFIG_HOME": home}
        return execute(*words, cwd=self.folder, env={**env, **options.pop("env", {})}, **options)

    def run(self, *arguments, **options):
        return self.execute(self.folder / "pmukit", *arguments, **options)


@pytest.fixture(scope="session")
def unprivileged():
    with tempfile.TemporaryDirectory(prefix="pmukit-") as folder:
        os.chmod(folder, 0o777)
        user = Unprivileged(Path(folder))
        for path in BUILD.glob("pmukit*"):
            if path.is_file():
                user.copy(path)
        yield user


class CmockaProgram(pytest.File):
    def collect(self):
        self.result = None
        for name in re.findall(r"^TEST\((\w+)\)", self.path.read_text(), re.MULTILINE):
            yield CmockaCase.from_parent(self, name=name)

    def run_once(self):
        if not self.result:
            with tempfile.TemporaryDirectory() as home:
                env = {"HOME": home, "XDG_DATA_HOME": home, "XDG_CONFIG_HOME": home}
                env["PMUKIT_CATALOG"] = str(BUILD / "pmukit.catalog")
                self.result = execute(BUILD / "tests" / self.path.stem, status=None, env=env)
        return self.result


class CmockaCase(pytest.Item):
    def runtest(self):
        result = self.parent.run_once()
        if f"[  SKIPPED ] {self.name}\n" in result.stdout:
            pytest.skip(f"{self.name} lacks hardware or data")
        # With no failed case, a bad status means a crash or a sanitizer's report.
        crashed = result.returncode != 0 and "[  FAILED  ]" not in result.stdout
        if crashed or f"[       OK ] {self.name}\n" not in result.stdout:
            pytest.fail(result.stdout + result.stderr, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".c" and file_path.name.startswith("test_"):
        return CmockaProgram.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    refuse_unexpected_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_unexpected_skip((yield).get_result())


def refuse_unexpected_skip(report):
    if report.skipped and os.environ.get("PMUKIT_STRICT_SKIPS") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not is_expected(reason):
            report.outcome = "failed"
            report.longrepr = f"skipped for an unexpected reason: {reason} (see expected_skips.py)"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
