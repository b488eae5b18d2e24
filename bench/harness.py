"""What the topics share: running programs, timing them in turns, and results with targets."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PMUKIT_BUILD", ROOT / "build")).resolve()
PMUKIT = str(BUILD / "pmukit")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmukit"
WARM_UP_ROUNDS = 5

Command = Sequence[str]


class BenchmarkError(Exception):
    """A side did not do its job, so its time means nothing."""


@dataclass(frozen=True)
class Result:
    """A cost, such as time or memory: less is better."""

    name: str
    unit: str
    ours: float
    peer_name: str = ""
    peer: float = 0
    least_ratio: float | None = None
    ceiling: float | None = None

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    @property
    def met(self) -> bool:
        fast_enough = self.least_ratio is None or self.ratio >= self.least_ratio
        return fast_enough and (self.ceiling is None or self.ours < self.ceiling)

    @property
    def target(self) -> str:
        parts = [f"at least {self.least_ratio:.2g}x"] if self.least_ratio else []
        parts += [f"under {self.ceiling:g} {self.unit}"] if self.ceiling else []
        return ", ".join(parts)


@dataclass(frozen=True)
class Report:
    """What a topic's `measure()` returns."""

    results: list[Result]
    note: str


def execute(command: Command, **environment: str) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True
    )
    if result.returncode:
        raise BenchmarkError(f"{command[0]} exited with {result.returncode}: {result.stderr}")
    return result


def program(name: str) -> str:
    """Builds a program of bench/meson.build, and returns its path."""
    execute(["ninja", "-C", str(BUILD), f"bench/{name}"])
    return str(BUILD / "bench" / name)


def time_once(command: Command) -> float:
    environment = dict(os.environ)
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    start = time.perf_counter()
    pid = os.posix_spawnp(command[0], list(command), environment, file_actions=silence)
    _, status = os.waitpid(pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise BenchmarkError(f"{command[0]} exited with {os.waitstatus_to_exitcode(status)}")
    return seconds


def median_seconds(
    commands: Sequence[Command], rounds: int, warm_up: int = WARM_UP_ROUNDS
) -> list[float]:
    """The commands take turns, so a change in the machine's load falls on all alike."""
    times = [[time_once(command) for command in commands] for _ in range(warm_up + rounds)]
    return [statistics.median(column) for column in zip(*times[warm_up:])]


def peak_megabytes(command: Command) -> float:
    # A child of this process would start with Python's own peak, so GNU time is the parent.
    kibibytes = execute(["/usr/bin/time", "--format", "\n%M", *command]).stderr.split()[-1]
    return int(kibibytes) * 1024 / 1e6
