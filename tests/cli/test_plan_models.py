"""Planning for CPUs that are known only by name."""

import pytest
from kernel_tree import needs_kernel_tree
from plan_checks import assert_verdict, only_group, plan_text, verdict
from support import run, run_json


@pytest.mark.parametrize(
    "cpu, event, config",
    [
        ("broadwell", "msr/smi/", 4),
        ("broadwell", "power/energy-gpu/", 4),
        ("broadwell", "cstate_core/c7-residency/", 3),
        ("broadwellx", "cstate_pkg/c6-residency/", 2),
        ("broadwellx", "power/energy-gpu/", None),
        ("broadwell", "msr/pperf/", None),
        ("power8", "msr/tsc/", None),
    ],
)
def test_a_model_has_the_meters_of_its_drivers(cpu, event, config):
    if config is None:
        run("encode", "--cpu", cpu, event, status=2)
    else:
        assert int(run_json("encode", "--cpu", cpu, event)[0]["config"], 0) == config


def test_meters_do_not_compete_but_only_msr_joins_a_core_group():
    energy = "power/energy-pkg/,power/energy-ram/"
    assert only_group("broadwell", energy)["coverage"] == only_group("broadwell", "r1")["coverage"]
    assert_verdict("broadwell", "cycles,msr/tsc/", "", None)
    assert verdict("broadwell", "cycles,power/energy-pkg/").startswith("conflict")


@pytest.mark.parametrize("name", ["tma_info_system_core_frequency", "C6_Pkg_Residency"])
def test_a_metric_is_planned_though_the_clock_rate_is_unknown(name):
    needs_kernel_tree()
    plan = run_json("plan", "--cpu", "broadwell", "-M", name)
    assert plan["groups"] and not plan["metrics"][0]["unavailable"]


def test_a_metric_that_fits_stays_together_whatever_its_vendor_says():
    needs_kernel_tree()
    metrics = run_json("plan", "--cpu", "broadwell", "--smt", "off", "-M", "all", status=None)
    (marked,) = [metric for metric in metrics["metrics"] if metric["name"] == "tma_dram_bound"]
    assert marked["together"] and len(marked["groups"]) == 1


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_batch_saved_by_a_spreadsheet(tmp_path, end):
    rows = ['"cpu/event=0x48,umask=1/",branches,', '"cpu/event=0x48,umask=1/","r8a3"', "nothing"]
    (tmp_path / "groups.csv").write_bytes(end.join(rows).encode())
    result = run("plan", "--cpu", "broadwell", "--batch", tmp_path / "groups.csv", status=2)
    assert [line.split(":")[0] for line in result.stdout.splitlines()] == ["fits", "conflict"]
    assert "groups.csv:3" in result.stderr


@pytest.mark.parametrize("event", ["msr/tsc/u", "UNC_C_CLOCKTICKS:k", "power/energy-pkg/u"])
def test_x86_pmus_beside_the_core_take_no_privilege_levels(event):
    assert_verdict("broadwellx", event, "", "takes no u")
    assert "takes no u" in run("plan", "--cpu", "broadwellx", "-e", event, status=1).stdout


def test_slots_must_lead_even_a_software_event():
    needs_kernel_tree()
    assert_verdict("icelake", "faults,slots,topdown-retiring", "", "leader")
    assert_verdict("icelake", "slots,faults,topdown-retiring", "", None)


def test_one_instance_of_a_modelled_unit_keeps_its_name():
    assert "{cbox_0/event=0x0/}" in plan_text("broadwellx", "cbox_0/event=0/")
    run("encode", "--cpu", "broadwellx", "cpu_0/event=0x3c/", status=2)
