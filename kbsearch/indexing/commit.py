"""Carry out some edits in three requests: claim the documents, write the new revisions, delete the old ones.

Every save, update, removal and sync goes through here. A claim names its revision before any of it is written, so
wherever a writer dies, the next one knows what to delete.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from kbsearch.catalog import Target
from kbsearch.engine.replication import Primary
from kbsearch.engine.steps import Flow
from kbsearch.indexing import inventory
from kbsearch.indexing.bulk import Action, Writer, deleting, writing
from kbsearch.indexing.edits import Edit, Fate, Outcome
from kbsearch.indexing.heads import Claim, Head, add_claims, read_heads
from kbsearch.indexing.traffic import sign_of_a_save
from kbsearch.schema.records import Revision
from kbsearch.schema.versions import Version, newest

# A writer that took longer than this may have been taken for dead, and checks its claim again.
SLOW_SECONDS = 2.0
_TRIES_AT_A_HEAD = 10


@dataclass
class _Write:
    edit: Edit
    tokens: list[str]
    head: Head
    number: int
    fate: Fate = Fate.DONE
    # The revisions to delete, the claims to strike out, and the version that the head must remember.
    obsolete: set[Revision] = field(default_factory=set)
    struck: set[str] = field(default_factory=set)
    floor: Version | None = None

    def judge(self) -> None:
        edit, others = self.edit, self.head.claims.keys() - self.tokens
        self.struck = set(self.tokens)
        if self.head.outranks(edit.version):
            self.fate = Fate.OUTRANKED
        elif edit.based_on is not None and not others <= edit.based_on:
            self.fate = Fate.OVERTAKEN
        else:
            claimed = (self.head.claims[token].revision for token in others)
            self.obsolete = {*filter(None, claimed), *(self.head.deleted if edit.stored is None else edit.stored)}
            self.struck = self.head.claims.keys() - self.tokens[-1:]
            self.floor = newest(edit.version, self.head.version)

    def keep_old(self, still_right: set[Revision]) -> None:
        """For an edit that failed. What was written of it is deleted."""
        self.obsolete = {*self.obsolete, *filter(None, [self.edit.revision])} - still_right
        if still_right:
            self.struck = set(self.tokens)

    def writes(self) -> Iterator[Action]:
        if self.edit.revision and self.edit.records:
            for record_id, record in zip(self.edit.revision.record_ids(), self.edit.records, strict=True):
                yield writing(record_id, record, self.number)

    def deletes(self) -> Iterator[Action]:
        kept = self.edit.revision if self.fate is Fate.DONE else None
        return chain.from_iterable(deleting(revision, self.number) for revision in self.obsolete - {kept} if revision)

    def settling(self, head: Head, target: Target) -> Action:
        deleted = head.deleted
        if self.tokens[-1] not in self.struck:
            deleted = [*filter(None, {head.claims[token].revision for token in self.struck & head.claims.keys()})]
        return head.rewritten(target, self.struck, self.floor, deleted)


def commit(target: Target, edits: Sequence[Edit], *, by_sync: bool, waits: bool) -> Flow[list[Outcome]]:
    """With `waits`, new revisions are visible on every shard before old ones are deleted."""
    began, made_at = time.monotonic(), None if by_sync else time.time()
    claims = {edit.doc_key: Claim(edit.revision, edit.version, made_at) for edit in edits}
    claimed = yield from add_claims(target, claims, along=() if by_sync else sign_of_a_save(target))
    writes = [_Write(edit, *(found := claimed[edit.doc_key]), found[1].number(target)) for edit in edits]
    for write in writes:
        write.judge()
    winners = [write for write in writes if write.fate is Fate.DONE]
    yield from _find_unclaimed(target, [write for write in winners if write.edit.stored is None])

    writer = Writer(target.index)
    yield from writer.write(chain.from_iterable(write.writes() for write in winners))
    for write in winners:
        if reason := writer.failures.get(write.edit.doc_key):
            write.edit = write.edit.failed(reason)
    yield from _settle_failures(target, [write for write in winners if write.edit.failure])
    written = [write for write in winners if write.edit.records]
    if time.monotonic() - began > SLOW_SECONDS:
        yield from _check_claims(target, written)
    # One shard shows its changes in the order in which they were made.
    if waits and any(write.obsolete for write in written) and (primary := (yield from target.primary())).is_sharded:
        yield from primary.publish()
    yield from _clean_up(target, writes)
    return [Outcome(write.edit, write.fate) for write in writes]


def _find_unclaimed(target: Target, writes: list[_Write]) -> Flow[None]:
    """A document with no head may still be there: from the first release, or from a snapshot of the index alone."""
    if first := {w.edit.doc_key: w for w in writes if w.head.claims.keys() <= {*w.tokens}}:
        for revision in (yield from inventory.revisions(Primary(target.index.name), {"terms": {"doc_key": [*first]}})):
            first[revision.doc_key].obsolete.add(revision)


def _settle_failures(target: Target, writes: list[_Write]) -> Flow[None]:
    old = {revision for write in writes for revision in write.obsolete}
    primary = (yield from target.primary()) if old else None
    if primary:
        yield from primary.refresh()
    terms = (yield from inventory.metadata_terms(primary, old)) if primary else {}
    for write in writes:
        present = {old: terms[old] for old in write.obsolete & terms.keys()}
        write.keep_old(kept := write.edit.still_right(present))
        write.fate = Fate.WITHDRAWN if present and not kept else Fate.FAILED


def _check_claims(target: Target, writes: list[_Write]) -> Flow[None]:
    heads = yield from read_heads(target.state, [write.edit.doc_key for write in writes])
    for write in writes:
        head = heads.get(write.edit.doc_key)
        if head is None or not head.claims.keys() <= write.head.claims.keys():
            write.fate = Fate.OVERTAKEN
            # The engine remembers a deletion for only a minute, so it may have let these records in after theirs.
            if write.edit.revision and not (head and write.tokens[-1] in head.claims):
                write.obsolete.add(write.edit.revision)
            else:
                write.obsolete.discard(write.edit.revision)


def _clean_up(target: Target, writes: list[_Write]) -> Flow[None]:
    deletes = chain.from_iterable(write.deletes() for write in writes)
    unsettled = [(write, write.head) for write in writes if write.struck]
    for _ in range(_TRIES_AT_A_HEAD):  # Claims that are left do no harm, and the next writer strikes them out.
        settlements = [(write, write.settling(head, target)) for write, head in unsettled]
        writer = Writer(target.index)
        yield from writer.write(chain(deletes, (action for _, action in settlements)))
        writer.require_deleted()
        if not (again := [write for write, action in settlements if action.doc_key in writer.conflicts]):
            return
        heads = yield from read_heads(target.state, [write.edit.doc_key for write in again])
        unsettled = [
            (write, head)
            for write in again
            if (head := heads.get(write.edit.doc_key)) and write.tokens[-1] in head.claims
        ]
