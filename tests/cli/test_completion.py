"""Pressing Tab in real, interactive shells; and the manual pages, which come from --help too."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from support import BUILD, execute, run, tool

PACKAGING = BUILD / "packaging"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
# Each binds Ctrl-T to print the line as it stands, and clear it.
SETUP = {
    "bash": f"""source {BASH_COMPLETION}; source '{PACKAGING}/pmukit'
        show() {{ printf '<%s>%s\\n' "$READLINE_LINE" END; READLINE_LINE=; }}
        bind -x '"\\C-t": show'""",
    "zsh": f"""fpath=('{PACKAGING}' $fpath); autoload compinit; compinit -uD; bindkey -e
        show() {{ printf '<%s>%s\\n' "$BUFFER" END; BUFFER=; }}
        zle -N show; bindkey '^T' show""",
}
START = {"bash": ["--norc", "-i"], "zsh": ["-f", "-i"]}
LEFT = "\x02"


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found


@pytest.fixture(scope="module", params=["bash", "zsh"])
def type_keys(request, tmp_path_factory):
    name = request.param
    if name == "bash" and not BASH_COMPLETION.exists():
        pytest.skip("needs bash-completion")
    command = [tool("setsid"), "--ctty", tool(name), *START[name]]
    home = tmp_path_factory.mktemp(name)
    (home / "setup").write_text(SETUP[name] + "\nPS1='ready> '\n")
    (home / "recording.data").touch()
    env = {"HOME": str(home), "PATH": f"{BUILD}:{os.environ['PATH']}", "TERM": "vt100"}
    terminal, other_end = pty.openpty()
    shell = subprocess.Popen(
        command, stdin=other_end, stdout=other_end, stderr=other_end, cwd=home, env=env
    )

    def line_after(keys):
        os.write(terminal, f"{keys}\x14".encode())
        line = read_until(terminal, r"<([^<]*)>END")[1]
        return line.removeprefix("pmukit ").strip()

    try:
        os.write(terminal, b"source ./setup\n")
        read_until(terminal, "ready> ")
        yield line_after
    finally:
        shell.kill()
        shell.wait()
        os.close(terminal)
        os.close(other_end)


@pytest.mark.parametrize(
    "typed, added",
    [
        ("doc", "tor"),
        ("help enc", "ode"),
        ("mem rep", "ort"),
        ("catalog im", "port"),
        ("mem record --hea", "p"),
        ("plan --watchdog of", "f"),
        ("plan --cpu amd-none", ""),
        ("plan --cpu cf_ze", "c12"),
        ("list --cpu=cf_ze", "c12"),
        ("stat -e context-sw", "itches"),
        ("stat --cpu 0 -ae cs:u,task-cl", "ock"),
        ("record --event=cs,task-cl", "ock"),
        ("stat -e '{cs,task-cl", "ock"),
        ("plan --cpu power7 -e cycles,PM_MRK_GRP_CM", "PL"),
        ("plan --cpu broadwell -e PM_MRK_GRP_CM", ""),
        ("encode --cpu=power7 PM_MRK_GRP_CM", "PL"),
        ("stat -M ipc,branch_miss_r", "ate"),
        ("report -i recor", "ding.data"),
        ("stat -e cs:u pmukit doc", "tor"),
        ("record -g -- pmukit mem rep", "ort"),
    ],
)
def test_tab(type_keys, typed, added):
    # bash closes an open quote after a completion.
    assert type_keys(f"pmukit {typed}\t").rstrip("'") == typed + added


def test_cpu_after_the_cursor_counts_and_case_does_not(type_keys):
    rest = " --cpu power7"
    line = type_keys(f"pmukit plan -e pm_mrk_grp_cm{rest}{LEFT * len(rest)}\t\x05")
    assert line == "plan -e PM_MRK_GRP_CMPL" + rest


@pytest.mark.parametrize("command", ["", "stat", "mem", "mem record", "catalog import"])
def test_manual_page_says_all_that_help_says(command):
    words = command.split()
    page = "-".join(["pmukit", *words])
    env = {"MANWIDTH": "200", "LC_ALL": "C", "MANPAGER": "cat"}
    result = execute(tool("man"), "--warnings", "-M", PACKAGING, page, env=env)
    assert result.stderr == ""
    shown = " ".join(result.stdout.replace("(1)", "").split())
    indented = re.findall(r"^  +(.*)", run(*words, "--help").stdout, re.MULTILINE)
    assert indented
    for line in indented:
        assert " ".join(line.split()) in shown
