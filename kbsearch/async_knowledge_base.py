"""The async API: the same operations, awaited."""

from collections.abc import AsyncIterable, Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from typing_extensions import Self

from kbsearch import catalog
from kbsearch.embedding.vectorizer import Embedder
from kbsearch.engine.async_driver import from_worker_thread, run
from kbsearch.engine.steps import Flow, T
from kbsearch.engine.transports import AsyncClientTransport, Transport, transport_for
from kbsearch.operations import Operations
from kbsearch.query.filters import Filters

P = ParamSpec("P")


def _awaitable(
    operation: Callable[Concatenate[Operations, P], Flow[T]],
) -> Callable[Concatenate["AsyncKnowledgeBaseView", P], Coroutine[Any, Any, T]]:
    @wraps(operation)
    async def method(self: "AsyncKnowledgeBaseView", /, *args: P.args, **kwargs: P.kwargs) -> T:
        plain_args: Any = map(_plain, args)
        plain_kwargs: Any = {name: _plain(value) for name, value in kwargs.items()}
        return await run(operation(self._operations, *plain_args, **plain_kwargs), self._transport)

    return method


def _plain(argument: object) -> object:
    return from_worker_thread(argument) if isinstance(argument, AsyncIterable) else argument


class AsyncKnowledgeBaseView:
    """The async twin of KnowledgeBaseView."""

    def __init__(self, operations: Operations, transport: Transport | AsyncClientTransport) -> None:
        self.name = operations.name
        self._operations = operations
        self._transport = transport

    search = _awaitable(Operations.search)
    suggest = _awaitable(Operations.suggest)
    query = _awaitable(Operations.query)
    get = _awaitable(Operations.get)

    def scoped(self, filters: Filters) -> "AsyncKnowledgeBaseView":
        """A view whose callers can only narrow these filters."""
        return AsyncKnowledgeBaseView(self._operations.scoped(filters), self._transport)


class AsyncKnowledgeBase(AsyncKnowledgeBaseView):
    """The async twin of KnowledgeBase. It also takes async clients, and ingests async iterables."""

    def __init__(self, name: str, cluster: object, *, embedder: Embedder | None = None) -> None:
        super().__init__(Operations(catalog.Handle(name, embedder)), transport_for(cluster))

    create = _awaitable(Operations.create)
    configure = _awaitable(Operations.configure)
    info = _awaitable(Operations.info)
    ingest = _awaitable(Operations.ingest)
    remove = _awaitable(Operations.remove)
    rebuild = _awaitable(Operations.rebuild)
    rollback = _awaitable(Operations.rollback)
    evaluate = _awaitable(Operations.evaluate)
    tune = _awaitable(Operations.tune)
    drop = _awaitable(Operations.drop)

    async def close(self) -> None:
        """Close the connections that it and its views opened. A client that you gave it is left open."""
        self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
