"""Names for addresses in programs and libraries. Recordings are synthetic unless said."""

import lzma
import os
import platform
import re
import resource
import shutil
from collections import Counter

import pytest
from binaries import PROGRAM, addresses, assemble, build, build_id, map_code, readelf, split_debug
from perfdata_builder import Recording
from support import execute, run, shared_cases, strict_json, tool

UNKNOWN = None


def native():
    recording = Recording(arch=platform.machine())
    recording.hostname = platform.node()
    return recording


@pytest.fixture
def look_up(tmp_path):
    """Gives the symbol at each address, and the warnings."""

    def symbols(recording, places, *options, **run_options):
        for index, address in enumerate(places):
            recording.sample(address, pid=1, tid=index + 1)
        path = recording.write(tmp_path / "perf.data")
        result = run("script", "-i", path, "-F", "ip,sym", *options, **run_options)
        names = [line.split(None, 1)[1].strip() for line in result.stdout.splitlines()]
        return [UNKNOWN if name == "[unknown]" else name for name in names], result.stderr

    return symbols


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "demo", PROGRAM, "-g")


@pytest.fixture
def demo(built, tmp_path):
    (tmp_path / "bin").mkdir()
    return tmp_path / shutil.copy(built, tmp_path / "bin")


def sample_of(path, symbol="hidden", **options):
    recording = native()
    base = map_code(recording, path, **options)
    return recording, [base + addresses(path)[symbol] + 1]


def function(name, size=16, binding="globl", sized=True):
    text = f".{binding} {name}\n.type {name}, %function\n{name}:\n"
    return text + (f".size {name}, {size}\n" if sized else "")


def test_offset_in_the_file_differs_from_the_address(tmp_path):
    script = tmp_path / "layout"
    script.write_text(
        "PHDRS { head PT_LOAD FILEHDR PHDRS; code PT_LOAD; }"
        "SECTIONS { . = SIZEOF_HEADERS; .rodata : { *(.rodata) } :head"
        " . = 0x2600; .text : { *(.text) } :code }"
    )
    source = ".section .rodata\n.zero 0x1000\n.text\n.zero 0x100\n" + function("f", 32) + ".zero 32"
    flags = ("-nostdlib", "-static", f"-Wl,-T,{script},-z,max-page-size=4096,-e,f,--build-id=none")
    path = build(tmp_path / "f", source, *flags, language="assembler")
    assert re.search(r"LOAD +0x0+1600 0x0+2600", execute("readelf", "-Wl", path).stdout)
    recording = native()
    recording.mmap2(1, 0x7F0000002000, 0x1000, str(path), 0x1000)
    recording.sample(0x7F0000002710)
    data = recording.write(tmp_path / "perf.data")
    assert run("script", "-i", data, "-F", "ip,sym,symoff").stdout.split()[1] == "f+0x10"


def test_aliases_and_symbols_with_no_size_agree_with_perf(tmp_path, look_up):
    groups = {
        "strong": function("weak_and_long", binding="weak") + function("strong", binding="local"),
        "wide": function("local_and_long", binding="local") + function("wide"),
        "few": function("__underscores") + function("few"),
        "longest": function("longest") + function("short"),
        "sized": function("unsized", binding="local", sized=False) + function("sized"),
        "label": "label:\n",
        UNKNOWN: function("small", size=4),
        "last": function("last", sized=False),
    }
    path = assemble(tmp_path / "a.so", "".join(text + ".zero 16\n" for text in groups.values()))
    recording = native()
    first = map_code(recording, path) + addresses(path)["strong"]
    names, _ = look_up(recording, [first + 16 * index + 8 for index in range(len(groups))])
    assert names == list(groups)
    perf = execute(tool("perf"), "script", "-f", "-i", tmp_path / "perf.data", "-F", "ip,sym")
    assert perf.stdout.split()[1::2] == [name or "[unknown]" for name in groups]


def test_a_stripped_library_keeps_its_exported_names(tmp_path, look_up):
    path = build(tmp_path / "a.so", PROGRAM, "-shared", "-fPIC")
    recording, (hidden,) = sample_of(path)
    work = hidden - addresses(path)["hidden"] + addresses(path)["work"]
    execute(tool("strip"), path)
    assert look_up(recording, [work, hidden]) == (["work", UNKNOWN], "")


@pytest.mark.parametrize(
    "flags, strip",
    [
        ("", "strip"),
        ("-static", "strip"),
        ("-m32 -shared -nostdlib", "strip"),
        ("-fuse-ld=mold", "llvm-strip --strip-sections"),
    ],
)
def test_a_stripped_function_is_one_row(tmp_path, flags, strip):
    source = PROGRAM.replace("#include <stdio.h>", "int puts(const char *);")
    source += 'asm(".text; .globl label; label: nop");'
    path = build(tmp_path / "demo", source, "-fPIC", "-Wl,-E", *flags.split())
    recording, (hidden,) = sample_of(path)
    start = addresses(path)["hidden"]
    execute(tool(strip.split()[0]), *strip.split()[1:], path)
    for offset in range(12):
        recording.sample(hidden + offset)
    rows = report_rows("-i", recording.write(tmp_path / "perf.data"))
    assert [(int(row["symbol"], 16), row["samples"]) for row in rows] == [(start, 12)]
    for name in rows[0]["symbol"], "[unknown]":
        assert report_rows("-i", tmp_path / "perf.data", "--symbols", name) == rows


def test_a_signals_trampoline_is_named_in_a_real_stack(tmp_path):
    source = """
    #include <signal.h>
    volatile long sum;
    void handle(int number) { for (long i = 0; i < 40000000; i++) sum += i; }
    int main(void) { signal(SIGUSR1, handle); return raise(SIGUSR1); }
    """
    if platform.machine() != "x86_64":
        pytest.skip("needs an x86-64 machine")
    data, program = tmp_path / "perf.data", build(tmp_path / "demo", source, "-static")
    run("record", "-q", "-g", "-e", "cpu-clock:u", "-o", data, program)
    assert ";__restore_rt;handle " in run("report", "-i", data, "--format", "folded").stdout
    assert " __restore_rt+0x0 " in run("script", "-i", data).stdout


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("splitter", ["objcopy", "llvm-objcopy"])
def test_a_debug_file_alone_is_enough(tmp_path, look_up, linker, splitter):
    tool(f"ld.{linker}")
    path = build(tmp_path / "demo", PROGRAM, "-g", f"-fuse-ld={linker}")
    recording, places = sample_of(path, name="/bin/gone", build_id=build_id(path))
    digits = build_id(path).hex()
    debug = tmp_path / f"usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
    debug.parent.mkdir(parents=True)
    execute(tool(splitter), "--only-keep-debug", path, debug)
    assert look_up(recording, places, "--symfs", tmp_path) == (["hidden"], "")
    options = ("-i", tmp_path / "perf.data", "--symfs", tmp_path, "--sort", "srcline")
    assert "<stdin>:3" in run("report", *options).stdout


@pytest.mark.parametrize(
    "options, name", [((), "shop::Cart<int>::add"), (("--no-demangle",), "_ZN4shop4CartIiE3addEi")]
)
def test_cpp_names(tmp_path, look_up, options, name):
    source = "namespace shop { template <class T> struct Cart { void add(T) {} };"
    source += "template struct Cart<int>; }"
    path = build(tmp_path / "a.so", source, "-shared", "-fPIC", compiler="g++", language="c++")
    assert look_up(*sample_of(path, "_ZN4shop4CartIiE3addEi"), *options)[0] == [name]


@pytest.mark.parametrize(
    "prefix, arch, flags",
    [
        ("x86_64", "x86_64", ""),
        ("x86_64", "x86_64", "-fcf-protection -Wl,-z,ibtplt"),
        ("x86_64", "x86_64", "-Wl,-z,now"),
        ("x86_64", "x86_64", "-m32"),
        ("x86_64", "x86_64", "-m32 -fcf-protection -Wl,-z,ibtplt"),
        ("aarch64", "aarch64", ""),
        ("aarch64", "aarch64", "-mbranch-protection=standard -Wl,-z,pac-plt"),
        ("s390x", "s390x", ""),
    ],
)
def test_plt_stubs_agree_with_objdump(tmp_path, look_up, prefix, arch, flags):
    source = """
    void first(void), second(void), taken(void);
    void *work(void) { first(); second(); taken(); return taken; }
    """
    flags = ("-shared", "-fPIC", "-nostdlib", *flags.split())
    path = build(tmp_path / "a.so", source, *flags, compiler=f"{prefix}-linux-gnu-gcc")
    listing = execute(tool(f"{prefix}-linux-gnu-objdump"), "-d", path).stdout
    stubs = {name: int(at, 16) for at, name in re.findall(r"(?m)^(\w+) <(\w+@plt)>:", listing)}
    assert sorted(stubs) == ["first@plt", "second@plt", "taken@plt"]
    recording = Recording(arch=arch)
    base = map_code(recording, path, build_id=build_id(path))
    places = [base + address + offset for offset in (0, 7) for address in stubs.values()]
    assert look_up(recording, places) == (list(stubs) * 2, "")


@pytest.mark.parametrize(
    "flags",
    [
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt",
        "-fuse-ld=lld -Wl,-z,retpolineplt",
        "-fuse-ld=lld -Wl,-z,retpolineplt,-z,now",
        "-fuse-ld=lld --target=i386-linux-gnu",
        "-fuse-ld=lld --target=aarch64-linux-gnu",
        "-fuse-ld=lld --target=armv7-linux-gnueabihf",
        "-fuse-ld=lld --target=riscv64-linux-gnu -mno-relax",
        "-fuse-ld=mold",
        "-fuse-ld=mold -Wl,-z,now",
        "-fuse-ld=mold --target=i386-linux-gnu",
        "-fuse-ld=mold --target=aarch64-linux-gnu",
        "-fuse-ld=mold --target=s390x-linux-gnu",
    ],
)
def test_each_linkers_stubs_in_a_stripped_library(tmp_path, look_up, flags):
    source = """
    void first(void), second(void), taken(void);
    void *work(void) { first(); second(); taken(); return taken; }
    """
    tool("ld." + re.search(r"ld=(\w+)", flags)[1])
    target = re.search(r"target=([a-z0-9_]+)", flags)
    flags = ("-shared", "-fPIC", "-nostdlib", "-s", *flags.split())
    if not target and platform.machine() != "x86_64":
        pytest.skip("needs an x86-64 machine")
    path = build(tmp_path / "a.so", source, *flags, compiler="clang")
    recording = Recording(arch=target[1] if target else "x86_64")
    base = map_code(recording, path, build_id=build_id(path))
    sections = re.findall(r"\] \.plt\S* +\w+ +(\w+) \w+ (\w+)", readelf("-S", path))
    places = [base + int(at, 16) + i for at, size in sections for i in range(0, int(size, 16), 4)]
    words = Counter(name for name in look_up(recording, places)[0] if not name.startswith("."))
    assert sorted(words) == ["first@plt", "second@plt", "taken@plt"]
    assert words["first@plt"] == words["second@plt"] >= 3 and words["taken@plt"] >= 2


@pytest.mark.parametrize("length", [4096, 4097])
def test_a_stub_with_too_long_a_name_is_shown_as_its_section(tmp_path, look_up, length):
    name = "f" * length
    source = f"void {name}(void); void work(void) {{ {name}(); }}"
    flags = ("-shared", "-fPIC", "-nostdlib", "-fcf-protection=none")
    path = build(tmp_path / "a.so", source, *flags, compiler="x86_64-linux-gnu-gcc")
    listing = execute(tool("x86_64-linux-gnu-objdump"), "-d", path).stdout
    stub = int(re.search(r"(?m)^(\w+) <f+@plt>:", listing)[1], 16)
    recording = Recording()
    shown, _ = look_up(recording, [map_code(recording, path) + stub])
    assert shown == [f"{name}@plt" if length == 4096 else ".plt"]


def test_a_stub_of_an_indirect_function_has_its_name(tmp_path, look_up):
    source = """
    static void plain(void) {}
    static void *__choose(void) { return plain; }
    static void copy(void) __attribute__((ifunc("__choose")));
    void work(void) { copy(); }
    """
    path = build(tmp_path / "a.so", source, "-shared", "-fPIC", compiler="x86_64-linux-gnu-gcc")
    listing = execute(tool("x86_64-linux-gnu-objdump"), "-d", path).stdout
    stub = int(re.search(r"(?m)^(\w+) <\*ABS\*\+\w+@plt>:", listing)[1], 16)
    recording = Recording()
    assert look_up(recording, [map_code(recording, path) + stub])[0] == ["copy@plt"]


def test_ppc64_function_descriptors(tmp_path, look_up):
    flags = ("-mbig-endian", "-mabi=elfv1", "-shared", "-fPIC", "-nostdlib")
    source = "int first(int x) { return x + 1; } int second(int x) { return x * 3; }"
    path = build(tmp_path / "a.so", source, *flags, compiler="powerpc64le-linux-gnu-gcc")
    listing = execute(tool("powerpc64le-linux-gnu-objdump"), "-d", path).stdout
    code = {name: int(at, 16) for at, name in re.findall(r"(?m)^(\w+) <\.(\w+)>:", listing)}
    recording = Recording(arch="ppc64")
    base = map_code(recording, path)
    names, _ = look_up(recording, [base + code["first"] + 4, base + code["second"] + 4])
    assert names == ["first", "second"]


def test_arm_mapping_symbols_are_not_names(tmp_path, look_up):
    source = function("f", 12) + "nop\n.word 1\nnop\n"
    path = assemble(tmp_path / "a.so", source, compiler="aarch64-linux-gnu-gcc")
    assert "$d" in addresses(path)
    recording = Recording(arch="aarch64")
    start = map_code(recording, path) + addresses(path)["f"]
    assert look_up(recording, [start, start + 4, start + 8])[0] == ["f"] * 3


@pytest.mark.parametrize(
    "place",
    [
        "bin/demo.debug",
        "bin/.debug/demo.debug",
        "usr/lib/debug/bin/demo.debug",
        "usr/lib/debug/bin/demo",
        "usr/lib/debug/.build-id/{}/{}.debug",
        ".debug/.build-id/{}/{}/debug",
    ],
)
def test_separate_debug_files(tmp_path, demo, look_up, place):
    sample, digits = sample_of(demo, name="/bin/demo"), build_id(demo).hex()
    split_debug(demo, tmp_path / place.format(digits[:2], digits[2:]))
    assert look_up(*sample, "--symfs", tmp_path) == (["hidden"], "")


@pytest.mark.parametrize("style", ["sha1", "none"])
@pytest.mark.parametrize("stale", [False, True])
def test_a_debug_file_must_be_of_the_same_build(tmp_path, look_up, style, stale):
    path = build(tmp_path / "demo", PROGRAM, f"-Wl,--build-id={style}")
    sample = sample_of(path)
    split_debug(path, tmp_path / "demo.debug")
    if stale:
        other = PROGRAM.replace("hidden", "veiled")
        build(tmp_path / "demo.debug", other, f"-Wl,--build-id={style}")
    assert look_up(*sample)[0] == [UNKNOWN if stale else "hidden"]


def test_mini_debug_info(tmp_path, demo, look_up):
    sample, packed = sample_of(demo), tmp_path / "packed"
    execute(tool("objcopy"), "--only-keep-debug", demo, packed)
    packed.write_bytes(lzma.compress(packed.read_bytes()))
    execute("objcopy", "--strip-all", "--add-section", f".gnu_debugdata={packed}", demo)
    assert look_up(*sample) == (["hidden"], "")


@pytest.mark.parametrize("in_header", [False, True])
def test_a_rebuilt_binary_is_not_used(demo, look_up, in_header):
    recorded = bytes(range(20))
    recording, places = sample_of(demo, build_id=None if in_header else recorded)
    if in_header:
        recording.build_id(str(demo), recorded)
    names, warnings = look_up(recording, places)
    assert names == [UNKNOWN]
    for part in (f"{demo} is another build", recorded.hex(), build_id(demo).hex(), "--symfs"):
        assert part in warnings


def test_a_short_build_id_padded_with_zeros(tmp_path, look_up):
    path = build(tmp_path / "demo", PROGRAM, "-Wl,--build-id=md5")
    assert look_up(*sample_of(path, build_id=build_id(path) + bytes(4))) == (["hidden"], "")


def test_perfs_cache_has_the_build_that_was_replaced(tmp_path, demo, look_up):
    digits = build_id(demo).hex()
    sample = sample_of(demo, build_id=build_id(demo))
    cached = tmp_path / ".debug/.build-id" / digits[:2] / digits[2:] / "elf"
    cached.parent.mkdir(parents=True)
    demo.rename(cached)
    build(demo, PROGRAM.replace("hidden", "veiled"))
    assert look_up(*sample, env={"HOME": str(tmp_path)}) == (["hidden"], "")


def test_a_deleted_file_is_used_only_if_its_build_id_proves_it(demo, look_up):
    name = f"{demo} (deleted)"
    assert look_up(*sample_of(demo, name=name, build_id=build_id(demo))) == (["hidden"], "")
    names, warnings = look_up(*sample_of(demo, name=name))
    assert names == [UNKNOWN] and "was deleted" in warnings


def test_a_file_of_another_architecture_is_not_used(demo, look_up):
    recording, places = sample_of(demo)
    recording.arch = "s390x" if platform.machine() != "s390x" else "x86_64"
    names, warnings = look_up(recording, places)
    assert names == [UNKNOWN] and "the recording is from" in warnings


def test_an_unchecked_file_for_another_hosts_recording_gets_a_warning(demo, look_up):
    recording, places = sample_of(demo)
    recording.hostname = "elsewhere"
    names, warnings = look_up(recording, places)
    assert names == ["hidden"] and "symbols may be wrong" in warnings


@pytest.mark.parametrize(
    "make, cause",
    [
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "Is a directory"),
        (lambda path: path.write_text("#!/bin/sh\n"), "not an ELF file"),
        (lambda path: path.touch(), "not an ELF file"),
        (lambda path: None, "No such file"),
    ],
)
def test_what_is_no_binary_gets_a_warning(demo, look_up, make, cause):
    sample = sample_of(demo)
    demo.unlink()
    make(demo)
    names, warnings = look_up(*sample)
    assert names == [UNKNOWN] and cause in warnings and str(demo) in warnings


def test_a_cut_binary_gets_a_warning(demo, look_up):
    sample = sample_of(demo)
    os.truncate(demo, demo.stat().st_size // 2)
    names, warnings = look_up(*sample)
    assert names == [UNKNOWN] and f"{demo} is cut short" in warnings


def test_more_binaries_than_descriptors(tmp_path, demo, look_up):
    recording, places, hidden = native(), [], addresses(demo)["hidden"]
    for index in range(1, 301):
        os.link(demo, tmp_path / str(index))
        recording.mmap2(1, index << 24, 1 << 20, str(tmp_path / str(index)))
        places.append((index << 24) + hidden)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    assert look_up(recording, places, preexec_fn=limit) == (["hidden"] * 300, "")


@pytest.mark.parametrize("option", ["--symfs", "--kallsyms", "--vmlinux"])
def test_an_option_that_names_nothing_is_an_error(tmp_path, option):
    data = native().write(tmp_path / "perf.data")
    assert "/nowhere" in run("report", "-i", data, option, "/nowhere", status=2).stderr


def report_rows(*arguments):
    report = strict_json(run("report", "--json", "--sort", "dso,symbol", *arguments).stdout)
    return [row for event in report["events"] for row in event["rows"]]


@pytest.mark.parametrize("listing", shared_cases("recordings/guests/*/*.report.txt"))
def test_guests_agree_with_the_perf_that_ran_in_them(listing):
    """Real recordings, made under emulation."""
    expected = Counter()
    pattern = r"(?m)% +([\d ]+) \S+ +work +\[\.\] (\S+)"
    for counts, name in re.findall(pattern, listing.read_text()):
        expected[name] += sum(map(int, counts.split()))
    if not expected:
        pytest.skip("the emulator marked all of the program's samples as the kernel's")
    data = listing.with_name(listing.name.replace(".report.txt", ".data"))
    found = Counter()
    for row in report_rows("-i", data, "--symfs", listing.parent / "symfs"):
        if row["dso"] == "work":
            found[row["symbol"]] += row["samples"]
    assert found == expected
