"""The tree against the layout table in docs/architecture.md."""

import re

from support import ROOT

FOLDERS = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


def test_the_table_has_every_folder():
    assert sorted(FOLDERS) == sorted(
        path.name for path in (ROOT / "src").iterdir() if path.is_dir()
    )


def test_a_folder_includes_only_from_those_above_it():
    found = {
        (path.parent.name, folder)
        for path in ROOT.glob("src/*/*.[ch]")
        for folder in re.findall(r'^#include "(\w+)/.*\.h"', path.read_text(), re.MULTILINE)
    }
    allowed = {(own, other) for n, own in enumerate(FOLDERS) for other in FOLDERS[: n + 1]}
    assert ("count", "base") in found and not found - allowed
