"""The guests are built by scripts/test-guests, and only that collects these tests."""

import os

import pytest

pytest.register_assert_rewrite("guest", "verdicts", "x86")

if "PMUKIT_GUESTS" not in os.environ:
    collect_ignore_glob = ["test_*.py"]
