"""Builds synthetic perf.data recordings that perf reads too.

    recording = Recording(Event("cycles", sample_type=BASIC | CALLCHAIN))
    recording.comm(10, "demo")
    recording.mmap2(10, 0x400000, 0x1000, "/bin/demo")
    recording.sample(0x400010, pid=10, period=100, callchain=[CONTEXT_USER, 0x400010])
    recording.write(tmp_path / "perf.data", big_endian=True, pipe=True, compression=83)

A record without a `time` comes 1000 ns after the latest one. One recording can be written in
any number of forms.
"""

import struct
from dataclasses import dataclass, field

from support import execute, tool

(
    IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
    STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX,
    CGROUP, DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT,
) = (1 << bit for bit in range(25))  # fmt: skip
BASIC = IP | TID | TIME | PERIOD

FORMAT_ENABLED, FORMAT_RUNNING, FORMAT_ID, FORMAT_GROUP, FORMAT_LOST = 1, 2, 4, 8, 16
BRANCH_ANY, BRANCH_CALL_STACK, BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 3, 1 << 11, 1 << 17, 1 << 19
KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
CONTEXT_USER_DEFERRED = 2**64 - 640
HARDWARE, SOFTWARE, TRACEPOINT, HW_CACHE, RAW_EVENT = range(5)

HEADER_SIZE = 104
DATA_SIZE_AT = 48
FEATURE_BITS_AT = 72
FLAG_BITS = {
    "disabled": 0, "inherit": 1, "exclude_user": 4, "exclude_kernel": 5, "exclude_hv": 6,
    "mmap": 8, "comm": 9, "freq": 10, "task": 13, "mmap_data": 17, "sample_id_all": 18,
    "exclude_guest": 20, "exclude_callchain_user": 22, "mmap2": 23, "context_switch": 26,
    "defer_callchain": 38,
}  # fmt: skip


def padded(data, unit=8):
    return data + bytes(-len(data) % unit)


def terminated(text, unit=8):
    data = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    return padded(data + b"\0", unit)


class Packer:
    """Writes numbers and records in one byte order."""

    def __init__(self, big_endian):
        self.big_endian = big_endian

    def __call__(self, layout, *values):
        return struct.pack("<>"[self.big_endian] + layout, *values)

    def words(self, *values):
        return self(f"{len(values)}Q", *values)

    def bit_fields(self, fields):
        """A word from (position, width, value), laid out as a C compiler does."""
        return self.words(
            sum(
                int(value) << (64 - position - width if self.big_endian else position)
                for position, width, value in fields
            )
        )

    def string(self, text):
        data = terminated(text, 64)
        return self("I", len(data)) + data

    def record(self, kind, body=b"", misc=0):
        return self("IHH", kind, misc, 8 + len(body)) + body


@dataclass(eq=False)
class Event:
    """With several events, IDENTIFIER is added unless they all sample ID."""

    name: str | None = "cycles"
    type: int = HARDWARE
    config: int = 0
    sample_type: int = BASIC
    period: int = 1000
    read_format: int = 0
    branch_sample_type: int = 0
    regs_user: int = 0
    regs_intr: int = 0
    stack_user: int = 0
    config1: int = 0
    precise: int = 0
    flags: tuple = ("sample_id_all",)
    ids: list | None = None
    clock: int | None = None

    def attr(self, pack, size):
        flags = [(FLAG_BITS[name], 1, 1) for name in self.flags] + [(15, 2, self.precise)]
        flags.append((25, 1, self.clock is not None))
        data = pack("II", self.type, size)
        data += pack.words(self.config, self.period, self.sample_type, self.read_format)
        data += pack.bit_fields(flags)
        data += pack.words(0, self.config1, 0, self.branch_sample_type, self.regs_user)
        data += pack("IIQ", self.stack_user, self.clock or 0, self.regs_intr)
        return data.ljust(size, b"\0")[:size]


@dataclass
class Branch:
    source: int
    target: int
    mispredicted: bool = False
    cycles: int = 0


@dataclass
class Sample:
    event: Event
    ip: int
    time: int
    pid: int = 1
    tid: int | None = None
    cpu: int = 0
    period: int = 1
    cpumode: int = USER
    id: int | None = None
    address: int = 0
    reads: list = field(default_factory=list)  # (event or id, the counter's value so far)
    callchain: list = field(default_factory=list)
    raw: bytes = b""
    branches: list = field(default_factory=list)  # Branch, or a tuple of its fields
    registers: list | None = None  # One for each bit of regs_user.
    stack: bytes = b""
    weight: int = 0
    instruction_latency: int = 0
    data_source: int = 0
    physical_address: int = 0
    cgroup: int = 1

    def pack_reads(self, pack):
        wanted = self.event.read_format
        times = [self.time] * (wanted & (FORMAT_ENABLED | FORMAT_RUNNING)).bit_count()
        words = [len(self.reads), *times] if wanted & FORMAT_GROUP else []
        for counter, value in self.reads:
            words += [value] if wanted & FORMAT_GROUP else [value, *times]
            if wanted & FORMAT_ID:
                words.append(counter.ids[0] if isinstance(counter, Event) else counter)
            if wanted & FORMAT_LOST:
                words.append(0)
        return pack.words(*words)

    def pack_branches(self, pack):
        wanted = self.event.branch_sample_type
        data = pack.words(len(self.branches), *([7] if wanted & BRANCH_HW_INDEX else []))
        for entry in self.branches:
            branch = entry if isinstance(entry, Branch) else Branch(*entry)
            missed = branch.mispredicted
            data += pack.words(branch.source, branch.target)
            data += pack.bit_fields([(0, 1, missed), (1, 1, not missed), (4, 16, branch.cycles)])
        return data + (pack.words(3) * len(self.branches) if wanted & BRANCH_COUNTERS else b"")

    def pack_stack(self, pack):
        room = padded(self.stack).ljust(self.event.stack_user, b"\0")
        if not self.stack:
            return pack.words(0)
        return pack.words(len(room)) + room + pack.words(len(self.stack))

    def pack(self, pack):
        event = self.event
        sample_id = (event.ids or [0])[0] if self.id is None else self.id
        raw = padded(bytes(4) + self.raw)[4:]
        fields = {
            IDENTIFIER: lambda: pack.words(sample_id),
            IP: lambda: pack.words(self.ip),
            TID: lambda: pack("ii", self.pid, self.pid if self.tid is None else self.tid),
            TIME: lambda: pack.words(self.time),
            ADDR: lambda: pack.words(self.address),
            ID: lambda: pack.words(sample_id),
            STREAM_ID: lambda: pack.words(sample_id),
            CPU: lambda: pack("II", self.cpu, 0),
            PERIOD: lambda: pack.words(self.period),
            READ: lambda: self.pack_reads(pack),
            CALLCHAIN: lambda: pack.words(len(self.callchain), *self.callchain),
            RAW: lambda: pack("I", len(raw)) + raw,
            BRANCH_STACK: lambda: self.pack_branches(pack),
            REGS_USER: lambda: pack.words(*([2, *self.registers] if self.registers else [0])),
            STACK_USER: lambda: self.pack_stack(pack),
            WEIGHT: lambda: pack.words(self.weight),
            WEIGHT_STRUCT: lambda: pack.words(self.weight | self.instruction_latency << 32),
            DATA_SRC: lambda: pack.words(self.data_source),
            TRANSACTION: lambda: pack.words(0),
            REGS_INTR: lambda: pack.words(2, *range(event.regs_intr.bit_count())),
            PHYS_ADDR: lambda: pack.words(self.physical_address),
            CGROUP: lambda: pack.words(self.cgroup),
            DATA_PAGE_SIZE: lambda: pack.words(4096),
            CODE_PAGE_SIZE: lambda: pack.words(4096),
            AUX: lambda: pack.words(0),
        }
        body = b"".join(make() for bit, make in fields.items() if event.sample_type & bit)
        return pack.record(9, body, self.cpumode)


class Recording:
    """`cpuid` is as perf writes it: "GenuineIntel,6,61,4", "77,512". `pmus` maps name to type."""

    def __init__(self, *events, arch="x86_64", cpuid=None, cache_line=None, pmus=None):
        self.events = list(events) or [Event()]
        self.arch, self.cpuid, self.cache_line, self.pmus = arch, cpuid, cache_line, pmus
        self.hostname, self.release, self.cpus = "synthetic", "6.1.0", 4
        self.command_line = ["perf", "record"]
        self.groups = []  # (the leader's index, how many events)
        self.features = {}  # Further ones, by number, as bytes.
        self.build_ids = []
        self.records = []  # Each takes a Packer and returns bytes.
        self.now = 0
        all_have_id = all(event.sample_type & ID for event in self.events)
        for index, event in enumerate(self.events):
            if event.ids is None:
                event.ids = [100 + index]
            if len(self.events) > 1 and not all_have_id:
                event.sample_type |= IDENTIFIER

    def _tick(self, time):
        time = self.now + 1000 if time is None else time
        self.now = max(self.now, time)
        return time

    def kernel_record(self, kind, body, pid=0, tid=None, *, time=None, misc=0, cpu=0, event=None):
        """Any record with a sample id at its end. `body` takes a Packer and returns bytes."""
        event, time = event or self.events[0], self._tick(time)

        def make(pack):
            event_id = pack.words((event.ids or [0])[0])
            fields = {
                TID: pack("ii", pid, pid if tid is None else tid),
                TIME: pack.words(time),
                ID: event_id,
                STREAM_ID: event_id,
                CPU: pack("II", cpu, 0),
                IDENTIFIER: event_id,
            }
            wanted = event.sample_type if "sample_id_all" in event.flags else 0
            trailer = b"".join(data for bit, data in fields.items() if wanted & bit)
            return pack.record(kind, body(pack) + trailer, misc)

        self.records.append(make)

    def sample(self, ip=0, *, event=None, time=None, **fields):
        """Takes the fields of Sample. `event` is an Event or its index."""
        event = event if isinstance(event, Event) else self.events[event or 0]
        self.records.append(Sample(event, ip, self._tick(time), **fields).pack)

    def mmap(self, pid, start, length, path, offset=0, *, cpumode=USER, data=False, **options):
        """The kernel's own maps have pid -1 and cpumode KERNEL."""

        def body(pack):
            return pack("iiQQQ", pid, max(pid, 0), start, length, offset) + terminated(path)

        self.kernel_record(1, body, pid, misc=cpumode | data << 13, **options)

    def mmap2(
        self, pid, start, length, path, offset=0, *,
        cpumode=USER, protection=5, flags=2, build_id=None, inode=(0, 0, 0), **options,
    ):  # fmt: skip
        """`build_id` is bytes. A map without PROT_EXEC (4) is a data map."""

        def body(pack):
            file = pack("IIQQ", *(*inode, 0)[:4])
            identity = pack("B3x20s", len(build_id), build_id) if build_id else file
            place = pack("iiQQQ", pid, max(pid, 0), start, length, offset)
            return place + identity + pack("II", protection, flags) + terminated(path)

        misc = cpumode | (not protection & 4) << 13 | bool(build_id) << 14
        self.kernel_record(10, body, pid, misc=misc, **options)

    def comm(self, pid, name, tid=None, *, exec=False, **options):
        def body(pack):
            return pack("ii", pid, pid if tid is None else tid) + terminated(name)

        self.kernel_record(3, body, pid, tid, misc=exec << 13, **options)

    def _task(self, kind, pid, parent, tid, parent_tid, time, misc):
        time = self._tick(time)
        tids = (pid if tid is None else tid, parent if parent_tid is None else parent_tid)
        self.kernel_record(
            kind, lambda pack: pack("4iQ", pid, parent, *tids, time), pid, tid, time=time, misc=misc
        )

    def fork(self, pid, parent, tid=None, parent_tid=None, *, time=None, synthesized=False):
        """A new thread has pid == parent and its own tid."""
        self._task(7, pid, parent, tid, parent_tid, time, synthesized << 13)

    def exit(self, pid, parent=1, tid=None, *, time=None):
        self._task(4, pid, parent, tid, None, time, 0)

    def kernel_symbol(self, start, length, name, *, unregister=False, **options):
        self.kernel_record(
            17,
            lambda pack: pack("QIHH", start, length, 1, unregister) + terminated(name),
            **options,
        )

    def cgroup(self, number, path):
        self.kernel_record(19, lambda pack: pack.words(number) + terminated(path))

    def deferred_chain(self, pid, cookie, chain, **options):
        self.kernel_record(22, lambda pack: pack.words(cookie, len(chain), *chain), pid, **options)

    def lost(self, count):
        self.kernel_record(2, lambda pack: pack.words(self.events[0].ids[0], count))

    def round(self):
        self.records.append(lambda pack: pack.record(68))

    def aux(self, payload):
        self.records.append(
            lambda pack: pack.record(71, pack.words(len(payload), 0, 0, 0, 0)) + payload
        )

    def build_id(self, path, build_id, cpumode=USER):
        """Adds bytes to the header's list."""

        def make(pack, kind):
            body = pack("i20sB3x", -1, build_id, len(build_id)) + terminated(path, 64)
            return pack.record(kind, body, cpumode | 1 << 15)

        self.build_ids.append(make)

    def _features(self, pack, attr_size, compression):
        def listed(items):
            return pack("I", len(items)) + b"".join(items)

        features = {
            3: pack.string(self.hostname),
            4: pack.string(self.release),
            7: pack("II", self.cpus, self.cpus),
            11: listed([pack.string(word) for word in self.command_line]),
        }
        if self.arch:
            features[6] = pack.string(self.arch)
        if self.cpuid:
            features[9] = pack.string(self.cpuid)
        if all(event.name for event in self.events):
            features[12] = pack("II", len(self.events), attr_size) + b"".join(
                event.attr(pack, attr_size)
                + pack("I", len(event.ids))
                + pack.string(event.name)
                + pack.words(*event.ids)
                for event in self.events
            )
        if self.pmus:
            features[16] = listed([pack("I", n) + pack.string(pmu) for pmu, n in self.pmus.items()])
        if self.groups:
            name = pack.string("{anon_group}")
            features[17] = listed([name + pack("II", *group) for group in self.groups])
        if self.cache_line:
            words = b"".join(map(pack.string, ("Data", "32K", "0")))
            features[20] = pack("I", 1) + listed([pack("4I", 1, self.cache_line, 64, 8) + words])
        if compression:
            features[27] = pack("5I", 0, 1, 1, 1, 1 << 24)
        return dict(sorted({**features, **self.features}.items()))

    def data(self, pack, compression=None, block_size=1000):
        """The records. Compressed ones are one stream, cut into blocks without regard to them."""
        data = b"".join(make(pack) for make in self.records)
        if not compression:
            return data
        stream = execute(tool("zstd"), "-1", "-c", input=data, text=False).stdout
        blocks = [stream[at:][:block_size] for at in range(0, len(stream), block_size)]
        if compression == 83:
            blocks = [pack.words(len(block)) + padded(block) for block in blocks]
        return b"".join(pack.record(compression, block) for block in blocks)

    def _pipe(self, pack, attr_size, features, data):
        records = [
            pack.record(64, event.attr(pack, attr_size) + pack.words(*event.ids))
            for event in self.events
        ]
        records += [pack.record(80, pack.words(n) + padded(body)) for n, body in features.items()]
        records += [make(pack, 67) for make in self.build_ids]
        return pack.words(16) + b"".join(records) + data

    def _file(self, pack, attr_size, features, data):
        if self.build_ids:
            features = {**features, 2: b"".join(make(pack, 0) for make in self.build_ids)}
        ids, attrs, table, bodies = (bytearray() for _ in range(4))
        for event in self.events:
            attrs += event.attr(pack, attr_size)
            attrs += pack.words(HEADER_SIZE + len(ids), 8 * len(event.ids))
            ids += pack.words(*event.ids)
        attrs_at = HEADER_SIZE + len(ids)
        data_at = attrs_at + len(attrs)
        bodies_at = data_at + len(data) + 16 * len(features)
        for _, body in sorted(features.items()):
            table += pack.words(bodies_at + len(bodies), len(body))
            bodies += body
        header = pack.words(HEADER_SIZE, attr_size + 16, attrs_at, len(attrs), data_at, len(data))
        header += pack.words(0, 0, sum(1 << number for number in features), 0, 0, 0)
        return header + ids + attrs + data + table + bodies

    def to_bytes(
        self, *, big_endian=False, pipe=False, compression=None, block_size=1000, attr_size=128
    ):
        """`compression` is None, or the type of the compressed records: 81 or 83."""
        pack = Packer(big_endian)
        features = self._features(pack, attr_size, compression)
        data = self.data(pack, compression, block_size)
        rest = (self._pipe if pipe else self._file)(pack, attr_size, features, data)
        return (b"2ELIFREP" if big_endian else b"PERFILE2") + rest

    def write(self, path, **form):
        """Takes the options of to_bytes(), and returns the path."""
        path.write_bytes(self.to_bytes(**form))
        return path
