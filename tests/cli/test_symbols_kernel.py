"""Names for addresses in the kernel, its modules and the vDSO, in synthetic recordings."""

import lzma
import os
import platform
import re
from pathlib import Path

import pytest
from binaries import addresses, build, build_id
from perfdata_builder import KERNEL, USER, Recording
from support import run, write_tree

TEXT = 0xFFFFFFFF81000000
SHIFTED = TEXT + 0x2400000
MODULE = 0xFFFFFFFFC0001000
KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
{TEXT:x} T _text
{TEXT + 0x100:x} T first_alias
{TEXT + 0x100:x} t last_alias
{TEXT + 0x180:x} t $x
{TEXT + 0x200:x} W weak
{TEXT + 0x300:x} T _etext
{MODULE + 0x40:x} t dm_second\t[dm_mod]
{MODULE:x} t dm_first\t[dm_mod]
"""
CODE = ".text\n.globl _text\n_text: .zero 64\n.type work, %function\nwork: .zero 64\n.size work, 64"


def kernel(start=SHIFTED, reference=None):
    recording = Recording(arch=platform.machine())
    reference = start if reference is None else reference
    recording.mmap(-1, start, 1 << 26, "[kernel.kallsyms]_text", reference, cpumode=KERNEL)
    return recording


def on_this_kernel(recording):
    recording.release = platform.release()
    return recording


def symbols(folder, recording, places, *options, cpumode=KERNEL):
    for address in places:
        recording.sample(address, cpumode=cpumode)
    path = recording.write(folder / "kernel.data")
    result = run("script", "-i", path, "-F", "ip,sym,symoff", *options)
    return result.stdout.split()[1::2], result.stderr


def with_list(folder, text=KALLSYMS):
    (folder / "kallsyms").write_bytes(text.encode())
    return "--kallsyms", folder / "kallsyms"


@pytest.mark.parametrize(
    "text",
    [
        KALLSYMS,
        "\ufeff" + KALLSYMS.replace("\n", "\r\n\r\n"),
        KALLSYMS.replace("\n", "\r"),
        KALLSYMS.replace("\t", "    ").rstrip(),
        "# saved by hand\n" * 9000 + KALLSYMS,
    ],
    ids=["clean", "windows", "carriage returns", "pasted", "long"],
)
def test_kallsyms_is_moved_to_the_recorded_boot(tmp_path, text):
    recording = kernel()
    recording.mmap(-1, MODULE, 0x1000, "/lib/modules/6.1.0/dm-mod.ko.xz", cpumode=KERNEL)
    places = [SHIFTED + 0x190, SHIFTED + 0x200, SHIFTED + 0x10000, MODULE + 8, MODULE + 0x48]
    names = ["last_alias+0x90", "weak+0x0", "[unknown]", "dm_first+0x8", "dm_second+0x8"]
    assert symbols(tmp_path, recording, places, *with_list(tmp_path, text)) == (names, "")


@pytest.mark.parametrize(
    "text, cause",
    [
        (re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS), "kptr_restrict"),
        (KALLSYMS.replace(" _text", " other"), "lacks _text"),
        ("Dear reader\n", "ADDRESS TYPE NAME"),
        ("x" * 100000, "not a list of kernel symbols"),
    ],
    ids=["hidden", "no reference", "prose", "one line"],
)
def test_an_unusable_kallsyms_gets_a_warning(tmp_path, text, cause):
    names, warnings = symbols(tmp_path, kernel(), [SHIFTED + 0x200], *with_list(tmp_path, text))
    assert names == ["[unknown]"] and cause in warnings


def test_a_huge_kallsyms_is_refused(tmp_path):
    options = with_list(tmp_path)
    os.truncate(options[1], (256 << 20) + 1)
    assert "limit of 256 MiB" in symbols(tmp_path, kernel(), [SHIFTED], *options)[1]


def test_a_recording_with_a_hidden_kernel_address_gets_a_warning(tmp_path):
    names, warnings = symbols(tmp_path, kernel(TEXT, 0), [TEXT + 0x200], *with_list(tmp_path))
    assert names == ["weak+0x0"] and "hidden from the recorder" in warnings


def test_a_module_that_lay_elsewhere_is_not_named_from_the_list(tmp_path):
    recording = kernel()
    recording.mmap(-1, MODULE - 0x1000, 0x2000, "[dm_mod]", cpumode=KERNEL)
    names, warnings = symbols(tmp_path, recording, [MODULE + 8], *with_list(tmp_path))
    assert names == ["[unknown]"] and "no symbols for [dm_mod]" in warnings


@pytest.mark.parametrize("suffix", [".ko", ".ko.xz"])
def test_a_modules_own_file(tmp_path, suffix):
    path = build(tmp_path / f"demo{suffix}", CODE, "-r", "-nostdlib", language="assembler")
    recording = kernel()
    recording.build_id(str(path), build_id(path), KERNEL)
    recording.mmap(-1, MODULE, 0x1000, str(path), cpumode=KERNEL)
    if suffix == ".ko.xz":
        path.write_bytes(lzma.compress(path.read_bytes()))
    assert symbols(tmp_path, recording, [MODULE + 0x48]) == (["work+0x8"], "")


@pytest.fixture
def vmlinux(tmp_path):
    flags = ("-nostdlib", "-static", "-Wl,-e,_text")
    return build(tmp_path / "boot/vmlinux-6.1.0", CODE, *flags, language="assembler")


@pytest.mark.parametrize("option", ["--vmlinux", "--symfs"])
def test_vmlinux(tmp_path, vmlinux, option):
    recording = kernel()
    recording.build_id("[kernel.kallsyms]", build_id(vmlinux), KERNEL)
    value = vmlinux if option == "--vmlinux" else tmp_path
    assert symbols(tmp_path, recording, [SHIFTED + 0x48], option, value) == (["work+0x8"], "")


def test_another_kernels_vmlinux_is_not_used(tmp_path, vmlinux):
    recording = kernel(addresses(vmlinux)["_text"])
    recording.build_id("[kernel.kallsyms]", bytes(range(20)), KERNEL)
    place = addresses(vmlinux)["work"]
    names, warnings = symbols(tmp_path, recording, [place], "--vmlinux", vmlinux)
    assert names == ["[unknown]"] and "is another build" in warnings


def test_kallsyms_in_perfs_cache(tmp_path):
    recorded, recording = bytes(range(20)), kernel()
    recording.build_id("[kernel.kallsyms]", recorded, KERNEL)
    write_tree(tmp_path, {f".debug/[kernel.kallsyms]/{recorded.hex()}/kallsyms": KALLSYMS})
    result = symbols(tmp_path, recording, [SHIFTED + 0x200], "--symfs", tmp_path)
    assert result == (["weak+0x0"], "")


@pytest.fixture(scope="module")
def running():
    """The running kernel's functions, by address."""
    rows = re.findall(r"(?m)^(\w+) [TtWw] ([^$\s]+)$", Path("/proc/kallsyms").read_text())
    text = next((int(address, 16) for address, name in rows if name == "_text"), 0)
    if not text:
        pytest.skip("needs the addresses in /proc/kallsyms")
    return {int(address, 16) - text: name for address, name in rows if int(address, 16) >= text}


def test_the_running_kernels_list_is_read_as_far_as_needed(tmp_path, running):
    offsets = [offset for offset in sorted(running)[::997] if offset < 1 << 26]
    result = symbols(tmp_path, on_this_kernel(kernel()), [SHIFTED + offset for offset in offsets])
    assert result == ([f"{running[offset]}+0x0" for offset in offsets], "")


@pytest.mark.parametrize("same_release", [False, True])
def test_the_running_kernel_does_not_name_another(tmp_path, same_release):
    recording = kernel()
    if same_release:
        on_this_kernel(recording).build_id("[kernel.kallsyms]", bytes(range(20)), KERNEL)
    names, warnings = symbols(tmp_path, recording, [SHIFTED + 0x1000])
    assert names == ["[unknown]"] and "--kallsyms" in warnings


def test_a_bpf_program_is_one_symbol(tmp_path):
    recording = kernel()
    recording.kernel_symbol(MODULE, 0x100, "bpf_prog_1_filter")
    assert symbols(tmp_path, recording, [MODULE + 4]) == (["bpf_prog_1_filter+0x4"], "")


@pytest.mark.parametrize("same_kernel", [False, True])
def test_our_vdso_serves_only_for_this_kernel(tmp_path, same_kernel):
    recording, start = Recording(arch=platform.machine()), 0x7F0000000000
    if same_kernel:
        on_this_kernel(recording)
    recording.mmap2(1, start, 0x2000, "[vdso]")
    places = range(start, start + 0x2000, 4)
    names, warnings = symbols(tmp_path, recording, places, cpumode=USER)
    assert any("clock_gettime" in name for name in names) == same_kernel
    assert ("no symbols for [vdso]" in warnings) != same_kernel


@pytest.mark.parametrize("listed", [False, True])
def test_a_module_is_named_as_by_perf(tmp_path, listed):
    recording, path = kernel(), "/lib/modules/6.1.0/dm-mod.ko"
    if listed:
        recording.build_id(path, bytes(range(20)), KERNEL)
    recording.mmap(-1, MODULE, 0x1000, path, cpumode=KERNEL)
    recording.sample(MODULE, cpumode=KERNEL)
    data = recording.write(tmp_path / "perf.data")
    shown = run("script", "-i", data, "-F", "ip,dso").stdout.split()[1]
    assert shown == f"({path if listed else '[dm_mod]'})"
    assert "[dm_mod]" in run("report", "-i", data, "--sort", "dso").stdout
