"""Generic events on Arm's two kinds of core, whose drivers are imitated: QEMU has only one kind."""

import errno

from counting import FakeMachine, fake_event, needs_counters, value
from support import write_tree

pytestmark = needs_counters
LITTLE, BIG = 8, 9
INSTRUCTIONS, INST_RETIRED = 1, 0x08


def big_little(root, events):
    aliases = {"events/inst_retired": "event=0x08", "events/cpu_cycles": "event=0x11"}
    pmus = {
        "armv8_cortex_a53": {"type": LITTLE, "cpus": "0-1", **aliases},
        "armv8_cortex_a72": {"type": BIG, "cpus": "2-3", **aliases},
    }
    codes = [fake_event(type, INST_RETIRED, (type, 1000, 500)) for type in (LITTLE, BIG)]
    machine = FakeMachine(root, pmus, [*events, *codes], "0x00000000410fd034")
    core = (
        "processor: {}\nCPU implementer: 0x41\nCPU variant: 0x0\nCPU part: {}\nCPU revision: 0\n\n"
    )
    cpuinfo = "".join(core.format(cpu, "0xd03" if cpu < 2 else "0xd08") for cpu in range(4))
    write_tree(root, {"proc/cpuinfo": cpuinfo})
    del machine.env["PERF_CPUID"]
    return machine


def test_a_kernel_that_refuses_the_extended_type_gets_each_pmus_own_code(tmp_path):
    rows = big_little(tmp_path, []).rows("-e", "instructions", "true")
    assert [(row["event"], value(row)) for row in rows] == [
        ("armv8_cortex_a53/instructions/", LITTLE),
        ("armv8_cortex_a72/instructions/", BIG),
    ]


def test_a_newer_kernels_refusal_stands(tmp_path):
    cycles = [fake_event(0, type << 32, (1, 1, 1)) for type in (LITTLE, BIG)]
    refused = fake_event(0, LITTLE << 32 | INSTRUCTIONS, errno=errno.ENOENT)
    rows = big_little(tmp_path, [*cycles, refused]).rows("-e", "instructions", "true")
    assert [row["counter-value"] for row in rows] == ["<not supported>"] * 2
