"""Width, colour, the pager and the progress bar, on a pseudo-terminal."""

import contextlib
import fcntl
import os
import select
import struct
import subprocess
import termios

import pytest
from report_stacks import Stacks
from support import PMUKIT

LONG = "long_" * 40
RED = "\x1b[31m"


@pytest.fixture
def stacks(tmp_path):
    return Stacks(tmp_path).add_all({f"main;{LONG}": 9, "main;short": 1})


@contextlib.contextmanager
def terminal(arguments, columns=80, env=None, stdin=subprocess.DEVNULL):
    screen, device = os.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "PAGER": "", **(env or {})}
    words = [str(word) for word in (PMUKIT, "report", *arguments)]
    with subprocess.Popen(words, stdin=stdin, stdout=device, stderr=device, env=env) as process:
        os.close(device)
        try:
            yield process, screen
        finally:
            os.close(screen)
    assert process.returncode == 0


def read_screen(screen):
    text = b""
    with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
        while chunk := os.read(screen, 65536):
            text += chunk
    return text.decode().replace("\r\n", "\n")


def shown(stacks, *arguments, **options):
    with terminal([*stacks.arguments(), *arguments], **options) as (_, screen):
        return read_screen(screen)


@pytest.mark.parametrize("columns", [60, 80, 132])
def test_lines_fit(stacks, columns):
    text = shown(stacks, "--color", "never", columns=columns)
    assert max(len(line) for line in text.splitlines()) == columns
    assert "[k] long_long" in text and "...\n" in text


def test_a_pipe_gets_whole_plain_lines(stacks):
    result = stacks.run(env={"PAGER": "echo paged"})
    assert f"[k] {LONG}\n" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr and "paged" not in result.stdout


def test_colour(stacks):
    assert RED in shown(stacks)
    assert RED in stacks.run("--color", "always").stdout
    assert RED not in shown(stacks, env={"NO_COLOR": "1"})
    assert RED not in shown(stacks, "--json")


def test_pager(stacks):
    env = {"PAGER": "sed 's/^/paged /'"}
    lines = shown(stacks, env=env).splitlines()
    assert len(lines) > 10 and all(line.startswith("paged ") for line in lines)
    assert "paged" not in shown(stacks, "--no-pager", env=env)


def test_leaving_the_pager_early_is_no_error(stacks):
    stacks.add(";".join(["f", "g"] * 4000), 100)
    assert shown(stacks, env={"PAGER": "head -1"}) == "# Total Lost Samples: 0\n"


def test_progress_shows_on_long_work(stacks):
    """Samples keep coming until the bar is seen."""
    start = stacks.recording.to_bytes(pipe=True)
    more = stacks.add("main").recording.to_bytes(pipe=True)[len(start) :]
    with terminal(["-i", "-"], stdin=subprocess.PIPE) as (process, screen):
        process.stdin.write(start)
        for _ in range(200):
            process.stdin.write(more * 2000)
            if select.select([screen], [], [], 0.05)[0]:
                break
        process.stdin.close()
        text = read_screen(screen)
    assert text.startswith("\r\x1b[KReading") and "\r\x1b[K# Total" in text
