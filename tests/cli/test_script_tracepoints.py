"""A tracepoint's fields, printed by the format in the recording."""

import json

import pytest
from script_text import script
from support import run
from tracepoint_builder import FIELDS, knock

BY_NAME = (
    "count=-258 who=m\\x0ae mask=21 where=0xffff0010 "
    "bytes=01:02:03:04:05:06:07:08:09:0a:0b:0c:0d:0e:0f:10 pair=03:00:fc:ff"
)


def printed(folder, text, big_endian=False, **options):
    recording = knock(text, big_endian=big_endian, **options)
    return script(recording.write(folder / "perf.data", big_endian=big_endian), "-F", "trace")[:-1]


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize(
    "text, expected",
    [
        ('"count=%d who=%s", REC->count, __get_str(who)', "count=-258 who=m\\x0ae"),
        ('"%u %#06x %hhu %ld", REC->count, REC->mask, REC->count, (long)(REC)->count',
         "4294967038 0x0015 254 -258"),
        ('"%d %d %d", 1 + REC->mask * 2 >> 1, REC->count / 4, REC->count < 0', "21 -64 1"),
        ('"%d %d %d", REC->count < REC->mask, REC->pair[1], (u8)~REC->mask', "0 -4 234"),
        ('"[%5s][%-5s][%.*s]%c%%", "a" "b", "c", 1, "de", REC->mask ? \'y\' : \'n\'',
         "[   ab][c    ][d]y%"),
        ('"%s", __print_flags(REC->mask, "|", { 1, "A" }, { 2, "B" }, { (1UL << 2), "C" })',
         "A|C|0x10"),
        ('"%s %s", __print_symbolic(REC->count, { -258, "LOW" }), '
         '__print_symbolic(REC->mask, { NOT_SPELT_OUT, "A" }, { })', "LOW 0x15"),
        ('"%s/%s", __print_hex(REC->bytes, 2), __print_array(REC->pair, 1, sizeof(u16))',
         "01 02/3"),
        ('"%s %p %ps %p", REC->where, REC->where, REC->where, (void *)0',
         "the hall 0xffff0010 0xffff0010 (nil)"),
        ('"%pI4 %pM %pI6c %pU"' + ", REC->bytes" * 4,
         "1.2.3.4 01:02:03:04:05:06 102:304:506:708:90a:b0c:d0e:f10 "
         "01020304-0506-0708-090a-0b0c0d0e0f10"),
    ],
)  # fmt: skip
def test_formats(tmp_path, text, expected, big_endian):
    assert printed(tmp_path, text, big_endian) == expected


@pytest.mark.parametrize("form", ["u", "d", "x", "12d", "012d", "32u", "08x", "20x", "-6d", "+.3d"])
def test_numbers_of_every_length(tmp_path, form):
    numbers = [base**n + step for base in (10, 16) for n in range(20) for step in (-1, 0)]
    numbers = [n for n in numbers if n < 2**63] + [1234567890123456789, 0xFEDCBA987654321]
    numbers += [-n for n in numbers] + [-(2**63)] if form.endswith("d") else [2**64 - 1]
    text = '"' + f"%{form[:-1]}ll{form[-1]}|" * len(numbers) + '"'
    text += "".join(f", {n % 2**64}ULL" for n in numbers)
    assert printed(tmp_path, text) == f"%{form}|" * len(numbers) % tuple(numbers)


@pytest.mark.parametrize("big_endian", [False, True])
def test_json_has_each_field_as_a_value(tmp_path, big_endian):
    recording = knock('"%s!", __get_str(who)', big_endian=big_endian)
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    assert json.loads(script(path, "--json", "-F", "trace")) == {
        "trace": "m\ne!",
        "fields": {
            "count": -258, "who": "m\ne", "mask": 21, "where": 0xFFFF0010,
            "bytes": list(range(1, 17)), "pair": [3, -4],
        },
    }  # fmt: skip


def test_what_has_no_value_is_not_made_up(tmp_path):
    text = '"%d %d %d %lu", 1 / 0, 1 % (REC->mask - 21), REC->bytes[100000000], jiffies - REC->mask'
    assert printed(tmp_path, text) == "? ? ? ?"
    assert printed(tmp_path, '"%p", ((struct page *)0x1000UL) + (REC->mask)') == "?"


@pytest.mark.parametrize(
    "text",
    [
        '"%d", jiffies_to_msecs(REC->count)',
        '"%d", REC->count ? 1',
        '"%d %d", 1',
        '"%n", REC->count',
        '"%pI6", REC->pair',
        '"%d", ' + "(" * 50000 + "1" + ")" * 50000,
        '"%d", ' + "-" * 100000 + "1",
        '"%d", 1' + " + REC->count" * 10000,
    ],
    ids=lambda text: text[:24],
)
def test_a_format_that_is_not_understood_gives_the_fields_by_name(tmp_path, text):
    assert printed(tmp_path, text) == BY_NAME


def test_lengths_stay_within_the_sample_and_the_line(tmp_path):
    assert printed(tmp_path, '"%s", __print_hex(REC->pair, 100000000)') == "03 00 fc ff"
    assert len(printed(tmp_path, '"%2000000000d", 1')) == 1024
    assert printed(tmp_path, '"' + "%999d" * 99 + '"' + ", 1" * 99)[65536:] == "[...]"
    assert printed(tmp_path, '""', who_at=60000) == "[data does not fit the format]"


@pytest.mark.parametrize(
    "text, fields, limit",
    [(" " * 300000, FIELDS, "limit of 256 KiB"), ('""', FIELDS * 80, "limit of 512 fields")],
    ids=["size", "fields"],
)
def test_limits(tmp_path, text, fields, limit):
    path = knock(text, fields=fields).write(tmp_path / "perf.data")
    assert limit in run("script", "-i", path, status=2).stderr


def test_damaged_formats(tmp_path):
    recording = knock('""')
    recording.features[1] = recording.features[1][:120]
    path = recording.write(tmp_path / "perf.data")
    assert "formats are damaged" in run("script", "-i", path, status=2).stderr
    assert "door:knock" in script(path, "-F", "-trace")
