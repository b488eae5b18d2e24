"""perf 6.12's own manuals and shell tests, from Debian's source package, on pmukit by that name."""

import os
import re
import sys
from pathlib import Path

import pytest
from support import PMUKIT, ROOT, execute, program

SOURCE = Path("/usr/src/linux-source-6.12.tar.xz")
# Each with what only a real check prints, where it prints anything.
SHELL_TESTS = {
    "buildid.sh": ["OK for /tmp/perf.ex.MD5"],
    "list.sh": ["Json output test [Success]"],
    "record+zstd_comp_decomp.sh": ["COMPRESSED events:"],
    "record_sideband.sh": [],
    "stat+csv_output.sh": ["per socket [Success]"],
    "stat+csv_summary.sh": [],
    "stat+json_output.sh": ["per socket [Success]"],
    "stat+std_output.sh": ["per socket [Success]"],
    "stat.sh": ["report test [Success]", "script test [Success]", "cputype test [Success]"],
    "stat_all_pmu.sh": ["Testing "],
}
# These run `perf test -w`, which Debian's perf 6.1 lacks.
WITH_WORKLOADS = {
    "annotate.sh": ["Basic annotate test [Success]"],
    "diff.sh": ["Basic three file diff test [Success]"],
    "pipe_test.sh": ["pipe test [Success]", "--mmap2-buildid-all build-ids test [Success]"],
    "record.sh": ["system-wide mode test [Success]", "Cgroup sampling test [Success]"],
    "stat_all_metricgroups.sh": ["Testing "],
}
SIMPLE = """record report script list diff annotate top evlist buildid-list buildid-cache archive
    inject"""
MANUALS = {name: [name] for name in SIMPLE.split()} | {
    "stat": ["stat", "stat report"],
    "mem": ["mem record", "mem report"],
    "c2c": ["c2c record", "c2c report"],
}


@pytest.fixture(scope="module")
def perf_source(tmp_path_factory):
    if "PMUKIT_PERF_SOURCE" in os.environ:
        return Path(os.environ["PMUKIT_PERF_SOURCE"])
    if not SOURCE.exists():
        pytest.skip("needs linux-source-6.12")
    folder = tmp_path_factory.mktemp("perf")
    parts = ["Documentation", "tests/shell", "builtin-*.c"]
    paths = [f"linux-source-6.12/tools/perf/{part}" for part in parts]
    execute("tar", "-xf", SOURCE, "-C", folder, "--wildcards", *paths, timeout=900)
    return folder / "linux-source-6.12/tools/perf"


@pytest.fixture(scope="module")
def real_perf():
    """The benchmarks' build, which takes minutes the first time."""
    code = "import peer; print(peer.perf())"
    return execute(sys.executable, "-c", code, cwd=ROOT / "bench", timeout=3600).stdout.strip()


@pytest.fixture
def perf(tmp_path):
    (tmp_path / "link").mkdir()
    (tmp_path / "link/perf").symlink_to(PMUKIT)
    return tmp_path / "link/perf"


def documented_options(perf_source, manual):
    text = (perf_source / f"Documentation/perf-{manual}.txt").read_text()
    return set(re.findall(r"^(--[a-zA-Z][\w-]+|-[a-zA-Z]\b).*::? *$", text, re.M))


def declared_options(perf_source, manual):
    """From perf's tables: each spelling, with its long name and whether it needs a value."""
    path = perf_source / f"builtin-{manual}.c"
    pattern = r"\bOPT_(\w+)\((?:'(.)'|0),\s*\"([\w-]+)\""
    for kind, letter, name in re.findall(pattern, path.read_text() if path.exists() else ""):
        is_bare = re.search("BOOLEAN|INCR|NOOPT|OPTARG|DEFAULT|FLAG|SET", kind)
        for spelling in [f"--{name}"] + [f"-{letter}"] * bool(letter):
            yield spelling, f"--{name}", not is_bare


def treatment(perf, command, option):
    """ "unknown", "refused", "value" or "flag". The last words end the parsing before any run."""
    message = execute(perf, *command.split(), option, "--?", "--!", status=129).stderr
    if f"unknown option {option} " in message:
        return "unknown"
    if "is not supported" in message:
        assert re.search(r"perf's --[\w-]+ is not supported; \S", message)
        return "refused"
    return "flag" if "unknown option --? " in message else "value"


@pytest.mark.parametrize("manual", MANUALS)
def test_every_option_is_read_as_in_perf_or_refused_by_name(perf_source, perf, manual):
    declared = list(declared_options(perf_source, manual))
    documented = documented_options(perf_source, manual)
    assert len(documented) > 5 or manual == "archive"
    faults = []
    for option in sorted(documented | {"--all", "--unpack"} if manual == "archive" else documented):
        found = {treatment(perf, command, option) for command in MANUALS[manual]} - {"unknown"}
        kinds = {"value" if needs else "flag" for one, _, needs in declared if one == option}
        names = {name for one, name, _ in declared if one == option}
        by_name = {treatment(perf, command, name) for command in MANUALS[manual] for name in names}
        if not found or (kinds and not (found & {"refused", *kinds} and found & by_name)):
            faults.append((option, found, kinds))
    assert not faults


def run_shell_test(path, expected, perf, tmp_path, real_perf="false"):
    if os.geteuid():
        pytest.skip("needs root")
    wrapper = tmp_path / "perf"
    wrapper.write_text(
        f'#!/bin/sh\ncase $1 in test | check) exec {real_perf} "$@";; esac\nexec {perf} "$@"\n'
    )
    wrapper.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHON": "python3", "HOME": str(tmp_path)}
    result = execute("bash", path, env=env, cwd=tmp_path, status=None, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    assert [line for line in expected if line not in result.stdout] == []


@pytest.mark.parametrize("name", SHELL_TESTS)
def test_perfs_shell_test(perf_source, perf, tmp_path, name):
    run_shell_test(perf_source / "tests/shell" / name, SHELL_TESTS[name], perf, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_WORKLOADS)
def test_perfs_shell_test_with_its_workloads(perf_source, perf, real_perf, tmp_path, name):
    path = perf_source / "tests/shell" / name
    run_shell_test(path, WITH_WORKLOADS[name], perf, tmp_path, real_perf)


@pytest.mark.slow
@pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "perf's"])
@pytest.mark.parametrize("path", ["counts", "-"])
@pytest.mark.parametrize("split", "-A --per-core --per-cache --per-die --per-socket".split())
def test_both_print_the_same_recorded_counts(perf, real_perf, tmp_path, is_ours, path, split):
    if os.geteuid():
        pytest.skip("needs root")
    words = ["stat", "record", "-a", "-e", "cs,faults", "-o", path, program("touch_pages"), 100]
    data = execute(perf if is_ours else real_perf, *words, cwd=tmp_path, text=False).stdout
    words = ["stat", "-x,", "report", split, "-i", path]
    ours, theirs = (
        re.findall(rb".*,,.*", execute(one, *words, cwd=tmp_path, input=data, text=False).stderr)
        for one in (perf, real_perf)
    )
    assert ours and ours == theirs
