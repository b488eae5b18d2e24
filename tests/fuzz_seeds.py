"""Writes the seeds of three fuzz targets. Run it after changing them."""

import perfdata_builder as b
from perfdata_builder import Event, Packer, Recording
from support import FIXTURES
from tracepoint_builder import format_text, knock

TEXT = 0xFFFFFFFF81000000
PRINTED = {
    "arithmetic": '"%d %#lx %c", (s8)REC->count / 2 % 5, ~REC->mask << 2 | 1UL, '
    "REC->pair[1] < 0 && !jiffies ? 'a' : sizeof(u64)",
    "tables": '"%-8s %s", __print_flags(REC->mask, "|", { 1, "A" }, { (1 << 2), "B" }), '
    '__print_symbolic(REC->count, { -258, "LOW" }, { })',
    "arrays": '"%.*s %s %s %s %s", 2, __get_str(who), __print_hex(REC->bytes, 4), REC->where, '
    "__print_array(REC->pair, __get_dynamic_array_len(who), 2), __get_bitmask(who)",
    "pointers": '"%pS %p %pI4 %pI6c %pISpc %pM %pUL", (void *)REC->where, REC->where'
    + ", REC->bytes" * 5,
}


def with_tasks(*events):
    recording = Recording(*events, cpuid="GenuineIntel,6,61,4", cache_line=64, pmus={"cpu": 4})
    recording.build_id("/bin/demo", bytes(range(20)))
    recording.mmap(-1, TEXT, 1 << 24, "[kernel.kallsyms]_text", TEXT, cpumode=b.KERNEL)
    recording.mmap(-1, TEXT + (1 << 28), 4096, "/lib/dm-mod.ko", cpumode=b.KERNEL)
    recording.kernel_symbol(TEXT + (1 << 29), 64, "bpf_prog")
    recording.comm(1, "demo", exec=True)
    recording.mmap2(1, 0x1000, 0x3000, "/bin/demo", build_id=b"\1" * 8)
    recording.mmap2(1, 0x2000, 0x1000, "//anon", protection=3)
    recording.fork(2, 1)
    recording.fork(1, 1, tid=3)
    recording.round()
    return recording


def stacks():
    recording = with_tasks(Event(sample_type=b.BASIC | b.CPU | b.CALLCHAIN))
    for pid in 1, 2, 3:
        ip = TEXT + 0x100 * pid
        chain = [b.CONTEXT_KERNEL, ip, TEXT + 0x110, b.CONTEXT_USER, 0x1010, 0x3020]
        recording.sample(ip, pid=pid, cpumode=b.KERNEL, callchain=chain)
        recording.round()
    recording.lost(5)
    recording.exit(2)
    return recording


def every_field():
    fields = (1 << 25) - 1 & ~b.WEIGHT
    options = {"read_format": 31, "regs_user": 0x1C0, "regs_intr": 3, "stack_user": 32}
    branches = b.BRANCH_ANY | b.BRANCH_HW_INDEX | b.BRANCH_COUNTERS
    events = [
        Event(name, b.RAW_EVENT, 0x1CD, fields, branch_sample_type=branches, **options)
        for name in ("r1cd", "cpu/mem-loads/")
    ]
    recording = with_tasks(*events)
    recording.groups = [(0, 2)]
    for turn in 1, 2:
        recording.sample(
            0x1010, tid=turn, cpu=turn, address=0x2000 + 8 * turn, weight=90,
            data_source=0x1068100142, reads=[(event, 10 * turn) for event in events],
            branches=[(0x1010, TEXT + 0x100)], registers=[0x7010, 0x7000, 0x1010], stack=bytes(32),
        )  # fmt: skip
    recording.aux(b"trace...")
    return recording


def call_records():
    fields = b.BASIC | b.CALLCHAIN | b.BRANCH_STACK
    recording = with_tasks(Event(None, sample_type=fields, branch_sample_type=b.BRANCH_CALL_STACK))
    recording.records.append(lambda pack: pack.record(78, pack.words(2, 100) + b"renamed\0"))
    recording.records.append(lambda pack: pack.record(65, pack.words(0) + b"oldname\0"))
    recording.records.append(lambda pack: pack.record(66, pack("II", 8, 0)) + bytes(8))
    recording.sample(0x1010, callchain=[b.CONTEXT_USER, 0x1010], branches=[(0x1020, 0x1000)])
    return recording


def recordings():
    unfinished = bytearray(stacks().to_bytes())
    unfinished[b.DATA_SIZE_AT] = unfinished[b.DATA_SIZE_AT + 1] = 0
    yield "unfinished", unfinished[:1000]
    yield "stacks", stacks().to_bytes()
    yield "stacks-zstd", stacks().to_bytes(compression=81, block_size=100)
    yield "stacks-zstd2-pipe", stacks().to_bytes(compression=83, pipe=True)
    yield "every-field", every_field().to_bytes()
    yield "every-field-big-endian-pipe", every_field().to_bytes(big_endian=True, pipe=True)
    yield "call-records-pipe", call_records().to_bytes(pipe=True)
    yield "tracepoint", knock(PRINTED["arrays"]).to_bytes()
    yield "tracepoint-big-endian", knock(PRINTED["pointers"], big_endian=True).to_bytes(
        big_endian=True
    )


def formats():
    raw = knock("").records[0](Packer(False))[44:]
    for name, printed in PRINTED.items():
        seed = format_text(printed) + b"\0" + raw
        yield name, seed + bytes(-len(seed) % 4)


def embedded_names():
    strings = b"\0id  /app\0jit 1\0_ZN4door5knockEv\0a.c\0".ljust(48, b"\0")
    app, jit, name, file = 1, 10, 16, 33
    tables = [
        [(app, 1), (jit, 0)],
        [(0, 8, name, 0), (8, 8, file, 3)],
        [(1,), (2,)],
        [(0, 1, 0, 1, 1), (0, 2, 0, 2, 0), (1, 3, 0, 8, 2), (1, 3, 9, 1, 1)],
        [(0, 1, 0, name, file, 5), (0, 1, 1, 0, file, 9), (1, 8, 0, file, 0, 0)],
        [(1, 0, 0, 2, 1)],
        [(0, 0, 0, file, name, 0), (0, 2, 1, file, name, file)],
        [(0, 0, 7, 0, file, 1), (1, 8, 8, 1, 0, 0)],
    ]
    words = [word for rows in tables for word in (len(rows), *sum(rows, ()))]
    yield "every-table", Packer(False).words(len(strings)) + strings + Packer(False).words(*words)


if __name__ == "__main__":
    targets = {"perf_data": recordings, "trace_format": formats, "embedded_names": embedded_names}
    for target, seeds in targets.items():
        (FIXTURES / "fuzz" / target).mkdir(exist_ok=True)
        for name, seed in seeds():
            (FIXTURES / "fuzz" / target / name).write_bytes(seed)
