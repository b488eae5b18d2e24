"""The library as its users get it: installed, and found through pkg-config."""

import re
import sys

import pytest
from support import BUILD, ROOT, execute, tool

EXAMPLES = sorted((ROOT / "examples" / "library").glob("*.c"))
EXPECTED = {
    "counters": "task-clock",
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
    if is_sanitized(root):
        flags.append("-fsanitize=address,undefined")
    strict = ["-Wall", "-Wextra", "-Werror", "-pthread", f"-Wl,-rpath,{library.parent}"]
    execute(tool(compiler), *options, source, "-o", output, *strict, *flags)


@pytest.mark.parametrize("source", EXAMPLES, ids=lambda path: path.stem)
def test_example(installed, source, tmp_path):
    build(installed, "cc", source, tmp_path / "example")
    output = execute(tmp_path / "example", env=catalog_of(installed)).stdout
    assert output and EXPECTED.get(source.stem, "") in output


def catalog_of(root):
    return {"PMUKIT_CATALOG": str(only(root, "pmukit.catalog"))}


def is_sanitized(root):
    return "libasan" in execute(tool("readelf"), "-d", only(root, "libpmukit.so")).stdout


def test_the_cpp_example_counts_its_worker_threads(installed, tmp_path):
    build(installed, "c++", ROOT / "examples/library/threads.cc", tmp_path / "threads")
    faults = int(execute(tmp_path / "threads").stdout.split()[0])
    assert 4000 <= faults < 5000


def test_the_python_example_counts_its_own_faults(installed):
    if is_sanitized(installed):
        pytest.skip("Python cannot load a library that was built with sanitizers")
    script, library = ROOT / "examples/library/counters.py", only(installed, "libpmukit.so")
    output = execute(sys.executable, script, library, env=catalog_of(installed)).stdout
    found = dict(line.split(": ", 1) for line in output.splitlines())
    assert 1000 <= int(found.get("page-faults") or found["page-faults:u"]) < 1200
    assert found["faults_per_second"].endswith("/s")


def test_the_static_library_needs_only_libm_and_hides_its_own_names(installed, tmp_path):
    archive, source = only(installed, "libpmukit.a"), tmp_path / "main.c"
    example = (ROOT / "examples/library/counters.c").read_text()
    source.write_text(example + "int arena_free, error_new, vector_free;\n")
    flags = ["-fsanitize=address,undefined"] if is_sanitized(installed) else []
    include = only(installed, "pmukit.h").parent.parent
    execute(tool("cc"), "-I", include, source, archive, "-lm", "-o", tmp_path / "main", *flags)
    assert "cpus_utilized" in execute(tmp_path / "main", env=catalog_of(installed)).stdout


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
    assert "json-c" not in needed
