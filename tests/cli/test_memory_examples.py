"""Records each example for real, and checks that the report gives its known answer."""

import os
import platform
from collections import Counter

import pytest
from support import BUILD, ROOT, execute, run, strict_json, tool

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="timer mode decodes x86-64 only"
)
needs_two_cpus = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs to contend"
)
SCALE = "0.3"


def compiled(folder, name, command):
    if not command:
        return BUILD / "examples" / name
    compiler, *flags = command.split()
    source = ROOT / "examples" / "memory" / f"{name}.c"
    execute(tool(compiler), *flags, "-g", "-pthread", source, "-o", folder / name)
    return folder / name


def report(folder, command, program, record_options=(), report_options=()):
    data = folder / "perf.data"
    run(command, "record", *record_options, "-o", data, "--", program, SCALE)
    return strict_json(run(command, "report", "-i", data, "--json", *report_options).stdout)


def hottest(folder, program, *record_options):
    """The object and field with the most samples, of those that have an address."""
    result = report(folder, "mem", program, record_options, ["--sort", "object,field"])
    samples = Counter()
    for event in result["events"]:
        for row in event["rows"]:
            if row["status"] == "resolved":
                samples[row["object"], row["field"]] += row["samples"]
    return samples.most_common(1)[0][0]


@pytest.mark.parametrize("compiler", ["", "gcc -O1", "clang -O2"])
def test_chase_names_the_node_field(tmp_path, compiler):
    program = compiled(tmp_path, "pointer_chase", compiler)
    assert hottest(tmp_path, program) == ("nodes", "node.value")


@pytest.mark.parametrize("compiler", ["", "gcc -O0", "gcc -O2 -fno-pie -no-pie", "clang -O2"])
def test_gather_blames_the_big_table(tmp_path, compiler):
    assert hottest(tmp_path, compiled(tmp_path, "gather", compiler))[0] == "big_table"


def test_heap_object_names_its_site_and_field(tmp_path):
    name, field = hottest(tmp_path, BUILD / "examples" / "heap_object", "--heap")
    assert "open_accounts" in name
    assert field == "account.balance"


@needs_two_cpus
@pytest.mark.parametrize("compiler", ["", "gcc -O0", "clang -O2"])
@pytest.mark.parametrize(
    "name, verdict, fields",
    [
        ("false_sharing", "false-sharing", {"counters.produced", "counters.consumed"}),
        ("true_sharing", "true-sharing", {"counters.operations"}),
    ],
)
def test_sharing_gets_its_verdict(tmp_path, compiler, name, verdict, fields):
    line = report(tmp_path, "c2c", compiled(tmp_path, name, compiler))["lines"][0]
    assert (line["object"], line["verdict"]) == ("counters", verdict)
    assert {offset["field"] for offset in line["offsets"]} == fields


@needs_two_cpus
def test_the_padded_fix_reports_nothing(tmp_path):
    assert report(tmp_path, "c2c", BUILD / "examples" / "padded")["lines"] == []
