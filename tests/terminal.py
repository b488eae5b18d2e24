"""A real terminal, by tmux: typing into it, and reading what is on screen."""

import os
import re
import shlex
import tempfile
import time
from contextlib import contextmanager

from support import PMUKIT, execute, tool

PATIENCE = 30
PROMPT = "ready>"


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words, **options):
        return execute(tool("tmux"), "-u", "-f", os.devnull, "-S", self.socket, *words, **options)

    def ask(self, name):
        return self.tmux("display", "-p", f"#{{{name}}}").stdout.strip()

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options).stdout

    def until(self, is_so):
        deadline = time.monotonic() + PATIENCE
        while not is_so(screen := self.screen()):
            assert time.monotonic() < deadline, screen
            time.sleep(0.02)
        return screen

    def shows(self, pattern, without=None):
        def matches(screen):
            return re.search(pattern, screen, re.M) and not (without and without in screen)

        return self.until(matches)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, line):
        self.press("-l", line)
        self.press("Enter")

    def start(self, *arguments, before="", command=PMUKIT):
        words = shlex.join(str(word) for word in (command, *arguments))
        self.type(f"clear; {before} {words}; echo status=$?")

    def program_pid(self):
        shell = self.ask("pane_pid")
        with open(f"/proc/{shell}/task/{shell}/children") as children:
            return int(children.read())

    def is_given_back(self):
        modes = execute("stty", "-a", "-F", self.ask("pane_tty")).stdout.split()
        is_usual = self.ask("alternate_on") == "0" and self.ask("cursor_flag") == "1"
        return is_usual and "echo" in modes and "icanon" in modes

    def ends(self, status=0):
        screen = self.shows(rf"status={status}$")
        assert self.is_given_back()
        return screen


@contextmanager
def open_terminal(width=80, height=24):
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/socket")
        # Line editing would set modes of its own, and hide those that a program left behind.
        shell = f"exec env PS1='{PROMPT}' LANG=C.UTF-8 LC_ALL= bash --norc --noediting"
        terminal.tmux("new-session", "-d", "-x", width, "-y", height, shell, env={"TMUX": ""})
        try:
            terminal.shows(PROMPT)
            yield terminal
        finally:
            terminal.tmux("kill-server", status=None)
