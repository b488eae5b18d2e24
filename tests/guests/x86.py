"""Intel's and AMD's drivers on the software PMU in kernels/x86, and the values that it gives."""

from guest import Machine, boot
from x86_models import MODELS

SETTINGS = "/sys/module/soft_step/parameters"


def boot_x86(name, commands, files=None, boot_options=""):
    model = MODELS[name]
    # With old microcode or an unknown stepping, Sandy Bridge's driver turns PEBS off.
    intel = "Icelake-Server,level=0x20,ucode-rev=0x100000000000"
    cpu = intel if model.fixed else "EPYC-Milan,xlevel=0x80000022"
    emulator = (
        f"qemu-system-x86_64 -cpu {cpu},model={model.number},stepping={model.stepping},-hypervisor"
    )
    # With -icount, time passes by instructions, so a busy host changes no result.
    emulator += f" -smp 2,threads={1 + model.smt} -icount shift=2,sleep=off"
    numbers = f"{model.version},{model.general},{model.fixed},{model.capabilities:x}"
    options = f"tsc=reliable nmi_watchdog=0 soft_pmu={numbers},{model.hybrid:d}"
    machine = Machine("x86", emulator, "ttyS0", "x86", f"{options} {boot_options}")
    return boot(name, commands, files, machine)


def rate(code):
    """Of most events, in a cycle. Instructions have 2, or 0.5 on a small core, and slots 6."""
    return (1 + ((code & 0xFF) + (code >> 8)) % 64) / 256


def stepping(command, **settings):
    """Runs a command while the PMU follows real instructions: see kernels/x86/soft_step.c."""
    return with_settings(command, **settings, on=1)


def with_settings(command, **settings):
    writes = [f"echo {value} >{SETTINGS}/{name}" for name, value in settings.items()]
    undo = "; ".join(f"echo 0 >{SETTINGS}/{name}" for name in settings)
    return "\n".join([f"trap '{undo}' EXIT", *writes, command])


def with_watchdog(command):
    switch = "echo {} >/proc/sys/kernel/nmi_watchdog"
    return f"{switch.format(1)}; trap '{switch.format(0)}' EXIT; {command}"
