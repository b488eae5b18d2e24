"""The manual's commands work, and its links lead somewhere."""

import re

import pytest
from manual import PAGES, SLOW_PAGES, examples, run_page


@pytest.mark.parametrize("page", [p for p in PAGES if p not in SLOW_PAGES and examples(p)])
def test_commands(page, tmp_path):
    assert run_page(page, tmp_path)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", PAGES[page].read_text()):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), (name, anchor)


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"docs/([\w-]+)\.md", PAGES["README"].read_text()))
    assert linked == set(PAGES) - {"README"}
