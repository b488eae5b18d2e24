"""Stripped Go in each way to link it. PMUKIT_GO lists further `go` programs to try, by spaces."""

import os

import pytest
from go_programs import build_go, check_against_dwarf, check_recorded
from support import tool

pytestmark = pytest.mark.parametrize("go", ["go", *os.environ.get("PMUKIT_GO", "").split()])


@pytest.mark.parametrize("mode", ["exe", "pie"])
@pytest.mark.parametrize("linker", ["internal", "bfd", "lld"])
def test_linkers(tmp_path, go, mode, linker):
    cgo = linker != "internal"
    link = f"-linkmode=external -extldflags=-fuse-ld={linker}" if cgo else ""
    options = {"cgo": cgo, "go": go, "CC": tool("gcc")}
    check_against_dwarf(build_go(tmp_path, "whole", f"-buildmode={mode}", link=link, **options))
    check_recorded(build_go(tmp_path, "app", f"-buildmode={mode}", link=f"-s -w {link}", **options))


@pytest.mark.parametrize("name, arch", [("386", "i686"), ("s390x", "s390x"), ("arm64", "aarch64")])
@pytest.mark.slow
def test_other_architectures(tmp_path, go, name, arch):
    check_against_dwarf(build_go(tmp_path, "whole", go=go, GOARCH=name), arch)
