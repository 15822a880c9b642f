"""Every way to hand kbsearch a cluster, behind one blocking interface."""

import asyncio
import inspect
import threading
from contextlib import ExitStack, contextmanager

import urllib3

from kbsearch import AsyncKnowledgeBase, KnowledgeBase
from tests.proxy import Proxy

CLIENTS = ["url", "opensearch", "elasticsearch", "async-url", "async-opensearch", "async-elasticsearch"]

_LOOP = asyncio.new_event_loop()
threading.Thread(target=_LOOP.run_forever, daemon=True).start()


def wait_for(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, _LOOP).result()


class Awaiting:
    """An async knowledge base that can be called like a blocking one."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        member = getattr(self._target, name)
        if name == "scoped":
            return lambda filters: Awaiting(member(filters))
        if inspect.iscoroutinefunction(member):
            return lambda *args, **kwargs: wait_for(member(*args, **kwargs))
        return member


def is_elasticsearch(url):
    return "x-elastic-product" in urllib3.PoolManager().request("GET", f"{url}/_cluster/health").headers


@contextmanager
def client_for(kind, url, *, pose=False):
    """With `pose`, a proxy lets the elasticsearch client talk to OpenSearch."""
    with ExitStack() as cleanup:
        if kind.endswith("url"):
            yield url
            return
        if kind.endswith("elasticsearch"):
            from elasticsearch import AsyncElasticsearch, Elasticsearch

            url = cleanup.enter_context(Proxy(url, as_elasticsearch=True)).url if pose else url
            factory = AsyncElasticsearch if kind.startswith("async") else Elasticsearch
        else:
            from opensearchpy import AsyncOpenSearch, OpenSearch

            factory = AsyncOpenSearch if kind.startswith("async") else OpenSearch
        client = factory(url, max_retries=0)
        cleanup.callback(lambda: wait_for(client.close()) if kind.startswith("async") else client.close())
        yield client


def knowledge_base_on(kind, name, client, **options):
    if kind.startswith("async"):
        return Awaiting(AsyncKnowledgeBase(name, client, **options))
    return KnowledgeBase(name, client, **options)
