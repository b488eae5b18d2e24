"""Recordings whose stacks are written as "main;parse;read", with a kallsyms file to name them."""

import perfdata_builder as builder
from perfdata_builder import BASIC, CALLCHAIN, CONTEXT_KERNEL, CPU, KERNEL, Event, Recording
from support import run, run_json

TEXT = 0xFFFFFFFF81000000
FUNCTION_SIZE = 0x100


class Stacks:
    def __init__(self, folder, *events):
        self.folder = folder
        self.functions = ["_text"]
        self.recording = Recording(*(events or [Event(sample_type=BASIC | CPU | CALLCHAIN)]))
        self.recording.mmap(-1, TEXT, 1 << 24, "[kernel.kallsyms]_text", TEXT, cpumode=KERNEL)
        self.recording.comm(1, "demo")

    def address(self, name):
        if name not in self.functions:
            self.functions.append(name)
        return TEXT + self.functions.index(name) * FUNCTION_SIZE + 0x10

    def add(self, stack, period=1, **fields):
        chain = [self.address(name) for name in reversed(stack.split(";"))]
        self.recording.sample(
            chain[0], period=period, cpumode=KERNEL, callchain=[CONTEXT_KERNEL, *chain], **fields
        )
        return self

    def add_all(self, periods):
        for stack, period in periods.items():
            self.add(stack, period)
        return self

    def add_branches(self, *branches):
        records = [
            builder.Branch(self.address(source), self.address(target), missed)
            for source, target, missed in branches
        ]
        self.add(branches[0][1], 500, branches=records)

    def arguments(self, **form):
        symbols = self.folder / "kallsyms"
        symbols.write_text(
            "".join(
                f"{TEXT + index * FUNCTION_SIZE:x} T {name}\n"
                for index, name in enumerate([*self.functions, "_etext"])
            )
        )
        path = self.recording.write(self.folder / "stacks.data", **form)
        return ["-i", path, "--kallsyms", symbols]

    def run(self, *arguments, **options):
        return run("report", *self.arguments(), *arguments, **options)

    def lines(self, *arguments):
        return body(self.run(*arguments).stdout)

    def events(self, *arguments):
        return run_json("report", *self.arguments(), *arguments)["events"]

    def table(self, keys, *arguments, value="period"):
        """The first event's rows in order, as (key..., value)."""
        rows = self.events("--sort", keys, *arguments)[0]["rows"]
        return [(*(row[key] for key in keys.split(",")), row[value]) for row in rows]


def body(text):
    """The lines that are neither comments nor empty."""
    return [line.rstrip() for line in text.splitlines() if line.strip() and line[0] != "#"]
