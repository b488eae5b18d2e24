"""Whether the build's catalog holds the kernel's event tree, and where that tree is."""

from pathlib import Path

import pytest
from support import BUILD


def kernel_tree():
    """The path of pmu-events/arch, or None."""
    path = (BUILD / "data" / "kernel-tree").read_text().strip()
    return Path(path) if path else None


def needs_kernel_tree():
    return kernel_tree() or pytest.skip("needs a build with the kernel's event tree")
