"""What `mem record --heap` costs the program, beside the same recording without it."""

import statistics
import sys
import tempfile
from pathlib import Path

from harness import PMUKIT, ROOT, BenchmarkError, Command, Report, Result, execute, program

ROUNDS = 5
HEADER_BYTES = 4096
PAIRS = 2_000_000
# Both workloads time themselves, which leaves out the recorder's start and finish.
COMPILE = (
    "import pathlib, sys, time; paths = sorted(pathlib.Path(sys.argv[1]).rglob('*.py'));"
    "t = time.perf_counter(); [compile(p.read_bytes(), p, 'exec') for p in paths * 3];"
    "print(time.perf_counter() - t)"
)


def compare(name: str, unit: str, scale: float, workload: Command) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/perf.data"
        record = [PMUKIT, "mem", "record", "-o", file]
        commands = [[*record, "--heap", "--", *workload], [*record, "--", *workload]]
        times = [[float(execute(words).stdout) for words in commands] for _ in range(ROUNDS)]
        if Path(f"{file}.heap").stat().st_size <= HEADER_BYTES:
            raise BenchmarkError(f"the heap log of {name} is empty")
    logged, plain = (statistics.median(column) * scale for column in zip(*times))
    return Result(f"{name} under `--heap`", unit, logged, "without `--heap`", plain)


def measure() -> Report:
    loop = [program("allocate"), str(PAIRS)]
    python = [sys.executable, "-c", COMPILE, str(ROOT / "tests")]
    return Report(
        [
            compare("a `malloc` and `free`", "ns", 1e9 / PAIRS, loop),
            compare("Python compiling the tests", "ms", 1e3, python),
        ],
        f"Medians of {ROUNDS} runs.",
    )
