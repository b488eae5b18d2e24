"""Any cut or bit-flipped recording ends in a report or an error, soon and in little memory.

PMUKIT_DAMAGE_TRIALS sets the trials for each file, and PMUKIT_SEED picks other ones.
"""

import os
import random
import struct

import pytest
from perfdata_builder import ADDR
from reading_limits import limited
from support import run, shared_cases

TRIALS = int(os.environ.get("PMUKIT_DAMAGE_TRIALS", 2))
SEED = os.environ.get("PMUKIT_SEED", "1")
VIEWS = [["report", "--no-children", "-g", "none"], ["report", "-g"], ["script"]]
MEMORY_VIEWS = [["mem", "report"], ["c2c", "report"]]


class Layout:
    """The spans of a sound recording, by kind. Damage to samples alone would find little."""

    def __init__(self, data):
        order = ">" if data[8:16] < data[8:16][::-1] else "<"
        size, _, attrs, attrs_size, start, length = struct.unpack_from(order + "6Q", data, 8)
        self.kinds = [[(0, size)], [(0, len(data))]]
        if size == 16:
            attrs, start, length = 24, size, len(data) - size
        else:
            table = start + length
            self.kinds.append([(size, start), (attrs, attrs + attrs_size)])
            self.kinds.append([(table, table + 400), (table, len(data) + 1)])
        self.has_addresses = struct.unpack_from(order + "Q", data, attrs + 24)[0] & ADDR
        records, at = {}, start
        while at + 8 <= start + length:
            kind, _, size = struct.unpack_from(order + "IHH", data, at)
            records.setdefault(kind, []).append((at, at + max(size, 8)))
            payload = {66: "I", 71: "Q"}.get(kind)
            at += max(size, 8) + (
                payload and struct.unpack_from(order + payload, data, at + 8)[0] or 0
            )
        some = [span for spans in records.values() for span in spans[:: len(spans) // 20 + 1]]
        self.kinds += [some, [(at + 4, at + 8) for at, _ in some]]

    def damage(self, data, chance):
        def place():
            return min(chance.randrange(*chance.choice(chance.choice(self.kinds))), len(data) - 1)

        if chance.random() < 0.2:
            return data[: place()]
        damaged = bytearray(data)
        for _ in range(chance.choice([1, 1, 2, 8])):
            damaged[place()] ^= 1 << chance.randrange(8)
        return damaged


@pytest.mark.parametrize("source", shared_cases("recordings/**/*.data"))
def test_damage_ends_in_a_report_or_an_error(tmp_path, source):
    data = source.read_bytes()
    layout = Layout(data)
    chance = random.Random(f"{SEED} {source.parent.name} {source.name}")
    path = tmp_path / "damaged.data"
    for trial in range(TRIALS):
        path.write_bytes(layout.damage(data, chance))
        view = chance.choice(VIEWS + (MEMORY_VIEWS if layout.has_addresses else []))
        result = run(*view, "-i", path, status=None, **limited())
        assert result.returncode in (0, 2), (trial, view, result.returncode, result.stderr)
        assert "out of memory" not in result.stderr, (trial, view)
        assert not result.returncode or str(path) in result.stderr, (trial, view, result.stderr)
