"""perf 6.12, built once from Debian's kernel source: Debian 12's own perf is 6.1."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import CACHE, BenchmarkError, execute

NAME = "perf 6.12"
SOURCE = Path("/usr/src/linux-source-6.12.tar.xz")
SOURCE_PARTS = ["Makefile", "arch", "include", "lib", "scripts", "tools"]
# Each part left out would only make perf start more slowly and use more memory.
LEFT_OUT = ["LIBPYTHON", "LIBPERL", "LIBBPF", "JVMTI", "LIBLLVM", "JEVENTS"]
NEEDED_FEATURES = ["dwarf", "libunwind", "libtraceevent"]


def build(target: Path) -> None:
    print(f"bench/run: building {NAME}", file=sys.stderr)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        parts = [f"linux-source-6.12/{part}" for part in SOURCE_PARTS]
        execute(["tar", "-xf", str(SOURCE), "-C", folder, "--strip-components=1", *parts])
        settings = ["WERROR=0", *(f"NO_{part}=1" for part in LEFT_OUT)]
        execute(["make", "-C", f"{folder}/tools/perf", f"-j{os.cpu_count()}", *settings, "perf"])
        for feature in NEEDED_FEATURES:
            if (
                "[ on"
                not in execute([f"{folder}/tools/perf/perf", "check", "feature", feature]).stdout
            ):
                raise BenchmarkError(f"{NAME} was built without {feature}")
        shutil.move(f"{folder}/tools/perf/perf", target)


def perf() -> str:
    path = CACHE / "perf-6.12" / "perf"
    if not path.exists():
        build(path)
    return str(path)
