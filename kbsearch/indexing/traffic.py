"""Saves leave a sign now and then, so that a sync can tell that they are going on and give way to them."""

import time
from collections.abc import Iterator

from kbsearch.catalog import Target
from kbsearch.engine.steps import Flow, ndjson
from kbsearch.indexing.bulk import Action
from kbsearch.indexing.state import State

_RECORD = "last-save"
_SECONDS_BETWEEN_SIGNS = 10
# The clocks are those of different machines. If they are far apart, only speed suffers.
_SECONDS_OF_QUIET = 60


def sign_of_a_save(target: Target) -> Iterator[Action]:
    """An action to send along with the save's claim, if one is due."""
    if (now := time.time()) - target.signed_at > _SECONDS_BETWEEN_SIGNS:
        target.signed_at = now
        yield Action(_RECORD, ndjson({"index": {"_id": _RECORD}}, {"at": now}))


def has_saves(target: Target) -> Flow[bool]:
    sign = yield from State(target.state).read(_RECORD)
    return bool(time.time() - sign.get("at", 0) < _SECONDS_OF_QUIET)
