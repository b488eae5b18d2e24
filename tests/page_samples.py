"""Synthetic recordings for the tests of pages."""

from perfdata_builder import ADDR, BASIC, CPU, DATA_SRC, RAW_EVENT, WEIGHT, Event, Recording

HOSTILE = "</script><img/src=x/onerror=alert(1)><!--&amp;\u2028\u2029\u2026"
PROFILE = {"main;parse;read": 50, "main;draw;read": 30, "main;draw": 15, "idle": 5}

LOAD, STORE, HIT, HITM = 2, 4, 2 << 5, 0x10 << 19
L1, L3, RAM = 0x08 << 5, 0x40 << 5, 0x80 << 5


def on_chip_loads(folder):
    """Of POWER10: three loads from another core's L2 for each one from the core's own."""
    event = Event("mem-loads", RAW_EVENT, 0x401E0, BASIC | ADDR | DATA_SRC)
    data = Recording(event, arch="ppc64le", cpuid="128,512")
    own = LOAD | HIT | 2 << 33
    for source in [own] + [own | 1 << 37 | 1 << 43] * 3:
        data.sample(0x400000, address=0x600000, data_source=source)
    return data.write(folder / "power.data")


def false_sharing(folder, writers=(0, 1)):
    """Two threads use the first two words of a line. Half the loads are HITM in L3."""
    event = Event("mem-loads", RAW_EVENT, 0x1CD, BASIC | ADDR | DATA_SRC | WEIGHT | CPU, precise=2)
    data = Recording(event, arch="x86_64", cpuid="GenuineIntel,6,61,4")
    data.comm(10, "server")
    data.mmap(10, 0x600000, 0x1000, "/data/counters<b>", data=True)
    for _ in range(20):
        for thread in (0, 1):
            for source, weight in (
                (LOAD | HIT | L3 | HITM, 50),
                (LOAD | HIT | (RAM if thread else L1), 290 if thread else 10),
                ((STORE if thread in writers else LOAD) | HIT | L1, 0),
            ):
                fields = {"pid": 10, "tid": 10 + thread, "cpu": thread, "weight": weight}
                data.sample(0x400000, address=0x600000 + 8 * thread, data_source=source, **fields)
    return data.write(folder / "sharing.data")
