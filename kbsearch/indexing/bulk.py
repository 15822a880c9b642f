"""Stream writes in bounded requests, and account for every one of them."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from kbsearch.catalog import Index
from kbsearch.engine.calls import SLOW_WORK_SECONDS, backoff, call
from kbsearch.engine.refusals import BUSY, error_for, error_reason, error_type
from kbsearch.engine.steps import Flow, Join, Json, Reply, Request, Spawn, compute, ndjson
from kbsearch.errors import EngineError, KbsearchError
from kbsearch.schema.records import Revision

# Small hosted clusters accept 10 MB a request.
BATCH_BYTES = 2 * 2**20
BATCH_ACTIONS = 5000
IN_FLIGHT = 4

_NOTHING_WILL_SUCCEED = ("cluster_block_exception", "index_not_found_exception", "index_closed_exception")


class Action(NamedTuple):
    # The document that fails if this does.
    doc_key: str
    lines: bytes


def writing(record_id: str, record: Json) -> Action:
    return Action(record["doc_key"], ndjson({"index": {"_id": record_id}}, record))


def delete_revisions(index: Index, revisions: Iterable[Revision]) -> Flow[None]:
    writer = Writer(index)
    try:
        yield from writer.send(
            Action(revision.doc_key, ndjson({"delete": {"_id": record_id}}))
            for revision in revisions
            for record_id in revision.record_ids()
        )
        yield from writer.flush()
    finally:
        yield from writer.abandon()
    if reasons := list(writer.failures.values()):
        raise EngineError(f"Could not delete the old chunks of {len(reasons)} documents. {reasons[0]}")


class Writer:
    def __init__(self, index: Index) -> None:
        # The reason, by document key. Complete after `flush`.
        self.failures: dict[str, str] = {}
        self.index = index
        self.batches_sent = 0
        self._batch: list[Action] = []
        self._batch_bytes = 0
        self._in_flight: deque[Any] = deque()

    def send(self, actions: Iterable[Action]) -> Flow[None]:
        """`actions` is drawn from while earlier batches are under way."""
        actions = iter(actions)
        while overflow := (yield from compute(lambda: self._fill(actions))):
            yield from self._dispatch()
            self._add(overflow)

    def flush(self) -> Flow[None]:
        yield from self._dispatch()
        yield from self._wait_until(0)

    def abandon(self) -> Flow[None]:
        """Let what is under way end, so that nothing is written after the lock is released."""
        while self._in_flight:
            with suppress(KbsearchError):
                yield from self._wait_until(0)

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

    def _dispatch(self) -> Flow[None]:
        if self._batch:
            yield from self._wait_until(IN_FLIGHT - 1)
            self.batches_sent += 1
            batch, self._batch, self._batch_bytes = self._batch, [], 0
            self._in_flight.append((yield Spawn(_deliver(self.index, batch))))

    def _wait_until(self, in_flight: int) -> Flow[None]:
        while len(self._in_flight) > in_flight:
            self.failures.update((yield Join(self._in_flight.popleft())))


def _deliver(index: Index, actions: list[Action]) -> Flow[dict[str, str]]:
    failures: dict[str, str] = {}
    pauses = backoff()
    while actions:
        reply = yield from call(_request(index, actions), allow=[413])
        if reply.status == 413:
            return failures | (yield from _deliver_halves(index, actions))
        pause = next(pauses, None)
        rejected = []
        for action, outcome in _unsuccessful(actions, reply.body):
            if outcome["status"] in (401, 403) or error_type(outcome) in _NOTHING_WILL_SUCCEED:
                raise error_for(Reply(outcome["status"], outcome))
            if pause and outcome["status"] in BUSY:
                rejected.append(action)
            else:
                cause = f"HTTP {outcome['status']}: {error_reason(outcome)}"
                failures[action.doc_key] = f"The cluster refused it ({cause}). Fix that and run again."
        actions = rejected
        if pause and actions:
            yield pause
    return failures


def _deliver_halves(index: Index, actions: list[Action]) -> Flow[dict[str, str]]:
    if len(actions) == 1:
        (action,) = actions
        size = f"{len(action.lines):,} bytes"
        return {action.doc_key: f"A chunk of {size} is more than the cluster accepts. Trim its text or metadata."}
    middle = len(actions) // 2
    return (yield from _deliver(index, actions[:middle])) | (yield from _deliver(index, actions[middle:]))


def _request(index: Index, actions: list[Action]) -> Request:
    params = {"filter_path": "errors,items.*.status,items.*.error"}
    if index.name != index.concrete:
        params["require_alias"] = "true"  # Or a drop meanwhile would leave an index with no mapping.
    body = b"".join(action.lines for action in actions)
    return Request("POST", f"/{index.name}/_bulk", body, params, timeout=SLOW_WORK_SECONDS)


def _unsuccessful(actions: list[Action], body: Json) -> Iterator[tuple[Action, Json]]:
    if body["errors"]:
        for action, item in zip(actions, body["items"], strict=True):
            (outcome,) = item.values()
            if "error" in outcome:
                yield action, outcome
