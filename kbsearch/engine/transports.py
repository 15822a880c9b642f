"""Choose how to reach a cluster. A transport returns a Reply for every HTTP status."""

import inspect
from typing import Any, NoReturn, Protocol

from kbsearch.engine.clients import Client, ElasticsearchClient, OpenSearchClient
from kbsearch.engine.steps import Reply, Request
from kbsearch.errors import EngineError, InputError
from kbsearch.models.cluster import Cluster

# By name, so that neither client package is imported unless the app already has.
_CLIENTS: dict[str, type[ElasticsearchClient | OpenSearchClient]] = {
    "Elasticsearch": ElasticsearchClient,
    "OpenSearch": OpenSearchClient,
}
_SECOND_TRY_REFUSED = "The server speaks no version that this client does. Install the matching elasticsearch package."


class Transport(Protocol):
    def send(self, request: Request) -> Reply: ...

    def close(self) -> None: ...


class _Borrowed:
    """Goes through a client that stays the app's own."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def close(self) -> None:
        pass

    def __reduce__(self) -> NoReturn:
        raise InputError("A knowledge base that uses your own client cannot be pickled. Give it a URL or a Cluster.")


class ClientTransport(_Borrowed):
    def send(self, request: Request) -> Reply:
        for _ in range(2):
            try:
                return self._client.reply_to(self._client.start(request))
            except Exception as error:
                if reply := self._client.reply_to_error(error):
                    return reply
        raise EngineError(_SECOND_TRY_REFUSED)


class AsyncClientTransport(_Borrowed):
    async def send(self, request: Request) -> Reply:
        for _ in range(2):
            try:
                return self._client.reply_to(await self._client.start(request))
            except Exception as error:
                if reply := self._client.reply_to_error(error):
                    return reply
        raise EngineError(_SECOND_TRY_REFUSED)


def transport_for(cluster: Any) -> Transport | AsyncClientTransport:
    if isinstance(cluster, str | Cluster):
        from kbsearch.engine.http import HttpTransport

        return HttpTransport(Cluster(cluster) if isinstance(cluster, str) else cluster)
    for kind in type(cluster).__mro__:
        if adapter := _CLIENTS.get(kind.__name__.removeprefix("Async")):
            is_async = inspect.iscoroutinefunction(cluster.close)
            return (AsyncClientTransport if is_async else ClientTransport)(adapter(cluster))
    raise InputError(
        f"Cannot reach a cluster through a {type(cluster).__name__}. "
        "Pass a URL, a Cluster, or an elasticsearch or opensearch-py client."
    )


def blocking_transport_for(cluster: object) -> Transport:
    transport = transport_for(cluster)
    if isinstance(transport, AsyncClientTransport):
        raise InputError(f"{type(cluster).__name__} is an async client. Use it with AsyncKnowledgeBase.")
    return transport
