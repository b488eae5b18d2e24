"""`plan` itself. Each family's rules have a file of their own."""

import shlex

import pytest
from kernel_tree import needs_kernel_tree
from support import run, run_json

BOTH_ON_COUNTER_2 = "L1D_PEND_MISS.PENDING,CYCLE_ACTIVITY.STALLS_L1D_PENDING"


def plan(cpu, *arguments, **options):
    return run_json("plan", "--cpu", cpu, *arguments, **options)


def names(result):
    return [[event["event"] for event in group["events"]] for group in result["groups"]]


def core_events(cpu):
    listed = run_json("list", "--cpu", cpu, "pmu")
    return [event["name"] for event in listed if event["pmu"] == "cpu"]


def check_batch(cpu, text, **options):
    return run("plan", "--cpu", cpu, "--check", "--batch", "-", input=text, **options)


def test_events_that_collide_go_to_different_groups():
    result = plan("broadwell", "-e", f"{BOTH_ON_COUNTER_2},cycles,task-clock")
    assert sorted(map(len, names(result))) == [1, 2]
    assert result["proven"]
    assert [group["coverage"] for group in result["groups"]] == [0.5, 0.5]
    assert result["ungrouped"] == [{"event": "task-clock", "needs_counter": False}]


@pytest.mark.parametrize("cpu", ["power7", "power8", "broadwell"])
def test_a_plan_of_every_event_holds_each_once_and_each_group_fits(cpu):
    events = core_events(cpu)
    result = plan(cpu, "-e", ",".join(events))
    assert sorted(name for group in names(result) for name in group) == sorted(events)
    assert result["pmus"][0]["lower_bound"] <= len(result["groups"])
    verdicts = check_batch(cpu, "\n".join(",".join(group) for group in names(result))).stdout
    assert verdicts == "fits\n" * len(result["groups"])


def test_braces_stay_together():
    result = plan("power8", "-e", "r100f8,{r10068,task-clock,r400f6},r4000a")
    assert sorted(names(result)) == [["r10068", "task-clock", "r400f6"], ["r100f8", "r4000a"]]


def test_braces_that_do_not_fit_are_a_conflict_unless_weak():
    result = plan("broadwell", "-e", f"{{cycles,{BOTH_ON_COUNTER_2}}}", status=1)
    (conflict,) = result["conflicts"]
    assert conflict["split"] and "cycles" not in conflict["reason"]
    assert len(result["groups"]) == 2
    assert plan("broadwell", "-e", f"{{{BOTH_ON_COUNTER_2}}}:W")["conflicts"] == []


def test_a_pinned_event_takes_its_counter_from_every_group():
    pinned, other = BOTH_ON_COUNTER_2.split(",")
    result = plan("broadwell", "-e", f"{other},cycles,{pinned}:D", status=1)
    assert names(result) == [[f"{pinned}:D"], ["cycles"]]
    assert "both need counter 2" in result["conflicts"][0]["reason"]


def test_an_alternative_is_shown():
    text = run("plan", "--cpu", "power8", "-e", "r4000a,r400f6").stdout
    assert "0x1e054, an alternative to 0x4000a" in text
    assert "proven to be the fewest" in text


def test_the_perf_line_holds_the_same_groups_and_codes():
    events = f"{BOTH_ON_COUNTER_2},cycles:u,{{cs,faults}}"
    words = shlex.split(run("plan", "--cpu", "broadwell", "-e", events).stdout.splitlines()[-1])
    assert words[:3] == ["perf", "stat", "-e"]
    encoded = run_json("encode", "--cpu", "broadwell", words[3])
    planned = [event for group in plan("broadwell", events)["groups"] for event in group["events"]]
    assert [event["code"] for event in encoded[:3]] == [event["code"] for event in planned]
    assert len({event["leader"] for event in encoded}) == 3


def test_a_metrics_events_stay_together():
    needs_kernel_tree()
    result = plan("broadwell", "-M", "tma_frontend_bound,tma_retiring,ipc")
    assert result["metrics"] and all(metric["together"] for metric in result["metrics"])
    assert all(len(metric["groups"]) == 1 for metric in result["metrics"])


@pytest.mark.parametrize(
    "text",
    [
        "cycles,instructions\nr100f8,r10068\n",
        "\ufeff{cycles,instructions}\r\n\r\n# a comment\r\n{r100f8, r10068}",
        "CYCLES;INSTRUCTIONS;;\n;;;\nr100f8\tr10068\n",
        '"cycles,instructions"\n"r100f8","r10068",\n',
    ],
)
def test_a_batch_as_people_save_it(text):
    lines = check_batch("power8", text, status=1).stdout.splitlines()
    assert lines == ["fits", "conflict: r100f8 and r10068 both need PMC1"]


def test_a_fault_in_a_batch_names_its_line():
    assert "-:3: unknown event 'cylces'" in check_batch("power8", "cs\n\ncylces", status=2).stderr
    assert "holds no group" in check_batch("power8", "\n", status=2).stderr


def test_two_pmus_cannot_share_a_group():
    arguments = ["--check", "-e", "cycles,uncore_imc/event=4/"]
    (result,) = plan("broadwellx", *arguments, status=1)
    assert result["verdict"] == "conflict" and "one PMU" in result["reason"]


def test_no_rules_give_no_verdict(tmp_path):
    (tmp_path / "proc").mkdir()
    output = run("plan", "--sysroot", tmp_path, "--check", "-e", "cycles", status=3).stdout
    assert output.startswith("unknown: ")


def test_a_bad_option_value_lists_the_good_ones():
    message = run("plan", "-e", "cs", "--rules", "new", status=2).stderr
    assert "current, original or vendor" in message
