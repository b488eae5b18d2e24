"""Random recordings: neither the threads nor the form changes a report, and it is the right one.

PMUKIT_THREAD_TRIALS sets how many there are.
"""

import os
import random
from collections import Counter

import pytest
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_USER, CPU, Event, Recording
from support import run, run_json

CPUS = 4
PAGE = 4096
VIEWS = [
    ["--no-children", "-g", "none"],
    ["--no-children", "-g", "none", "--sort", "comm,pid,cpu,dso,symbol"],
    ["--children", "-g", "none"],
    ["-g", "graph,2"],
    ["--no-children", "-g", "fractal,10,callee", "--sort", "dso"],
    ["--format", "folded"],
]


class Machine:
    """Processes that fork, exec and map files, with pids that are soon used again."""

    def __init__(self, chance):
        self.chance = chance
        events = (Event(name, sample_type=BASIC | CPU | CALLCHAIN) for name in ("a", "b"))
        self.recording = Recording(*events)
        self.recording.comm(1, "init")
        self.names, self.pages = {1: "init"}, {1: {}}
        self.expected = Counter()
        self.chains = [
            [chance.randrange(16) * PAGE + 8 for _ in range(chance.randrange(1, 90))]
            for _ in range(40)
        ]

    def step(self):
        chance, recording = self.chance, self.recording
        pid, dice = chance.choice(list(self.names)), chance.random()
        if dice < 0.02 and (child := chance.randrange(2, 12)) != pid:
            recording.fork(child, pid)
            self.names[child], self.pages[child] = self.names[pid], dict(self.pages[pid])
        elif dice < 0.04:
            self.names[pid] = f"program{chance.randrange(5)}"
            recording.comm(pid, self.names[pid], exec=True)
        elif dice < 0.1:
            first, count, name = chance.randrange(16), chance.randrange(1, 5), chance.choice("xyz")
            recording.mmap2(pid, first * PAGE, count * PAGE, f"/missing/{name}")
            self.pages[pid].update(dict.fromkeys(range(first, first + count), name))
        else:
            chain, event, period = chance.choice(self.chains), dice < 0.4, chance.randrange(1, 9)
            recording.sample(
                chain[0], event=event, pid=pid, period=period, cpu=chance.randrange(CPUS),
                callchain=[CONTEXT_USER, *chain],
            )  # fmt: skip
            binary = self.pages[pid].get(chain[0] // PAGE, "[unknown]")
            self.expected["ab"[event], self.names[pid], pid, binary] += period

    def drain(self, rounds):
        """Empties each CPU's buffer in turn, each up to a moment of its own within the round."""
        records, chance = self.recording.records, self.chance
        cpus = [chance.randrange(CPUS) for _ in records]
        self.recording.records, taken = [], [0] * CPUS
        step = len(records) // rounds + 1
        for start in range(0, len(records) + step, step):
            for cpu in range(CPUS):
                end = min(start + chance.randrange(step), len(records))
                span = range(taken[cpu], end)
                self.recording.records += [records[at] for at in span if cpus[at] == cpu]
                taken[cpu] = end
            self.recording.round()


@pytest.mark.parametrize("seed", range(int(os.environ.get("PMUKIT_THREAD_TRIALS", 1))))
def test_the_thread_count_never_changes_a_report(tmp_path, seed):
    chance = random.Random(seed)
    machine = Machine(chance)
    for _ in range(6000):
        machine.step()
    machine.drain(chance.choice([2, 10, 40, 300]))
    plain = machine.recording.write(tmp_path / "plain.data")
    other = machine.recording.write(tmp_path / "other.data", pipe=True, compression=83)
    assert plain.stat().st_size > 2 << 20
    for view in VIEWS:
        reports = {
            run("report", path, *view, "--threads", threads).stdout
            for path, threads in [(plain, 1), (plain, 2), (plain, 7), (other, 3)]
        }
        assert len(reports) == 1, view
    assert machine.expected == {
        (event["name"], row["comm"], row["pid"], row["dso"]): row["period"]
        for event in run_json("report", other, "--sort", "comm,pid,dso", "--threads", 4)["events"]
        for row in event["rows"]
    }


@pytest.mark.parametrize("span", [[], ["--time", "0.001,0.002"]])
def test_the_quick_decoder_counts_as_the_general_one(tmp_path, span):
    """Keeping CPUs apart takes the general decoder."""
    machine = Machine(random.Random(1))
    for _ in range(3000):
        machine.step()
    machine.drain(10)
    path = machine.recording.write(tmp_path / "perf.data")

    def counts(keys):
        found = Counter()
        for event in run_json("report", path, "--sort", keys, *span)["events"]:
            for row in event["rows"]:
                for column in ("samples", "period"):
                    found[event["name"], row["comm"], row["symbol"], column] += row[column]
        return found

    assert len(counts("comm,symbol")) > 50
    assert counts("comm,symbol") == counts("comm,symbol,cpu")
