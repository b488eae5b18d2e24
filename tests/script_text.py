"""Reading the text that script prints."""

import re
from collections import namedtuple

from support import run

Frame = namedtuple("Frame", "address symbol binary line")
FRAME = re.compile(
    r"\t *([0-9a-f]+) (.*?)(?:\+0x[0-9a-f]+)?(?: \(([^()]*)\))?(?:\n  (\S+).*)?$", re.M
)


def script(recording, *arguments, **options):
    return run("script", "-i", recording, *arguments, **options).stdout


def stacks(text):
    """Each sample's frames, innermost first."""
    return [
        [Frame(int(found[0], 16), *found[1:]) for found in FRAME.findall(sample)]
        for sample in text.split("\n\n")
        if sample.strip()
    ]


def symbols(stack):
    return [frame.symbol for frame in stack]


def threads_overlapped(folder):
    """Whether one thread's sample often follows another's within a millisecond."""
    lines = script(folder / "perf.data", "-F", "tid,time").replace(":", "").splitlines()
    samples = [(tid, float(time)) for tid, time in map(str.split, lines)]
    pairs = zip(samples, samples[1:])
    return sum(one[0] != other[0] and other[1] - one[1] < 0.001 for one, other in pairs) >= 100
