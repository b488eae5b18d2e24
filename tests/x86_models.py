"""The x86 CPUs that the software PMU in guests/kernels/x86 can be, and their drivers' verdicts."""

from dataclasses import dataclass

from support import run

# PERF_CAPABILITIES: the formats of branch records and of PEBS, and from Ice Lake on, topdown.
HASWELL, SKYLAKE, ICE_LAKE, COVE, MONT = 0x32C4, 0x33C5, 0xF4C7, 0xF4FF, 0x74FF


@dataclass(frozen=True)
class Model:
    catalog_name: str
    number: int  # CPUID's model.
    version: int
    general: int
    fixed: int = 0  # AMD has none.
    capabilities: int = 0
    smt: bool = False
    hybrid: bool = False  # CPU 0 is a large core and CPU 1 a small one.
    stepping: int = 0


MODELS = {
    "nehalem": Model("nehalemep", 26, 3, 4, 3, 0x1C3, smt=True),
    "westmere": Model("westmereep-dp", 44, 3, 4, 3, 0x1C3, smt=True),
    "sandybridge-no-smt": Model("sandybridge", 42, 3, 8, 3, 0x31C3, stepping=7),
    "ivybridge-no-smt": Model("ivybridge", 58, 3, 8, 3, 0x31C3),
    "haswell-no-smt": Model("haswellx", 63, 3, 8, 3, HASWELL),
    "broadwell": Model("broadwellx", 79, 3, 4, 3, HASWELL + 1, smt=True),
    "broadwell-no-smt": Model("broadwellx", 79, 3, 8, 3, HASWELL + 1),
    "skylake": Model("skylakex", 85, 4, 4, 3, SKYLAKE, smt=True),
    "skylake-no-smt": Model("skylake", 94, 4, 8, 3, SKYLAKE),
    "icelake": Model("icelakex", 106, 5, 8, 4, ICE_LAKE),
    "sapphirerapids": Model("sapphirerapids", 143, 5, 8, 4, COVE),
    "graniterapids": Model("graniterapids", 173, 5, 8, 4, COVE),
    "alderlake": Model("alderlake", 151, 5, 6, 3, MONT, hybrid=True),
    "silvermont": Model("silvermont", 55, 3, 2, 3, 0x22C1),
    "goldmont": Model("goldmont", 92, 4, 4, 3, 0x33C6),
    "goldmontplus": Model("goldmontplus", 122, 4, 4, 3, 0x33C7),
    "tremont": Model("snowridgex", 134, 5, 4, 3, 0x74C7),
    "gracemont": Model("alderlaken", 190, 5, 6, 3, MONT),
    "sierraforest": Model("sierraforest", 175, 5, 8, 3, MONT),
    "zen3": Model("amdzen3", 1, 1, 6),
    "zen4": Model("amdzen4", 17, 2, 6),
}


def wrong_verdicts(name, groups, verdicts):
    """There must be enough groups of either kind for agreement to mean something."""
    model = MODELS[name]
    words = ("--cpu", model.catalog_name, "--smt", "on" if model.smt else "off")
    batch = "".join(f"{group}\n" for group in groups)
    plan = run("plan", *words, "--check", "--batch", "/dev/stdin", input=batch, status=1)
    answers = plan.stdout.splitlines()
    assert len(answers) == len(verdicts) == len(groups)
    assert 0.1 < verdicts.count("runs") / len(groups) < 0.9
    return [
        f"{group}: the driver: {real}; plan: {predicted}"
        for group, real, predicted in zip(groups, verdicts, answers)
        if not predicted.startswith("fits" if real == "runs" else "conflict: ")
    ]
