"""The search box, pasted into a real MkDocs site as the manual says, and served from another origin."""

import gzip
import subprocess
import sys

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from generators.embedding import pasted
from kbsearch.server import assets, create_app, search_router
from tests.browser import HOSTILE, running
from tests.website import Website

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def site():
    with Website() as site:
        site.otherwise = lambda path: "<title>A page</title>"
        yield site


@pytest.fixture(scope="module")
def service(kbsearch_url, site, manual, tmp_path_factory):
    with running(create_app(kbsearch_url, names=[manual.name], origins=[site.url])) as url:
        project = tmp_path_factory.mktemp("mkdocs")
        for name, text in pasted("mkdocs", url, manual.name).items():
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).write_text(text)
        subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=project, check=True)
        site.show_folder(project / "site")
        yield url


@pytest.fixture
def tab(open_tab, site, service):
    return open_tab(site.url)


@pytest.fixture
def bare_tab(open_tab, site, service, manual):
    """A page with nothing but the box, under a policy that allows nothing else."""

    def open_(attributes="", *, server=service, around="{}", direction="ltr", **device):
        policy = f"default-src 'none'; script-src {server}; connect-src {server}; style-src 'self'"
        box = around.format(f"<kb-search kb={manual.name} {attributes}></kb-search>")
        head = "<title>T</title><meta name=viewport content='width=device-width'>"
        head += f"<script src={server}/kb-search.js></script>"
        headers = {"content-security-policy": f"{policy}; require-trusted-types-for 'script'"}
        site.pages["/bare"] = (
            200,
            headers,
            f"<!doctype html><html lang=en dir={direction}>{head}<main><h1>T</h1>{box}",
        )
        return open_tab(f"{site.url}/bare", **device)

    return open_


def search(tab, text):
    if not tab.get_by_role("combobox").is_visible():
        tab.keyboard.press("Control+k")
    tab.get_by_role("combobox").fill(text)
    return tab.get_by_role("status")


def titles(tab):
    return tab.get_by_role("listbox").locator(".title")


def test_it_is_small():
    assert len(gzip.compress(assets.box_script().encode())) < 15_000


@pytest.mark.parametrize("how", ["click", "/", "Control+k", "Meta+k"])
def test_it_opens_and_gives_the_focus_back(tab, how):
    (opener := tab.locator("kb-search").get_by_role("button")).focus()
    opener.click() if how == "click" else tab.keyboard.press(how)
    expect(tab.get_by_role("combobox")).to_be_focused()
    expect(tab.get_by_role("combobox")).to_have_value("")
    tab.keyboard.press("Escape")
    expect(opener).to_be_focused()


def test_a_slash_in_another_field_is_text_and_a_folded_box_still_opens(bare_tab):
    tab = bare_tab(around="<input aria-label=Other><div hidden>{}</div>")
    tab.get_by_label("Other").press_sequentially("a/b")
    expect(tab.get_by_label("Other")).to_have_value("a/b")
    expect(search(tab, "billing")).to_have_text("1 result.")
    expect(tab.get_by_role("option")).to_be_visible()


def test_each_keystroke_is_one_request_and_results_are_grouped_by_page(tab):
    tab.keyboard.press("/")
    tab.keyboard.type("webhoo")
    expect(tab.get_by_role("status")).to_have_text("2 results.")
    page = tab.get_by_role("group", name="Webhooks", exact=True)
    expect(page.get_by_role("option")).to_have_count(2)
    for part, marks in ((".title", ["Webhooks"]), (".heading", ["Webhook"]), (".snippet", ["webhook"])):
        expect(page.locator(f"{part} mark")).to_have_text(marks)
    assert len(tab.searches) == 6
    assert "explain" not in str(tab.searches)


def test_the_sites_own_shortcuts_do_not_take_its_letters(tab):
    tab.evaluate("addEventListener('keydown', event => event.key === 'n' && event.preventDefault())")
    tab.keyboard.press("/")
    tab.keyboard.type("invoice/n")
    expect(tab.get_by_role("combobox")).to_have_value("invoice/n")


def test_keys_move_through_the_options_and_open_them(tab, site):
    expect(search(tab, "webhook retries")).to_have_text("1 result.")
    box, option = tab.get_by_role("combobox"), tab.get_by_role("option", selected=True)
    search(tab, "receive events")
    expect(option.locator("mark")).to_have_text(["Receive", "events"])
    expect(search(tab, "plenty")).to_have_text("25 results.")
    for key, at in (("ArrowUp", 7), ("ArrowDown", 0), ("ArrowDown", 1)):
        tab.keyboard.press(key)
        expect(box).to_have_attribute("aria-activedescendant", f"option-{at}")
        expect(option).to_be_in_viewport()
    with tab.context.expect_page() as opened:
        tab.keyboard.press("Control+Enter")
    expect(opened.value).to_have_url(option.get_attribute("href"))
    box.fill("invoice")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{site.url}/billing/#billing")


def test_more_results_go_on_from_the_last(tab):
    search(tab, "plenty")
    tab.get_by_role("button", name="Show more").click()
    expect(titles(tab)).to_have_count(16)
    expect(tab.get_by_role("combobox")).to_have_attribute("aria-activedescendant", "option-8")
    expect(tab.get_by_role("combobox")).to_be_focused()


def test_keys_belong_to_an_input_method_while_it_composes(tab, site):
    expect(search(tab, "plenty ")).to_have_text("25 results.")
    box, composed = tab.get_by_role("combobox"), {"text": "に", "selectionStart": 1, "selectionEnd": 1}
    with tab.expect_request("**%E3%81%AB*"):
        tab.context.new_cdp_session(tab).send("Input.imeSetComposition", composed)
        box.dispatch_event("keydown", {"key": "ArrowDown", "isComposing": True})
        assert box.get_attribute("aria-activedescendant") == "option-0"
    expect(tab.get_by_role("listbox")).to_have_attribute("aria-busy", "false")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(box).to_be_visible()
    assert tab.url == f"{site.url}/"


def test_a_correction_is_shown_and_can_be_declined(tab):
    expect(status := search(tab, "recieve ")).to_contain_text("Searched for “\u2068receive")
    tab.get_by_role("button", name="instead").click()
    expect(status).to_contain_text("No results for “\u2068recieve")
    expect(tab.get_by_role("combobox")).to_be_focused()
    expect(tab.get_by_role("combobox")).to_have_attribute("aria-expanded", "false")


def test_a_slow_reply_shows_as_loading_and_a_stale_one_never_shows(tab):
    held = []
    tab.route("**/search?q=billing*", lambda route: held.append(route))
    # As in a browser that could not cancel the request.
    tab.evaluate("() => { const real = fetch; window.fetch = (url, options) => real(url, {headers: options.headers}) }")
    expect(search(tab, "billing")).to_have_text("Searching…")
    search(tab, "limits")
    expect(titles(tab)).to_have_text(["Limits"])
    with tab.expect_event("requestfinished"):
        held[0].continue_()
    tab.wait_for_timeout(200)
    expect(titles(tab)).to_have_text(["Limits"])


@pytest.mark.parametrize("fail", [lambda route: route.abort(), lambda route: route.fulfill(status=503, body="<h1>")])
def test_an_outage_is_told_and_ends_by_itself(tab, fail):
    expect(search(tab, "limits")).to_have_text("1 result.")
    tab.route("**/api/**", fail)
    expect(search(tab, "billing")).to_contain_text("unavailable right now. Trying again… The results below are for")
    tab.unroute("**/api/**")
    expect(titles(tab)).to_have_text(["Billing"])


def test_a_refused_token_is_called_so(bare_tab, kbsearch_url, site):
    with running(create_app(kbsearch_url, token="sesame", origins=[site.url])) as server:
        expect(status := search(tab := bare_tab(server=server), "billing")).to_have_text("This search needs a token.")
        for token, says in (("wrong", "The token was refused."), ("sesame", "1 result.")):
            tab.locator("kb-search").evaluate("(box, token) => box.setAttribute('token', token)", token)
            expect(status).to_have_text(says)


def test_fixed_filters_hold_and_several_values_of_a_facet_can_be_chosen(bare_tab):
    tab = bare_tab("filter='version=2; team!=web' facets=team")
    expect(status := search(tab, "receive")).to_have_text("3 results.")
    for value, count in (("api 2", "2 results."), ("finance 1", "3 results.")):
        tab.get_by_label(value).click()
        expect(status).to_have_text(count)
        expect(tab.get_by_role("checkbox")).to_have_count(2)
        expect(tab.get_by_label(value)).to_be_focused()
    expect(search(tab, "faxes")).to_contain_text("with these filters")


def test_hostile_text_stays_text_and_a_hit_with_no_web_link_opens_in_place(tab):
    search(tab, "hostile")
    expect(titles(tab)).to_have_text([HOSTILE])
    assert tab.get_by_role("option").get_attribute("href") is None
    tab.keyboard.press("Enter")
    expect(tab.locator("kb-search h2")).to_have_text(HOSTILE)
    assert tab.locator("kb-search").locator("img, script").count() == 0
    assert tab.title() != "owned"
    tab.get_by_role("button", name="Back").click()
    expect(tab.get_by_role("option")).to_be_visible()


def test_an_app_can_take_over_the_navigation(tab):
    tab.evaluate(
        "addEventListener('kb-select', event => { event.preventDefault(); document.title = event.detail.url })"
    )
    search(tab, "billing")
    (option := tab.get_by_role("option")).wait_for()
    link = option.get_attribute("href")
    option.click()
    expect(tab).to_have_title(link)


def test_a_sites_styles_cannot_break_it_but_its_variables_theme_it(bare_tab, site):
    def looks(tab):
        expect(search(tab, "webhook")).to_have_text("2 results.")
        return tab.locator("dialog").screenshot(caret="hide")

    plain = looks(bare_tab())
    wild = "* { font: italic 40px serif !important; color: red !important; text-align: right; letter-spacing: 9px }"
    wild += "dialog, a, input, mark { display: none !important } main { transform: scale(.5); overflow: hidden }"
    site.pages["/a.css"] = (200, {"content-type": "text/css"}, f"{wild} h1 {{ display: none }}")
    assert looks(bare_tab(around="<link rel=stylesheet href=a.css>{}")) == plain
    site.pages["/a.css"] = (200, {"content-type": "text/css"}, ":root { --kb-accent: rgb(1, 2, 3) }")
    looks(tab := bare_tab(around="<link rel=stylesheet href=a.css>{}"))
    expect(tab.locator("mark").first).to_have_css("color", "rgb(1, 2, 3)")


def test_it_fills_a_phone_and_mirrors_for_right_to_left(bare_tab):
    tab = bare_tab("facets=team", direction="rtl", **PHONE)
    tab.get_by_role("button").tap()
    expect(search(tab, "مرحبا")).to_have_text("1 result.")
    assert tab.locator("dialog").bounding_box() == {"x": 0, "y": 0, "width": 360, "height": 640}
    assert tab.get_by_role("button", name="Close").bounding_box()["x"] < 40
    assert tab.locator(".title bdi").bounding_box()["x"] > 250


@pytest.mark.parametrize(("scheme", "background"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(24, 27, 33)")])
def test_axe_finds_no_violation(bare_tab, violations, scheme, background):
    tab = bare_tab("facets=team", color_scheme=scheme)
    assert violations(tab) == []
    for text, says in (("", "Type"), ("recieve ", "Searched"), ("plenty", "25"), ("qqq", "No results"), ("zebra", "1")):
        expect(search(tab, text)).to_contain_text(says)
        assert violations(tab) == []
    tab.keyboard.press("Enter")
    expect(tab.locator(".found")).to_be_in_viewport()
    assert violations(tab) == []
    expect(tab.locator("dialog")).to_have_css("background-color", background)


def test_a_mounted_router_serves_it_under_its_prefix(open_tab, manual):
    app = FastAPI()
    app.include_router(search_router(lambda id: manual.scoped({"team": "api"})), prefix="/help")
    app.get("/")(lambda: HTMLResponse("<script type=module src=/help/kb-search.js></script><kb-search kb=any>"))
    with running(app) as url:
        expect(search(open_tab(url), "receive")).to_have_text("2 results.")
