"""`mem record` and `c2c record`: the choice of events, and recording without a PMU."""

import platform
import re
import shutil

import pytest
from counting import FakeMachine
from kernel_tree import needs_kernel_tree
from support import FIXTURES, execute, program, run, shared, strict_json, tool, write_tree

SPIN = ["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"]
MEMORY_FIELDS = {"IP", "TID", "TIME", "CPU", "ADDR", "DATA_SRC", "WEIGHT"}
INTEL_MEMORY_CODES = {"0x1cd", "0x2cd", "0x82d0"}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dry_run(*words, command="mem"):
    return strict_json(run(command, "record", "--dry-run", "--json", *words).stdout)


def samplers(plan):
    return [event for event in plan["events"] if not event["event"].startswith("dummy")]


def codes(plan):
    return [(event["config"], event["config1"], event["leader"]) for event in samplers(plan)]


def perf_attrs():
    return execute(tool("perf"), "evlist", "-v").stdout


@pytest.mark.parametrize(
    "cpu, expected",
    [
        ("broadwell", [("0x1cd", "0x1e", 0), ("0x82d0", "0x0", 1)]),
        ("sandybridge", [("0x1cd", "0x1e", 0), ("0x2cd", "0x0", 1)]),
        ("sapphirerapids", [("0x8203", "0x0", 0), ("0x1cd", "0x1e", 0), ("0x2cd", "0x0", 2)]),
        ("power8", [("0x10401e0", "0x0", 0)]),
        ("power9", [("0x34340401e0", "0x0", 0), ("0x343c0401e0", "0x0", 1)]),
        ("power10", [("0x35340401e0", "0x0", 0), ("0x353c0401e0", "0x0", 1)]),
        ("amdzen4", [("0x0", "0x0", 0)]),
    ],
)
def test_each_cpu_gets_its_events(cpu, expected):
    if not run("list", "--cpus").stdout.count(cpu):
        pytest.skip("needs the kernel's event tables")
    plan = dry_run("--cpu", cpu)
    assert (plan["method"], codes(plan)) == ("hardware", expected)
    for event in samplers(plan):
        assert MEMORY_FIELDS <= set(event["sample_fields"])
        assert bool(event["precise_ip"]) == (event["config"] in INTEL_MEMORY_CODES)
        assert event["pmu"] == ("ibs_op" if cpu == "amdzen4" else "cpu")
    assert any(event["mmap_data"] for event in plan["events"])


def test_type_and_latency():
    assert codes(dry_run("--cpu", "broadwell", "-t", "load", "--ldlat", 64)) == [
        ("0x1cd", "0x40", 0)
    ]
    assert codes(dry_run("--cpu", "power10", "-t", "Store")) == [("0x353c0401e0", "0x0", 0)]
    notes = " ".join(dry_run("--cpu", "power8", "-t", "load", "--ldlat", 64)["notes"])
    assert "--ldlat has no effect" in notes and "--type has no effect" in notes
    assert re.search(r" 0x1cd +0x1e ", run("mem", "record", "--dry-run", "--cpu=broadwell").stdout)


def test_a_hybrid_cpu_samples_on_both_kinds_of_core():
    plan = dry_run("--sysroot", shared("machines/raptorlake-hybrid"))
    assert [(event["pmu"], event["config"]) for event in samplers(plan)] == [
        ("cpu_core", "0x8203"),
        ("cpu_core", "0x1cd"),
        ("cpu_core", "0x2cd"),
        ("cpu_atom", "0x5d0"),
        ("cpu_atom", "0x6d0"),
    ]


def test_small_cores_leave_the_most_precise_counter_to_loads():
    needs_kernel_tree()
    levels = [event["precise_ip"] for event in samplers(dry_run("--cpu", "alderlaken"))]
    assert levels == [3, 2]


def test_c2c_avoids_samples_that_hide_hitm():
    needs_kernel_tree()
    plan = dry_run("--cpu", "amdzen3", command="c2c")
    assert plan["method"] == "timer" and "HITM" in plan["notes"][0]
    forced = dry_run("--cpu", "amdzen3", "--method", "hardware", command="c2c")
    assert forced["method"] == "hardware" and "HITM" in forced["notes"][1]
    assert dry_run("--cpu", "amdzen3")["method"] == "hardware"
    assert dry_run("--cpu", "amdzen4", command="c2c")["method"] == "hardware"


@pytest.mark.parametrize(
    "words, terms, note",
    [
        ("", "swfilt=1", ""),
        ("--ldlat 300", "ldlat=300,swfilt=1", "and no stores"),
        ("--ldlat 9000", "ldlat=2048,swfilt=1", "over 2048 cycles"),
        ("--ldlat 30", "swfilt=1", "--ldlat has no effect"),
    ],
)
def test_newer_kernels_filter_ibs(tmp_path, words, terms, note):
    files = {"type": "11", "format/swfilt": "config2:0", "format/ldlat": "config1:0-11"}
    files = {f"sys/bus/event_source/devices/ibs_op/{name}": text for name, text in files.items()}
    cpuinfo = "processor: 0\nvendor_id: AuthenticAMD\ncpu family: 26\nmodel: 2\nstepping: 1\n"
    copy = write_tree(tmp_path / "zen5", {**files, "proc/cpuinfo": cpuinfo})
    plan = dry_run("--sysroot", copy, *words.split())
    assert [event["event"] for event in samplers(plan)] == [f"ibs_op/{terms}/"]
    assert note in plan["notes"][-1]


@pytest.fixture
def power8(tmp_path):
    return shutil.copytree(FIXTURES / "machines" / "qemu-power8", tmp_path / "copy", symlinks=True)


def test_power8_without_mem_access_opens_its_stand_in_once(power8):
    plan = dry_run("--sysroot", power8)
    assert codes(plan) == [("0x40130", "0x0", 0)]
    assert "every kind" in plan["notes"][1]
    write_tree(power8, {"sys/bus/event_source/devices/cpu/events/mem_access": "event=0x10401e0"})
    assert codes(dry_run("--sysroot", power8)) == [("0x10401e0", "0x0", 0)]


@pytest.mark.parametrize("paranoid, expected", [(1, True), (2, False)])
def test_c2c_takes_physical_addresses_where_permitted(power8, paranoid, expected):
    (power8 / "proc/sys/kernel").mkdir(parents=True, exist_ok=True)
    (power8 / "proc/sys/kernel/perf_event_paranoid").write_text(f"{paranoid}\n")
    for command, wanted in ("c2c", expected), ("mem", False):
        event = dry_run("--sysroot", power8, command=command)["events"][0]
        assert ("PHYS_ADDR" in event["sample_fields"]) == wanted


@pytest.mark.parametrize("cpu, cause", [("zec12", "IBM Z has no event"), ("power7", "no event")])
def test_cpus_with_no_memory_event_use_page_faults(cpu, cause):
    plan = dry_run("--cpu", cpu)
    (event,) = plan["events"]
    assert (plan["method"], event["event"], event["sample_period"]) == ("faults", "page-faults", 1)
    assert cause in plan["notes"][0] and "first touches" in plan["notes"][0]
    refused = run("mem", "record", "--dry-run", "--cpu", cpu, "--method", "hardware", status=125)
    assert cause in refused.stderr


@on_x86
@pytest.mark.parametrize("command", ["mem", "c2c"])
def test_the_timer_records_registers(command):
    result = run(command, "record", "--method", "timer", *SPIN)
    assert "estimates time" in result.stderr.splitlines()[0]
    lines = run("script", "-F", "cpu,uregs").stdout.splitlines()
    assert lines and all(" AX:0x" in line and " R15:0x" in line for line in lines)
    attrs = perf_attrs()
    assert "exclude_kernel: 1" in attrs and "mmap_data: 1" in attrs and "DATA_SRC" not in attrs
    assert f"pmukit {command} record --method" in execute("perf", "report", "--header-only").stdout


def test_faults_record_every_first_touch():
    run("mem", "record", "--method", "faults", "-z", program("touch_pages"), 300)
    assert 300 <= len(set(run("script", "-F", "addr").stdout.split())) < 3000


def synthetic_broadwell(folder):
    files = {
        "type": 4,
        "format/event": "config:0-7",
        "format/umask": "config:8-15",
        "format/ldlat": "config1:0-15",
        "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
        "events/mem-stores": "event=0xd0,umask=0x82",
    }
    machine = FakeMachine(folder / "machine", {"cpu": files}, [], "GenuineIntel-6-3D-4")
    write_tree(folder / "machine", {"sys/devices/system/cpu/online": "0"})
    return machine


@on_x86
def test_events_that_the_kernel_refuses_give_way_to_the_timer(tmp_path):
    line = synthetic_broadwell(tmp_path).run("mem", "record", *SPIN).stderr.splitlines()[0]
    assert "sampling the timer" in line and "cannot open cpu/mem-loads" in line


def test_heap_keeps_a_log_only_beside_a_recording(tmp_path):
    run("mem", "record", "--heap", "./absent", status=127)
    assert not list(tmp_path.iterdir())
    result = run("mem", "record", "--heap", "-q", "sh", "-c", "echo $LD_PRELOAD; exit 3", status=3)
    assert "pmukit-heap.so" in result.stdout and not result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"perf.data", "perf.data.heap"}
    assert "clockid: 1" in perf_attrs()


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "name a command"),
        ("-t fetch true", "--type takes load, store"),
        ("--ldlat 65536 true", "--ldlat takes a whole number"),
        ("--method guess true", "auto, hardware, timer or faults"),
        ("--cpu 0 true", "-C chooses the CPUs"),
        ("--heap -p 1", "--heap needs a command"),
        ("--dry-run --cpu power8 --method timer", "x86-64 code only"),
        ("--dry-run --cpu broadwell --method timer --all-kernel", "user code only"),
    ],
)
def test_bad_options(words, message, tmp_path):
    assert message in run("mem", "record", *words.split(), status=125).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["mem", "c2c"])
def test_help_and_mistyped_subcommands(command):
    assert "record" in run(command, "--help").stdout
    assert "--compression-level[=N]" in run(command, "record", "--help").stdout
    assert "record" in run(command, "recrod", status=2).stderr
    assert "Usage" in run(command, status=2).stderr
