"""What -o does to the file that it names, and which format it implies."""

import json
import os
import resource
import signal
import stat

import pytest
from perfdata_builder import Recording
from support import run


@pytest.fixture
def path(tmp_path):
    recording = Recording()
    for ip in range(500):
        recording.sample(ip * 0x9E3779B97F4A7C15 % 2**47)
    return recording.write(tmp_path / "perf.data")


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "folder").mkdir()
    file = tmp_path / "folder/out"
    file.write_text("earlier\n" * 10000)
    return file


def shrink_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))


@pytest.mark.parametrize("form", ["table", "csv", "json", "html", "folded", "pprof"])
def test_a_failure_leaves_the_earlier_file_whole(path, earlier, form):
    words = ["report", path, "--format", form, "-o", earlier]
    assert "File too large" in run(*words, status=2, preexec_fn=shrink_disk).stderr
    assert earlier.read_text() == "earlier\n" * 10000
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_failure_makes_no_file(path, earlier):
    new = earlier.with_name("new")
    run("diff", path, path, "--json", "-o", new, status=2, preexec_fn=shrink_disk)
    run("report", path, "--format", "folded", "--event", "absent", "-o", new, status=2)
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_links_lead_to_the_new_contents(path, earlier, link):
    other = earlier.with_name("other")
    link(earlier, other)
    run("report", path, "-o", other, status=2, preexec_fn=shrink_disk)
    assert earlier.read_text() == "earlier\n" * 10000
    run("report", path, "-o", other)
    assert earlier.read_text() == run("report", path).stdout and other.samefile(earlier)


def test_a_link_to_nothing_stays_a_link(path, tmp_path):
    (tmp_path / "link").symlink_to("target")
    run("report", path, "-o", tmp_path / "link")
    assert (tmp_path / "target").read_text() == run("report", path).stdout


def test_permissions(path, earlier):
    earlier.chmod(0o604)
    run("report", path, "-o", earlier)
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o604
    earlier.unlink()
    run("report", path, "-o", earlier, umask=0o027)
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o640


def test_streams_are_written_directly(path, tmp_path):
    expected = run("report", path, "-s", "comm").stdout
    assert run("report", path, "-s", "comm", "-o", "/dev/stdout").stdout == expected
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        run("report", path, "-s", "comm", "-o", tmp_path / "fifo")
        assert reader.read() == expected


@pytest.mark.parametrize("name, cause", [("absent/out", "No such file"), (".", "Is a directory")])
def test_a_path_that_cannot_be_written(path, tmp_path, name, cause):
    assert cause in run("report", path, "-o", tmp_path / name, status=2).stderr


@pytest.mark.parametrize(
    "name, options, start",
    [
        ("x.html", [], b"<!DOCTYPE html>"),
        ("X.HTM", [], b"<!DOCTYPE html>"),
        ("x.json", [], b"# Total"),
        ("x.csv", [], b"# Total"),
        ("x.txt", [], b"# Total"),
        ("x.html", ["--format", "table"], b"# Total"),
        ("x.html", ["--json"], b"{"),
        ("x.html", ["-t", ";"], b"# Total"),
    ],
)
def test_only_a_pages_ending_stands_for_its_format(path, tmp_path, name, options, start):
    run("report", path, *options, "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_json_has_the_notices(path):
    result = run("report", path, "--json", "--comms", "absent")
    (notice,) = json.loads(result.stdout)["notices"]
    assert notice["kind"] == "filter" and "--sort comm" in notice["fix"]
    assert result.stderr == f"pmukit: {notice['cause']}; {notice['fix']}\n"
