"""The HTTP service, and its page in a real browser."""

import os
import shutil
import subprocess
import sys
from typing import Annotated

import httpx
import pytest
from fastapi import Depends, FastAPI, Header
from fastapi.security import APIKeyQuery
from fastapi.testclient import TestClient

from kbsearch import AsyncKnowledgeBase, Chunk, SearchResults
from kbsearch.server import create_app, search_router
from tests.embedders import TopicEmbedder

HOSTILE = '<img src=x onerror="document.title=`owned`"><script>document.title="owned"</script>'
PAGES = [
    Chunk(
        doc_id="a",
        title="Limits",
        text="😀 We receive up to the rate limit",
        url="https://example.com/a",
        metadata={"team": "api"},
    ),
    Chunk(
        doc_id="b", title=HOSTILE, text=f"receive {HOSTILE}", url="javascript:alert(1)", metadata={"team": "<b>web</b>"}
    ),
]


def client_of(app):
    return TestClient(app, base_url="http://127.0.0.1")


@pytest.fixture
def name(knowledge_base):
    knowledge_base.ingest(PAGES)
    return knowledge_base.name


@pytest.fixture
def http(kbsearch_url):
    return client_of(create_app(kbsearch_url, embedder=TopicEmbedder()))


def test_routes_return_the_librarys_models(http, name, knowledge_base):
    found = http.get(
        f"/api/kb/{name}/search", params={"q": "recieve", "filter": "team=api", "facet": "team", "explain": True}
    )
    expected = knowledge_base.search("recieve", filters={"team": "api"}, facets=["team"], explain=True)
    assert SearchResults.model_validate(found.json()) == expected
    assert http.get(f"/api/kb/{name}/suggest?q=lim").json()[0]["text"] == "Limits"
    (hit,) = http.get(f"/api/kb/{name}/search?q=lim&prefix=true&sections=2").json()["hits"]
    assert (hit["title_highlights"], len(hit["sections"])) == ([[0, 6]], 1)
    assert http.get("/health").json() == {"status": "ok"}
    assert "/api/kb/{id}/search/embed" in http.get("/openapi.json").json()["paths"]


def test_search_is_keyword_and_embed_is_fused(http, name, knowledge_base):
    knowledge_base.rebuild(embedder=TopicEmbedder())
    assert http.get(f"/api/kb/{name}/search?q=throttled").json()["hits"] == []
    assert http.get(f"/api/kb/{name}/search/embed?q=throttled").json()["hits"][0]["doc_id"] == "a"


@pytest.mark.parametrize(
    ("request_", "status", "says"),
    [
        ("search", 422, "q"),
        ("search?q=%20", 400, "empty"),
        ("search?q=x&size=101", 422, "size"),
        ("search?q=x&offset=10000", 400, "10,000"),
        ("search?q=x&filter=team", 400, "KEY=VALUE"),
        ("search?q=x&filters=team=api", 400, "Unknown parameter"),
        ("search/embed?q=x", 400, "--embedder"),
    ],
)
def test_bad_parameters(http, name, request_, status, says):
    response = http.get(f"/api/kb/{name}/{request_}")
    assert (response.status_code, says in response.text) == (status, True)


def test_only_knowledge_bases_can_be_reached_and_only_read(http, kb, engine):
    kb.ingest(PAGES)
    engine("PUT", f"/{kb.name}-foreign/_doc/1?refresh=true", {"text": "receive"})
    for id_ in ("*", "_all", f"{kb.name},x", f"{kb.name}-kb-state", f"{kb.name}-kb-000001", "..%2F_cat"):
        assert http.get(f"/api/kb/{id_}/search?q=receive").status_code in (400, 404)
    foreign, absent = (http.get(f"/api/kb/{kb.name}-{id_}/search?q=receive") for id_ in ("foreign", "absent"))
    assert (foreign.status_code, foreign.text) == (404, absent.text)
    assert {method for path in http.get("/openapi.json").json()["paths"].values() for method in path} == {"get"}


def test_a_cluster_that_is_down():
    http = client_of(create_app("http://user:hunter2@127.0.0.1:9"))
    for response in (http.get("/health"), http.get("/api/kb/docs/search?q=x")):
        assert (response.status_code, "127.0.0.1" in response.text) == (503, False)


def test_hosts_origins_and_tokens(http, kbsearch_url, name):
    assert http.get("/health", headers={"host": "example.com"}).status_code == 400
    from_site = {"origin": "https://example.com"}
    assert "access-control-allow-origin" not in http.get("/health", headers=from_site).headers
    guarded = client_of(create_app(kbsearch_url, token="sesame", origins=["https://example.com"]))
    assert guarded.get("/health", headers=from_site).headers["access-control-allow-origin"] == "https://example.com"
    for path in ("/api/kb", f"/api/kb/{name}/search?q=x", f"/api/kb/{name}/suggest?q=x"):
        attempts = ({}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer sesame"})
        assert [guarded.get(path, headers=headers).status_code for headers in attempts] == [401, 401, 200]


def test_another_address_needs_a_token_or_a_choice(cli):
    result = cli("serve", "--host", "0.0.0.0")
    assert (result.code, "--public" in result.err) == (2, True)


def test_a_mounted_router_scopes_each_request(kbsearch_url, name):
    def view(id: str, x_team: Annotated[str, Header()]):
        return AsyncKnowledgeBase(id, kbsearch_url).scoped({"team": x_team})

    app = FastAPI()
    app.include_router(search_router(view))
    http = TestClient(app, headers={"x-team": "api"})
    assert [hit["doc_id"] for hit in http.get(f"/api/kb/{name}/search?q=receive").json()["hits"]] == ["a"]
    assert http.get(f"/api/kb/{name}/search", params={"q": "receive", "filter": "team=<b>web</b>"}).json()["hits"] == []
    assert http.get("/api/kb/absent/search?q=x").status_code == 404


@pytest.mark.parametrize("route", ["search", "search/embed", "suggest"])
def test_a_mounted_router_takes_only_its_own_parameters_and_the_apps(knowledge_base, name, route):
    def view(id: str, team: str, key: Annotated[str, Depends(APIKeyQuery(name="api-key"))]):
        return knowledge_base.scoped({"team": team})

    app = FastAPI()
    app.include_router(search_router(view))
    http, known = TestClient(app), "q=x&team=api&api-key=1&filter=a=b"
    assert "Unknown parameter" not in http.get(f"/api/kb/{name}/{route}?{known}").text
    refused = http.get(f"/api/kb/{name}/{route}?{known}&filters=team=api")
    assert refused.status_code == 400
    assert "Unknown parameter 'filters'" in refused.text


@pytest.fixture
def served(kbsearch_url):
    command = [sys.executable, "-m", "kbsearch", "serve", "--port", "0", "--url", kbsearch_url]
    with subprocess.Popen(
        command, env=os.environ | {"KBSEARCH_SERVE_TOKEN": "sesame"}, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page(served, name, knowledge_base):
    from playwright.sync_api import expect, sync_playwright

    assert served.startswith("http://127.0.0.1:")
    assert "default-src 'self'" in httpx.get(served).headers["content-security-policy"]
    knowledge_base.rebuild(embedder="builtin")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        # Without the policy, to show that the page is safe by itself.
        page = browser.new_page(bypass_csp=True)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{served}/?kb={name}")
        page.get_by_label("Token").fill("sesame")
        page.keyboard.press("Tab")
        expect(page.locator("#kb")).to_have_value(name)

        page.keyboard.press("/")
        page.keyboard.type("recieve")
        hits = page.locator("#hits > li")
        expect(page.get_by_role("status")).to_have_text("2 pages. Searched for “receive” instead of “recieve”.")
        expect(page.locator("mark")).to_have_text(["receive", "receive"])
        expect(page.locator("h2", has_text="onerror")).to_have_text(HOSTILE)
        expect(page.locator("#hits a")).to_have_attribute("href", "https://example.com/a")
        expect(page.locator(".bar")).to_have_count(2)
        expect(page.get_by_label("<b>web</b> (1)")).to_be_visible()
        assert (page.title(), page.locator("main img, main script, main b").count()) == ("kbsearch", 0)
        page.keyboard.press("ArrowDown")
        expect(hits.first).to_be_focused()

        page.get_by_label("api (1)").check()
        expect(hits).to_have_count(1)
        page.get_by_label("Search", exact=True).fill("throttled")
        expect(hits).to_have_count(0)
        page.get_by_label("Hybrid").check()
        expect(hits.first).to_contain_text("vector 1")
        assert all(url.startswith(served) for url in requested)
        browser.close()
