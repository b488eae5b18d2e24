"""Where things are, and running the command as a user does."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PMUKIT_BUILD", ROOT / "build")).resolve()
PMUKIT = BUILD / "pmukit"
SHARED = Path(os.environ.get("PMUKIT_SHARED", ROOT.parent / "shared")) / "data"
FIXTURES = ROOT / "tests" / "data"


def execute(*words, status=0, env=None, **options):
    """Runs any program, and checks its exit status unless `status` is None."""
    options = {"timeout": 120, "text": True, "errors": "surrogateescape", **options}
    if not options["text"]:
        del options["errors"]
    if "stdout" not in options and "stderr" not in options:
        options["capture_output"] = True
    result = subprocess.run(
        [str(word) for word in words], env={**os.environ, **(env or {})}, **options
    )
    if status is not None:
        assert result.returncode == status, f"{words}: {result.returncode}\n{result.stderr}"
    return result


def run(*arguments, **options):
    return execute(PMUKIT, *arguments, **options)


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def run_json(command, *arguments, **options):
    return strict_json(run(command, "--json", *arguments, **options).stdout)


def program(name):
    """A workload or preload library built from tests/programs."""
    return BUILD / "tests" / name


def shared(path):
    """A path in the reference data, which is not part of the repository."""
    if not (SHARED / path).exists():
        pytest.skip("needs the reference data in ../shared")
    return SHARED / path


def shared_cases(pattern):
    """Reference files as test parameters; one reported skip if there are none."""
    skip = pytest.mark.skip(reason="needs the reference data in ../shared")
    found = [pytest.param(path, id=path.name) for path in sorted(SHARED.glob(pattern))]
    return found or [pytest.param(None, marks=skip)]


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def write_tree(root, files):
    """Creates files from a mapping of relative path to text."""
    for path, contents in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(contents)
    return root
