"""A run that is asked to be strict fails if a test is skipped for a reason that is not listed."""

import sys

import pytest
from support import ROOT, execute


@pytest.mark.parametrize(
    "reason, strict, status",
    [("needs zsh", "1", 1), ("needs zsh", "", 0), ("needs x86-64", "1", 0)],
)
def test_strict_skips(tmp_path, reason, strict, status):
    (tmp_path / "test_it.py").write_text(f"import pytest\ndef test_it(): pytest.skip({reason!r})\n")
    env = {"PMUKIT_STRICT_SKIPS": strict, "PYTHONPATH": str(ROOT / "tests"), "PYTEST_ADDOPTS": ""}
    words = (sys.executable, "-m", "pytest", "-q", "-p", "conftest")
    output = execute(*words, cwd=tmp_path, env=env, status=status).stdout
    assert ("unexpected reason: needs zsh" in output) == bool(status)
    assert output.endswith(f"0 passed, {status} failed, {1 - status} skipped\n")
