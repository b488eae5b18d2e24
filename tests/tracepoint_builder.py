"""Synthetic recordings of tracepoints."""

from perfdata_builder import BASIC, RAW, TRACEPOINT, Event, Packer, Recording

ID = 7
FIELDS = [
    ("unsigned short common_type", 0, 2, 0),
    ("int count", 4, 4, 1),
    ("__data_loc char[] who", 8, 4, 0),
    ("unsigned int mask", 12, 4, 0),
    ("const char * where", 16, 8, 0),
    ("u8 bytes[16]", 24, 16, 0),
    ("s16 pair[2]", 40, 4, 1),
]
WHO_AT = 44
KERNEL_STRINGS = b'0xffff0010 : "the hall\\n"\n'


def format_text(printed, fields=FIELDS):
    lines = "".join("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n" % field for field in fields)
    lines = lines.replace("\n", "\n\n", 1)  # The common fields are set apart.
    return f"name: knock\nID: {ID}\nformat:\n{lines}\nprint fmt: {printed}\n".encode()


def tracing_data(pack, formats):
    data = b"\x17\x08Dtracing0.6\0" + pack("BBI", pack.big_endian, 8, 4096)
    data += b"header_page\0" + pack.words(0) + b"header_event\0" + pack.words(0)
    data += pack("II", 0, 1) + b"door\0" + pack("I", len(formats))
    data += b"".join(pack.words(len(text)) + text for text in formats)
    return data + pack("II", 0, len(KERNEL_STRINGS)) + KERNEL_STRINGS + pack.words(0)


def knock(printed, *, big_endian=False, who_at=WHO_AT, fields=FIELDS):
    """One sample: count is -258, who "m\\ne", mask 0x15, the bytes 1 to 16, the pair 3 and -4."""
    pack = Packer(big_endian)
    recording = Recording(Event("door:knock", TRACEPOINT, ID, BASIC | RAW))
    recording.features[1] = tracing_data(pack, [format_text(printed, fields)])
    raw = pack("H2xiIIQ", ID, -258, 4 << 16 | who_at, 0x15, 0xFFFF0010)
    recording.sample(raw=raw + bytes(range(1, 17)) + pack("hh", 3, -4) + b"m\ne\0")
    return recording
