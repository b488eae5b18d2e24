"""Each fuzz target on its seeds, which include every input that once broke it."""

import pytest
from support import BUILD, FIXTURES, ROOT, execute

TARGETS = sorted(
    path.stem
    for path in (ROOT / "tests" / "fuzz").glob("*.c")
    if path.stem not in ("fuzz", "replay")
)


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_and_past_findings(target):
    inputs = sorted((FIXTURES / "fuzz" / target).iterdir())
    env = {"PMUKIT_CATALOG": str(BUILD / "pmukit.catalog")}
    result = execute(BUILD / "tests" / "fuzz" / target, *inputs, env=env)
    assert inputs and f"Executed {len(inputs)} inputs" in result.stderr
