"""The two ways to run an operation: to its end, or on the event loop."""

from collections.abc import AsyncIterable

from kbsearch.engine import driver
from kbsearch.engine.steps import Flow, T
from kbsearch.engine.transports import blocking_transport_for, transport_for
from kbsearch.engine.watching import check_timeout, watched
from kbsearch.models.cluster import ClusterLike


class Runner:
    def __init__(self, cluster: ClusterLike, timeout: float | None) -> None:
        self.transport, self._timeout = blocking_transport_for(cluster), check_timeout(timeout)

    def run(self, flow: Flow[T]) -> T:
        return driver.run(watched(flow, self._timeout), self.transport)

    def drawable(self, items: object) -> object:
        return items


class AsyncRunner:
    def __init__(self, cluster: ClusterLike, timeout: float | None) -> None:
        self.transport, self._timeout = transport_for(cluster), check_timeout(timeout)

    async def run(self, flow: Flow[T]) -> T:
        from kbsearch.engine import async_driver  # A blocking program need not load asyncio.

        return await async_driver.run(watched(flow, self._timeout), self.transport)

    def drawable(self, items: object) -> object:
        """An async iterable as one that a flow can draw from."""
        from kbsearch.engine import async_driver

        return async_driver.from_worker_thread(items) if isinstance(items, AsyncIterable) else items
