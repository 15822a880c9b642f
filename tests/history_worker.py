"""A process that works through a list of writes as a task queue would: each is tried until it succeeds."""

import json
import sys
from contextlib import suppress

from kbsearch import Document, KbsearchError, KnowledgeBase
from kbsearch.engine import calls
from kbsearch.indexing import commit, lock


def document(doc_id, number, *, is_versioned):
    """Its number tells its text, its length and its metadata."""
    text = "".join(f"# Part {part}\nnumber {number}\n" for part in range(1 + number % 3))
    return Document(id=doc_id, text=text, version=number if is_versioned else None, metadata={"odd": number % 2})


def perform(kb, kind, source=None, *arguments):
    is_versioned = source == "versioned"
    match kind, arguments:
        case "save", (doc_id, number):
            kb.save(document(doc_id, number, is_versioned=is_versioned), source=source, wait=number % 2 == 0)
        case "remove", (doc_id, number):
            kb.remove([doc_id], source=source, version=number if is_versioned else None)
        case "update", (doc_id, key):
            kb.update(doc_id, metadata={key: True}, source=source)
        case "sync", (rows,):
            documents = (document(*row, is_versioned=is_versioned) for row in rows.items())
            if failed := kb.ingest(documents, source=source, prune=True, force=True).failed:
                raise KbsearchError(failed[0].reason)
        case _:
            getattr(kb, kind)()


if __name__ == "__main__":
    calls._BACKOFF_SECONDS, commit.SLOW_SECONDS, lock.ABANDONED_SECONDS = (0.01, 0.01, 0.01), 0.5, 5
    knowledge_base = KnowledgeBase(*sys.argv[1:3])
    for step in json.loads(sys.argv[3]):
        for _ in range(50):
            with suppress(KbsearchError):
                perform(knowledge_base, *step)
                break
        else:
            sys.exit(f"{step} never succeeded")
        print("done", flush=True)
