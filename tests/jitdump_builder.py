"""Builds synthetic jitdump files, by Linux's jitdump-specification.txt."""

from perfdata_builder import Packer

V8_MARK = 0xDEADBEEF


class JitDump:
    def __init__(self, *, big_endian=False, mark=0, flags=0):
        self.pack = Packer(big_endian)
        self.data = self.pack("6I2Q", 0x4A695444, 1, 40, 62, mark, 1, 0, flags)
        self.sizes = []

    def record(self, kind, time, body):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, size, name, code=b""):
        """Returns the index by which a move refers to the code."""
        fields = self.pack("II4Q", 1, 1, address, address, size, len(self.sizes))
        self.record(0, time, fields + name.encode() + b"\0" + code.ljust(size, b"\0"))
        self.sizes.append(size)
        return len(self.sizes) - 1

    def move(self, time, index, old, new):
        self.record(1, time, self.pack("II5Q", 1, 1, new, old, new, self.sizes[index], index))

    def lines(self, time, address, rows):
        """Each row is an offset in the code, a line, and a file's name as bytes."""
        body = self.pack.words(address, len(rows))
        for offset, line, file in rows:
            body += self.pack("QII", address + offset, line, 0) + file + b"\0"
        self.record(2, time, body + bytes(-len(body) % 8))
