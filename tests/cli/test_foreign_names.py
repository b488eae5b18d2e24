"""libpfm4's and PAPI's spellings give what the same event gives in perf's syntax."""

import pytest
from kernel_tree import needs_kernel_tree
from support import run, run_json

KEYS = ("pmu", "type", "config", "config1", "exclude_user", "exclude_kernel", "precise_ip")


def encoded(event):
    (found,) = run_json("encode", "--cpu", "broadwell", event)
    return found


@pytest.mark.parametrize(
    "foreign, ours",
    [
        ("PAPI_TOT_CYC", "cycles"),
        ("papi_tot_ins:u", "instructions:u"),
        ("PAPI_L3_TCM", "r412e"),
        ("perf::PAGE-FAULTS", "page-faults"),
        ("perf::L1-DCACHE-LOAD-MISSES:k", "L1-dcache-load-misses:k"),
        ("PERF_COUNT_SW_PAGE_FAULTS_MAJ", "major-faults"),
        ("perf::PERF_COUNT_HW_CACHE_MISSES", "cache-misses"),
        ("perf::PERF_COUNT_HW_CACHE_DTLB:WRITE:MISS", "dTLB-store-misses"),
        ("perf_raw::r00c0", "rc0"),
        ("UNHALTED_CORE_CYCLES:u:k", "cycles:uk"),
        ("INST_RETIRED:ANY_P:k=0:precise=2", "INST_RETIRED.ANY_P:upp"),
        ("bdw::UOPS_ISSUED:ANY:c=1:i:u", "cpu/event=0xe,umask=1,cmask=1,inv/u"),
        ("bdw::UOPS_ISSUED:ANY:e=1:i=0:c=2:t=0:u=1:k=1", "cpu/event=0xe,umask=1,cmask=2,edge/"),
        ("perf_event:::perf::CYCLES:u", "cycles:u"),
        ("CPU_CLK_THREAD_UNHALTED:THREAD_P", "r3c"),
        ("0:1:u", "instructions:u"),
    ],
)
def test_a_foreign_name_is_the_same_event(foreign, ours):
    found, expected = encoded(foreign), encoded(ours)
    assert found["event"] == foreign
    assert [found[key] for key in KEYS] == [expected[key] for key in KEYS]


@pytest.mark.parametrize(
    "cpu, foreign, code",
    [
        ("skylakex", "PAPI_BR_CN", "0x1c4"),
        ("sapphirerapids", "PAPI_BR_CN", "0x11c4"),
        ("alderlake", "adl_glc::PAPI_BR_CN:u", "0x11c4"),
        ("amdzen3", "PAPI_BR_CN", "0xd1"),
        ("amdzen3", "amd64_fam19h_zen3::RETIRED_TAKEN_BRANCH_INSTRUCTIONS", "0xc4"),
        ("neoverse-n1", "PAPI_L2_DCM", "0x17"),
        ("skylakex", "skx::FP_ARITH:SCALAR_DOUBLE", "0x1c7"),
    ],
)
def test_each_cpu_has_its_own_event_for_a_name(cpu, foreign, code):
    needs_kernel_tree()
    assert [event["config"] for event in run_json("encode", "--cpu", cpu, foreign)] == [code]


def test_a_preset_that_is_only_near_says_so():
    assert "leaves out stores" in encoded("PAPI_TLB_DM")["note"]


@pytest.mark.parametrize(
    "event, words",
    [
        ("PAPI_FP_OPS", "no single event is known for PAPI_FP_OPS on broadwell"),
        ("PAPI_VEC_DP", "no single event"),
        ("bdx_unc_imc0::UNC_M_CAS_COUNT:RD", "has no equivalent"),
        ("L2_RQSTS:MISS:REFERENCES", "several unit masks"),
        ("INST_RETIRED:ANY_P:zz=1", "has no equivalent"),
        ("INST_RETIRED:ANY_P:c=many", "takes a number"),
        ("cycles:u=0:k=0:h=0", "every privilege level"),
        ("perf::sched:sched_switch", "tracepoint"),
    ],
)
def test_what_has_no_equivalent_is_refused(event, words):
    assert words in run("encode", "--cpu", "broadwell", event, status=2).stderr
