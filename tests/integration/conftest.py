"""These need large programs, so only scripts/test-integration collects them."""

import os

import pytest

if "PMUKIT_INTEGRATION" not in os.environ:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    # Other suites load this file too, and have no Selenium.
    from browser import start_browser

    with start_browser(tmp_path_factory.mktemp("chromium")) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    from browser import Page

    page = Page(browser, tmp_path / "page.html")
    yield page
    page.check_silence()
