"""The small side index where writers keep their locks and remember source folders."""

import copy
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kbsearch import catalog
from kbsearch.engine.calls import call, call_patiently, error_for, error_type
from kbsearch.engine.steps import Flow, Json, Pause, Reply, Request, T, compute
from kbsearch.errors import ConflictError
from kbsearch.schema.names import side_index
from kbsearch.schema.template import read_mapping


@dataclass(frozen=True)
class State:
    index: str
    patient: bool = True

    def read(self, name: str) -> Flow[Json]:
        reply = yield from self._call(Request("GET", f"/{self.index}/_doc/{name}"), allow=[404])
        return dict(reply.body.get("_source", {}))

    def update(self, name: str, change: Callable[[Json], T]) -> Flow[T]:
        """Apply `change` to a record atomically. It may be called several times."""
        path = f"/{self.index}/_doc/{name}"
        while True:
            found = yield from self._call(Request("GET", path), allow=[404])
            if error_type(found.body):  # Writing now would create the index anew.
                raise error_for(found)
            before = found.body.get("_source", {})
            after = copy.deepcopy(before)
            outcome = yield from compute(partial(change, after))
            if after == before:
                return outcome
            unchanged_since = {"op_type": "create"}
            if found.body["found"]:
                unchanged_since = {f"if{key}": str(found.body[key]) for key in ("_seq_no", "_primary_term")}
            if (yield from self._call(Request("PUT", path, after, unchanged_since), allow=[409])).status != 409:
                return outcome
            yield Pause(random.uniform(0, 0.05))

    def _call(self, request: Request, *, allow: list[int]) -> Flow[Reply]:
        return (call_patiently if self.patient else call)(request, allow=allow)


def state_of(name: str) -> State:
    return State(side_index(name, "state"))


def open_state(name: str) -> Flow[State]:
    """The state of a knowledge base, created if need be."""
    state = state_of(name)
    found = yield from catalog.mappings_of(state.index)
    if not found:
        yield from catalog.create_index(state.index, read_mapping("state"))
    elif "kbsearch_state" not in found.get(state.index, {}):
        raise ConflictError(f"The index {state.index!r} was not made by kbsearch. Choose another name than {name!r}.")
    return state
