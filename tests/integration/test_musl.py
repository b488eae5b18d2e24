"""The library with musl in place of glibc, as Alpine has it."""

import sysconfig
from pathlib import Path

import pytest
from support import BUILD, ROOT, execute, tool


@pytest.mark.slow
def test_the_library_builds_and_counts(tmp_path):
    # Debian's musl-gcc does not see the kernel's headers.
    kernel = tmp_path / "kernel"
    kernel.mkdir()
    for name in ("linux", "asm-generic", f"{sysconfig.get_config_var('MULTIARCH')}/asm"):
        (kernel / Path(name).name).symlink_to(f"/usr/include/{name}")
    build, catalog = tmp_path / "build", BUILD / "pmukit.catalog"
    options = ["-Dlibrary_only=true", "-Dwerror=true", "-Dbuildtype=plain", f"-Dcatalog={catalog}"]
    environment = {"CC": str(tool("musl-gcc")), "CFLAGS": f"-isystem {kernel}"}
    execute(tool("meson"), "setup", *options, build, ROOT, env=environment)
    execute(tool("ninja"), "-C", build, "libpmukit.a", timeout=900)
    for name, expected in (("counters", "after round 2"), ("regions", "page-faults")):
        source, program = ROOT / f"examples/library/{name}.c", tmp_path / name
        words = ["-static", "-I", ROOT / "include", source, build / "libpmukit.a", "-o", program]
        execute(tool("musl-gcc"), *words)
        assert expected in execute(program, env={"PMUKIT_CATALOG": str(catalog)}).stdout
