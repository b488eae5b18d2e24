"""Whether the gate of `compare` decides, and rightly, on real programs and a loaded machine."""

import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import PMUKIT, BenchmarkError, Report, Result, execute

PARTS = ["simulated", "cost", "alarms", "noise"]
# A fraction of all the numbers of tries, to check that the topic runs.
SCALE = float(os.environ.get("PMUKIT_GATE_SCALE", 1))
UNCHANGED_TRIES, CHANGED_TRIES, COST_ROUNDS, ALARM_TRIES, NOISE_TRIES = (
    max(1, round(count * SCALE)) for count in (100, 20, 7, 34, 3)
)
ALARM_RUNS, NOISE_RUNS = "15", "30"
ADDED_PERCENT = 0.6
GATE = ["--simulate", "--fail-above", "0.3"]
STEADY = ["--pin", "--robust"]

SQL = """create table t(a, b);
with recursive c(x) as (select 1 union all select x + 1 from c where x < 8000)
insert into t select x, x * 7919 % 1000 from c;
create index i on t(b);
select b, count(*), sum(a) from t group by b order by 3 limit 1;
select length(randomblob({extra}));
"""
SCRIPT = """import zlib
counts = {{}}
for number in range(25000):
    key = str(number % 997)
    counts[key] = counts.get(key, 0) + number
print(len(counts), zlib.crc32(bytes({extra})))
"""


def gzip_command(path: Path, extra: int) -> str:
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlu", k=6)) for _ in range(3000)]
    path.write_text(" ".join(generator.choices(words, k=70000))[: 400000 + extra])
    return f"gzip -c {path}"


def sqlite_command(path: Path, extra: int) -> str:
    path.write_text(SQL.format(extra=extra))
    return f"sqlite3 -init {path} :memory: .quit"


def python_command(path: Path, extra: int) -> str:
    path.write_text(SCRIPT.format(extra=extra))
    return f"/usr/bin/python3 -S {path}"


@dataclass(frozen=True)
class Workload:
    name: str
    before: str
    after: str
    cause: str  # The function that does the added work.


def bare(command: str, counts: Path) -> list[str]:
    tool = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={counts}"]
    return ["env", "-i", f"PATH={os.environ['PATH']}", "PYTHONHASHSEED=0", *tool, *command.split()]


def instructions(command: str, counts: Path) -> int:
    cpu_seconds(bare(command, counts))
    return int(counts.read_text().rsplit("totals:", 1)[1])


def heaviest_address(counts: Path) -> str:
    """Debian's gzip has no symbols. Valgrind's own reader says where it spends its time."""
    listing = execute(["callgrind_annotate", "--auto=no", str(counts)]).stdout
    found = re.search(r"\?\?\?:0x0*(\w+) \[.*gzip\]", listing)
    return f"gzip+0x{found[1]}" if found else "longest_match"


def make_workload(
    name: str, write: Callable[[Path, int], str], cause: str, folder: Path
) -> Workload:
    """Bare Valgrind finds how much input adds 0.6% to the instructions."""
    counts, trial = folder / "counts", 20000
    before = write(folder / f"{name}-old", 1)
    more = instructions(write(folder / f"{name}-new", trial), counts)
    whole = instructions(before, counts)
    extra = round(trial * ADDED_PERCENT / 100 * whole / (more - whole))
    after = write(folder / f"{name}-new", extra)
    return Workload(name, before, after, cause or heaviest_address(counts))


def compare(*words: str, **options: Any) -> dict[str, Any]:
    command = [PMUKIT, "compare", "--json", *words]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode not in (0, 1, 3):
        raise BenchmarkError(f"compare exited with {result.returncode}: {result.stderr}")
    return dict(json.loads(result.stdout or "{}"))


def cpu_seconds(*commands: list[str], status: int = 0) -> float:
    start = resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode != status:
            raise BenchmarkError(f"{command} exited with {result.returncode}: {result.stderr!r}")
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime


def gate_elsewhere(saved: Path, command: str, number: int) -> dict[str, Any]:
    """Each try has another working folder and another environment."""
    folder = saved.parent / ("d" * (1 + 2 * number))
    folder.mkdir(exist_ok=True)
    environment = {**os.environ, "FILLER": "x" * 37 * number}
    return compare(*GATE, str(saved), command, cwd=folder, env=environment)


def simulated(workloads: list[Workload], folder: Path) -> Report:
    results, notes = [], []
    for work in workloads:
        saved = folder / "baseline.json"
        compare("--simulate", "-e", "instructions", "--save", str(saved), work.before)
        same = [gate_elsewhere(saved, work.before, n) for n in range(UNCHANGED_TRIES)]
        changed = [gate_elsewhere(saved, work.after, n) for n in range(CHANGED_TRIES)]
        passes = sum(result["verdict"] == "pass" for result in same)
        catches = sum(
            result["verdict"] == "regression" and result["causes"][0]["function"] == work.cause
            for result in changed
        )
        for name, wrong in (
            (f"unchanged: no pass, of {len(same)}", len(same) - passes),
            (f"0.6% more work: passed or misnamed, of {len(changed)}", len(changed) - catches),
        ):
            results.append(Result(f"Simulated 0.3% gate, {work.name} {name}", "", wrong, ceiling=1))
        drift = max(abs(result["measures"][0]["change_percent"]) for result in same)
        notes.append(
            f"{work.name} strayed by up to {drift:.4f}%, and rose by "
            f"{changed[0]['measures'][0]['change_percent']:.2f}% in {work.cause}"
        )
    return Report(results, "; ".join(notes) + ".")


def cost(workloads: list[Workload], folder: Path) -> Report:
    results = []
    for work in workloads:
        for name, command, status in (("unchanged", work.before, 0), ("changed", work.after, 1)):
            rounds = [
                (
                    cpu_seconds([PMUKIT, "compare", *GATE, work.before, command], status=status),
                    cpu_seconds(
                        *(bare(side, folder / "counts") for side in (work.before, command))
                    ),
                )
                for _ in range(COST_ROUNDS)
            ]
            ours, peer = (statistics.median(column) for column in zip(*rounds))
            title = f"Simulated gate, {work.name} {name}, CPU time"
            results.append(Result(title, "s", ours, "Callgrind on both", peer, 1 / 1.3))
    return Report(results, f"Costs are medians of {COST_ROUNDS} turns.")


def alarms(workloads: list[Workload], _: Path) -> Report:
    results = []
    # A threshold of 0 is the true change, which is the hardest case.
    gate = ["--fail-above", "0", "--no-causes", "--max-runs", ALARM_RUNS]
    for options in (list[str](), STEADY):
        verdicts = [
            compare(*gate, *options, work.before, work.before)["verdict"]
            for work in workloads
            for _try in range(ALARM_TRIES)
        ]
        name = f"`{' '.join(gate[:2] + options)}` on wall time, false alarms in {len(verdicts)}"
        percent = 100 * verdicts.count("regression") / len(verdicts)
        results.append(Result(name, "%", percent, ceiling=5))
    return Report(results, f"A gate on wall time has up to {ALARM_RUNS} rounds.")


def margin(*words: str) -> float:
    """The factor by which the interval of wall time reaches beyond its middle, in percent."""
    time = compare(*words)["measures"][0]
    return float(100 * (((100 + time["high_percent"]) / (100 + time["low_percent"])) ** 0.5 - 1))


def margins(command: str, folder: Path) -> list[float]:
    runs = ["--min-runs", NOISE_RUNS, "--max-runs", NOISE_RUNS]
    saved, halves = folder / "runs.json", [folder / "first.json", folder / "second.json"]
    paired = margin(*runs, "--save", str(saved), command, command)
    robust = margin("--robust", str(saved))
    whole = json.loads(saved.read_text())
    for half, side in zip(halves, whole["commands"]):
        half.write_text(json.dumps({**whole, "commands": [side]}))
    unpaired = margin(*map(str, halves))
    pinned = margin(*runs, "--pin", "--save", str(saved), command, command)
    return [unpaired, paired, robust, pinned, margin("--robust", str(saved))]


def noise(workloads: list[Workload], folder: Path) -> Report:
    tries = [margins(work.before, folder) for work in workloads for _ in range(NOISE_TRIES)]
    unpaired, paired, *others = map(statistics.geometric_mean, zip(*tries))
    title = f"Margin of wall time in {NOISE_RUNS} rounds"
    results = [Result(f"{title}, paired", "%", paired, "the same runs, unpaired", unpaired)]
    for options, value in zip(("--robust", "--pin", " ".join(STEADY)), others):
        results.append(Result(f"{title}, `{options}`", "%", value, "without", paired))
    return Report(results, f"Margins are geometric means of {len(tries)} tries.")


@contextmanager
def other_core_loaded() -> Iterator[None]:
    """With bursts, as a neighbour's jobs come. A machine that is overloaded already gets none."""
    if os.getloadavg()[0] > len(os.sched_getaffinity(0)):
        yield
        return
    bursts = "import random, time\nwhile 1: bytes(1 << 25) * 2; time.sleep(random.random() / 200)"
    with subprocess.Popen([sys.executable, "-c", bursts]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()


def measure(*parts: str) -> Report:
    with tempfile.TemporaryDirectory() as name, other_core_loaded():
        folder = Path(name)
        workloads = [
            make_workload("gzip", gzip_command, "", folder),
            make_workload("sqlite3", sqlite_command, "sqlite3_randomness", folder),
            make_workload("Python", python_command, "crc32_z", folder),
        ]
        reports = [globals()[part](workloads, folder) for part in parts or PARTS]
    results = [result for report in reports for result in report.results]
    return Report(results, " ".join(report.note for report in reports))
