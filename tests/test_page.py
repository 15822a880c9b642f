"""The search page, in real Chromium."""

import httpx
import pytest
from playwright.sync_api import expect

from kbsearch import Document
from kbsearch.server import create_app
from tests.browser import HOSTILE, running
from tests.embedders import TopicEmbedder
from tests.website import Website


@pytest.fixture(scope="module")
def site():
    with Website() as site:
        yield site


@pytest.fixture(scope="module")
def service(kbsearch_url, manual):
    with running(create_app(kbsearch_url, names=[manual.name])) as url:
        yield url


def titles(tab):
    return tab.locator("li h2")


def test_the_address_holds_the_query_the_filters_and_the_page(open_tab, service):
    tab = open_tab(service)
    expect(status := tab.get_by_role("status")).to_have_text("Type to search.")
    tab.keyboard.type("receive")
    tab.get_by_label("api 2").click()
    expect(status).to_have_text("2 results.")
    tab.get_by_label("finance 1").click()
    expect(status).to_have_text("3 results.")
    tab.reload()
    expect(tab.get_by_role("checkbox", checked=True)).to_have_count(2)
    for says in ("2 results.", "5 results.", "Type to search."):
        tab.go_back()
        expect(status).to_have_text(says)
    tab.get_by_role("searchbox").fill("plenty")
    tab.get_by_role("link", name="Next").click()
    expect(tab.get_by_text("Page 2 of 3")).to_be_visible()
    expect(titles(tab).first.get_by_role("link")).to_be_focused()
    expect(titles(open_tab(tab.url))).to_have_text(titles(tab).all_inner_texts())
    assert "explain" not in str(tab.searches)


def test_hits_are_marked_and_reached_by_keys_and_their_addresses_are_readable(open_tab, service):
    tab = open_tab(f"{service}/?q=الدليل")
    expect(tab.locator("h2 mark")).to_have_text("الدليل")
    expect(tab.locator(".address")).to_contain_text("/café/")
    tab.get_by_role("searchbox").dispatch_event("keydown", {"key": "ArrowDown", "isComposing": True})
    expect(tab.get_by_role("searchbox")).to_be_focused()
    tab.keyboard.press("ArrowDown")
    with tab.context.expect_page():
        tab.keyboard.press("Control+Enter")
    tab.keyboard.press("/")
    expect(tab.get_by_role("searchbox")).to_be_focused()


def test_a_hit_with_no_web_link_opens_the_stored_document_at_its_section(open_tab, service):
    tab = open_tab(f"{service}/?q=stripes")
    titles(tab).get_by_role("link").click()
    tab.wait_for_url("**doc=notes.md*")
    tab.reload()
    expect(tab.locator(".found pre")).to_be_in_viewport()
    expect(tab.locator(".found th")).to_have_text(["A", "B"])
    tab.go_back()
    expect(titles(tab)).to_have_text(["Notes"])


def test_hostile_text_stays_text_even_with_no_policy(open_tab, service):
    assert "default-src 'self'" in httpx.get(service).headers["content-security-policy"]
    tab = open_tab(f"{service}/?q=hostile&facet=team", bypass_csp=True)
    expect(tab.get_by_label("<b> 1")).to_be_visible()
    tab.get_by_role("link", name=HOSTILE, exact=True).click()
    expect(tab.locator("article h2")).to_have_text(HOSTILE)
    assert tab.locator("main").locator("img, script, b, [href^=javascript]").count() == 0


def test_why_this_hit_uses_the_readers_words(open_tab, service):
    tab = open_tab(f"{service}/?q=webhooks retries")
    tab.get_by_text("Why this hit?").click()
    reasons = tab.locator("details li")
    expect(reasons.filter(has_text="“\u2068retries\u2069” is in")).to_contain_text("the heading.")
    assert "retri\u2069" not in str(reasons.all_inner_texts())


def test_a_declined_correction_is_in_the_address(open_tab, service):
    tab = open_tab(f"{service}/?q=recieve+")
    tab.get_by_role("button", name="instead").click()
    tab.reload()
    expect(tab.get_by_role("status")).to_contain_text("No results")


def test_an_unknown_name_and_an_outage_are_told(open_tab, service, manual):
    tab = open_tab(f"{service}/?kb=other&q=billing")
    expect(status := tab.get_by_role("status")).to_contain_text("no knowledge base called")
    tab.get_by_label("Knowledge base").select_option(manual.name)
    expect(titles(tab)).to_have_text(["Billing"])
    tab.route("**/api/**", lambda route: route.abort())
    tab.reload()
    expect(status).to_contain_text("unavailable")
    tab.unroute("**/api/**")
    expect(titles(tab)).to_have_text(["Billing"])


def test_tokens_and_hybrid_search(open_tab, kbsearch_url, knowledge_base, manual):
    knowledge_base.save(Document(id="a", text="The rate limit"))
    knowledge_base.rebuild(embedder=TopicEmbedder())
    names = [knowledge_base.name, manual.name]
    with running(create_app(kbsearch_url, names=names, token="sesame", embedder=TopicEmbedder())) as url:
        tab = open_tab(f"{url}/?kb={knowledge_base.name}&q=throttled")
        expect(status := tab.get_by_role("status")).to_have_text("This search needs a token.")
        for token, says in (("wrong", "The token was refused."), ("sesame", "No results")):
            tab.get_by_label("Token").fill(token)
            tab.keyboard.press("Enter")
            expect(status).to_contain_text(says)
        tab.get_by_label("Also by meaning").check()
        expect(status).to_contain_text("1 result.")
        assert "mode=hybrid" in tab.url
        assert "sesame" not in tab.url
        tab.get_by_label("Knowledge base").select_option(manual.name)
        expect(tab.get_by_label("Also by meaning")).to_be_hidden()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_violation(open_tab, service, violations, scheme):
    for path, ready in (
        ("?q=recieve+", "li"),
        ("?q=plenty", "nav"),
        ("?doc=notes.md&position=12", "pre"),
        ("docs", "td"),
    ):
        tab = open_tab(f"{service}/{path}", color_scheme=scheme)
        tab.locator(ready).first.wait_for()
        assert violations(tab) == []
