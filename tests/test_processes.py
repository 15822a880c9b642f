"""One instance, used by several processes: forked servers, task queues and pickles."""

import asyncio
import json
import multiprocessing
import pickle
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest
import urllib3
from opensearchpy import OpenSearch, RequestsHttpConnection

from elasticsearch import Elasticsearch
from kbsearch import AsyncKnowledgeBase, Cluster, Document, InputError, KnowledgeBase, OpenAIEmbedder
from kbsearch.embedding.vectorizer import Vectorizer
from tests.clients import client_for, wait_for
from tests.proxy import Proxy

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

TENANTS = ["a", "b"]
APP = """
import json, kbsearch

kb = kbsearch.KnowledgeBase({name!r}, {url!r})
kb.search("refunds")  # The master now holds a connection.

def app(environ, start_response):
    hits = kb.scoped({{"tenant": environ["QUERY_STRING"]}}).search("refunds").hits
    start_response("200 OK", [])
    return [json.dumps([hit.doc_id for hit in hits]).encode()]
"""


@pytest.fixture
def name(knowledge_base):
    knowledge_base.ingest(Document(id=tenant, text="Refunds", metadata={"tenant": tenant}) for tenant in TENANTS)
    return knowledge_base.name


def in_forks(work, arguments):
    """What `work` returns or raises for each argument, each in a child of its own and all at once."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()

    def report(argument):
        try:
            results.put((argument, work(argument)))
        except Exception as error:
            results.put((argument, repr(error)))

    children = [context.Process(target=report, args=(argument,)) for argument in arguments]
    for child in children:
        child.start()
    try:
        return dict(results.get(timeout=60) for _ in children)
    finally:
        for child in children:
            child.kill()
            child.join()


def found_by(kb, tenant):
    return {hit.doc_id for _ in range(40) for hit in kb.scoped({"tenant": tenant}).search("refunds").hits}


def connections_of(proxy, work):
    proxy.calls.clear()
    work()
    return {call.port for call in proxy.calls}


@pytest.mark.parametrize(
    "reach",
    [str, OpenSearch, partial(OpenSearch, connection_class=RequestsHttpConnection), Elasticsearch],
    ids=["url", "opensearch", "requests", "elasticsearch"],
)
def test_forked_children_get_their_own_connections_and_hits(name, kbsearch_url, reach):
    def in_children():
        assert in_forks(partial(found_by, kb), TENANTS) == {"a": {"a"}, "b": {"b"}}

    with Proxy(kbsearch_url, as_elasticsearch=True) as proxy:
        kb = KnowledgeBase(name, reach(proxy.url))
        parents = connections_of(proxy, lambda: kb.search("refunds"))
        assert parents.isdisjoint(connections_of(proxy, in_children))
        assert connections_of(proxy, lambda: kb.search("refunds")) == parents


def test_the_async_class_has_its_own_threads_in_a_fork(name, kbsearch_url):
    kb = AsyncKnowledgeBase(name, kbsearch_url)

    def search(tenant):
        return [hit.doc_id for hit in asyncio.run(kb.scoped({"tenant": tenant}).search("refunds")).hits]

    search("a")
    assert in_forks(search, TENANTS) == {"a": ["a"], "b": ["b"]}


def test_an_inherited_async_client_is_refused(name, kbsearch_url):
    with client_for("async-opensearch", kbsearch_url) as client:
        kb = AsyncKnowledgeBase(name, client)
        wait_for(kb.search("refunds"))
        assert "after the fork" in in_forks(lambda _: asyncio.run(kb.search("refunds")), ["a"])["a"]


def test_forked_children_get_their_own_vectors_from_a_service(proxy):
    proxy.intercept = lambda call: (200, {"data": [{"embedding": [ord(json.loads(call.body)["input"][0])]}]})
    embed = OpenAIEmbedder("small", url=proxy.url)
    embed(["x"])
    assert in_forks(lambda text: embed([text]), TENANTS) == {"a": [[97]], "b": [[98]]}
    assert len({call.port for call in proxy.calls}) == 3


def test_a_forked_child_loads_its_own_model():
    vectorizer = Vectorizer("builtin")
    model = vectorizer.describe(on_elasticsearch=False)
    vector, loaded = vectorizer.embed(model, ["refunds"]), vectorizer._embedder(model)
    in_child = in_forks(
        lambda text: (vectorizer.embed(model, [text]), vectorizer._embedder(model) is loaded), ["refunds"]
    )
    assert in_child == {"refunds": (vector, False)}


def test_gunicorn_with_preload_keeps_tenants_apart(name, kbsearch_url, tmp_path):
    (tmp_path / "help_centre.py").write_text(APP.format(name=name, url=kbsearch_url))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = ["--preload", "--workers=4", f"--bind=fd://{listener.fileno()}", "help_centre:app"]
        url, http = f"http://127.0.0.1:{listener.getsockname()[1]}", urllib3.PoolManager(maxsize=8, timeout=60)
        command = [sys.executable, "-m", "gunicorn", *options]
        with subprocess.Popen(command, cwd=tmp_path, pass_fds=[listener.fileno()]) as server:
            try:
                with ThreadPoolExecutor(8) as callers:
                    answers = list(
                        callers.map(lambda tenant: http.request("GET", f"{url}/?{tenant}").data, TENANTS * 1000)
                    )
            finally:
                server.terminate()
    assert answers == [b'["a"]', b'["b"]'] * 1000


def test_a_used_instance_and_its_views_can_be_pickled(name, kbsearch_url):
    kb = KnowledgeBase(name, Cluster(kbsearch_url), embedder=OpenAIEmbedder("small", url="http://127.0.0.1:9"))
    expected = kb.search("refunds")
    assert pickle.loads(pickle.dumps(kb)).search("refunds") == expected
    assert found_by(pickle.loads(pickle.dumps(kb.scoped({"tenant": "a"}))), TENANTS) == {"a"}
    assert asyncio.run(pickle.loads(pickle.dumps(AsyncKnowledgeBase(name, kbsearch_url))).search("refunds")) == expected


def test_an_instance_with_the_apps_client_says_why_it_cannot_be_pickled(open_kb):
    with pytest.raises(InputError, match="URL"):
        pickle.dumps(open_kb(kind="opensearch"))


def test_closing_ends_its_connections(name, proxy):
    def connections():
        port = int(proxy.url.rpartition(":")[2])
        return [found for found in psutil.Process().net_connections() if found.raddr and found.raddr.port == port]

    async def search_and_close():
        async with AsyncKnowledgeBase(name, proxy.url) as kb:
            await kb.search("refunds")
        return kb

    with KnowledgeBase(name, proxy.url) as kb:
        kb.search("refunds")
        assert connections()
    async_kb = asyncio.run(search_and_close())
    assert connections() == []
    assert kb.search("refunds").total == asyncio.run(async_kb.search("refunds")).total == 2
