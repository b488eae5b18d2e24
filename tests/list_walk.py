"""A program whose hottest instruction and field are known."""

import shutil

from support import ROOT, execute, tool


def build_list_walk(folder, *flags):
    source = shutil.copy(ROOT / "tests/programs/list_walk.c", folder)
    words = ["-O2", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags]
    execute(tool("gcc"), *words, source, "-o", folder / "list_walk")
    return folder / "list_walk"
