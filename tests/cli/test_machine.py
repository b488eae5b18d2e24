"""Identifying machines from copies of /proc and /sys, as `doctor --sysroot` shows them."""

import os

import pytest
from support import FIXTURES, run, run_json, shared_cases, write_tree

PMUS = "sys/bus/event_source/devices"
CPUS = "sys/devices/system/cpu"
BROADWELL = (
    "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 61\n"
    "model name\t: A Broadwell\nstepping\t: 4\nflags\t\t: fpu pdcm\n\n"
)
ZEC12 = "vendor_id : IBM/S390\nprocessor 0: version = {},  identification = 01,  machine = 2827\n"
SYSINFO = "Manufacturer: IBM   \nType: 2827\nModel: 743      H43   \nModel Capacity: 743 01\n"
FACILITY = "CPU-MF: Counter facility: version=1.3 authorization=000f\n"

# The kernel's tree may be absent, so only the project's own models are expected.
KNOWN_MACHINES = {
    "broadwell-i7-5600u": ("GenuineIntel-6-3D-4", "broadwell"),
    "power7-16cpu": ("0x003f0201", "power7"),
    "power8": ("0x004d0200", "power8"),
    "power8e": ("0x004b0201", "power8"),
    "power8nvl": ("0x004c0100", "power8"),
    "power10": ("0x00801100", None),
    "arm64-neoverse-n1": ("0x00000000413fd0c1", None),
    "armv7": ("0x00000000410fc0f4", None),
    "s390-z13-lpar": ("IBM,2964,703,N96", None),
    "s390-zec12-guest": ("IBM,2827", "cf_zec12"),
    "s390-zec12-linux2.6.32": ("IBM,2827", "cf_zec12"),
}


def examine(root, files=None):
    return run_json("doctor", "--sysroot", write_tree(root, files or {}))


def ids(report):
    return [core["cpu_id"] for core in report["core_types"]]


def obstacles(report, name):
    return [f"{o['cause']}; {o['fix']}" for o in report["obstacles"] if o["name"] == name]


@pytest.mark.parametrize("folder", shared_cases("machines/[a-z]*"))
def test_every_captured_machine_is_identified(folder):
    report = examine(folder)
    assert not obstacles(report, "sysfs")
    if not folder.name.startswith("fragment-"):
        assert report["arch"] != "unknown" and ids(report)
    if folder.name in KNOWN_MACHINES:
        cpu_id, model = KNOWN_MACHINES[folder.name]
        assert ids(report) == [cpu_id]
        assert model in (None, report["core_types"][0]["model"])
    if folder.name == "arm64-four-core-types":
        assert len(ids(report)) == 4


@pytest.mark.parametrize(
    "name, arch, cpu_id, cores",
    [
        ("qemu-power8", "powerpc", "0x004d0200", ["cpu"]),
        ("qemu-s390x-tcg", "s390", "QEMU,8561,QEMU", []),
        ("qemu-arm64-neoverse-n1", "arm64", "0x00000000414fd0c1", ["armv8_pmuv3"]),
    ],
)
def test_emulated_machines(name, arch, cpu_id, cores):
    report = examine(FIXTURES / "machines" / name)
    assert (report["arch"], ids(report)) == (arch, [cpu_id])
    assert [pmu["name"] for pmu in report["pmus"] if pmu["core"]] == cores
    assert {check["status"] for check in report["checks"].values()} == {"not-tried"}
    assert bool(obstacles(report, "hypervisor")) == (not cores)


@pytest.mark.parametrize(
    "cpuinfo, cpu_id",
    [
        (BROADWELL, "GenuineIntel-6-3D-4"),
        ("\ufeff" + BROADWELL[14:].replace("\n", "\r\n\r\n"), "GenuineIntel-6-3D-4"),
        (BROADWELL.replace(": 4", ": unknown"), "GenuineIntel-6-3D"),
        (
            "vendor_id: AuthenticAMD\ncpu family: 25\nmodel: 17\nstepping: 10",
            "AuthenticAMD-25-11-A",
        ),
        (
            "processor: 0\nhart: 1\nisa: rv64imafdc\nmvendorid: 0x489\n"
            "marchid: 0x8000000000000007\nmimpid: 0x0\n",
            "0x489-0x8000000000000007-0x0",
        ),
        ("processor: 0\nhart: 1\nisa: rv64imafdc\n", None),
        ("cpu: POWER8\nrevision: 2.0 (pvr zzzz)\n", None),
        ("system type: a MIPS board\n", None),
        ("", None),
    ],
)
def test_cpu_id(tmp_path, cpuinfo, cpu_id):
    report = examine(tmp_path, {"proc/cpuinfo": cpuinfo})
    assert ids(report) == ([cpu_id] if cpu_id else [])
    assert bool(obstacles(report, "cpu")) == (cpu_id is None)


@pytest.mark.parametrize(
    "files, cpu_id",
    [
        ({}, "IBM,2827"),
        ({"proc/sysinfo": SYSINFO}, "IBM,2827,743,H43"),
        ({"proc/service_levels": FACILITY}, "IBM,2827,1.3,000f"),
        ({"proc/sysinfo": SYSINFO, "proc/service_levels": FACILITY}, "IBM,2827,743,H43,1.3,000f"),
    ],
)
def test_s390_id_leaves_off_what_it_cannot_read(tmp_path, files, cpu_id):
    report = examine(tmp_path, {"proc/cpuinfo": ZEC12.format("00"), **files})
    assert report["core_types"] == [{"cpu_id": cpu_id, "model": "cf_zec12", "cpus": None}]
    assert report["hypervisor"] is None


@pytest.mark.parametrize(
    "version, name, fix", [("FF", "hypervisor", "in an LPAR"), ("00", "pmu", "activation profile")]
)
def test_s390_without_counters(tmp_path, version, name, fix):
    files = {"proc/cpuinfo": ZEC12.format(version), f"{PMUS}/software/type": "1"}
    report = examine(tmp_path, {**files, f"{PMUS}/cpum_sf/type": "4"})
    assert fix in obstacles(report, name)[0]


def test_arm_core_types_come_from_sysfs_or_cpuinfo(tmp_path):
    cpuinfo = "".join(
        f"processor: {cpu}\nCPU implementer: 0x41\nCPU architecture: 8\nCPU variant: 0x1\n"
        f"CPU part: {part}\nCPU revision: 2\n\n"
        for cpu, part in enumerate(["0xd0b", "0xd05", "0xd0b", "0xd05"])
    )
    midr = {f"{CPUS}/cpu3/regs/identification/midr_el1": "0x00000000410fd440\n"}
    report = examine(tmp_path, {"proc/cpuinfo": cpuinfo, **midr})
    assert [(core["cpu_id"], core["cpus"]) for core in report["core_types"]] == [
        ("0x00000000411fd0b2", [0, 2]),
        ("0x00000000411fd052", [1]),
        ("0x00000000410fd440", [3]),
    ]


def test_topology_of_256_cpus(tmp_path):
    files = {"proc/cpuinfo": BROADWELL * 256, f"{CPUS}/online": "0-255\n"}
    for cpu in range(256):
        core = cpu % 128
        files[f"{CPUS}/cpu{cpu}/topology/physical_package_id"] = f"{core // 64}\n"
        files[f"{CPUS}/cpu{cpu}/topology/thread_siblings_list"] = f"{core},{core + 128}\n"
    assert examine(tmp_path, files)["topology"] == {"cpus": 256, "cores": 128, "sockets": 2}
    (tmp_path / CPUS / "cpu9/topology/physical_package_id").write_text("-1\n")
    assert examine(tmp_path)["topology"]["sockets"] is None


def test_hybrid_cores_come_first(tmp_path):
    files = {"breakpoint/type": "5", "cpu_core/type": "4", "cpu_core/cpus": "0-1"}
    files |= {"cpu_atom/cpus": "2", "imc_10/type": "21", "imc_2/type": "20", "imc_2/cpumask": "0"}
    report = examine(tmp_path, {f"{PMUS}/{path}": text for path, text in files.items()})
    assert [(pmu["name"], pmu["type"], pmu["core"], pmu["cpus"]) for pmu in report["pmus"]] == [
        ("cpu_atom", None, True, [2]),
        ("cpu_core", 4, True, [0, 1]),
        ("breakpoint", 5, False, None),
        ("imc_2", 20, False, [0]),
        ("imc_10", 21, False, None),
    ]


def test_malformed_files_are_named_and_cost_nothing_else(tmp_path):
    bad = {"a/type": "four", "b/cpumask": "0-", "cpu/format/x": "config:64"}
    bad |= {"cpu/events/energy.scale": "lots", "cpu/events/blank": ""}
    good = {"b/type": "9", "cpu/type": "4", "cpu/events/energy": "x=1", "cpu/events/ok": "x=2"}
    write_tree(tmp_path / PMUS, bad | good)
    os.mkfifo(tmp_path / PMUS / "cpu/identifier")
    report = examine(tmp_path, {"proc/cpuinfo": BROADWELL})
    faults = "\n".join(obstacles(report, "sysfs"))
    assert all(f"{PMUS}/{path}" in faults for path in [*bad, "cpu/identifier"])
    assert [(pmu["type"], pmu["sysfs_events"]) for pmu in report["pmus"]] == [
        (4, 1),
        (None, 0),
        (None, 0),
    ]
    assert ids(report) == ["GenuineIntel-6-3D-4"]


def test_obstacles_that_a_copy_shows(tmp_path):
    settings = {"perf_event_paranoid": "1", "nmi_watchdog": "1", "perf_event_mlock_kb": "8"}
    write_tree(tmp_path / "proc/sys/kernel", settings)
    report = examine(tmp_path, {"proc/cpuinfo": BROADWELL, f"{PMUS}/cpu/type": "4"})
    assert [o["name"] for o in report["obstacles"]] == ["paranoid", "watchdog", "mlock"]
    assert all("sudo sysctl kernel." in o["fix"] for o in report["obstacles"])


def test_text_says_that_nothing_was_tried_and_keeps_names_text(tmp_path):
    write_tree(tmp_path, {"proc/cpuinfo": BROADWELL.replace("A Broad", "\x1b[2J")})
    text = run("doctor", "--sysroot", tmp_path).stdout
    assert "Nothing was tried" in text and "GenuineIntel-6-3D-4" in text and "\x1b" not in text


def test_bad_sysroots(tmp_path):
    assert "No such file" in run("doctor", "--sysroot", tmp_path / "gone", status=2).stderr
    assert "proc/ or sys/" in run("doctor", "--sysroot", tmp_path, status=2).stderr
    with open(write_tree(tmp_path, {"proc/cpuinfo": ""}) / "proc/cpuinfo", "w") as cpuinfo:
        cpuinfo.truncate(1 << 30)
    assert "larger than the limit" in run("doctor", "--sysroot", tmp_path, status=2).stderr
