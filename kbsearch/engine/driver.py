"""Run flows on a blocking transport."""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple, cast

from kbsearch.engine.steps import Cancel, Compute, Flow, Join, Pause, Request, Spawn, Step, T
from kbsearch.engine.transports import Transport


class _Task(NamedTuple):
    outcome: Future[Any]
    cancelled: Event


def run(flow: Flow[T], transport: Transport, cancelled: Event | None = None) -> T:
    try:
        step = next(flow)
        while True:
            try:
                result = _perform(step, transport, cancelled)
            except BaseException as error:  # Ctrl-C too, so that the flow can release what it holds.
                step = flow.throw(error)
            else:
                step = flow.send(result)
    except StopIteration as finished:
        return cast("T", finished.value)


def _perform(step: Step, transport: Transport, cancelled: Event | None) -> Any:
    match step:
        case Request():
            return transport.send(step)
        case Pause(seconds):
            if (cancelled or Event()).wait(seconds):
                raise CancelledError
            return None
        case Compute(work):
            return work()
        case Spawn(flow):
            pool, signal = ThreadPoolExecutor(1, thread_name_prefix="kbsearch"), Event()
            task = _Task(pool.submit(run, flow, transport, signal), signal)
            pool.shutdown(wait=False)
            return task
        case Join(task):
            return task.outcome.result()
        case Cancel(task):
            return task.cancelled.set()
