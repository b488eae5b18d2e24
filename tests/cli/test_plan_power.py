"""POWER's counter rules, against the verdicts of the real drivers and values from their source."""

import pytest
from kernel_tree import needs_kernel_tree
from support import FIXTURES, run, run_json, shared, write_tree

CPUS = ["power7", "power8", "power9", "power10"]
COUNTERS = ("both need PMC", "can use only PMC", "collide on a counter")
# What the reason must say, for each labelled cause.
REASONS = {
    "same-pmc": COUNTERS,
    "pmc1-4-full": COUNTERS,
    "more-than-6": COUNTERS,
    "l1qual": ("L1 cache select",),
    "l2sel": ("L2 select",),
    "l2l3": ("L2/L3 group select",),
    "l2l3-needs-pmc4": ("needs an L2/L3 event on PMC4",),
    "l2l3-with-alternatives": ("use of PMC4",),
    "sample": ("sample mode",),
    "thresh": ("threshold",),
    "fab": ("fabric match",),
    "radix": ("radix scope",),
    "invalid-event": ("reserved", "thresh_cmp", "cache_sel", "counts only"),
}


@pytest.fixture(params=["sample", "all"])
def table(request):
    folder = FIXTURES / "groups" if request.param == "sample" else shared("groups")

    def read(kind, cpu):
        return [row.split("\t") for row in (folder / kind / f"{cpu}.tsv").read_text().splitlines()]

    return read


def check_all(tmp_path, cpu, mode, groups):
    (tmp_path / "groups").write_text("".join(f"{group}\n" for group in groups))
    options = ["--per-cpu"] if mode == "per-cpu" else []
    result = run(
        "plan", "--cpu", cpu, "--check", "--batch", tmp_path / "groups", *options, status=None
    )
    lines = result.stdout.splitlines()
    assert len(lines) == len(groups) > 0, result.stderr
    return lines


def check(cpu, events, *options):
    return run("plan", "--cpu", cpu, "--check", "-e", events, *options, status=None).stdout.strip()


def only_group(events, *options):
    (group,) = run_json("plan", "-e", events, *options)["groups"]
    return group


def registers_of(group):
    return {name: int(value, 16) for name, value in group["registers"].items()}


def raw(codes):
    return codes.replace("0x", "r")


@pytest.mark.parametrize("spelling", ["codes", "names"])
@pytest.mark.parametrize("mode", ["per-task", "per-cpu", "singles"])
@pytest.mark.parametrize("cpu", CPUS)
def test_verdicts_are_the_drivers(tmp_path, table, cpu, mode, spelling):
    if spelling == "codes":
        cases = [(verdict, raw(codes)) for verdict, codes, _ in table(mode, cpu)]
    else:
        needs_kernel_tree()
        cases = [(verdict, names) for verdict, _, names in table(mode, cpu) if "+" not in names]
    lines = check_all(tmp_path, cpu, mode, [group for _, group in cases])
    starts = {"accept": "fits", "refuse": "conflict: "}
    wrong = [
        (group, line)
        for (verdict, group), line in zip(cases, lines)
        if not line.startswith(starts[verdict])
    ]
    assert wrong == []


@pytest.mark.parametrize("mode, column", [("per-task", 0), ("per-cpu", 2)])
@pytest.mark.parametrize("cpu", CPUS)
def test_the_refused_event_and_its_cause(tmp_path, table, cpu, mode, column):
    refused = [
        (raw(row[4]).split(",")[: int(row[column]) + 1], row[column + 1])
        for row in table("causes", cpu)
        if row[column] != "-"
    ]
    before = [",".join(events[:-1]) for events, _ in refused if len(events) > 1]
    assert set(check_all(tmp_path, cpu, mode, before)) == {"fits"}

    lines = check_all(tmp_path, cpu, mode, [",".join(events) for events, _ in refused])
    assert all(line.startswith("conflict: ") for line in lines)
    # A group can break two rules at once, and then the label and the reason may name one each.
    other = [
        (cause, line)
        for (_, cause), line in zip(refused, lines)
        if not any(words in line for words in REASONS[cause])
    ]
    assert len(other) <= 3, other


@pytest.mark.parametrize(
    "cpu, events, counters, registers",
    [
        ("power7", "r1e,r2,rc880,r400f0", "1234", (0xC000, 0x00C000021E0280F0, 0x60000000)),
        ("power7", "r16382", "1", (0x8000, 0x6000600082000000, 0x60000000)),
        ("power7", "r1003c:k", "1", (0x20008001, 0x3C000000, 0x60000001)),
        ("power7", "r2003c:u", "2", (0x40004001, 0x3C0000, 0x60000000)),
        ("power8", "r40130", "4", (0x4010, 0x30, 0, 0x40000000001)),
        ("power8", "r10401e0", "4", (0x4010, 0xE0, 0, 0x40000000003)),
        ("power8", "r600f4:u", "6", (0x4000, 0, 0x41000, 0x40000000000)),
        ("power8", "r2100030056", "3", (0x4010, 0x21000005600, 0, 0x40000000000)),
        ("power9", "r2c84e", "2", (0x4010, 0x0C000020004E0000, 0, 0x80000000000)),
        ("power9", "r1e,r34340401e0", "14", (0xC010, 0x1E0000E0, 0, 0x13451)),
        # The driver adds C56RUN (0x100) to the MMCR0 that it shares with POWER9.
        ("power10", "r35340401e0", "4", (0x4310, 0xE0, 0, 0, 0x2000013551)),
        ("power10", "r10000046080", "4", (0x4310, 0x6000000000080, 8, 0, 0x82000000000)),
        (
            "power10",
            "r3f00000001c040",
            "1",
            (0x8310, 0xC000000040000000, 0, 0x1F8 << 49, 0x82000000000),
        ),
        (
            "power10",
            "cpu/event=0x35340401e0,thresh_cmp=1000/",
            "4",
            (0x4310, 0xE0, 0, 0, 0x1FA << 45 | 0x2000013551),
        ),
    ],
)
def test_registers(cpu, events, counters, registers):
    group = only_group(f"{{{events}}}", "--cpu", cpu)
    names = [f"mmcr{number}" for number in range(len(registers) - 1)] + ["mmcra"]
    assert [event["counter"] for event in group["events"]] == [f"PMC{n}" for n in counters]
    assert registers_of(group) == dict(zip(names, registers))


@pytest.mark.parametrize("platform, mmcr2", [("pSeries", 1 << 63 | 1 << 57), ("PowerNV", 1 << 57)])
def test_on_bare_metal_the_kernel_is_the_hypervisor(tmp_path, platform, mmcr2):
    cpuinfo = f"processor: 0\ncpu: POWER8\nrevision: 2.0 (pvr 004d 0200)\n\nplatform: {platform}\n"
    write_tree(tmp_path, {"proc/cpuinfo": cpuinfo})
    assert registers_of(only_group("r1e:u", "--sysroot", tmp_path))["mmcr2"] == mmcr2


THRESHOLDS = "cpu/event=0x200100f0,thresh_cmp={}/,cpu/event=0x200200f0,thresh_cmp={}/"


@pytest.mark.parametrize(
    "cpu, events, words",
    [
        ("power7", "cycles:u,instructions", "excluded privilege levels"),
        ("power8", "cycles:u,instructions", "fits"),
        ("power7", "r10001e", "fits"),
        # 0x20040 can move to PMC1 with any stray bit but the highest.
        ("power7", "r200f0,r4000000000020040", "fits"),
        ("power7", "r200f0,r8000000000020040", "both need PMC2"),
        ("power7", "r8000000000030048,r300f0", "both need PMC3"),
        ("power7", "r8000000000020040,r20040", "fits"),
        ("power7", "r200f0,r40000000000200f2", "both need PMC2"),
        ("power8", "r400000000001e", "no bits 9, 10 or 50-59"),
        ("power8", "r50002", "PMC5 counts only 0x500fa"),
        ("power9", "r7001e", "above PMC6"),
        ("power9", "r46088,r36088", "fits"),
        ("power9", "r36088,r46088", "needs an L2/L3 event on PMC4"),
        ("power9", "r3e054,r36088", "fits"),
        ("power10", THRESHOLDS.format(1000, 1003), "fits"),
        ("power10", THRESHOLDS.format(1000, 1004), "threshold compare value"),
        ("power8", "r80000000000100f0:De,r80000000000200f0", "fits"),
        ("power8", "r80000000000100f0", "pinned and exclusive"),
        ("power8", "r80000000000100f0:De,r200f0", "event-based branch bit"),
        ("power8", "r800000000000001e:De", "must name its counter"),
        ("power8", "r40000000000100f0", "needs an event-based branch"),
        ("power8", "rc0000000000100f0:De,rd0000000000200f0", "branch history filter"),
        ("power8", "cpu/config=0x80000000000100f0,period=1000/De", "cannot sample"),
        ("power7", "cpu/event=0x1e,branch_type=any/", "keeps no branch history"),
        ("power9", "cpu/event=0x1e,branch_type=any_call/", "fits"),
        ("power9", "cpu/event=0x1e,branch_type=cond/", "no such filter"),
        ("power10", "cpu/event=0x1e,branch_type=cond/", "fits"),
    ],
)
def test_rules_from_the_source(cpu, events, words):
    line = check(cpu, events)
    assert line == "fits" if words == "fits" else line.startswith("conflict: ") and words in line


def test_event_based_branches_count_only_per_task():
    assert "only per task" in check("power8", "r80000000000100f0:De", "--per-cpu")


def test_sampled_branches_turn_the_history_on():
    group = only_group("cpu/event=0x1e,branch_type=cond/", "--cpu", "power10")
    assert registers_of(group)["mmcra"] == 2 << 42 | 3 << 30


def test_power9_plan_opens_a_companion_on_pmc4_first():
    events = only_group("r36088", "--cpu", "power9")["events"]
    assert [(event["counter"], event["code"]) for event in events] == [
        ("PMC4", "0x46088"),
        ("PMC3", "0x36088"),
    ]


def test_an_event_based_branch_on_power9_still_needs_pmc4_for_l2():
    arguments = ["plan", "--cpu", "power9", "--check", "-e"]
    assert "on PMC4" in run(*arguments, "r80000000000368b4:De", status=1).stdout
    assert run(*arguments, "r80000000000468b4:De,r80000000000368b4").stdout == "fits\n"
