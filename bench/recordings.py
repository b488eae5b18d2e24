"""Large recordings for the benchmarks, made by perf once and kept in the build folder."""

from pathlib import Path

from harness import BUILD, BenchmarkError, execute, program

MILLION = 1_000_000


def stretched(source: Path, samples: int) -> str:
    path = source.with_name(f"{source.stem}-{samples}.data")
    if not path.exists() or path.stat().st_mtime < source.stat().st_mtime:
        execute([program("stretch"), str(source), str(path), str(samples)])
    if int(execute([program("scan"), str(path)]).stdout) != samples:
        raise BenchmarkError(f"{path} does not hold {samples} samples")
    return str(path)


def stacks(samples: int) -> str:
    """A million real stacks of bench/call_tree.c; a larger file repeats them."""
    workload = program("call_tree")
    source = BUILD / "bench" / "stacks.data"
    if not source.exists() or source.stat().st_mtime < Path(workload).stat().st_mtime:
        record = ["perf", "record", "-N", "-g", "-e", "cpu-clock", "-F", "40000"]
        execute([*record, "-o", str(source), workload, "13"])
    return stretched(source, samples)
