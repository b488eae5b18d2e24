"""Recordings of real programs, made once by perf and kept in the cache."""

import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import CACHE, ROOT, BenchmarkError, Command, execute
from peer import perf

FOLDER = CACHE / "corpus"
WORKLOADS = ROOT / "bench" / "workloads"
LOOPBACK = "127.0.0.1"
CPUS = os.cpu_count() or 1
SERVER_START_SECONDS = 60
POSTGRES_STACKS, POSTGRES_SECONDS = 350_000, 8
TRACEPOINTS = [
    "raw_syscalls:*",
    "syscalls:sys_enter_recvfrom",
    "syscalls:sys_enter_writev",
    "syscalls:sys_enter_openat",
    "sched:sched_switch",
    "sched:sched_wakeup",
    "irq:softirq_entry",
    "net:net_dev_xmit",
    "net:netif_receive_skb",
    "tcp:tcp_probe",
    "kmem:kmalloc",
    "kmem:kfree",
]


def record(path: Path, options: Command, workload: Command, **environment: str) -> None:
    command = [perf(), "record", "--no-buildid-cache", "-o", str(path), *options]
    # At --max-size perf ends the workload, and then itself, with a signal.
    result = subprocess.run(
        [*command, "--", *workload], env={**os.environ, **environment}, capture_output=True
    )
    if b"Captured and wrote" not in result.stderr:
        raise BenchmarkError(f"perf record failed: {result.stderr.decode()}")


def timer(frequency: int) -> list[str]:
    return ["-e", "cpu-clock", "-F", str(frequency)]


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def server_user() -> str | None:
    return "nobody" if os.getuid() == 0 else None


@contextmanager
def server_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        if user := server_user():
            os.chown(folder, pwd.getpwnam(user).pw_uid, -1)
        yield Path(folder)


@contextmanager
def serving(command: Command, is_ready: Callable[[], bool]) -> Iterator[int]:
    server = subprocess.Popen(command, user=server_user(), cwd="/", stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + SERVER_START_SECONDS
        while not is_ready():
            if server.poll() is not None or time.monotonic() > deadline:
                raise BenchmarkError(f"{command[0]} did not start")
            time.sleep(0.1)
        yield server.pid
    finally:
        server.terminate()
        server.wait()


def record_building(path: Path, name: str, frequency: int, most: str) -> None:
    # The folder stays, since the recording names programs that the build makes and runs.
    folder = FOLDER / name
    shutil.rmtree(folder, ignore_errors=True)
    execute(["meson", "setup", "-Dkernel_source=none", str(folder), str(ROOT)], CC="gcc")
    ninja = ["ninja", "-C", str(folder), f"-j{2 * CPUS}"]
    record(path, ["-g", *timer(frequency), f"--max-size={most}"], ninja, CCACHE_DISABLE="1")


def record_build(path: Path) -> None:
    record_building(path, "build", 10_000, "56M")


def record_large_build(path: Path) -> None:
    """Of about a million stacks."""
    record_building(path, "large-build", 20_000, "82M")


def record_postgres(path: Path) -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path())
    port = str(free_port())
    address = ["-h", LOOPBACK, "-p", port]
    pgbench = [str(programs / "pgbench"), *address, "-U", "postgres"]

    def is_ready() -> bool:
        return not subprocess.run([programs / "pg_isready", "-q", *address]).returncode

    with server_folder() as folder:
        initdb = [str(programs / "initdb"), "--no-sync", "-U", "postgres", str(folder)]
        if subprocess.run(initdb, user=server_user(), cwd="/", capture_output=True).returncode:
            raise BenchmarkError("initdb failed")
        server = [str(programs / "postgres"), "-D", str(folder), *address, "-k", "", "-F"]
        with serving(server, is_ready):
            execute([*pgbench, "--initialize", "--scale=10", "postgres"])
            frequency = POSTGRES_STACKS // (CPUS * POSTGRES_SECONDS)
            load = [f"--client={4 * CPUS}", f"--jobs={CPUS}", f"--time={POSTGRES_SECONDS}"]
            record(path, ["-a", "-g", *timer(frequency)], [*pgbench, *load, "postgres"])


def record_node(path: Path) -> None:
    options = ["--call-graph", "dwarf", *timer(3000), "-m", "8M", "--max-size=240M"]
    record(path, options, ["node", str(WORKLOADS / "mixed.js")])


def record_tracepoints(path: Path) -> None:
    port = free_port()

    def is_ready() -> bool:
        with socket.socket() as client:
            return not client.connect_ex((LOOPBACK, port))

    with server_folder() as folder:
        settings = (WORKLOADS / "nginx.conf").read_text().replace("PORT", str(port))
        (folder / "nginx.conf").write_text(settings)
        (folder / "index.html").write_text("<p>Hello</p>\n" * 100)
        nginx = ["/usr/sbin/nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        with serving(nginx, is_ready) as pid:
            options = ["-p", str(pid), "-e", ",".join(TRACEPOINTS), "-m", "8M", "--max-size=310M"]
            record(path, options, ["wrk", "-t1", "-c32", "-d300", f"http://{LOOPBACK}:{port}/"])


def record_jit(path: Path) -> None:
    flags = ["--perf-basic-prof", "--always-sparkplug", "--no-logfile-per-isolate"]
    node = ["node", *flags, f"--logfile={os.devnull}", str(WORKLOADS / "many_functions.js")]
    with tempfile.NamedTemporaryFile("r") as pid_file:
        record(path, timer(5000), [*node, pid_file.name])
        name = f"perf-{pid_file.read()}.map"
    for earlier in FOLDER.glob("perf-*.map"):
        earlier.unlink()
    shutil.copyfile(f"/tmp/{name}", FOLDER / name)


RECORDERS = {
    "build": record_build,
    "large-build": record_large_build,
    "postgres": record_postgres,
    "node": record_node,
    "tracepoints": record_tracepoints,
    "jit": record_jit,
}


def recording(name: str) -> str:
    path = FOLDER / f"{name}.data"
    if not path.exists():
        print(f"bench/run: recording {path}", file=sys.stderr)
        FOLDER.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        RECORDERS[name](partial)
        partial.rename(path)
    # Both tools look for a JIT map in /tmp, which a restart empties.
    for kept in FOLDER.glob("perf-*.map"):
        if not Path("/tmp", kept.name).exists():
            shutil.copyfile(kept, Path("/tmp", kept.name))
    return str(path)
