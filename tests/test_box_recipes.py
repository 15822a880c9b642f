"""The manual's lines for the other generators, and its tutorial, each in a real build."""

import shutil

import pytest
from playwright.sync_api import expect

from environment import ROOT
from generators.building import COMMANDS, build
from generators.embedding import files_in, offline, pasted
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


def test_the_tutorial_ends_in_a_box(site, knowledge_base, open_tab, kbsearch_url, write):
    with running(create_app(kbsearch_url, origins=[site.url])) as url:
        tutorial = (ROOT / "docs/tutorial.md").read_text().replace("http://127.0.0.1:8000", url)
        project = write(offline(files_in(tutorial.replace("handbook", knowledge_base.name))), "tutorial")
        knowledge_base.ingest(project / "docs", base_url=site.url)
        site.show_folder(build("mkdocs", project))
        tab = open_tab(f"{site.url}/webhooks/")
        expect(tab.locator("kb-search").get_by_role("button")).to_be_visible()
        tab.keyboard.press("/")
        tab.keyboard.type("refu")
        expect(tab.get_by_role("option")).to_have_attribute("href", f"{site.url}/#refunds")
        tab.keyboard.press("Enter")
        expect(tab).to_have_url(f"{site.url}/#refunds")
