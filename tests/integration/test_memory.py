"""Memory profiles of real servers and of other languages, and advice that is put to the test."""

import contextlib
import glob
import os
import platform
import re
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from counting import needs_counters
from support import PMUKIT, ROOT, execute, run, strict_json, tool

pytestmark = [
    needs_counters,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="timer mode decodes x86-64 only"),
]
CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs to contend")
RUST = """
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
struct Counters { produced: AtomicU64, consumed: AtomicU64 }
struct Node { next: Option<Box<Node>>, name: [u8; 120] }
#[repr(align(64))]
struct Line(Counters);
static LINE: Line = Line(Counters { produced: AtomicU64::new(0), consumed: AtomicU64::new(0) });
#[inline(never)]
fn site_vec() -> Vec<u64> { let mut v = Vec::new(); for i in 0..300000 { v.push(i) } v }
#[inline(never)]
fn site_map() -> std::collections::HashMap<u64, u64> {
    let mut map = std::collections::HashMap::new();
    for i in 0..30000 { map.insert(i, i); }
    map
}
struct Pile<T> { items: *mut T, count: usize }
impl<T> Pile<T> {
    #[inline(never)]
    fn push(&mut self, item: T) { unsafe {
        if self.count == 0 {
            self.items = std::alloc::alloc(std::alloc::Layout::array::<T>(1 << 20).unwrap()).cast()
        }
        self.items.add(self.count).write_volatile(item);
        self.count += 1
    } }
}
#[inline(never)]
fn site_pile() -> usize {
    let mut pile = Pile { items: std::ptr::null_mut(), count: 0 };
    for i in 0..1u64 << 20 { pile.push(i) }
    pile.count
}
#[inline(never)]
fn last(mut node: &Node) -> u8 {
    while let Some(next) = &node.next { node = next }
    node.name[0]
}
fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "allocate" => println!("{}", site_vec().len() + site_map().len() + site_pile()),
        "walk" => {
            let mut head = Node { next: None, name: [0; 120] };
            for _ in 0..400000 { head = Node { next: Some(Box::new(head)), name: [1; 120] } }
            for i in 0..60 { head.name[1] = i; head.name[2] += last(&head) }
            println!("{}", head.name[2]);
            std::process::exit(0)
        }
        _ => {
            let other = std::thread::spawn(|| {
                for _ in 0..50000000 { LINE.0.produced.fetch_add(1, Relaxed); }
            });
            for _ in 0..50000000 { LINE.0.consumed.fetch_add(1, Relaxed); }
            other.join().unwrap()
        }
    }
}
"""
GO = """
package main
import ("sync"; "sync/atomic")
type counters struct { produced, consumed int64 }
var shared counters
func count(counter *int64, group *sync.WaitGroup) {
    for i := 0; i < 50000000; i++ { atomic.AddInt64(counter, 1) }
    group.Done()
}
func main() {
    var group sync.WaitGroup
    group.Add(2)
    go count(&shared.produced, &group)
    go count(&shared.consumed, &group)
    group.Wait()
}
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """Short, for a socket's sake, and open to the user that PostgreSQL runs as."""
    with tempfile.TemporaryDirectory() as path:
        os.chmod(path, 0o777)
        monkeypatch.chdir(path)
        yield Path(path)


@contextlib.contextmanager
def recorded_server(record, server, probe):
    words = [*record, "-N", "--method", "timer", "--", *server]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, start_new_session=True) as recorder:
        try:
            for _ in range(600):
                if not execute(*probe, status=None).returncode:
                    break
                time.sleep(0.1)
            yield
        finally:
            os.killpg(recorder.pid, signal.SIGINT)


def report(*words):
    return strict_json(run(*words, "--json").stdout)


def rows_by(key):
    (event,) = report("mem", "report", "--sort", key)["events"]
    return event["rows"]


def heap_sites(fewest=0):
    rows = [row for row in rows_by("object") if row["samples"] > fewest]
    return [row["object"].split()[1] for row in rows if str(row["object"]).startswith("heap: ")]


def contended_lines():
    result = report("c2c", "report")
    if "on two CPUs at once" in (result["note"] or ""):
        pytest.skip("the machine is too busy to run two threads at once")
    assert result["lines"], result["note"]
    return result["lines"]


def test_redis_blocks_are_named_past_zmalloc():
    requests = 300_000
    server = [tool("redis-server"), "--port", "0", "--unixsocket", "socket", "--save", ""]
    probe = [tool("redis-cli"), "-s", "socket", "ping"]
    with recorded_server([PMUKIT, "mem", "record", "--heap"], server, probe):
        load = ["-s", "socket", "-n", requests, "-P", 16, "-r", requests, "-t", "set,get"]
        execute(tool("redis-benchmark"), "-q", *load)
    sites = heap_sites()
    assert any(site.lstrip("_").startswith("dict") for site in sites[:3]), sites
    assert {"createEmbeddedStringObject", "createClient"} <= set(sites)
    assert not [site for site in sites if re.match("z(try)?(m|c|re)alloc", site)]
    # A tenth of what logging even three blocks a request would take.
    assert Path("perf.data.heap").stat().st_size < 2 * requests * 3 * 48 / 10


@contextlib.contextmanager
def postgres(folder, record):
    """Yields the client's command. It listens only on a socket in the folder."""
    programs = sorted(glob.glob("/usr/lib/postgresql/*/bin")) or pytest.skip("needs PostgreSQL")
    user = [tool("setpriv"), "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    user *= os.geteuid() == 0
    # The other user must be able to run pmukit, and to load its heap library.
    for name in "pmukit", "pmukit-full", "pmukit-heap.so":
        shutil.copy(PMUKIT.parent / name, folder)
    execute(*user, f"{programs[-1]}/initdb", "-N", "-A", "trust", "-U", "tester", "data")
    server = [f"{programs[-1]}/postgres", "-D", "data", "-k", folder, "-c", "listen_addresses="]
    client = [f"{programs[-1]}/psql", "-XAtq", "-h", folder, "-U", "tester", "postgres"]
    with recorded_server([*user, folder / "pmukit", *record], server, [*client, "-c", "select 1"]):
        execute(*client, "-c", "create table t as select generate_series(1, 20) as k")
        execute(*client, "-c", "create index on t (k)")
        yield client


LOOK_UPS = """
set jit = off; set enable_seqscan = off; set enable_memoize = off;
select count(*) from generate_series(1, 2000) a, generate_series(1, 1000) b,
    lateral (select * from t where k = (a + b) % 20 offset 0) c;
"""


@needs_two_cpus
@pytest.mark.slow
def test_postgresql_backends_contend_in_shared_memory(folder):
    with postgres(
        folder, ["c2c", "record", "-F", "8000"]
    ) as client, contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        sessions = [stack.enter_context(subprocess.Popen(client, **pipes)) for _ in range(2)]
        backends = set()
        for session, cpu in zip(sessions, CPUS):
            print("select pg_backend_pid();", file=session.stdin, flush=True)
            backends.add(pid := int(session.stdout.readline()))
            os.sched_setaffinity(pid, [cpu])
        for session in sessions:
            session.stdin.write(LOOK_UPS)
            session.stdin.close()
    lines = contended_lines()
    assert lines[0]["object"] == "[shared anon]"
    assert backends <= {thread["pid"] for thread in lines[0]["threads"]}
    locks = [
        offset["verdict"]
        for line in lines[:5]
        for offset in line["offsets"]
        if any(code["symbol"] == "LWLockRelease" for code in offset["code"])
    ]
    assert locks and set(locks) == {"true-sharing"}


def test_postgresql_blocks_are_its_memory_contexts(folder):
    with postgres(folder, ["mem", "record", "--heap"]) as client:
        execute(*client, input=LOOK_UPS.replace("2000", "500"))
    rows = rows_by("object")
    samples = {row["object"]: row["samples"] for row in rows if row["object"]}
    named = sum(count for name, count in samples.items() if name.startswith("heap: "))
    assert named > 20 * samples.get("[heap]", 0) and "[shared anon]" in samples
    assert any("AllocSet" in site for site in heap_sites()[:5]), heap_sites()


@pytest.fixture(scope="module")
def rust(tmp_path_factory):
    program = tmp_path_factory.mktemp("rust") / "demo"
    program.with_suffix(".rs").write_text(RUST)
    compiler = shutil.which("rustc", path="/usr/bin") or pytest.skip("needs Debian's rustc")
    execute(compiler, "-g", "-O", program.with_suffix(".rs"), "-o", program)
    return program


def test_rusts_collections_are_named_by_their_users(rust):
    run("mem", "record", "--heap", "--method", "faults", rust, "allocate")
    assert set(heap_sites(fewest=1)) >= {"demo::site_vec", "demo::site_map", "demo::site_pile"}
    assert not [site for site in heap_sites() if re.match("<?(alloc|hashbrown)::", site)]


def test_rusts_list_has_a_field(rust):
    run("mem", "record", "--method", "timer", rust, "walk")
    assert rows_by("field")[0]["field"] == "demo::Node.next"


@needs_two_cpus
@pytest.mark.slow
def test_rust_is_advised_in_rust(rust):
    run("c2c", "record", "--method", "timer", rust, "contend")
    advice = contended_lines()[0]["advice"]
    assert "#[repr(align(64))]" in advice and "alignas" not in advice


@needs_two_cpus
@pytest.mark.slow
def test_go_is_advised_in_go(folder):
    Path("demo.go").write_text(GO)
    execute(tool("go"), "build", "demo.go", env={"GOPROXY": "off"}, timeout=300)
    run("c2c", "record", "--method", "timer", "./demo")
    line = contended_lines()[0]
    advice = line["advice"]
    assert "_ [64]byte" in advice and "alignas" not in advice and "counters.produced" in advice
    advice = report("mem", "layout", "--type", "main.counters")["types"][0]["advice"]
    if "_ [64]byte" not in advice and line["percent"] < 20:
        pytest.skip("the machine is too busy to run two threads at once")
    assert "_ [64]byte" in advice


def user_seconds(program):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    output = execute(program, 0.3).stdout
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before, output


@pytest.mark.slow
def test_following_the_proposed_order_makes_a_program_faster():
    examples = ROOT / "examples" / "memory"
    source = (examples / "scattered.c").read_text()
    build = [tool("gcc"), "-O2", "-g", "-I", examples, "-xc", "-", "-o"]
    execute(*build, "before", input=source)
    run("mem", "record", "--method", "timer", "./before", 0.3)
    proposal = report("mem", "layout")["types"][0]["proposal"]
    body = re.search(r"struct order \{\n(.*?)\};", source, re.S)[1]
    members = {re.search(r"(\w+)[\[;]", line)[1]: line for line in body.splitlines(True)}
    ordered = "".join(members[field["field"]] for field in proposal)
    execute(*build, "after", input=source.replace(body, ordered))
    rounds = [(user_seconds("./before"), user_seconds("./after")) for _ in range(5)]
    (before, old_output), (after, new_output) = map(min, zip(*rounds))
    print(f"{before:.3f} s before, {after:.3f} s after")
    assert old_output == new_output and before > 1.2 * after
