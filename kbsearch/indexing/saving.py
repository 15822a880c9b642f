"""Write one document, with no lock."""

import random
import time
from collections.abc import Callable

from kbsearch.catalog import IndexTracker, Target
from kbsearch.engine.steps import Flow, Pause, compute
from kbsearch.errors import EngineError, InputError, UnavailableError
from kbsearch.indexing.diff import edit_for
from kbsearch.indexing.edits import Edit, Fate, Outcome
from kbsearch.indexing.fence import across_rebuilds
from kbsearch.indexing.sinks import IndexSink
from kbsearch.models.content import Document
from kbsearch.reading.entries import Entry, entry_for
from kbsearch.reading.parser import Parser
from kbsearch.schema.names import DEFAULT_SOURCE, check_source
from kbsearch.schema.records import doc_key

_GIVE_UP_SECONDS = 60


def save(tracker: IndexTracker, document: Document, source: str | None, wait: bool) -> Flow[bool]:
    if not isinstance(document, Document):
        raise InputError(f"Cannot save a {type(document).__name__}. Give one Document, or give many to `ingest`.")
    check_source(source := DEFAULT_SOURCE if source is None else source)
    key = doc_key(source, document.id)

    def parse(target: Target) -> Edit:
        parser = Parser(source, target.index.settings.chunk_size)
        return edit_for(key, item := entry_for(document), parser.parse(item) if isinstance(item, Entry) else item, None)

    return until_settled(tracker, lambda target: compute(lambda: parse(target)), creates=True, wait=wait)


def until_settled(
    tracker: IndexTracker, prepare: Callable[[Target], Flow[Edit]], *, creates: bool, wait: bool
) -> Flow[bool]:
    def attempt(target: Target) -> Flow[Fate]:
        edit, outcomes = (yield from prepare(target)), list[Outcome]()
        sink = IndexSink(target, tracker.vectorizer, outcomes.append, waits=wait)
        yield from sink.send([edit])
        yield from sink.finish()
        if failure := outcomes[0].failure:
            raise (InputError if edit.failure else EngineError)(
                f"{edit.doc_id[:200]!r} was not saved. {failure.reason}"
            )
        return outcomes[0].fate

    deadline = time.monotonic() + _GIVE_UP_SECONDS
    while (
        fate := (yield from across_rebuilds(tracker, attempt, creates=creates, is_hurried=not wait))
    ) is Fate.OVERTAKEN:
        if time.monotonic() > deadline:
            raise UnavailableError("Other writers kept changing this document. Try again.")
        yield Pause(random.uniform(0, 0.05))
    return fate is Fate.DONE
