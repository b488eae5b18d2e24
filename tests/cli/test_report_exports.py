"""Folded stacks, and what can be checked of pprof's format without pprof."""

import gzip
import os
import pty
import subprocess

import pytest
from perfdata_builder import Event
from report_stacks import Stacks

FOLDED = ("--format", "folded")
PPROF = ("--format", "pprof")


@pytest.fixture
def stacks(tmp_path):
    return Stacks(tmp_path)


def test_folded_stacks_follow_periods_and_are_sorted(stacks):
    stacks.recording.comm(2, "demo")
    stacks.add("main;b", 700).add("main;a", 100).add("main;a", 100).add("main;a", 100, pid=2)
    result = stacks.run(*FOLDED)
    assert (result.stdout, result.stderr) == ("demo;main;a 300\ndemo;main;b 700\n", "")
    assert stacks.lines(*FOLDED, "--max-stack", 1, "--pid", 2) == ["demo;a 100"]


@pytest.mark.parametrize(
    "name, shown",
    [
        ("a;b", "a:b"),
        ("a b  ", "a b__"),
        ("worker 12", "worker_12"),
        ("a\n\x1b[m", r"a\x0a\x1b[m"),
        (b"\xc3\xa9\xff", r"é\xff"),
    ],
)
def test_names_cannot_break_a_folded_line(stacks, name, shown):
    stacks.recording.comm(2, name)
    stacks.recording.mmap2(2, 0x400000, 0x1000, "/no/such/x;y")
    stacks.recording.sample(0x400010, period=5, pid=2)
    stacks.recording.sample(0x400020, period=6, pid=2)
    assert stacks.run(*FOLDED).stdout == f"{shown};[x:y] 11\n"


def test_folded_stacks_are_of_one_event(tmp_path):
    stacks = Stacks(tmp_path, Event("idle"), Event("cycles:pp"), Event("instructions", config=1))
    stacks.add("a", 10, event=1).add("a", 300, event=2)
    result = stacks.run(*FOLDED)
    assert result.stdout == "demo;a 10\n"
    assert "of cycles:pp alone; --event chooses another: instructions\n" in result.stderr
    result = stacks.run(*FOLDED, "--event", "instructions")
    assert (result.stdout, result.stderr) == ("demo;a 300\n", "")
    assert stacks.lines(*FOLDED, "--event", "cycles") == ["demo;a 10"]
    assert "no sample of idle" in stacks.run(*FOLDED, "--event", "idle").stderr
    result = stacks.run(*FOLDED, "--event", "nope", status=None)
    assert result.returncode and "are: cycles:pp, instructions" in result.stderr


@pytest.mark.parametrize(
    "words", [(*FOLDED, "--sort=dso"), (*PPROF, "--stats"), (*PPROF, "--header"), ("--event=a",)]
)
def test_options_that_would_be_ignored_are_refused(stacks, words):
    result = stacks.add("a").run(*words, status=None)
    assert result.returncode and not result.stdout and words[-1].split("=")[0] in result.stderr


def test_pprof_is_gzip_and_the_same_with_any_threads(stacks):
    for number in range(20000):
        stacks.add(f"main;f{number % 61};g{number % 7}", number + 1)
    one, four = (stacks.run(*PPROF, "--threads", count, text=False).stdout for count in (1, 4))
    assert one == four and b"\x32\x03f60" in gzip.decompress(one)


def test_pprof_is_not_written_to_a_terminal(stacks):
    reader, writer = pty.openpty()
    result = stacks.add("a").run(*PPROF, stdout=writer, stderr=subprocess.PIPE, status=None)
    os.close(reader)
    os.close(writer)
    assert result.returncode and "not for a terminal; add -o" in result.stderr


def test_pprof_reports_a_full_disk(stacks):
    result = stacks.add("a").run(*PPROF, "-o", "/dev/full", status=None)
    assert result.returncode and "No space left" in result.stderr


def test_html_is_a_format(stacks):
    page = stacks.add("outermost;innermost").run("--format", "html").stdout
    assert page.lower().startswith("<!doctype html") and "outermost" in page
