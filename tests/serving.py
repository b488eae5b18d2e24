"""Running serve on loopback, reading its page, and cgroups to count in."""

import os
import re
import signal
import socket
import subprocess
import time
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import PMUKIT, execute, program

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\["\\n])*)"(?:,|$)')
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition, seconds=100):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Page:
    def __init__(self, text):
        self.samples = []
        lines = [line for line in text.splitlines() if not line.startswith("#")]
        for name, labels, value in (SAMPLE.fullmatch(line).groups("") for line in lines):
            assert LABEL.sub("", labels) == ""
            found = {key: re.sub(r"\\(.)", r"\1", text) for key, text in LABEL.findall(labels)}
            self.samples.append((name.removeprefix("pmukit_"), found, float(value)))
        assert len({line.rsplit(" ", 1)[0] for line in lines}) == len(lines), "a series repeats"

    def find(self, name, **wanted):
        """(labels, value) of each sample that has these labels."""
        return [
            (labels, value)
            for family, labels, value in self.samples
            if family == name and wanted.items() <= labels.items()
        ]

    def value(self, name, **wanted):
        found = self.find(name, **wanted)
        assert len(found) <= 1
        return found[0][1] if found else None


class Server:
    def __init__(self, address, process=None):
        self.address, self.process = address, process

    def connect(self):
        host, port = self.address.split(":")
        return socket.create_connection((host, int(port)), timeout=30)

    def open(self, path="/metrics", method="GET", **headers):
        url = f"http://{self.address}{path}"
        return DIRECT.open(urllib.request.Request(url, headers=headers, method=method), timeout=30)

    def text(self, **headers):
        with self.open(**headers) as response:
            return response.read().decode()

    def page_where(self, condition):
        return wait_for(lambda: condition(page := Page(self.text())) and page)

    def page_with(self, name, **labels):
        return self.page_where(lambda page: page.find(name, **labels))


@contextmanager
def serving(*arguments, env=None, stop=signal.SIGTERM, **options):
    """Also checks that the signal ends it cleanly."""
    words = [PMUKIT, "serve", "--listen", "0", "-I", "20", *arguments]
    env = {**os.environ, **(env or {})}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=env, **options) as process:
        try:
            line = process.stderr.readline()
            match = re.fullmatch(r"pmukit: serving http://(127\.0\.0\.1:\d+)/metrics\n", line)
            assert match, line
            server = Server(match[1], process)
            yield server
        finally:
            process.send_signal(stop)
        assert process.wait(30) == 0, process.stderr.read()


class Cgroups:
    """A cgroup of the test's own, and those that it makes inside."""

    def __init__(self):
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
        roots = [words[1] for words in mounts if "perf_event" in words[3].split(",")]
        roots += [words[1] for words in mounts if words[2] == "cgroup2"]
        self.name = f"/pmukit-test-{uuid.uuid4().hex}"
        try:
            self.folder = Path(roots[0] + self.name)
            self.folder.mkdir()
        except (IndexError, OSError):
            pytest.skip("needs root and a cgroup file system that it can write to")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for path in [*self.folder.iterdir(), self.folder]:
            if path.is_dir():
                path.rmdir()

    def make(self, name):
        (self.folder / name).mkdir()
        return f"{self.name}/{name}"

    def remove(self, name):
        (self.folder / name).rmdir()

    def touch_pages(self, name, count):
        script = 'echo $$ > "$1/cgroup.procs" && exec "$2" "$3"'
        execute("sh", "-c", script, "sh", self.folder / name, program("touch_pages"), count)
