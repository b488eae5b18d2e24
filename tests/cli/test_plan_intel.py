"""Intel's counter rules. The expected values come from the driver's source, not from hardware."""

import pytest
from kernel_tree import needs_kernel_tree
from plan_checks import assert_verdict, counters, only_group, plan_text, registers, repeated
from support import run, run_json, shared


@pytest.fixture(autouse=True)
def named_models():
    needs_kernel_tree()


def offcore(*values):
    return ",".join(f"cpu/event=0xb7,umask=1,offcore_rsp={value}/" for value in values)


PENDING = "{L1D_PEND_MISS.PENDING,CYCLE_ACTIVITY.STALLS_L1D_PENDING}"
LATENCY = "cpu/event=0xcd,umask=1,ldlat=%d/"
BRANCHES = "cpu/event=0xc4,branch_type=%s/"


@pytest.mark.parametrize(
    "cpu, events, options, reason",
    [
        ("broadwell", PENDING, "", "both need counter 2"),
        ("broadwell", "cycles,instructions,ref-cycles," + repeated("rc4", 4), "", None),
        ("broadwell", repeated("rc4", 5), "", "need 5 counters"),
        ("broadwell", repeated("rc4", 8), "--smt off", None),
        ("broadwell", repeated("r1d1", 5), "--smt off", "need 5 counters"),
        ("broadwell", repeated("r1d3", 5), "--smt off", None),
        ("broadwell", repeated("r1d3", 5), "--smt off --rules vendor", "need 5 counters"),
        ("broadwell", "ref-cycles,ref-cycles", "", "both need fixed counter 2"),
        ("broadwell", "cycles," + repeated("rc4", 4), "--watchdog on", "watchdog"),
        ("broadwell", "r148,r4a3", "", None),
        ("broadwell", "r148,r4a3", "--rules original", "both need counter 2"),
        ("broadwell", "r1cd,r1cd", "", None),
        ("broadwell", "r1cd,r1cd", "--rules vendor", "counter 3"),
        ("haswell", "r1cd,r1cd", "--smt off", "both need counter 3"),
        ("broadwell", "cycles:ppp,r1c0:p", "", "both need counter 1"),
        ("goldmontplus", offcore(0x10001, 0x10002) + "pp", "", None),
        ("goldmontplus", offcore(0x10001, 0x10001) + "ppp", "", None),
        ("goldmontplus", offcore(0x10001, 0x10002) + "ppp", "", "does not reserve"),
        ("snowridgex", offcore(0x10001, 0x10002) + "ppp", "", None),
        ("snowridgex", offcore(0x10001, 0x10002, 0x10004) + "ppp", "", "which hold 2"),
        ("broadwell", "cycles:pp,r1c0:p", "", None),
        ("broadwell", "cpu/event=0xc4,cmask=1/p", "", "no counter can sample it"),
        ("broadwell", "cpu/event=0xc0,umask=1,period=100/", "", "at least 128"),
        ("broadwell", "cycles-ct,r148", "", "both need counter 2"),
        ("broadwell", offcore(1, 2, 1), "", None),
        ("broadwell", offcore(1, 2, 4), "", "offcore response registers"),
        ("nehalemep", offcore(1, 2), "", "offcore response register"),
        ("broadwell", f"{LATENCY % 4},{LATENCY % 8}", "", "load latency register"),
        ("broadwell", f"{BRANCHES % 'any'},{BRANCHES % 'any'}", "", None),
        ("broadwell", f"{BRANCHES % 'any'},{BRANCHES % 'cond'}", "", "LBR filter"),
        ("haswell", "cycles,instructions,r81d0,rc4", "", None),
        ("haswell", "r81d0,rc4,rc5", "", "limit of 2 general counters"),
        ("haswell", "r81d0,rc4,rc5", "--smt off", None),
        ("broadwell", "r81d0,rc4,rc5", "", None),
        ("skylake", repeated("branches", 8), "--smt off", None),
        ("skylake", repeated("r1d1", 5), "--smt off", "need 5 counters"),
        ("skylake", "FRONTEND_RETIRED.DSB_MISS,FRONTEND_RETIRED.L2_MISS", "", "frontend register"),
        ("icelake", repeated("L1D.REPLACEMENT", 5), "", "need 5 counters"),
        ("icelake", repeated("r151", 5), "", "need 5 counters"),
        ("icelake", "slots,topdown-retiring,topdown-be-bound," + repeated("rc4", 8), "", None),
        ("icelake", "cycles,slots,topdown-retiring", "", "needs the slots event"),
        ("sapphirerapids", "mem-loads:pp", "", "needs mem-loads-aux"),
        ("sapphirerapids", "mem-loads-aux,mem-loads:pp", "", None),
        ("graniterapids", "mem-loads:pp", "", None),
        ("alderlake", repeated("cpu_core/event=0xc4/", 7), "", None),
        ("alderlake", repeated("cpu_atom/event=0xc4/", 7), "", "need 7 counters"),
        ("broadwellx", repeated("UNC_M_CAS_COUNT.RD", 4), "", None),
        ("broadwellx", repeated("UNC_M_CAS_COUNT.RD", 5), "", "need 5 counters"),
        ("broadwellx", "LLC_MISSES.DATA_READ,LLC_MISSES.UNCACHEABLE", "", "filter's opcode"),
        ("skylakex", repeated("UNC_CHA_TOR_OCCUPANCY.IA", 2), "", "both need counter 0"),
    ],
)
def test_verdict(cpu, events, options, reason):
    assert_verdict(cpu, events, options, reason)


def test_fixed_counters_are_preferred():
    group = only_group("broadwell", "{instructions,cycles:u,branches:k}")
    assert counters(group) == ["fixed counter 0", "fixed counter 1", "counter 0"]
    assert registers(group) == {"fixed_ctrl": 0xAB, "evtsel0": 0x5200C4}


def test_second_offcore_value_moves_to_the_other_register():
    assert registers(only_group("broadwell", "{%s}" % offcore(1, 2))) == {
        "evtsel0": 0x5301B7,
        "evtsel1": 0x5301BB,
        "offcore_rsp0": 1,
        "offcore_rsp1": 2,
    }


def test_precise_loads_enable_latency_and_no_interrupt():
    assert registers(only_group("broadwell", "mem-loads:pp")) == {
        "evtsel0": 0x4301CD,
        "ldlat": 3,
        "pebs_enable": 0x100000001,
    }


def test_call_stack_mode():
    group = only_group("broadwell", "cpu/event=0x3c,call-graph=lbr/u")
    assert registers(group)["lbr_select"] == 0x3C5


def test_topdown_gets_its_leader():
    group = only_group("icelake", "topdown-retiring")
    assert counters(group) == ["fixed counter 3", "retiring metric"]


@pytest.mark.parametrize(
    "cpu, rules, words",
    [
        ("broadwell", "current", "tables of Linux 6.12"),
        ("broadwell", "original", "table of 2015"),
        ("broadwell", "vendor", "and TakenAlone"),
        ("skylake", "original", "no original rules"),
    ],
)
def test_plan_names_its_rules(cpu, rules, words):
    assert words in plan_text(cpu, "cycles", "--rules", rules)


@pytest.mark.parametrize("imported", [False, True])
def test_vendor_rules_built_in_and_from_intels_own_files(imported):
    if imported:
        run("catalog", "import", shared("vendor-json/intel-perfmon"))
    offcore = "OFFCORE_RESPONSE.ALL_DATA_RD.L3_HIT.ANY_SNOOP"
    assert_verdict("broadwell", repeated(offcore, 5), "--smt off", None)
    assert_verdict("broadwell", repeated(offcore, 5), "--smt off --rules vendor", "counter")
    loads = "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4"
    assert_verdict("broadwell", f"{loads},branches", "", None)
    assert_verdict("broadwell", f"{loads},branches", "--rules vendor", "TakenAlone")
    assert_verdict("broadwell", f"cycles,{loads}", "--rules vendor", None)
    assert_verdict("broadwell", repeated("branches", 8), "--rules vendor --smt off", None)


def test_knights_landing_values_go_to_the_register_that_holds_them():
    names = ("DEMAND_RFO.DDR", "PARTIAL_WRITES.MCDRAM", "FULL_STREAMING_STORES.ANY_RESPONSE")
    either, second, also_second = (f"OFFCORE_RESPONSE.{name}" for name in names)
    encoded = run_json("encode", "--cpu", "knightslanding", either, second, also_second)
    assert [int(event["config"], 16) for event in encoded] == [0x1B7, 0x2B7, 0x2B7]
    assert_verdict("knightslanding", f"{either},{second}", "", None)
    assert_verdict("knightslanding", f"{second},{also_second}", "", "second offcore response")
    # Linux takes bit 4 in neither register, and a code that the user gives is left alone.
    assert_verdict("knightslanding", "OFFCORE_RESPONSE.ANY_READ.DDR", "", "no bits 0x10 ")
    assert_verdict("knightslanding", offcore(0x10100), "", "no bits 0x100 ")
