"""When a long run began. It leaves alone whatever was saved, updated or removed after that."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace

from kbsearch.engine.calls import call
from kbsearch.engine.replication import primary_of
from kbsearch.engine.steps import Flow, Request
from kbsearch.indexing.edits import Edit, Fate, Outcome
from kbsearch.indexing.heads import Head, read_heads


@dataclass(frozen=True)
class RunStart:
    state: str
    time: float = 0
    # The state index's count of its writes, which no machine's clock can upset. With several shards there is none.
    seq_no: int | None = None

    @classmethod
    def now(cls, state: str) -> Flow["RunStart"]:
        began = time.time()
        if (yield from primary_of(state)).is_sharded:
            return cls(state, began)
        return cls(state, began, (yield from call(Request("PUT", f"/{state}/_doc/clock", {}))).body["_seq_no"])

    def written_since(self, keys: Collection[str]) -> Flow[set[str]]:
        return {key for key, head in (yield from read_heads(self.state, keys)).items() if self._precedes(head)}

    def screen(self, edits: list[Edit]) -> Flow[tuple[list[Edit], list[Outcome]]]:
        """The edits that may go ahead, and the outcomes of those that may not. Versions decide where both have one."""
        heads = yield from read_heads(self.state, [edit.doc_key for edit in edits])
        allowed, passed_over = [], []
        for edit in edits:
            head = heads.get(edit.doc_key)
            if head and head.outranks(edit.version):
                passed_over.append(Outcome(edit, Fate.OUTRANKED))
            elif head and self._precedes(head) and not (edit.version and head.version and edit.version > head.version):
                passed_over.append(Outcome(edit, Fate.OVERTAKEN))
            else:
                allowed.append(replace(edit, based_on=frozenset(head.claims if head else ())))
        return allowed, passed_over

    def _precedes(self, head: Head) -> bool:
        times = [claim.made_at for claim in head.claims.values() if claim.made_at is not None]
        return bool(times) and (max(times) > self.time if self.seq_no is None else head.seq_no > self.seq_no)
