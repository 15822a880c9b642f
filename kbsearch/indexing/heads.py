"""A document's head: a small record in the state index, by which writers that share no lock agree on an order.

A writer first adds its claim to the head, and gets back the head with every claim that came before. So it knows
whether its version is out of date, and which revisions it must delete. The head outlives its document.
"""

import random
import secrets
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kbsearch.catalog import Target
from kbsearch.engine.calls import call
from kbsearch.engine.refusals import error_for, error_type
from kbsearch.engine.steps import Flow, Json, Pause, Reply, Request, ndjson
from kbsearch.errors import EngineError, NotFoundError
from kbsearch.indexing.bulk import Action, deliver, reason_in
from kbsearch.schema.records import Revision
from kbsearch.schema.versions import Version, newest

# A record's number is its `version` in the engine. Claims leave gaps, since each write by a rebuild adds one to it.
_NUMBERS_A_CLAIM = 2**6
_NUMBERS_AN_EPOCH = 2**20
_HEADS_A_READ = 5000


class Claim(NamedTuple):
    # None for a removal.
    revision: Revision | None
    version: Version | None
    # When it was made, by its writer's clock. A sync's claims have no time, since any later sync may replace them.
    made_at: float | None

    @classmethod
    def parse(cls, stored: Json) -> "Claim":
        revision, version = stored["revision"], stored["version"]
        return cls(revision and Revision.parse(revision), version and Version(*version), stored["made_at"])

    def stored(self) -> Json:
        return {**self._asdict(), "revision": self.revision and str(self.revision)}


@dataclass(frozen=True)
class Head:
    doc_key: str
    # By token. Once writes have ended, only the last one's is left.
    claims: Mapping[str, Claim]
    # The newest version among the claims that are gone.
    floor: Version | None
    # What the last writer deleted as it struck out those claims. Its request may have been carried out only in part.
    deleted: list[Revision]
    changes: int
    seq_no: int
    primary_term: int

    @classmethod
    def parse(cls, found: Json, source: Json) -> "Head":
        claims = {token: Claim.parse(claim) for token, claim in source["claims"].items()}
        floor, deleted = source.get("floor"), [*map(Revision.parse, source.get("deleted", ()))]
        place = (found[key] for key in ("_version", "_seq_no", "_primary_term"))
        return cls(found["_id"], claims, floor and Version(*floor), deleted, *place)

    @property
    def version(self) -> Version | None:
        return newest(self.floor, *(claim.version for claim in self.claims.values()))

    def number(self, target: Target) -> int:
        """For the records that its latest claim writes. It is higher than that of any claim before."""
        return target.epoch * _NUMBERS_AN_EPOCH + self.changes * _NUMBERS_A_CLAIM

    def outranks(self, version: Version | None) -> bool:
        return version is not None and newest(version, self.version) != version

    def rewritten(
        self, target: Target, struck: Collection[str], floor: Version | None, deleted: list[Revision]
    ) -> Action:
        """Without some claims. The engine refuses it if the head has changed since it was read."""
        unchanged = {"if_seq_no": self.seq_no, "if_primary_term": self.primary_term}
        claims = {token: claim.stored() for token, claim in self.claims.items() if token not in struck}
        source = {"claims": claims, "floor": newest(self.floor, floor), "deleted": [*map(str, deleted)]}
        address = {"_index": target.state_alias, "_id": self.doc_key, **unchanged}
        return Action(f"head of {self.doc_key}", ndjson({"index": address}, source))


def read_heads(state: str, keys: Collection[str]) -> Flow[dict[str, Head]]:
    """As they are this moment, with no refresh."""
    ids, heads = [*keys], {}
    for start in range(0, len(ids), _HEADS_A_READ):
        reply = yield from call(Request("POST", f"/{state}/_mget", {"ids": ids[start : start + _HEADS_A_READ]}))
        for found in reply.body["docs"]:
            if error_type(found) not in ("", "index_not_found_exception"):
                raise error_for(Reply(503, found))
            if found.get("found"):
                heads[found["_id"]] = Head.parse(found, found["_source"])
    return heads


def add_claims(
    target: Target, claims: Mapping[str, Claim], along: Iterable[Action]
) -> Flow[dict[str, tuple[list[str], Head]]]:
    """By document key: the tokens under which its claim was added, the valid one last, and the head as that left it."""
    tokens: dict[str, list[str]] = {key: [] for key in claims}
    heads: dict[str, Head] = {}
    while pending := [key for key in claims if key not in heads]:
        token, began = secrets.token_hex(6), time.monotonic()
        actions = [*(_claiming(key, token, claims[key]) for key in pending), *along]
        for action, outcome in (yield from _merge(target, actions)):
            if action.doc_key not in claims:
                continue
            tokens[action.doc_key].append(token)
            if "error" in outcome and outcome["status"] != 409:
                raise EngineError(f"The write could not be recorded, so it was not made. {reason_in(outcome)}")
            # A request that was sent twice changes nothing, and its answer may hold claims that came after it.
            if outcome.get("result") in ("created", "updated"):
                heads[action.doc_key] = Head.parse(outcome, outcome["get"]["_source"])
        if len(heads) < len(claims):
            yield Pause(random.uniform(0, time.monotonic() - began))
    return {key: (tokens[key], heads[key]) for key in claims}


def _claiming(key: str, token: str, claim: Claim) -> Action:
    """The engine merges a partial document into the stored one atomically, so this needs no script."""
    change = {"doc": {"claims": {token: claim.stored()}}, "doc_as_upsert": True, "_source": True}
    return Action(key, ndjson({"update": {"_id": key, "retry_on_conflict": 20}}, change))


def _merge(target: Target, actions: list[Action]) -> Flow[list[tuple[Action, Json]]]:
    wanted = "items"
    try:
        return (yield from deliver(target.state_alias, actions, wanted, is_alias=True))
    except NotFoundError:
        yield from target.admit_writers()
    return (yield from deliver(target.state_alias, actions, wanted, is_alias=True))
