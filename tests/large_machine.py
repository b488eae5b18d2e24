"""A made-up copy of a large Sapphire Rapids server's /proc and /sys."""

from support import write_tree

PMUS = "sys/bus/event_source/devices"
CPUS = "sys/devices/system/cpu"
CPUINFO = "processor : {}\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : 143\nstepping : 8\n\n"
FORMATS = {
    "event": "config:0-7",
    "umask": "config:8-15,32-57",
    "edge": "config:18",
    "thresh": "config:24-31",
    "ch_mask": "config1:0-11",
    "fc_mask": "config1:12-14",
}


def write_large_machine(root, cpus, units):
    """Two sockets, two threads to a core, and `units` instances of each kind of uncore PMU."""
    files = {
        "proc/cpuinfo": "".join(CPUINFO.format(cpu) for cpu in range(cpus)),
        f"{CPUS}/online": f"0-{cpus - 1}",
        f"{PMUS}/cpu/type": "4",
    }
    for cpu in range(cpus):
        files[f"{CPUS}/cpu{cpu}/topology/physical_package_id"] = str(cpu * 2 // cpus)
        files[f"{CPUS}/cpu{cpu}/topology/thread_siblings_list"] = f"{cpu & ~1}-{cpu | 1}"
    names = [f"uncore_{kind}_{n}" for kind in ("cha", "imc", "iio", "upi") for n in range(units)]
    for number, name in enumerate(names, 10):
        files[f"{PMUS}/{name}/type"] = str(number)
        files[f"{PMUS}/{name}/cpumask"] = f"0,{cpus // 2}"
        files[f"{PMUS}/{name}/events/ticks"] = "event=0x1"
        files.update({f"{PMUS}/{name}/format/{key}": bits for key, bits in FORMATS.items()})
    return write_tree(root, files)
