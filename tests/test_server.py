"""The HTTP service."""

import html
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import httpx
import pytest
from fastapi import Depends, FastAPI, Header
from fastapi.security import APIKeyQuery
from fastapi.testclient import TestClient

from kbsearch import AsyncKnowledgeBase, Chunk, Cluster, Document, SearchResults
from kbsearch.cli import serving
from kbsearch.server import create_app, search_router
from tests.browser import HOSTILE, running
from tests.embedders import TopicEmbedder
from tests.proxy import error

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
    for choice in (["--public"], ["--token", "sesame"]):
        assert "--kb" in cli("serve", "--host", "0.0.0.0", *choice).err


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


def test_only_the_named_knowledge_bases_are_served(kbsearch_url, name, open_kb, kb):
    (wiki := open_kb("-wiki")).ingest(PAGES)
    http = client_of(create_app(kbsearch_url, names=[name]))
    assert http.get("/api/kb").json() == [name]
    for route in ("search?q=x", "search/embed?q=x", "suggest?q=x", "browse", "document?doc_id=a", "overview"):
        hidden, absent = (http.get(f"/api/kb/{id_}/{route}") for id_ in (wiki.name, "absent"))
        assert (hidden.status_code, hidden.text) == (404, absent.text)


def test_the_command_serves_what_it_is_told_to(kbsearch_url, name):
    command = [sys.executable, "-m", "kbsearch", "serve", "--port", "0", "--url", kbsearch_url, "--kb", name]
    environment = os.environ | {"KBSEARCH_SERVE_TOKEN": "sesame"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert httpx.get(f"{url}/api/kb", headers={"authorization": "Bearer sesame"}).json() == [name]
            assert httpx.get(f"{url}/api/kb").status_code == 401
            assert httpx.get(f"{url}/kb-search.js").status_code == 200
        finally:
            server.terminate()


def test_it_follows_the_local_engine_to_another_port(kbsearch_url, name, tmp_path, monkeypatch):
    monkeypatch.setenv("KBSEARCH_HOME", str(tmp_path))
    http = client_of(create_app(serving._following_the_local_engine(Cluster("http://127.0.0.1:9"))))
    assert http.get(f"/api/kb/{name}/browse").status_code == 503
    (tmp_path / "engine.url").write_text(kbsearch_url)
    assert http.get(f"/api/kb/{name}/browse").status_code == 200


def test_health_reads_no_index(proxy):
    proxy.intercept = lambda call: error(403)
    assert client_of(create_app(proxy.url)).get("/health").status_code == 200
    assert [call.path for call in proxy.calls] == ["/"]


def test_a_document_is_read_by_its_id(http, name, knowledge_base, cli):
    knowledge_base.save(Document(id="a/b?", title="T", text="Top\n## One\n```\n\tx\x1b\n```\n### Two\ny"))
    chunks = http.get(f"/api/kb/{name}/document", params={"doc_id": "a/b?"}).json()
    assert [*map(Chunk.model_validate, chunks)] == knowledge_base.get("a/b?")
    assert http.get(f"/api/kb/{name}/document?doc_id=b").json()[0]["url"] is None
    assert http.get(f"/api/kb/{name}/document?doc_id=c").status_code == 404
    assert cli("get", name, "a/b?").out == "# T\n\nTop\n\n## One\n\n```\n    x \n```\n\n### Two\n\ny\n"
    assert "kbsearch browse" in cli("get", name, "c").err


def test_the_facets_offered_are_those_that_divide_the_documents(http, knowledge_base):
    rows = ({"team": "ab"[at % 2], "slug": f"s{at}", "order": at % 2, "layout": "one"} for at in range(6))
    knowledge_base.ingest([Document(id=f"{'xy'[at % 2]}/{at}", text="a", metadata=row) for at, row in enumerate(rows)])
    assert http.get(f"/api/kb/{knowledge_base.name}/overview").json() == {
        "has_vectors": False,
        "facets": ["$path", "team"],
    }


def test_every_parameter_and_error_is_described_with_no_outside_script(kbsearch_url):
    http = client_of(create_app(kbsearch_url, token="sesame"))
    page = http.get("/docs").text
    assert "<script" not in page
    for path, methods in http.get("/openapi.json").json()["paths"].items():
        assert ("401" in methods["get"]["responses"]) == path.startswith("/api/")
        for part in (*methods["get"].get("parameters", ()), *methods["get"]["responses"].values()):
            assert html.escape(part["description"]) in page


@pytest.mark.slow
def test_schemathesis_finds_no_fault(kbsearch_url, name, tmp_path):
    # The filters' own syntax is not in the schema, so a 400 for text that fits the schema is right.
    options = ["--exclude-checks", "positive_data_acceptance", "--max-examples", "20", "--seed", "1"]
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\nid = "{name}"')
    with running(create_app(kbsearch_url, names=[name], token="sesame")) as url:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json", *options]
        run = subprocess.run(
            [*command, "-H", "Authorization: Bearer sesame"], cwd=tmp_path, capture_output=True, text=True
        )
    assert run.returncode == 0, run.stdout + run.stderr
