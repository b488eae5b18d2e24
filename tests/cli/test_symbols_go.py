"""Stripped Go, built by this machine's Go. tests/integration has the other ways to link it."""

import platform

import pytest
from binaries import code_segment, map_code
from go_programs import build_go, check_against_dwarf, check_recorded
from perfdata_builder import Recording
from support import run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("go")


def test_names_lines_and_inlined_calls_agree_with_dwarf(folder):
    check_against_dwarf(build_go(folder, "whole"))


def test_a_real_recording_and_then_an_obfuscated_table(folder):
    program = build_go(folder, "app", link="-s -w")
    check_recorded(program)
    image = program.read_bytes()
    for magic in (b"\xfa", b"\xf0", b"\xf1"):
        image = image.replace(magic + b"\xff\xff\xff\0\0", b"\x12\x34\x56\x78\0\0")
    (folder / "hidden").write_bytes(image)
    recording = Recording(arch=platform.machine())
    recording.sample(map_code(recording, folder / "hidden") + sum(code_segment(program)[1:]) - 64)
    result = run("report", "-i", recording.write(folder / "hidden.data"))
    assert "main." not in result.stdout and "Go function table is obfuscated" in result.stderr
