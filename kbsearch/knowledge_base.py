"""The blocking API: each operation, run to its end."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from typing import Concatenate, ParamSpec

from typing_extensions import Self

from kbsearch import catalog
from kbsearch.embedding.vectorizer import Embedder
from kbsearch.engine.driver import run
from kbsearch.engine.steps import Flow, T
from kbsearch.engine.transports import Transport, blocking_transport_for
from kbsearch.operations import Operations
from kbsearch.query.filters import Filters

P = ParamSpec("P")


def _blocking(
    operation: Callable[Concatenate[Operations, P], Flow[T]],
) -> Callable[Concatenate["KnowledgeBaseView", P], T]:
    @wraps(operation)
    def method(self: "KnowledgeBaseView", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(operation(self._operations, *args, **kwargs), self._transport)

    return method


class KnowledgeBaseView:
    """The part of a knowledge base that some filters let through. It can only be read."""

    def __init__(self, operations: Operations, transport: Transport) -> None:
        self.name = operations.name
        self._operations = operations
        self._transport = transport

    search = _blocking(Operations.search)
    suggest = _blocking(Operations.suggest)
    query = _blocking(Operations.query)
    get = _blocking(Operations.get)

    def scoped(self, filters: Filters) -> "KnowledgeBaseView":
        """A view whose callers can only narrow these filters."""
        return KnowledgeBaseView(self._operations.scoped(filters), self._transport)


class KnowledgeBase(KnowledgeBaseView):
    """A named set of documents on a cluster: a URL, a Cluster or the app's own client.

    Threads and forked processes can share it.
    """

    def __init__(self, name: str, cluster: object, *, embedder: Embedder | None = None) -> None:
        super().__init__(Operations(catalog.Handle(name, embedder)), blocking_transport_for(cluster))

    create = _blocking(Operations.create)
    configure = _blocking(Operations.configure)
    info = _blocking(Operations.info)
    ingest = _blocking(Operations.ingest)
    remove = _blocking(Operations.remove)
    rebuild = _blocking(Operations.rebuild)
    rollback = _blocking(Operations.rollback)
    evaluate = _blocking(Operations.evaluate)
    tune = _blocking(Operations.tune)
    drop = _blocking(Operations.drop)

    def close(self) -> None:
        """Close the connections that it and its views opened. A client that you gave it is left open."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def list_knowledge_bases(cluster: object) -> list[str]:
    """The names of the knowledge bases on a cluster."""
    with closing(blocking_transport_for(cluster)) as transport:
        return run(catalog.list_names(), transport)
