"""Run flows on an event loop, with all blocking work in threads."""

import asyncio
from collections.abc import AsyncIterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from kbsearch.engine.steps import Cancel, Compute, Flow, Join, Pause, Request, Spawn, Step, T
from kbsearch.engine.transports import AsyncClientTransport, Transport
from kbsearch.processes import PerProcess

# Apart from the loop's own small pool, which a few slow requests would fill.
_BLOCKING_REQUESTS = PerProcess(lambda: ThreadPoolExecutor(32, thread_name_prefix="kbsearch"))


async def run(flow: Flow[T], transport: Transport | AsyncClientTransport) -> T:
    # One thread for all of a flow's work, since the caller's iterable may be tied to a thread.
    worker = ThreadPoolExecutor(1, thread_name_prefix="kbsearch")
    try:
        step = next(flow)
        while True:
            try:
                result = await _perform(step, transport, worker)
            except GeneratorExit:
                raise
            except BaseException as error:  # Cancellation too, so that the flow can release what it holds.
                if isinstance(error, asyncio.CancelledError):  # The worker may be stuck on what was cancelled.
                    worker.shutdown(wait=False)
                    worker = ThreadPoolExecutor(1, thread_name_prefix="kbsearch")
                step = flow.throw(error)
            else:
                step = flow.send(result)
    except StopIteration as finished:
        return cast("T", finished.value)
    finally:
        worker.shutdown(wait=False)


async def _perform(step: Step, transport: Transport | AsyncClientTransport, worker: ThreadPoolExecutor) -> Any:
    loop = asyncio.get_running_loop()
    match step:
        case Request():
            if isinstance(transport, AsyncClientTransport):
                return await transport.send(step)
            return await loop.run_in_executor(_BLOCKING_REQUESTS.get(), transport.send, step)
        case Pause(seconds):
            return await asyncio.sleep(seconds)
        case Compute(work):
            return await loop.run_in_executor(worker, work)
        case Spawn(flow):
            return asyncio.create_task(run(flow, transport))
        case Join(task):
            return await asyncio.shield(task)
        case Cancel(task):
            return task.cancel()


def from_worker_thread(items: AsyncIterable[T]) -> Iterator[T]:
    """Let a flow's worker thread draw from an async iterable on the running loop."""
    loop, iterator = asyncio.get_running_loop(), aiter(items)

    async def take() -> list[T]:
        async for item in iterator:
            return [item]
        return []

    def draw() -> Iterator[T]:
        while taken := asyncio.run_coroutine_threadsafe(take(), loop).result():
            yield from taken

    return draw()
