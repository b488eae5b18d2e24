import re

import pytest
from kernel_tree import needs_kernel_tree
from support import execute, run, run_json, shared, shared_cases, tool, write_tree

DEVICES = "sys/bus/event_source/devices"
BROADWELL_CPUINFO = (
    "processor : 0\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : 61\nstepping : 4\n"
)


def encode(cpu, *events, **options):
    return run_json("encode", "--cpu", cpu, *events, **options)


def one(cpu, event):
    (encoded,) = encode(cpu, event)
    return encoded


def refusal(*arguments):
    return run("encode", *arguments, status=2).stderr


def pmu(name, number, formats, **files):
    tree = {f"format/{field}": layout for field, layout in formats.items()}
    tree.update({path.replace("__", "/"): text for path, text in files.items()}, type=str(number))
    return {f"{DEVICES}/{name}/{path}": text + "\n" for path, text in tree.items()}


@pytest.fixture
def sysroot(tmp_path):
    """Two memory controllers, a PMU with awkward formats, and an unknown hybrid CPU."""
    core = {"event": "config:0-7", "umask": "config:8-15"}
    wide = {"all": "config1:0-63", "split": "config:0-7,32-35", "core": "config2:0-15"}
    files = {
        "proc/cpuinfo": BROADWELL_CPUINFO.replace("model : 61", "model : 254"),
        **pmu("cpu_core", 4, core, cpus="0-1"),
        **pmu("cpu_atom", 10, core, cpus="2-3"),
        **pmu("wide", 20, wide, events__asks="split=0x123,core=?"),
    }
    for i in range(2):
        reads = {"events__reads": "event=0x4,umask=0x3", "events__reads.scale": "0.5"}
        files.update(pmu(f"uncore_imc_{i}", 30 + i, core, cpumask="0", **reads))
    return lambda *events: run_json("encode", "--sysroot", write_tree(tmp_path, files), *events)


@pytest.mark.parametrize("path", shared_cases("encodings/*.tsv"))
def test_reference_encodings(path):
    if path.stem not in ("power7", "power8", "broadwell", "zec12"):
        needs_kernel_tree()
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    found = encode(path.stem, *(row[0] for row in rows))
    assert [[event["event"], event["config"], event["config1"]] for event in found] == rows


@pytest.mark.parametrize(
    "cpu, event, config, config1",
    [
        ("broadwell", "cpu/UOPS_ISSUED.STALL_CYCLES,cmask=10/", 0x0A80010E, 0),
        ("broadwell", "cpu/cmask=10,uops_issued.stall_cycles/", 0x0A80010E, 0),
        ("broadwell", "UOPS_ISSUED.STALL_CYCLES/inv=0/", 0x0100010E, 0),
        ("broadwell", "OFFCORE_RESPONSE.ALL_DATA_RD.L3_HIT.ANY_SNOOP", 0x1B7, 0x3F803C0091),
        ("broadwell", "UOPS_ISSUED:ANY", 0x10E, 0),
        ("broadwell", "cpu/event=uops_issued.any,edge/", 0x4010E, 0),
        ("broadwell", "cpu/mem-loads,ldlat=30/pp", 0x1CD, 30),
        ("broadwell", "cpu/config=0x10e,cmask=1/", 0x100010E, 0),
        ("broadwell", "cpu/r10e,inv/", 0x80010E, 0),
        ("broadwell", "cycles/cmask=1/", 0x100003C, 0),
        ("broadwell", " cpu/ event = 0X3C , any / ", 0x20003C, 0),
        ("broadwell", "4:0x10e", 0x10E, 0),
        ("power8", "cpu/pmc=1,event=0x4001e/", 0x1001E, 0),
        ("power8", "0x40130", 0x40130, 0),
        ("power7", "pm_cyc", 0x1E, 0),
        ("zec12", "AES_CYCLES", 0x4D, 0),
    ],
)
def test_configs_survive_perfs_spelling(cpu, event, config, config1):
    encoded = one(cpu, event)
    for found in (encoded, one(cpu, encoded["perf"])):
        assert (int(found["config"], 16), int(found["config1"], 16)) == (config, config1)


@pytest.mark.parametrize(
    "cpu, event, config, code, extra",
    [
        ("broadwell", "Cycles", 0, 0x3C, 0),
        ("broadwell", "cycles:pp", 0, 0x108001C2, 0),
        ("broadwell", "cycles:ppp", 0, 0x108001C0, 0),
        ("broadwell", "LLC-load-misses", 0x10002, 0x1B7, 0x1FBC000001),
        ("broadwell", "l2-miss-write", 0x10102, 0x1B7, 0x1FBC000002),
        ("power7", "L1-dcache-prefetches", 0x200, 0xD8B8, 0),
        ("power8", "branch-misses", 5, 0x400F6, 0),
        ("zec12", "instructions:u", 1, 33, 0),
    ],
)
def test_what_a_generic_name_counts(cpu, event, config, code, extra):
    found = one(cpu, event)
    assert [int(found[key], 16) for key in ("config", "code", "extra")] == [config, code, extra]


def test_a_raw_code_is_named():
    assert "PM_MRK_GRP_CMPL" in one("power8", "r40130")["names"]
    assert "UOPS_ISSUED.ANY" in run("encode", "--cpu", "broadwell", "r10e").stdout


def test_control_bits_in_a_raw_code_do_not_reach_the_hardware():
    found = one("broadwell", "r5100c0")
    assert (found["config"], found["code"]) == ("0x5100c0", "0xc0")
    assert "INST_RETIRED.ANY_P" in found["names"]
    assert "ignores bits 0x510000" in found["note"]
    assert one("004b0201", "r40130")["code"] == "0x40130"


@pytest.mark.parametrize(
    "cpu, event, field, value",
    [
        ("broadwell", "LLC-load-misses", "offcore_rsp", "0x1fbc000001"),
        ("broadwell", "cpu/config=0x1cd,config1=30/", "ldlat", "0x1e"),
        ("skylake", "cpu/config=0x1c6,config1=0x11/", "frontend", "0x11"),
        ("sierraforest", "cpu/config=0x127,config1=1/", "snoop_rsp", "0x1"),
    ],
)
def test_an_extra_register_shows_as_its_field(cpu, event, field, value):
    fields = one(cpu, event)["fields"]
    assert (list(fields), fields[field]) == (["event", "umask", field], value)


def test_an_offcore_mask_with_no_name_shows_its_event():
    assert one("broadwell", "LLC-load-misses")["names"] == ["OFFCORE_RESPONSE"]


def test_l2_says_that_it_is_the_last_level():
    l2, llc = encode("broadwell", "L2-load-misses", "LLC-load-misses")
    assert (l2["approximate"], llc["approximate"]) == (True, False)
    assert "last-level cache" in l2["note"]


def test_an_approximate_alias_says_so():
    found = one("power8", "mem-loads")
    assert (found["config"], found["approximate"]) == ("0x40130", True)
    assert "approximate" in run("encode", "--cpu", "power8", "mem-stores").stdout


def test_a_raw_code_on_ibm_z_is_a_counter_not_the_sampler():
    counter, sampler = encode("zec12", "r4d", "rb0000")
    assert (counter["pmu"], counter["type"]) == ("cpum_cf", None)
    assert (sampler["pmu"], sampler["type"]) == ("cpum_sf", 4)


def test_groups_and_modifiers():
    found = encode("broadwell", "{cycles:k,instructions}:u,g{cs,faults:h},cpu/r3c,name='a,b'/pp")
    assert [event["leader"] for event in found] == [0, 0, 2, 2, 4]
    assert [event["perf"] for event in found] == [
        "cpu-cycles:uk",
        "instructions:u",
        "context-switches",
        "page-faults:h",
        "cpu/event=0x3c/pp",
    ]
    assert found[4]["event"] == "a,b"


def test_a_group_is_split_between_core_and_uncore():
    needs_kernel_tree()
    found = encode("broadwell", "{cycles,uncore_arb/event=0x80/,instructions}")
    assert [(event["pmu"], event["leader"]) for event in found] == [
        ("cpu", 0),
        ("cpu", 0),
        ("uncore_arb", 2),
    ]


def test_breakpoints():
    found = encode("broadwell", "mem:0x1000", "mem:4096/8:w:u", "mem:0x1000:x/name=f/")
    assert [(event["type"], event["perf"]) for event in found] == [
        (5, "mem:0x1000/4:rw"),
        (5, "mem:0x1000/8:w:u"),
        (5, "mem:0x1000/8:x"),
    ]


def test_tracepoint_globs(tmp_path):
    files = {"proc/cpuinfo": BROADWELL_CPUINFO}
    for number, name in enumerate(["sched/sched_switch", "sched/sched_waking", "irq/entry"]):
        files[f"sys/kernel/tracing/events/{name}/id"] = f"{number + 7}\n"
    found = run_json("encode", "--sysroot", write_tree(tmp_path, files), "sched:*")
    assert [(event["event"], event["type"], event["config"]) for event in found] == [
        ("sched:sched_switch", 2, "0x7"),
        ("sched:sched_waking", 2, "0x8"),
    ]
    assert "did you mean sched_switch" in refusal("--sysroot", tmp_path, "sched:sched_swich")


def test_full_width_and_split_fields(sysroot):
    (found,) = sysroot("wide/asks,core=5,all=0xffffffffffffffff/")
    configs = [found[key] for key in ("config", "config1", "config2")]
    assert configs == ["0x100000023", "0xffffffffffffffff", "0x5"]


def test_a_parameter_must_be_given(sysroot, tmp_path):
    sysroot("cs")
    assert "asks needs a value for core" in refusal("--sysroot", tmp_path, "wide/asks/")


@pytest.mark.parametrize("event", ["reads", "imc/reads/", "uncore_imc/reads/", "uncore_i*/reads/"])
def test_a_name_means_every_instance(sysroot, event):
    found = [(each["type"], each["config"], each["scale"]) for each in sysroot(event)]
    assert found == [(30, "0x304", 0.5), (31, "0x304", 0.5)]


def test_hybrid_cores_each_get_the_event(sysroot):
    assert {event["event"]: event["config"] for event in sysroot("instructions:u")} == {
        "cpu_core/instructions/u": "0x400000001",
        "cpu_atom/instructions/u": "0xa00000001",
    }


def test_a_group_is_split_by_kind_of_core(sysroot):
    found = sysroot("{cycles,task-clock,instructions}")
    assert [event["leader"] for event in found] == [0, 0, 2, 2, 4]
    assert all(event["pmu"] == found[event["leader"]]["pmu"] for event in found)


@pytest.mark.parametrize(
    "event, message, column",
    [
        ("cpu/event=1,umask=0x141/", "0x141 does not fit umask of PMU cpu, which is 8 bits", 19),
        ("cpu/event=0x10000000000000000/", "up to 64 bits", 11),
        ("cpu/umask=1,umask=2/", "umask is given twice", 13),
        ("cpu/event=1,umaks=2/", "did you mean umask", 13),
        ("cpu/event=1", "closing '/'", 12),
        ("cpu/event=/", "expected a value", 11),
        ("cpuu/event=1/", "did you mean cpu", 1),
        ("cycles,,cs", "expected an event", 8),
        ("cycles,instrutcions", "did you mean instructions", 8),
        ("uops_issued.anny", "did you mean UOPS_ISSUED.ANY", 1),
        ("cycles:uz", "unknown modifier 'z'", 9),
        ("cycles:pppp", "highest precise level", 11),
        ("{cycles,cs", "closing '}'", 11),
        ("cycles}", "end of the list", 7),
        ("{cs,{cycles}}", "expected an event", 5),
        ("mem:0x10:rx", "r, w, rw or x", 11),
        ("mem:0x10:W", "r, w, rw or x", 10),
        ("cpu/event=c0/", "hex after 0x", 11),
        ("L1-icache-stores", "unknown event", 1),
        ("", "expected an event", 1),
    ],
)
def test_a_fault_points_at_its_column(event, message, column):
    lines = refusal("--cpu", "broadwell", event).splitlines()
    assert message in lines[0]
    assert lines[2] == " " * (column + 1) + f"^ column {column}"


def test_an_event_that_the_cpu_lacks_has_no_code():
    (found,) = encode("power7", "node-loads", status=2)
    assert (found["code"], found["supported"]) == (None, False)


def test_a_model_has_the_imports_that_its_machine_would(tmp_path):
    files = {
        "x86/mapfile.csv": "Family-model,Version,Filename,Type\nGenuineIntel-6-3D,v1,mine,core\n",
        "x86/mine/events.json": '[{"EventName": "MINE", "EventCode": "0x12"}]',
    }
    env = {"XDG_DATA_HOME": str(tmp_path / "home")}
    run("catalog", "import", write_tree(tmp_path / "tree", files), env=env)
    for cpu in ("broadwell", "GenuineIntel-6-3D"):
        found = encode(cpu, "MINE", "UOPS_ISSUED.ANY", env=env)
        assert [event["config"] for event in found] == ["0x12", "0x10e"]


def test_control_characters_stay_text():
    assert "\x1b" not in refusal("\x1b[2Jcycles")
    assert "\x1b" not in run("encode", "cs/name=\x1b[2J/").stdout


def test_perf_reads_our_spelling_as_the_same_attr(tmp_path):
    root = shared("machines/broadwell-ep-e5-2630v4")
    events = ["UOPS_ISSUED.STALL_CYCLES:u", "OFFCORE_RESPONSE.ALL_READS.LLC_HIT.HITM_OTHER_CORE"]
    events += ["uncore_imc_0/cas_count_read/", "dTLB-load-misses", "cpu/mem-loads/"]
    for found in run_json("encode", "--sysroot", root, *events):
        words = [tool("perf"), "stat", "-vv", "-e", found["perf"], "true"]
        log = execute(*words, env={"SYSFS_PATH": str(root / "sys")}, status=None).stderr
        attr = dict(re.findall(r"^  (?:\{ bp_addr, )?(\w+)(?: \})? +(\w+)", log, re.MULTILINE))
        for key in ("type", "config", "config1"):
            assert int(attr.get(key, "0"), 0) == int(str(found[key]), 0), (found["perf"], log)
