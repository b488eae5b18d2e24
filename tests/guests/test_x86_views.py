"""What `top` and `annotate` make of the x86 drivers' counts and samples."""

import re
from functools import cache

import pytest
from x86 import boot_x86, rate, stepping

TOP = "pmukit top -d 0.2 --iterations 2 -F 200"
# `calls` runs 200 nops in a row, so this much skid moves samples within each function.
SKID = 100

pytestmark = pytest.mark.slow


def annotated(recording, name, **settings):
    annotate = f"pmukit annotate -i {name}.data"
    return {
        name: stepping(f"{recording.format(f'-o {name}.data')} && {annotate} --json", **settings),
        f"{name}_text": annotate,
    }


@cache
def guest(cpu):
    # IBS takes multiples of 16, and PEBS needs a period that is out of step with the loop.
    period = 64 if cpu == "zen4" else 131
    commands = {
        "top": f"{TOP} taskset 1 spin 100000",
        "top-timer": f"{TOP} -e cpu-clock taskset 1 spin 100000",
        "top-system": f"taskset 1 spin 100000 & {TOP} -C 0; kill $!",
        **annotated("pmukit record {} -e branches:u -c 7 calls", "skidding", skid=SKID),
        **annotated(f"pmukit mem record {{}} -c {period} share", "memory"),
    }
    if cpu != "zen4":
        commands |= annotated("pmukit record {} -e branches:upp -c 7 calls", "exact", skid=SKID)
    return boot_x86(cpu, commands)


def headers(cpu, run):
    """The figures of each refresh, by their names."""
    lines = re.findall(r" lost\n# (.*)", guest(cpu).output(run))
    assert len(lines) == 2
    return [dict(part.rsplit(" ", 1) for part in line.split("  ")) for line in lines]


def sampled_instructions(function):
    return [row for row in function["instructions"] if row["samples"]]


def is_branch(row):
    return row["text"].startswith(("j", "call", "ret"))


def functions(cpu, run, *names):
    found = [row for row in guest(cpu).json(run)["functions"] if row["symbol"] in names]
    assert {row["symbol"] for row in found} == set(names)
    return found


@pytest.mark.parametrize("run", ["top", "top-system"])
@pytest.mark.parametrize("cpu", ["broadwell", "sapphirerapids", "zen4"])
def test_top_shows_the_true_ipc(cpu, run):
    for header in headers(cpu, run):
        assert float(header["ipc"]) == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("run", ["top", "top-system"])
def test_top_shows_the_true_topdown(run):
    # Of the front end's 20%, the formula moves dropped operations to bad speculation.
    dropped = round(100 * rate(0x10AD) / 6)
    shares = {"retiring": 40, "bad_speculation": 10 + dropped, "frontend": 20 - dropped}
    for header in headers("sapphirerapids", run):
        assert {name: int(header[name].rstrip("%")) for name in shares} == shares
        assert header["backend"] == "30%"


@pytest.mark.parametrize("cpu", ["broadwell", "broadwell-no-smt", "sapphirerapids"])
def test_the_header_costs_no_samples(cpu):
    last = re.findall(r"(\d+) samples/s", guest(cpu).output("top"))[-1]
    assert int(last) == pytest.approx(200, rel=0.3)
    assert ("retiring" in headers(cpu, "top")[-1]) == (cpu != "broadwell")
    assert "retiring" in headers(cpu, "top-timer")[-1]


@pytest.mark.parametrize("cpu", ["broadwell", "sapphirerapids"])
def test_precise_samples_are_on_their_branches_and_get_no_note(cpu):
    for function in functions(cpu, "exact", "main", "hot"):
        assert not function["skids"] and all(map(is_branch, sampled_instructions(function)))
    assert "skids" not in guest(cpu).output("exact_text", "stderr")


@pytest.mark.parametrize("cpu", ["broadwell", "sapphirerapids", "zen4"])
def test_samples_that_skid_get_the_note(cpu):
    for function in functions(cpu, "skidding", "main", "hot"):
        assert function["skids"] and not all(map(is_branch, sampled_instructions(function)))
    assert "branches:u skids" in guest(cpu).output("skidding_text", "stderr")


@pytest.mark.parametrize("cpu", ["broadwell", "sapphirerapids", "zen4"])
def test_loads_have_their_cache_level(cpu):
    loads = functions(cpu, "memory", "work")[0]
    assert not loads["skids"]
    levels = {row.get("level") for row in sampled_instructions(loads)} - {None}
    assert "L1 hit" in levels and len(levels) > 1
