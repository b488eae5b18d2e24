"""mem report and c2c report beside perf's, on a million synthetic memory samples."""

import itertools
import json
import random
import re
import struct
from pathlib import Path

import peer
from harness import BUILD, PMUKIT, BenchmarkError, Report, Result, execute, median_seconds

MILLION = 1_000_000
ROUNDS = 3
PID, THREADS, ROUND_SAMPLES = 1000, 8, 8000
CODE, HEAP, SHARED = 0x550000000000, 0x560000000000, 0x7F0000000000
HEAP_SIZE, SHARED_LINES = 1 << 28, 64
PROGRAM = BUILD / "pmukit-full"

# IP, TID, TIME, ADDR, CPU, PERIOD, WEIGHT and DATA_SRC, and a record of them.
SAMPLE_TYPE = 0xC18F
SAMPLE = struct.Struct("<IHHQiiQQQQQQ")
L1, FILL_BUFFER, L2, L3, RAM = 0x68100142, 0x68100242, 0x68100442, 0x68100842, 0x50201042
HITM, STORE = 0x68800842, 0x5080144
USUAL_LATENCY = {L1: 8, FILL_BUFFER: 60, L2: 16, L3: 50, RAM: 250, HITM: 110, STORE: 0}


def record(kind: int, body: bytes, name: str) -> bytes:
    text = name.encode() + bytes(8 - len(name.encode()) % 8)
    body = struct.pack("<ii", PID, PID) + body + text + struct.pack("<iiQQ", PID, PID, 0, 0)
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def mapping(start: int, size: int, protection: int, name: str) -> bytes:
    return record(10, struct.pack("<QQQ24xII", start, size, 0, protection, 2), name)


def samples() -> bytes:
    """Hot and cold instructions over a large heap; one sample in ten is on a contended line."""
    chance = random.Random(1)
    functions = re.findall(r"^(\w+) [tT] ", execute(["nm", str(PROGRAM)]).stdout, re.M)
    sites = [CODE + int(start, 16) + offset for start in functions for offset in (0, 4)]
    chance.shuffle(sites)
    popularity = list(itertools.accumulate(1 / rank for rank in range(1, len(sites) + 1)))
    ips = chance.choices(sites, cum_weights=popularity, k=MILLION)
    sources = chance.choices(list(USUAL_LATENCY), [35, 10, 12, 12, 8, 5, 18], k=MILLION)
    data = bytearray()
    for index, (ip, source) in enumerate(zip(ips, sources)):
        first, place = index - index % ROUND_SAMPLES, index % ROUND_SAMPLES
        cpu, turn = divmod(place, ROUND_SAMPLES // THREADS)
        if source == HITM or (source == STORE and chance.random() < 0.3):
            address = SHARED + chance.randrange(SHARED_LINES) * 64 + cpu * 8
        else:
            address = HEAP + int(chance.random() ** 4 * HEAP_SIZE) // 8 * 8
        time = 10**9 + (first + turn * THREADS + cpu) * 10_000
        weight = int(USUAL_LATENCY[source] * chance.lognormvariate(0, 0.4))
        fields = (ip, PID, PID + cpu, time, address, cpu, 2003, weight, source)
        data += SAMPLE.pack(9, 0x4002, SAMPLE.size, *fields)
        if place == ROUND_SAMPLES - 1:
            data += struct.pack("<IHH", 68, 0, 8)
    return bytes(data)


def string(text: str) -> bytes:
    return struct.pack("<I64s", 64, text.encode())


def write(path: Path) -> None:
    data = record(3, b"", "demo") + mapping(CODE, PROGRAM.stat().st_size, 5, str(PROGRAM))
    data += mapping(HEAP, HEAP_SIZE, 3, "[heap]") + mapping(SHARED, 4096, 3, "//anon")
    for thread in range(1, THREADS):
        fork = (PID, PID, PID + thread, PID, 1, PID, PID, 1, 0)
        data += struct.pack("<IHH4iQiiQQ", 7, 0, 56, *fork)
    data += samples()
    # The architecture, the CPUs, and the NUMA nodes, without which perf c2c refuses the file.
    node = struct.pack("<IIQQ", 1, 0, 1 << 24, 1 << 23) + string(f"0-{THREADS - 1}")
    features = {6: string("x86_64"), 7: struct.pack("<II", THREADS, THREADS), 14: node}
    flags = 1 << 18 | 1 << 17 | 2 << 15  # sample_id_all, mmap_data and precise_ip
    attr = struct.pack("<II5Q", 4, 128, 0x1CD, 2003, SAMPLE_TYPE, 0, flags).ljust(144, b"\0")
    data_at = 104 + len(attr)
    sections = (104, len(attr), 104, len(attr), data_at, len(data), 0, 0)
    header = struct.pack("<8s9Q24x", b"PERFILE2", *sections, sum(1 << bit for bit in features))
    table, at = b"", data_at + len(data) + 16 * len(features)
    for body in features.values():
        table += struct.pack("<QQ", at, len(body))
        at += len(body)
    path.write_bytes(header + attr + data + table + b"".join(features.values()))


def recording() -> str:
    path = BUILD / "bench" / "memory.data"
    sources = (PROGRAM, Path(__file__))
    if not path.exists() or any(path.stat().st_mtime < file.stat().st_mtime for file in sources):
        write(path)
    return str(path)


def require_every_sample(path: str) -> None:
    ours = json.loads(execute([PMUKIT, "mem", "report", "--json", "-i", path]).stdout)
    theirs = execute(
        [peer.perf(), "mem", "report", "--stdio", "-n", "-s", "mem", "-i", path]
    ).stdout
    counts = re.findall(r"^ +[\d.]+% +(\d+) ", theirs, re.M)
    if not ours["events"][0]["samples"] == sum(map(int, counts)) == MILLION:
        raise BenchmarkError(f"pmukit and perf do not both count a million samples in {path}")


def compare(command: str, path: str) -> Result:
    commands = [[tool, command, "report", "--stdio", "-i", path] for tool in (PMUKIT, peer.perf())]
    (ours,) = median_seconds(commands[:1], ROUNDS, warm_up=1)
    (perf,) = median_seconds(commands[1:], 1, warm_up=0)
    return Result(f"`{command} report`, 1 million samples", "s", ours, peer.NAME, perf, 10)


def measure() -> Report:
    path = recording()
    require_every_sample(path)
    return Report(
        [compare("mem", path), compare("c2c", path)],
        f"Synthetic samples of {THREADS} threads over a 256 MB heap and {SHARED_LINES} contended"
        " lines. Each tool prints its default report, to nowhere: perf's lists every row, and"
        f" pmukit's the heaviest. Median of {ROUNDS} runs, and one run of perf.",
    )
