"""Each allocation fails in turn. That must never pass for an event that does not exist."""

import re

import pytest
from support import PMUKIT, execute, program, run, write_tree

CPUINFO = "processor : 0\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : 61\nstepping : 4\n"
METER = "sys/bus/event_source/devices/meter"
MOST_TRIES = 200


def failing(number, *arguments):
    env = {"LD_PRELOAD": str(program("preload_no_memory.so")), "FAIL_ALLOCATION": str(number)}
    return run(*arguments, env=env, status=None)


@pytest.mark.parametrize(
    "arguments",
    [
        ("encode", "--json", "UOPS_ISSUED:ANY,meter/reads/"),
        ("encode", "meter/reads/"),
        ("plan", "--json", "-M", "l1d_mpki"),
    ],
)
def test_it_is_said_to_be_memory(tmp_path, arguments):
    if "libasan" in execute("ldd", PMUKIT).stdout:
        pytest.skip("a sanitizer has the allocator")
    files = {"type": "20\n", "format/event": "config:0-7\n", "events/reads": "event=4\n"}
    tree = {"proc/cpuinfo": CPUINFO, **{f"{METER}/{name}": text for name, text in files.items()}}
    arguments = (*arguments, "--sysroot", write_tree(tmp_path, tree))
    whole = failing(0, *arguments)
    count = int(re.search(r"allocations: (\d+)", whole.stderr)[1])
    results = [failing(number, *arguments) for number in range(count, 0, -1 - count // MOST_TRIES)]
    failures = [result.stderr for result in results if result.returncode]
    assert whole.returncode == 0 and failures
    assert [message for message in failures if "memory" not in message] == []
    if "--json" not in arguments:
        assert {result.stdout for result in results if not result.returncode} <= {whole.stdout}
