"""Files fetched from Debian's debuginfod, which serves real programs on loopback."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from binaries import PROGRAM, addresses, build, build_id, map_code, split_debug
from perfdata_builder import KERNEL, Recording
from support import PMUKIT, execute, tool
from terminal import open_terminal


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Programs as a distribution ships them, with DWARF that dwz has shared between two."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "app.c").write_text(PROGRAM)
    for name, flags in ("app", "-O0"), ("twin", "-O1"), ("lonely", "-O0 -no-pie"):
        execute(
            tool("gcc"), "-g", *flags.split(), "-Wl,--build-id", "app.c", "-o", name, cwd=folder
        )
    execute(tool("dwz"), "-m", "shared.debug", "-M", "/nowhere/shared", "app", "twin", cwd=folder)
    for name in "app", "lonely":
        split_debug(folder / name, folder / f"{name}.debug")
    shutil.move(folder / "lonely", tmp_path_factory.mktemp("unserved", numbered=False))
    return folder


# Debian 12's server cannot be told where to listen, so it gets a network with only loopback.
SERVE = """
import fcntl, socket, struct, subprocess, sys, time, urllib.request
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
silent = socket.create_server(("127.0.0.1", 8003))
server = subprocess.Popen(["debuginfod", "-d", ":memory:", "-p", "8002", "-F", sys.argv[1]])
try:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.time() + 90
    for wanted in sys.argv[2:]:
        while time.time() < deadline:
            try:
                opener.open(f"http://127.0.0.1:8002/buildid/{wanted}").read()
                break
            except OSError:
                time.sleep(0.1)
    print("ready", flush=True)
    sys.stdin.read()
finally:
    server.kill()
    server.wait()
"""
SERVER, SILENT, CLOSED = (f"http://127.0.0.1:{port}" for port in (8002, 8003, 8004))


@pytest.fixture(scope="module")
def beside_server(served):
    """Runs pmukit in the server's network."""
    tool("debuginfod")
    if execute(tool("unshare"), "-rn", "true", status=None).returncode:
        pytest.skip("needs a network namespace")
    wanted = [f"{build_id(path).hex()}/debuginfo" for path in served.glob("*.debug")]
    wanted.append(f"{build_id(served / 'app').hex()}/executable")
    words = ["unshare", "-rn", sys.executable, "-c", SERVE, served, *wanted]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, text=True, **pipes) as process:
        assert "ready\n" in iter(process.stdout.readline, "")

        def command(urls=SERVER):
            env = [f"DEBUGINFOD_URLS={urls}", f"DEBUGINFOD_CACHE_PATH={Path.cwd()}/cache"]
            enter = (tool("nsenter"), "-t", process.pid, "-U", "-n", "--preserve-credentials")
            return [*enter, "env", "no_proxy=*", *env, PMUKIT]

        def pmukit(*arguments, urls=SERVER, **env):
            return execute(*command(urls), *arguments, env=env)

        pmukit.command = command
        yield pmukit


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(*programs, debug, missing=True):
    recording = Recording(arch=platform.machine())
    for pid, path in enumerate(programs, 1):
        name = f"/gone/{path.name}" if missing else None
        base = map_code(recording, path, name=name, pid=pid, build_id=build_id(path))
        recording.sample(base + addresses(debug)["hidden"] + 1, pid=pid)
    recording.write(Path("perf.data"))


def fetched(result):
    return re.findall(r"fetching the (.*) from debuginfod", result.stderr)


def test_a_missing_binary_and_its_debug_files(served, beside_server):
    record(served / "app", debug=served / "app.debug")
    result = beside_server("report", "--sort", "symbol,srcline")
    assert re.search(r"hidden +app.c:3", result.stdout) and "warning" not in result.stderr
    assert fetched(result) == ["binary of app", "debug file of app", "debug file of shared"]
    again = beside_server("report", "--sort", "symbol,srcline", urls=CLOSED)
    assert (again.stdout, again.stderr) == (result.stdout, "")


def test_a_fetch_is_shown_within_the_browser(served, beside_server):
    record(served / "app", debug=served / "app.debug")
    enter, *words = beside_server.command()
    with open_terminal() as terminal:
        terminal.start(*words, "report", "-i", Path("perf.data").resolve(), command=enter)
        terminal.shows("hidden")
        terminal.tmux("pipe-pane", f"cat >{Path.cwd()}/drawn")
        terminal.press("a")
        terminal.until(
            lambda _: Path("drawn").exists() and b"puts@plt" in Path("drawn").read_bytes()
        )
    drawn = Path("drawn").read_bytes()
    assert b"Fetching the" in drawn and b"pmukit: fetching" not in drawn


def test_only_the_debug_file_of_a_stripped_binary(served, beside_server):
    record(
        Path(shutil.copy(served / "app", ".")).resolve(), debug=served / "app.debug", missing=False
    )
    result = beside_server("report")
    assert "hidden" in result.stdout and fetched(result) == ["debug file of app"]


def test_a_debug_file_with_no_binary(served, beside_server):
    record(served.parent / "unserved/lonely", debug=served / "lonely.debug")
    result = beside_server("report")
    assert "hidden" in result.stdout and "warning" not in result.stderr


def test_a_kernel_with_no_other_names(served, beside_server):
    """A program stands in for the vmlinux."""
    recording, places = Recording(arch=platform.machine()), addresses(served / "lonely.debug")
    recording.mmap(-1, 1 << 63, 1 << 30, "[kernel.kallsyms]_start", 1 << 63, cpumode=KERNEL)
    recording.build_id("[kernel.kallsyms]", build_id(served / "lonely.debug"), KERNEL)
    recording.sample((1 << 63) + places["hidden"] - places["_start"], cpumode=KERNEL)
    assert "[k] hidden" in beside_server("report", "-i", recording.write(Path("k.data"))).stdout


def test_a_source_file_that_is_here_edited_or_only_on_the_server(served, beside_server):
    """The server reads sources when it is asked, so a copy stands in for the local one."""
    record(served / "app", debug=served / "app.debug")
    options, line = ("script", "-F", "ip,srccode", "--symfs", "."), PROGRAM.splitlines()[2]
    copy = Path(shutil.copytree(served, f".{served}")) / "app.c"
    assert f"|3        {line}\n" in beside_server(*options).stdout
    assert not list(Path("cache").glob("*/source*"))
    copy.write_text("edited\n" * 9)
    os.utime(copy, (2**32, 2**32))
    result = beside_server(*options, urls=CLOSED)
    assert "|3        edited" in result.stdout and "source text may be wrong" in result.stderr
    rows = beside_server(*options, "--format", "csv")
    assert line.replace('"', '""') in rows.stdout and fetched(rows) == [
        f"source file of {served}/app.c"
    ]


def test_what_the_server_lacks_gets_the_usual_warning(beside_server):
    path = build(Path("other").resolve(), PROGRAM, "-O1")
    record(path, debug=path)
    warnings = beside_server("report").stderr
    assert "no symbols for other" in warnings and "debuginfod" not in warnings


def test_another_builds_file_from_the_server_is_not_used(served, beside_server):
    record(served / "app", debug=served / "app.debug")
    cached = Path("cache", build_id(served / "app").hex())
    cached.mkdir(parents=True)
    for name in "executable", "debuginfo":
        shutil.copy(served / "twin", cached / name)
    result = beside_server("report")
    assert "[.] 0x" in result.stdout and "no symbols for app" in result.stderr


@pytest.mark.parametrize("urls, cause", [(SILENT, "did not answer in time"), (CLOSED, "refused")])
def test_a_server_that_fails_is_given_up_and_tried_next_time(served, beside_server, urls, cause):
    record(served / "app", served / "twin", debug=served / "app.debug")
    result = beside_server("report", urls=urls, DEBUGINFOD_TIMEOUT="1")
    assert result.stderr.count(cause) == 1
    assert "binary of app" in fetched(beside_server("report"))


@pytest.mark.parametrize("urls", ["", CLOSED])
def test_the_library_is_loaded_only_if_there_is_a_server(served, beside_server, urls):
    record(served / "app", debug=served / "app.debug")
    assert ("libdebuginfod" in beside_server("report", urls=urls, LD_DEBUG="files").stderr) == bool(
        urls
    )
