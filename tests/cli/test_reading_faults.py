"""Inputs and outputs that misbehave while a recording is read."""

import array
import fcntl
import os
import signal
import subprocess
import termios
import time

import pytest
from perfdata_builder import DATA_SIZE_AT, Packer, Recording
from reading_limits import is_sanitized
from support import PMUKIT, run

COPIES = 200


@pytest.fixture
def recording():
    made = Recording()
    for ip in range(500):
        made.sample(ip)
    made.round()
    return made


@pytest.fixture
def path(tmp_path, recording):
    return recording.write(tmp_path / "perf.data")


def started(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0, **options}
    return subprocess.Popen([str(word) for word in (PMUKIT, *arguments)], **options)


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.0002)


def script_while(path, change):
    """A full pipe holds script back, far from the end of the file, until it has been changed."""
    with started("script", "-i", path) as process:
        first = process.stdout.read(1)
        change()
        rest, errors = process.communicate(timeout=100)
    assert process.returncode == 0, errors
    return (first + rest).count(b"\n"), errors.decode()


def long_file(recording, **form):
    data = recording.data(Packer(False)) * COPIES
    recording.records = [lambda pack: data]
    return recording.to_bytes(**form), len(data) // COPIES


@pytest.mark.parametrize("pipe", [False, True])
def test_a_file_that_shrinks_gives_what_is_left(path, recording, pipe):
    data, step = long_file(recording, pipe=pipe)
    path.write_bytes(data)
    start = data.index(recording.data(Packer(False))[:step])
    lines, errors = script_while(path, lambda: os.truncate(path, start + 150 * step))
    assert lines == 150 * 500 and "shrank while it was read" in errors


def test_a_file_that_its_recorder_finishes_is_read_as_it_was(path, recording):
    data, step = long_file(recording)
    end = data.index(recording.data(Packer(False))[:step]) + 150 * step
    path.write_bytes(data[:DATA_SIZE_AT] + bytes(8) + data[DATA_SIZE_AT:end][8:])

    def finish():
        with open(path, "ab") as file:
            file.write(data[end:])

    lines, errors = script_while(path, finish)
    assert lines == 150 * 500 and "was not finished" in errors


@pytest.mark.parametrize("device", ["/dev/zero", "/dev/null", "/dev/tty"])
def test_a_device_is_refused(device):
    assert f"{device} is a device" in run("report", "-i", device, status=2).stderr


@pytest.mark.parametrize("blocking", [True, False])
def test_a_pipe_that_gives_a_byte_at_a_time(tmp_path, blocking):
    recording = Recording()
    recording.comm(1, "slow")
    recording.sample(0x10)
    saved = recording.write(tmp_path / "perf.data", pipe=True, compression=83)
    reader, writer = os.pipe()
    os.set_blocking(reader, blocking)
    unread = array.array("i", [0])

    def is_taken():
        fcntl.ioctl(writer, termios.FIONREAD, unread)
        return not unread[0] or process.poll() is not None

    with started("report", "-i", "-", stdin=reader) as process:
        with open(writer, "wb", buffering=0) as pipe:
            for byte in saved.read_bytes():
                pipe.write(bytes([byte]))
                wait_until(is_taken)
        os.close(reader)
        whole = run("report", saved, text=False)
        assert process.communicate(timeout=100) == (whole.stdout, whole.stderr)


def test_a_pipe_that_ends_early(recording):
    data = recording.to_bytes(pipe=True)
    result = run("script", "-i", "-", input=data[:-20], text=False)
    assert result.stdout.count(b"\n") == 499 and b"standard input is cut short" in result.stderr
    for size in 0, 5, 16, 30:
        result = run("report", "-i", "-", input=data[:size], text=False, status=2)
        assert b"standard input" in result.stderr


def test_threads_that_cannot_start(unprivileged, path):
    if is_sanitized():
        pytest.skip("the leak checker needs a thread of its own")
    copy = unprivileged.copy(path)
    copy.chmod(0o644)
    words = ["prlimit", "--nproc=0", unprivileged.folder / "pmukit", "report", copy, "--threads", 4]
    assert unprivileged.execute(*words).stdout == run("report", path).stdout


@pytest.mark.parametrize("form", ["table", "csv", "json", "folded", "pprof", "html"])
def test_a_full_disk(path, form):
    result = run("report", path, "--format", form, "-o", "/dev/full", status=2)
    assert "No space left on device" in result.stderr


def test_a_full_disk_is_named_whatever_is_looked_up_later(path):
    with open("/dev/full", "w") as full:
        result = run("diff", path, path, stdout=full, stderr=subprocess.PIPE, status=2)
    assert "No space left on device" in result.stderr


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_output_is_never_the_input(tmp_path, path, link):
    before = path.read_bytes()
    link(path, tmp_path / "other")
    assert "would overwrite" in run("report", path, "-o", tmp_path / "other", status=2).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("form", ["table", "json", "pprof", "html"])
def test_a_closed_pipe_ends_it_quietly(path, form):
    reader, writer = os.pipe()
    os.close(reader)
    options = {"stdout": writer, "stderr": subprocess.PIPE, "status": -signal.SIGPIPE}
    assert run("report", path, "--format", form, **options).stderr == ""
    os.close(writer)


@pytest.mark.parametrize("command", ["report", "script"])
def test_an_interrupt_waits_for_the_pager(tmp_path, path, command):
    """The pager sends the signal, reads what is left, and then says that it has ended."""
    screen, device = os.openpty()
    pager = f"read line; kill -INT $PPID; cat >/dev/null; echo $$ >{tmp_path}/ended"
    with open(screen, "rb"), open(device, "wb") as terminal:
        run(
            command, path, env={"PAGER": pager}, stdout=terminal, stderr=subprocess.DEVNULL,
            status=-signal.SIGINT,
        )  # fmt: skip
    assert not os.path.exists(f"/proc/{int((tmp_path / 'ended').read_text())}")
