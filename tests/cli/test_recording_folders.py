"""The directories that `perf record --threads` and `--kcore` write."""

import os

import pytest
from perfdata_builder import Packer, Recording
from report_stacks import Stacks
from script_text import script
from support import run, run_json

PACK = Packer(False)


def threaded(folder, compression=None, copies=1):
    """The second CPU's file renames the thread between the first one's samples."""
    main, first, second = Recording(), Recording(), Recording()
    main.features[24] = PACK.words(1)
    main.comm(1, "before", time=0)
    first.sample(time=10)
    first.sample(time=30)
    second.comm(1, "after", time=20)
    second.sample(time=25, period=5)
    main.write(folder / "data")
    (folder / "data.0").write_bytes(first.data(PACK, compression) * copies)
    (folder / "data.1").touch()
    (folder / "data.2").write_bytes(second.data(PACK, compression))
    return folder


def periods(folder):
    rows = run_json("report", folder, "--sort", "comm")["events"][0]["rows"]
    return {row["comm"]: row["period"] for row in rows}


@pytest.mark.parametrize("compression", [None, 81])
def test_the_files_are_merged_by_time(tmp_path, compression):
    text = script(threaded(tmp_path, compression), "-F", "comm,period")
    assert text.split() == ["before", "1", "after", "5", "after", "1"]
    assert periods(tmp_path) == {"before": 1, "after": 6}


def test_files_too_large_to_hold_are_read_again(tmp_path):
    assert periods(threaded(tmp_path, copies=250000)) == {"before": 250000, "after": 250005}


def test_faults_name_the_file(tmp_path):
    part = threaded(tmp_path) / "data.0"
    assert "would overwrite" in run("report", tmp_path, "-o", part, status=2).stderr
    os.truncate(part, 50)
    assert f"{part} is cut short" in run("report", tmp_path).stderr
    part.write_bytes(PACK.record(9))
    assert f"{part}: at offset 0" in run("report", tmp_path, status=2).stderr
    part.unlink()
    os.mkfifo(part)
    assert f"{part} is not a regular file" in run("report", tmp_path, status=2).stderr


def test_kcore_brings_the_kernels_symbols(tmp_path):
    _, data, _, kallsyms = Stacks(tmp_path).add("main;saved_name").arguments()
    (tmp_path / "kcore_dir").mkdir()
    kallsyms.rename(tmp_path / "kcore_dir" / "kallsyms")
    data.rename(tmp_path / "data")
    assert "[k] saved_name" in run("report", "-i", tmp_path).stdout
