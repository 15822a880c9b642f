"""The manual's lines for the other generators, each in a real build."""

import shutil

import pytest
from playwright.sync_api import expect

from generators.building import COMMANDS, build
from generators.embedding import pasted
from kbsearch.server import create_app
from tests.browser import running
from tests.website import Website


@pytest.fixture(scope="module")
def site():
    with Website() as site:
        yield site


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["sphinx", "docusaurus"])
def test_the_pasted_lines_give_a_box(generator, site, manual, open_tab, kbsearch_url, write):
    if not shutil.which(program := COMMANDS[generator][0][0]):
        pytest.skip(f"{program} is not installed")
    with running(create_app(kbsearch_url, origins=[site.url])) as url:
        site.show_folder(build(generator, write(pasted(generator, url, manual.name))))
        tab = open_tab(site.url)
        tab.locator("kb-search").get_by_role("button").click()
        tab.keyboard.type("invoi")
        expect(tab.get_by_role("option")).to_have_attribute("href", f"{site.url}/billing/#billing")
