"""The manual's commands work, its links lead somewhere, and it names every option."""

import re

import pytest
from manual import PAGES, SLOW_PAGES, examples, run_page
from support import run


@pytest.mark.parametrize("page", [p for p in PAGES if p not in SLOW_PAGES and examples(p)])
def test_commands(page, tmp_path):
    assert run_page(page, tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_no_command_is_shown_in_a_form_that_is_not_run(page):
    commands = [example.command for example in examples(page)]
    for line in re.findall(r"^ *(?:\$ )?(pmukit .*)", code_blocks(page), re.M):
        assert any(line in command for command in commands), line


def code_blocks(page):
    blocks = re.finditer(r"^ *```.*?^ *```$|^    [^\n]*", PAGES[page].read_text(), re.M | re.S)
    return "\n".join(block[0] for block in blocks)


def long_options(*command):
    """Of a command and of all those below it."""
    text = run(*command, "--help").stdout
    found = set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M))
    for name in re.findall(r"^  ([a-z][\w-]*)  ", text, re.M):
        found |= long_options(*command, name)
    return found


def test_every_long_option_is_mentioned():
    text = "\n".join(path.read_text() for page, path in PAGES.items() if page != "README")
    options = long_options()
    assert {"--sysroot", "--ldlat", "--line-size", "--mmcra"} <= options
    assert options - set(re.findall(r"--[\w-]+", text)) == set()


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
