"""The library as its users get it: installed, and found through pkg-config."""

import re

import pytest
from support import BUILD, ROOT, execute, tool

EXAMPLES = sorted((ROOT / "examples" / "library").glob("*.c"))
EXPECTED = {
    "data_source": "power8: LOAD from OnChip L2",
    "encode": "PM_MRK_GRP_CMPL: type 4, config 0x40130",
    "plan": "conflict: branches and PM_GCT_NOSLOT_CYC both need PMC1",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    execute(tool("meson"), "install", "--no-rebuild", "-C", BUILD, "--destdir", root)
    return root


def only(root, name):
    (path,) = root.rglob(name)
    return path


def build(root, compiler, source, output, *options):
    env = {
        "PKG_CONFIG_PATH": str(only(root, "pmukit.pc").parent),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
    }
    flags = execute(tool("pkg-config"), "--cflags", "--libs", "pmukit", env=env).stdout.split()
    library = only(root, "libpmukit.so")
    if "libasan" in execute(tool("readelf"), "-d", library).stdout:
        flags.append("-fsanitize=address,undefined")
    strict = ["-Wall", "-Wextra", "-Werror", "-pthread", f"-Wl,-rpath,{library.parent}"]
    execute(tool(compiler), *options, source, "-o", output, *strict, *flags)


@pytest.mark.parametrize("source", EXAMPLES, ids=lambda path: path.stem)
def test_example(installed, source, tmp_path):
    build(installed, "cc", source, tmp_path / "example")
    catalog = {"PMUKIT_CATALOG": str(only(installed, "pmukit.catalog"))}
    output = execute(tmp_path / "example", env=catalog).stdout
    assert output and EXPECTED.get(source.stem, "") in output


def test_each_header_stands_alone_in_cpp(installed, tmp_path):
    headers = sorted(only(installed, "pmukit.h").parent.iterdir())
    for header in headers:
        strict = ["-pedantic", "-Wshadow", "-Werror"]
        execute(tool("c++"), "-fsyntax-only", *strict, "-I", header.parent.parent, "-xc++", header)
    umbrella = only(installed, "pmukit.h").read_text()
    assert all(f"/{header.name}>" in umbrella for header in headers if header.name != "pmukit.h")
    source = tmp_path / "main.cc"
    source.write_text("#include <pmukit/pmukit.h>\nint main() { pmukit_error_free(nullptr); }\n")
    build(installed, "c++", source, tmp_path / "main")


def test_exactly_the_declared_functions_are_exported(installed):
    headers = "".join(path.read_text() for path in (ROOT / "include" / "pmukit").iterdir())
    declared = set(re.findall(r"PMUKIT_API[^;(]*?(pmukit_\w+)\(", headers))
    symbols = execute(tool("nm"), "-D", "--defined-only", only(installed, "libpmukit.so")).stdout
    nodes = dict(re.findall(r" [^A] (\w+)@@(\S+)", symbols))
    assert set(re.findall(r" [^A] ([^@\s]+)", symbols)) == set(nodes) == declared
    assert list(nodes.values()).count("PMUKIT_0.1") == 38, "a released node never changes"


def test_the_library_and_the_quick_command_need_little(installed):
    for path in (only(installed, "libpmukit.so"), only(installed, "bin/pmukit")):
        needed = re.findall(r"NEEDED.*\[lib([\w-]+)", execute(tool("readelf"), "-d", path).stdout)
        assert set(needed) - {"asan", "ubsan"} <= {"c", "m", "json-c"}
