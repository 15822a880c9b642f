"""Run flows on a blocking transport."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from kbsearch.engine.steps import Compute, Flow, Join, Pause, Request, Spawn, Step, T
from kbsearch.engine.transports import Transport


def run(flow: Flow[T], transport: Transport) -> T:
    try:
        step = next(flow)
        while True:
            try:
                result = _perform(step, transport)
            except BaseException as error:  # Ctrl-C too, so that the flow can release what it holds.
                step = flow.throw(error)
            else:
                step = flow.send(result)
    except StopIteration as finished:
        return cast("T", finished.value)


def _perform(step: Step, transport: Transport) -> Any:
    match step:
        case Request():
            return transport.send(step)
        case Pause(seconds):
            return time.sleep(seconds)
        case Compute(work):
            return work()
        case Spawn(flow):
            pool = ThreadPoolExecutor(1, thread_name_prefix="kbsearch")
            task = pool.submit(run, flow, transport)
            pool.shutdown(wait=False)
            return task
        case Join(task):
            return task.result()
