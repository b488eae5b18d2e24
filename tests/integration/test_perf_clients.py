"""Programs that call perf, with pmukit under that name. perf's files come from Debian's package."""

import os
import re
from pathlib import Path

import pytest
from support import PMUKIT, execute, tool

SOURCE = Path("/usr/src/linux-source-6.12.tar.xz")
# Each with a line that only a real check prints, where it has one.
SHELL_TESTS = {
    "diff.sh": "Basic three file diff test [Success]",
    "list.sh": "Json output test [Success]",
    "record+zstd_comp_decomp.sh": "COMPRESSED events:",
    "record_sideband.sh": "",
    "stat+csv_output.sh": "per socket [Success]",
    "stat+csv_summary.sh": "",
    "stat+json_output.sh": "per socket [Success]",
    "stat+std_output.sh": "per socket [Success]",
}
MANUALS = {name: [name] for name in "stat report script list diff annotate top".split()} | {
    name: [f"{name} record", f"{name} report"] for name in ("mem", "c2c")
}


@pytest.fixture(scope="module")
def perf_source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("perf")
    parts = [f"linux-source-6.12/tools/perf/{part}" for part in ("Documentation", "tests/shell")]
    if "PMUKIT_PERF_SOURCE" in os.environ:
        return Path(os.environ["PMUKIT_PERF_SOURCE"])
    if not SOURCE.exists():
        pytest.skip("needs linux-source-6.12")
    execute("tar", "-xf", SOURCE, "-C", folder, *parts, timeout=900)
    return folder / "linux-source-6.12/tools/perf"


@pytest.fixture
def perf(tmp_path):
    (tmp_path / "link").mkdir()
    (tmp_path / "link/perf").symlink_to(PMUKIT)
    return tmp_path / "link/perf"


@pytest.mark.parametrize("manual", MANUALS)
def test_every_option_of_a_manual_is_known(perf_source, perf, manual):
    text = (perf_source / f"Documentation/perf-{manual}.txt").read_text()
    options = set(re.findall(r"^(--[a-zA-Z][\w-]+|-[a-zA-Z]\b).*::? *$", text, re.M))
    assert len(options) > 5

    def is_known(command, option):
        # The last word ends the parsing, if the option has not, before anything is run.
        result = execute(perf, *command.split(), option, "--?", "--?", status=129)
        return not re.search(rf"unknown option {option} ", result.stderr)

    unknown = [one for one in options if not any(is_known(name, one) for name in MANUALS[manual])]
    assert not unknown


@pytest.mark.parametrize("name", SHELL_TESTS)
def test_perfs_shell_test(perf_source, perf, tmp_path, name):
    """Debian's perf 6.1 lacks `perf test -w`, so a loop of the expected name stands in."""
    if os.geteuid():
        pytest.skip("needs root")
    (tmp_path / "loop.c").write_text(
        "void test_loop(void) { for (volatile int i = 0; i < 30000000; i++); }\n"
        "int main(void) { test_loop(); }\n"
    )
    execute("gcc", "-o", "loop", "loop.c", cwd=tmp_path)
    wrapper = tmp_path / "perf"
    wrapper.write_text(
        '#!/bin/sh\ncase "$1 $2" in\n'
        f'"test -w") exec {tmp_path}/loop;;\ntest*) exec nm {tmp_path}/loop;;\n'
        f'esac\nexec {perf} "$@"\n'
    )
    wrapper.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHON": "python3"}
    result = execute("bash", perf_source / "tests/shell" / name, env=env, cwd=tmp_path)
    assert SHELL_TESTS[name] in result.stdout and "Skip" not in result.stdout


def test_bolt_optimises_from_our_recording(perf, tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <stdio.h>\n"
        "__attribute__((noinline)) unsigned step(unsigned x)\n"
        "{ return x % 97 ? x * 3 + 1 : x / 2 + 7; }\n"
        "int main(void) { unsigned x = 1;\n"
        '  for (int i = 0; i < 50000000; i++) x = step(x); printf("%u\\n", x); }\n'
    )
    options = {"cwd": tmp_path, "env": {"PATH": f"{perf.parent}:{os.environ['PATH']}"}}
    execute("gcc", "-O2", "-Wl,--emit-relocs", "-o", "app", "app.c", **options)
    answer = execute(perf, "record", "-o", "perf.data", "-e", "cpu-clock:u", "./app", **options).stdout
    words = ["-aggregate-only", "-nl", "-p", "perf.data", "-o", "app.fdata", "app"]
    execute(tool("perf2bolt-16"), *words, **options)
    assert re.search(r"^1 step \w+ [1-9]", (tmp_path / "app.fdata").read_text(), re.M)
    words = ["app", "-o", "bolted", "-data=app.fdata", "-reorder-blocks=ext-tsp"]
    said = execute(tool("llvm-bolt-16"), *words, **options).stdout
    assert re.search(r"[1-9]\d* out of \d+ functions .* have non-empty execution profile", said)
    assert execute("./bolted", **options).stdout == answer
