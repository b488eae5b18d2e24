"""These need large programs, so only scripts/test-integration collects them."""

import os

if "PMUKIT_INTEGRATION" not in os.environ:
    collect_ignore_glob = ["test_*.py"]
