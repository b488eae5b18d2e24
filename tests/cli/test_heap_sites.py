"""Which call names a heap block. Every page fault is sampled, so nothing is random."""

import os
import platform
import re
from collections import Counter

import pytest
from binaries import build
from counting import needs_counters, needs_root
from support import PMUKIT, execute, run, strict_json, tool

pytestmark = [
    needs_counters,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 logs whole stacks"),
]
# Each function whose name starts with `site` must name a block, and no other may.
WRAPPERS = r"""
#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#define CALLED __attribute__((noinline))
#define SIZE (1 << 20)
struct big { char bytes[SIZE]; };
volatile size_t size = SIZE, total;
char *volatile kept;
CALLED void fill(void *block) { memset(block, 1, size); kept = block; }
CALLED void *checked(size_t n) { void *p = malloc(n); if (!p) abort(); total += n; return p; }
CALLED void *twice(size_t n) { void *p = checked(n ? n : 1); total++; return p; }
CALLED void *headed(size_t n) { size_t *p = twice(n + 16); *p = n; return p + 2; }
CALLED void *zeroed(size_t n) { return memset(checked(n), 0, n); }
CALLED void *aligned(size_t n) { void *p; return posix_memalign(&p, 64, n) ? 0 : p; }
CALLED void *grown(void *old, size_t n) { void *p = realloc(old, n); if (!p) abort(); return p; }
CALLED void *on_stack(size_t n) { kept = alloca(n % 9 + 8); void *p = twice(n); total++; return p; }
#define SITE(name, call) CALLED void site_##name(void) { fill(call); total++; }
SITE(checked, checked(size)) SITE(twice, twice(size)) SITE(headed, headed(SIZE))
SITE(zeroed, zeroed(size)) SITE(aligned, aligned(size)) SITE(grown, grown(malloc(1), size))
SITE(on_stack, on_stack(size))
CALLED struct big *site_of_one_size(void) { struct big *p = twice(SIZE); total++; return p; }
CALLED long *site_that_fills(size_t n) {
    volatile long *p = checked(n * 8);
    for (size_t i = 0; i < n; i++) p[i] = i;
    return (long *)p;
}
CALLED void site_that_keeps(size_t n) { kept = malloc(n); }
CALLED void site_that_frees(size_t n) { void *p = checked(n); fill(p); free(p); }
CALLED void site_before_fork(void) { kept = twice(size); }
int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    site_checked(), site_twice(), site_headed(), site_zeroed(), site_aligned(), site_grown();
    site_on_stack(), fill(site_of_one_size()), site_that_fills(size / 8);
    site_that_keeps(size), fill(kept), site_before_fork();
    if (!fork()) fill(kept), _exit(0);
    wait(0), site_that_frees(size);
    return 0;
}
"""
SITES = set(re.findall(r"(site_\w+)\(", WRAPPERS.split("int main")[1]))
CONTAINERS = r"""
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>
#include <sys/prctl.h>
#define SITE extern "C" __attribute__((noinline)) void
std::vector<long> list; std::map<long, long> tree; std::unordered_map<long, long> table;
std::string text; std::shared_ptr<std::vector<long>> shared;
template <class T> struct Ring {
    T *items = nullptr; long count = 0, room = 0;
    __attribute__((noinline)) void grow() {
        items = std::copy_n(items, count, new T[room += 99999]) - count;
    }
    void push(T item) { if (count == room) grow(); items[count++] = item; }
};
template <class T> struct site_generic {
    std::vector<T> own;
    __attribute__((noinline)) void fill() { own.resize(99999); asm(""); }
};
Ring<long> ring; site_generic<long> user;
SITE site_ring() { for (long i = 0; i < 99999; i++) ring.push(i); }
SITE site_vector() { for (long i = 0; i < 200000; i++) list.push_back(i); }
SITE site_map() { for (long i = 0; i < 20000; i++) tree[i] = i; }
SITE site_table() { for (long i = 0; i < 50000; i++) table[i] = i; }
SITE site_string() { text.append(1 << 20, 'x'); asm(""); }
int main() {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    site_vector(), site_map(), site_table(), site_string(), site_ring(), user.fill();
}
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def wrappers(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "wrappers", WRAPPERS, "-O2", "-g")


def record(*command):
    return run("mem", "record", "--heap", "--method", "faults", "--", *command)


def objects(*options):
    result = run("mem", "report", "--json", "--sort", "object", *options)
    (event,) = strict_json(result.stdout)["events"]
    return Counter({row["object"]: row["samples"] for row in event["rows"] if row["object"]})


def sites(*command):
    """The functions that name a block with more than a few faults."""
    record(*command)
    names = [name for name, samples in objects().items() if samples > 20]
    return {name.split()[1] for name in names if name.startswith("heap: ")}


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", "-O2 -g"), ("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2"), ("clang", "-O0 -g")],
)
def test_a_block_is_named_by_the_first_caller_that_is_no_wrapper(tmp_path, compiler, flags):
    assert sites(build(tmp_path / "demo", WRAPPERS, *flags.split(), compiler=compiler)) == SITES


def test_an_inlined_wrapper_is_passed_over(tmp_path):
    source = WRAPPERS.replace(
        "CALLED void *", "static inline __attribute__((always_inline)) void *"
    )
    assert sites(build(tmp_path / "demo", source, "-O2", "-g")) == SITES


def test_the_whole_stack_is_shown_on_request(wrappers):
    record(wrappers)
    stacks = [re.sub(r" \(.*?\)", "", name) for name in objects("--heap-stacks")]
    assert any(s.startswith("heap: checked < twice < headed < site_headed < main") for s in stacks)


@pytest.mark.parametrize("flags", ["-O2 -g", "-O0"])
def test_containers_are_named_by_their_users(tmp_path, flags):
    program = build(tmp_path / "demo", CONTAINERS, *flags.split(), compiler="g++", language="c++")
    assert sites(program) - {"site_map"} == {
        "site_vector", "site_table", "site_string", "site_ring", "site_generic<long>::fill",
    }  # fmt: skip


def library(name):
    found = re.search(rf"=> (\S+/{re.escape(name)})$", execute("/sbin/ldconfig", "-p").stdout, re.M)
    return found[1] if found else pytest.skip(f"needs {name}")


@pytest.mark.parametrize(
    "name, own, release",
    [
        ("libjemalloc.so.2", "mallocx", "dallocx"),
        ("libtcmalloc_minimal.so.4", "tc_malloc", "tc_free"),
        ("libmimalloc.so.2", "mi_malloc", "mi_free"),
    ],
)
def test_other_allocators_are_seen(tmp_path, wrappers, name, own, release):
    preload = f'LD_PRELOAD="$LD_PRELOAD:{library(name)}" exec {wrappers}'
    assert sites("sh", "-c", preload) == SITES
    source = f"""
    #include <string.h>
    #include <sys/prctl.h>
    void *{own}(size_t, int), {release}(void *, int);
    int main(void) {{
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
        {release}(memset({own}(1 << 22, 0), 1, 1 << 22), 0);
    }}
    """
    linked = build(tmp_path / "own", source, "-Wl,-z,now", "-x", "none", library(name))
    assert sites(linked) == {"main"}


def test_a_program_that_tests_for_jemalloc_does_not_find_it(tmp_path):
    source = "__attribute__((weak)) void *mallocx(); int main(void) { return !!mallocx; }"
    record(build(tmp_path / "demo", source))


def test_processes_in_a_pid_namespace(wrappers):
    unshare = [tool("unshare"), "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if execute(*unshare, "true", status=None).returncode:
        pytest.skip("needs user and pid namespaces")
    assert sites(*unshare, wrappers) == SITES


def test_the_log_does_not_grow_with_churn(tmp_path):
    """It also fills the spool twice over, so its chunks must be used again."""
    source = """
    #include <stdlib.h>
    #include <string.h>
    int main(void) {
        for (int i = 0; i < 3000000; i++) free(malloc(i % 200));
        memset(malloc(1 << 20), 1, 1 << 20);
    }
    """
    assert "stopped" not in record(build(tmp_path / "demo", source, "-g")).stderr
    assert (tmp_path / "perf.data.heap").stat().st_size < 50_000
    assert "heap: main (<stdin>:6)" in objects()


def test_a_stack_that_ends_at_an_unreadable_page_is_safe(tmp_path):
    """Entered past its prologue, the function has its return address past the stack's end."""
    source = """
    #include <stdlib.h>
    #include <sys/mman.h>
    void entry(void) { exit(!malloc(8)); }
    int main(void) {
        char *stack = mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + (1 << 19);
        mprotect(stack, 4096, PROT_NONE);
        asm volatile("mov %0, %%rbp; mov %0, %%rsp; jmp entry + 4" : : "r"(stack));
    }
    """
    record(build(tmp_path / "demo", source, "-O0", "-fcf-protection=none", "-Wl,-z,now"))


def test_a_profile_of_nameless_memory_suggests_the_log(wrappers):
    run("mem", "record", "--method", "faults", wrappers)
    result = run("mem", "report", "--json")
    (hint,) = [n for n in strict_json(result.stdout)["notices"] if n["kind"] == "hint"]
    assert "--heap" in hint["fix"] and "--heap" in result.stderr
    record(wrappers)
    assert "--heap" not in run("mem", "report").stderr


LINKED = """
char *next;
CALLED void *je_malloc(size_t n) { return (next += n + 4096) - n; }
CALLED void *je_calloc(size_t count, size_t n) { return je_malloc(count * n); }
CALLED void *je_realloc(void *old, size_t n) { void *p = je_malloc(n); total++; return p; }
CALLED void je_free(void *p) { kept = p; }
#define malloc(n) je_calloc(1, n)
#define realloc je_realloc
#define free je_free
"""


@pytest.fixture
def linked(tmp_path):
    source = WRAPPERS.replace("CALLED void fill", LINKED + "CALLED void fill", 1)
    source = source.replace("site_checked(),", "next = sbrk(64 << 20), site_checked(),")
    return build(tmp_path / "linked", source, "-O2", "-fno-ipa-cp", "-g")


@needs_root
def test_a_linked_allocator_is_logged_by_uprobes(linked):
    if not os.path.exists("/sys/bus/event_source/devices/uprobe"):
        pytest.skip("needs /sys/bus/event_source/devices/uprobe")
    assert sites(linked) == SITES


def test_a_linked_allocator_says_why_it_is_not_logged(linked):
    without_rights = [tool("unshare"), "--user", "--map-root-user"]
    if execute(*without_rights, "true", status=None).returncode:
        pytest.skip("needs user and pid namespaces")
    result = execute(*without_rights, PMUKIT, "mem", "record", "--heap", "--method=faults", linked)
    assert "its own allocator, whose blocks only uprobes could log" in result.stderr
