"""The CPU descriptors, against what real drivers publish, and how sysfs is laid over them."""

import shutil

import pytest
from kernel_tree import needs_kernel_tree
from support import FIXTURES, PMUKIT, execute, run, run_json, shared, strict_json, write_tree

DEVICES = "sys/bus/event_source/devices"
CAPTURES = {
    "power7": "qemu-power7",
    "power8": "qemu-power8",
    "power9": "qemu-power9",
    "power10": "qemu-power10",
    "broadwellx": "broadwell-ep-e5-2630v4",
}
UNCORE = ["cbox_0", "ha_0", "imc_0", "pcu", "qpi_0", "r2pcie", "r3qpi_0", "ubox"]
FOUR_GIB = 1 << 32


def encode(machine, *events):
    return run_json("encode", *machine, *events)


def listed(machine, *pattern):
    return run_json("list", *machine, *pattern)


def whole_fields(folder, pmu):
    """An event for each field of a captured PMU, with all of the field's bits set."""
    events = []
    for path in sorted((folder / "format").iterdir()):
        ranges = [part.split("-") for part in path.read_text().strip().split(":")[1].split(",")]
        width = sum(int(ends[-1]) - int(ends[0]) + 1 for ends in ranges)
        events.append(f"{pmu}/{path.name}={(1 << width) - 1:#x}/")
    return events


def words(machine, event):
    """What an event encodes to, whether or not the driver would take it."""
    result = run("encode", "--json", *machine, event, status=None)
    assert result.stdout, result.stderr
    row = strict_json(result.stdout)[0]
    return row["config"], row["config1"], row.get("config2")


def intel_machine(root, model, flags="fpu", files=None):
    cpuinfo = (
        f"processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: {model}\n"
        f"stepping\t: 1\nflags\t\t: {flags}\n"
    )
    pmus = {f"{DEVICES}/{path}": text for path, text in (files or {}).items()}
    return "--sysroot", write_tree(root, {"proc/cpuinfo": cpuinfo, **pmus})


def core_pmu(name="cpu", pmu_type=4):
    return {
        f"{name}/type": f"{pmu_type}\n",
        f"{name}/format/event": "config:0-7\n",
        f"{name}/format/umask": "config:8-15\n",
        f"{name}/events/cpu-cycles": "event=0x3c\n",
    }


@pytest.mark.parametrize("cpu", CAPTURES)
def test_core_fields_are_the_drivers(cpu):
    root = shared(f"machines/{CAPTURES[cpu]}")
    for event in whole_fields(root / DEVICES / "cpu", "cpu"):
        assert words(("--cpu", cpu), event) == words(("--sysroot", root), event), event


@pytest.mark.parametrize("cpu", CAPTURES)
def test_core_aliases_are_the_drivers(cpu):
    root = shared(f"machines/{CAPTURES[cpu]}")
    published = [path.name for path in (root / DEVICES / "cpu/events").iterdir()]
    events = [f"cpu/{name}/" for name in published if "." not in name]
    assert len(events) > 20

    def view(machine):
        rows = encode(machine, *events)
        core = [row for row in listed(machine) if row["pmu"] == "cpu"]
        names = {row["name"].lower(): row["scale"] for row in core}
        return [(row["type"], row["code"], row["extra"]) for row in rows], names

    assert view(("--cpu", cpu)) == view(("--sysroot", root))


@pytest.mark.parametrize("box", UNCORE)
def test_uncore_fields_are_the_drivers(box):
    root = shared("machines/broadwell-ep-e5-2630v4")
    real, modelled = f"uncore_{box}", f"uncore_{box}".removesuffix("_0")
    if not any(row["pmu"] == modelled for row in listed(("--cpu", "broadwellx"))):
        pytest.skip("needs the kernel's uncore events")

    def view(machine, pmu):
        rows = encode(machine, *whole_fields(root / DEVICES / real, pmu))
        return [(row["config"], row["config1"], row.get("config2")) for row in rows]

    assert view(("--cpu", "broadwellx"), modelled) == view(("--sysroot", root), real)


def test_a_real_power8_gains_approximate_memory_events():
    machine = "--sysroot", FIXTURES / "machines/qemu-power8"
    for name in "mem-loads", "mem-stores":
        assert encode(machine, name)[0]["config"] == "0x40130"
        assert "PM_MRK_GRP_CMPL" in listed(machine, name)[0]["approximation"]


def test_sysfs_wins_over_the_catalog(tmp_path):
    files = {**core_pmu(), "cpu/events/inst_retired.any_p": "event=0x77\n"}
    machine = intel_machine(tmp_path, 61, files=files)
    assert [row["config"] for row in encode(machine, "INST_RETIRED.ANY_P")] == ["0x77"]
    names = [row["name"].lower() for row in listed(machine)]
    assert names.count("inst_retired.any_p") == 1


def test_an_alias_that_the_driver_withholds_is_not_invented(tmp_path):
    machine = intel_machine(tmp_path, 61, "fpu rtm", core_pmu())
    assert "tx-start" in run("encode", *machine, "tx-start", status=2).stderr


@pytest.mark.parametrize("flags, status", [("fpu rtm", 0), ("fpu", 2)])
def test_transaction_aliases_follow_the_cpu_flags(tmp_path, flags, status):
    run("encode", *intel_machine(tmp_path, 61, flags), "cycles-t", status=status)


def test_an_unknown_cpu_keeps_its_format_and_generic_events(tmp_path):
    rows = encode(intel_machine(tmp_path, 254), "cpu/event=0xd1,umask=0x20/", "instructions")
    assert [row["code"] for row in rows] == ["0x20d1", "0xc0"]


def test_a_missing_catalog_loses_only_vendor_events(tmp_path):
    words = [shutil.copy(PMUKIT, tmp_path), "encode", "--cpu", "power7"]
    env = {"PMUKIT_CATALOG": ""}
    if execute(words[0], "catalog", "list", env=env, status=None).returncode == 0:
        pytest.skip("a catalog is installed on this machine")
    assert "0x1e" in execute(*words, "cycles", env=env).stdout
    assert "no vendor events" in execute(*words, "PM_CYC", env=env, status=2).stderr


def test_a_catalog_that_was_asked_for_must_exist(tmp_path):
    env = {"PMUKIT_CATALOG": str(tmp_path / "none")}
    message = run("encode", "--cpu", "power7", "cycles", env=env, status=2).stderr
    assert f"PMUKIT_CATALOG names {tmp_path}/none, which does not exist" in message


def test_a_hybrid_model_with_one_plain_pmu_is_its_big_core(tmp_path):
    machine = intel_machine(tmp_path, 151, files=core_pmu("cpu"))
    rows = encode(machine, "dTLB-load-misses", "cpu_core/event=0x3c/")
    assert [(row["pmu"], row["code"]) for row in rows] == [("cpu", "0xe12"), ("cpu", "0x3c")]
    needs_kernel_tree()
    assert [row["config"] for row in encode(machine, "UOPS_ISSUED.ANY")] == ["0x1ae"]
    message = run("encode", *machine, "TOPDOWN_FE_BOUND.ALL", status=2).stderr
    assert "needs PMU cpu_atom, which this kernel does not show" in message


def test_hybrid_cores_each_use_their_own_family(tmp_path):
    files = {**core_pmu("cpu_core"), **core_pmu("cpu_atom", 10)}
    files.update({"cpu_core/cpus": "0\n", "cpu_atom/cpus": "1\n"})
    rows = encode(intel_machine(tmp_path, 151, files=files), "dTLB-load-misses")
    assert {row["pmu"]: (int(row["config"], 16) // FOUR_GIB, row["code"]) for row in rows} == {
        "cpu_core": (4, "0xe12"),
        "cpu_atom": (10, "0xe08"),
    }


def arm_machine(root, parts, files):
    cpuinfo = "".join(
        f"processor\t: {cpu}\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
        f"CPU part\t: {part:#x}\nCPU revision\t: 0\n\n"
        for cpu, part in enumerate(parts)
    )
    pmus = {f"{DEVICES}/{path}": text for path, text in files.items()}
    return "--sysroot", write_tree(root, {"proc/cpuinfo": cpuinfo, **pmus})


def arm_pmu(name, pmu_type, cpus, **aliases):
    files = {"type": f"{pmu_type}\n", "cpus": f"{cpus}\n", "format/event": "config:0-15\n"}
    files.update({f"events/{alias}": f"event={code:#x}\n" for alias, code in aliases.items()})
    return {f"{name}/{path}": text for path, text in files.items()}


def import_tree(root, files):
    run("catalog", "import", write_tree(root, files))


def test_each_arm_pmu_has_the_model_of_its_own_cores(tmp_path):
    import_tree(
        tmp_path / "tree",
        {
            "arm64/mapfile.csv": "Id,Version,Filename,EventType\n"
            "0x00000000410fe010,v1,little,core\n0x00000000410fe020,v1,big,core\n",
            "arm64/little/a.json": '[{"EventName": "WORK", "EventCode": "0x101"}]',
            "arm64/big/a.json": '[{"EventName": "WORK", "EventCode": "0x202"}]',
        },
    )
    files = {**arm_pmu("armv8_big", 8, 1), **arm_pmu("armv8_little", 9, 0)}
    rows = encode(arm_machine(tmp_path / "root", [0xE01, 0xE02], files), "work")
    assert {row["pmu"]: row["config"] for row in rows} == {
        "armv8_little": "0x101",
        "armv8_big": "0x202",
    }


def test_arm_branches_fall_back_to_what_the_core_has(tmp_path):
    files = arm_pmu("armv8_pmuv3_0", 8, 0, pc_write_retired=0xC)
    assert encode(arm_machine(tmp_path, [0xE01], files), "branches")[0]["code"] == "0xc"


def test_system_events_attach_by_identifier(tmp_path):
    event = '[{"EventName": "BEATS", "EventCode": "0x5", "Unit": "imx8_ddr", "Compat": "chip[12]"}]'
    import_tree(
        tmp_path / "tree",
        {
            "arm64/mapfile.csv": "Id,Version,Filename,EventType\n0x00000000410fe010,v1,core,core\n",
            "arm64/core/a.json": '[{"EventName": "WORK", "EventCode": "0x101"}]',
            "arm64/maker/chip/sys/ddr.json": event,
        },
    )
    files = {}
    for number, identifier in enumerate(["chip1", "chip3"]):
        pmu = {"type": f"2{number}", "identifier": identifier, "format/event": "config:0-7"}
        files.update({f"imx8_ddr{number}/{path}": text for path, text in pmu.items()})
    rows = encode(arm_machine(tmp_path / "root", [0xFFF], files), "beats")
    assert [(row["pmu"], row["config"]) for row in rows] == [("imx8_ddr0", "0x5")]
