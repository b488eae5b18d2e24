"""A 200 ms spike in steady load is found from a flight recording: a minute with long tests."""

import os
import subprocess
from pathlib import Path

import pytest
from binaries import build
from counting import needs_counters
from support import PMUKIT, run

SERVER = """
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}
#define WORK(name) __attribute__((noinline)) void name(long until) { \\
    while (now() < until) for (volatile int i = *#name; i < 20000; i++); }
WORK(serve) WORK(rehash)
int main(int count, char **words) {
    long length = 1000000L * atoi(words[1]), end = now() + length, spike = end - length / 3;
    for (; now() < end; usleep(8000)) {
        serve(now() + 2000);
        if (now() > spike) rehash(now() + 200000), spike = end + length;
    }
    kill(getppid(), SIGUSR2);
    sleep(1);
}
"""


@needs_counters
@pytest.mark.slow
def test_the_spike_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(Path("server"), SERVER, "-O1", "-fno-omit-frame-pointer")
    seconds = 60 if "PMUKIT_LONG_TESTS" in os.environ else 6
    words = [PMUKIT, "record", "-g", "--overwrite", "./server", str(seconds)]
    subprocess.run(words, check=True, timeout=600)
    (snapshot,) = Path().glob("perf.data.2*")
    shown = run("report", "--spikes", "-i", snapshot).stdout
    assert shown.splitlines()[1].split()[-1] == "rehash", shown
