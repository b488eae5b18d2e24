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
