"""The small side index where writers keep their locks, their sources and the heads of documents."""

import copy
import random
from collections.abc import Callable
from dataclasses import dataclass

from kbsearch import catalog
from kbsearch.engine.calls import call
from kbsearch.engine.refusals import error_for, error_type
from kbsearch.engine.steps import Flow, Json, Pause, Request, T
from kbsearch.schema.names import side_index


@dataclass(frozen=True)
class State:
    """The small index beside a knowledge base that holds its locks, its sources and its documents' heads."""

    index: str

    def read(self, name: str) -> Flow[Json]:
        """Empty if there is no such record, or no index yet."""
        reply = yield from call(Request("GET", f"/{self.index}/_doc/{name}"), allow=[404])
        return dict(reply.body.get("_source", {}))

    def update(self, name: str, change: Callable[[Json], T], *, patient: bool = True) -> Flow[T]:
        """Apply `change` to a record atomically. It must be quick, and may be called several times."""
        path = f"/{self.index}/_doc/{name}"
        while True:
            found = yield from call(Request("GET", path), allow=[404], patient=patient)
            if error_type(found.body):  # Writing now would create the index anew.
                raise error_for(found)
            before = found.body.get("_source", {})
            after = copy.deepcopy(before)
            outcome = change(after)
            if after == before:
                return outcome
            unchanged_since = {"op_type": "create"}
            if found.body["found"]:
                unchanged_since = {f"if{key}": str(found.body[key]) for key in ("_seq_no", "_primary_term")}
            reply = yield from call(Request("PUT", path, after, unchanged_since), allow=[409], patient=patient)
            if reply.status != 409:
                return outcome
            yield Pause(random.uniform(0, 0.05))


def state_of(name: str) -> State:
    return State(side_index(name, "state"))


def open_state(name: str) -> Flow[State]:
    """The state of a knowledge base, created if need be."""
    return State((yield from catalog.state_index(name)))
