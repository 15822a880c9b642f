"""Stream writes in bounded requests, and account for every one of them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Generic, NamedTuple

from kbsearch.catalog import Index
from kbsearch.engine.calls import SLOW_WORK_SECONDS, backoff, call
from kbsearch.engine.refusals import BUSY, error_for, error_reason, error_type
from kbsearch.engine.steps import Flow, Join, Json, Reply, Request, Spawn, T, compute, ndjson
from kbsearch.errors import EngineError, KbsearchError, MovedError, WriteBlockError
from kbsearch.schema.records import Revision

# Small hosted clusters accept 10 MB a request.
BATCH_BYTES = 2 * 2**20
BATCH_ACTIONS = 5000
IN_FLIGHT = 4

_NOTHING_WILL_SUCCEED = ("cluster_block_exception", "index_not_found_exception", "index_closed_exception")
_OUTCOME_OF_A_WRITE = "items.*.status,items.*.error,items.*._index"


class Action(NamedTuple):
    # The document that fails if this does.
    doc_key: str
    lines: bytes


def writing(record_id: str, record: Json, number: int | None = None) -> Action:
    return Action(record["doc_key"], ndjson({"index": _addressed(record_id, number)}, record))


def deleting(revision: Revision, number: int | None = None) -> Iterator[Action]:
    for record_id in revision.record_ids():
        yield Action(revision.doc_key, ndjson({"delete": _addressed(record_id, number)}))


def _addressed(record_id: str, number: int | None) -> Json:
    """The engine refuses a numbered action on a record that a higher number has written, or has just deleted."""
    return {"_id": record_id} | ({} if number is None else {"version": number, "version_type": "external_gte"})


class InFlight(Generic[T]):
    """Runs a few flows at a time, and hands over their results in order."""

    def __init__(self, take: Callable[[T], object]) -> None:
        self.at_once = IN_FLIGHT
        self._take = take
        self._tasks: deque[Any] = deque()

    def start(self, flow: Flow[T]) -> Flow[None]:
        yield from self._wait_until(self.at_once - 1)
        self._tasks.append((yield Spawn(flow)))

    def finish(self, last: Flow[T]) -> Flow[None]:
        """The last flow runs right here, so that small work starts no thread."""
        yield from self._wait_until(self.at_once - 1)
        result = yield from last
        yield from self._wait_until(0)
        self._take(result)

    def abandon(self) -> Flow[None]:
        """Let what is under way end, so that nothing is written after the caller has given up."""
        while self._tasks:
            with suppress(KbsearchError):
                yield from self._wait_until(0)

    def _wait_until(self, count: int) -> Flow[None]:
        while len(self._tasks) > count:
            self._take((yield Join(self._tasks.popleft())))


class Writer:
    def __init__(self, index: Index) -> None:
        # Both are by document key, and complete after `flush`: the reason, and whether another write came first.
        self.failures: dict[str, str] = {}
        self.conflicts: set[str] = set()
        self._index = index
        self._batch: list[Action] = []
        self._batch_bytes = 0
        self._in_flight = InFlight(self._account)

    def write(self, actions: Iterable[Action]) -> Flow[None]:
        """Send all of these, and leave nothing under way."""
        try:
            yield from self.send(actions)
            yield from self.flush()
        finally:
            yield from self.abandon()

    def send(self, actions: Iterable[Action]) -> Flow[None]:
        """`actions` is drawn from while earlier batches are under way."""
        actions = iter(actions)
        while overflow := (yield from compute(lambda: self._fill(actions))):
            yield from self._in_flight.start(self._delivery())
            self._add(overflow)

    def flush(self) -> Flow[None]:
        return self._in_flight.finish(self._delivery())

    def abandon(self) -> Flow[None]:
        return self._in_flight.abandon()

    def require_deleted(self) -> None:
        if reasons := [*self.failures.values()]:
            raise EngineError(f"Could not delete the old chunks of {len(reasons)} documents. {reasons[0]}")

    def _fill(self, actions: Iterator[Action]) -> Action | None:
        """Returns the first action that does not fit in the batch."""
        for action in actions:
            if self._batch_bytes + len(action.lines) > BATCH_BYTES or len(self._batch) >= BATCH_ACTIONS:
                return action
            self._add(action)
        return None

    def _add(self, action: Action) -> None:
        self._batch.append(action)
        self._batch_bytes += len(action.lines)

    def _delivery(self) -> Flow[list[tuple[Action, Json]]]:
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        return deliver(self._index.name, batch, _OUTCOME_OF_A_WRITE, is_alias=self._index.name != self._index.concrete)

    def _account(self, outcomes: list[tuple[Action, Json]]) -> None:
        index = self._index
        for action, outcome in outcomes:
            is_of_a_head = (written_to := outcome.get("_index", index.concrete)).startswith(f"{index.name}-kb-state")
            if written_to not in (index.concrete, index.name) and not is_of_a_head:
                raise MovedError(index.name)
            if outcome["status"] == 409:
                self.conflicts.add(action.doc_key)
            elif "error" in outcome:
                self.failures[action.doc_key] = reason_in(outcome)


def reason_in(outcome: Json) -> str:
    if outcome["status"] == 413:
        return f"A chunk of {outcome['error']} is more than the cluster accepts. Trim its text or metadata."
    return f"The cluster refused it (HTTP {outcome['status']}: {error_reason(outcome)}). Fix that and run again."


def deliver(to: str, actions: Sequence[Action], wanted: str, *, is_alias: bool) -> Flow[list[tuple[Action, Json]]]:
    """Each action with the `wanted` parts of its outcome, in any order. Those that were too many are sent again."""
    params = {"filter_path": wanted}
    if is_alias:
        params["require_alias"] = "true"  # After a drop, the engine would make a new index with no mapping.
    done: list[tuple[Action, Json]] = []
    pauses = backoff()
    while actions:
        body = b"".join(action.lines for action in actions)
        reply = yield from call(Request("POST", f"/{to}/_bulk", body, params, timeout=SLOW_WORK_SECONDS), allow=[413])
        if reply.status == 413:
            if len(actions) == 1:
                return [*done, (actions[0], {"status": 413, "error": f"{len(body):,} bytes"})]
            for half in (actions[: len(actions) // 2], actions[len(actions) // 2 :]):
                done += yield from deliver(to, half, wanted, is_alias=is_alias)
            return done
        pause, rejected = next(pauses, None), []
        for action, item in zip(actions, reply.body["items"], strict=True):
            (outcome,) = item.values()
            if "error" in outcome:
                _raise_if_hopeless(outcome)
            if pause and outcome["status"] in BUSY:
                rejected.append(action)
            else:
                done.append((action, outcome))
        if pause and (actions := rejected):
            yield pause
        actions = rejected
    return done


def _raise_if_hopeless(outcome: Json) -> None:
    if outcome["status"] in (401, 403) or error_type(outcome) in _NOTHING_WILL_SUCCEED:
        error = error_for(Reply(outcome["status"], outcome))
        raise WriteBlockError(str(error)) if "FORBIDDEN/8/" in str(error) else error
