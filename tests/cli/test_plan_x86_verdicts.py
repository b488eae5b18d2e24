"""`plan --check` against what Linux's Intel and AMD drivers said of the same groups."""

import pytest
from kernel_tree import needs_kernel_tree
from support import FIXTURES, shared_cases
from x86_models import wrong_verdicts


@pytest.mark.parametrize(
    "path",
    [
        *(pytest.param(path, id=path.stem) for path in sorted(FIXTURES.glob("groups/x86/*.tsv"))),
        *shared_cases("groups/x86/*.tsv"),
    ],
)
def test_stored_verdicts(path):
    needs_kernel_tree()
    verdicts, groups = zip(*(line.split("\t") for line in path.read_text().splitlines()))
    assert wrong_verdicts(path.stem, groups, verdicts) == []
