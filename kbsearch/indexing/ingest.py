"""Tell what the caller gave to `ingest`, and start the kind of run that it needs."""

import time
from functools import partial
from typing import Any

from kbsearch import catalog
from kbsearch.catalog import IndexTracker, Target
from kbsearch.engine.steps import Flow, compute
from kbsearch.indexing.destinations import sync_into
from kbsearch.indexing.feeds import Content
from kbsearch.indexing.fence import across_rebuilds
from kbsearch.indexing.run_start import RunStart
from kbsearch.indexing.runs import IngestOptions, IngestRun, check_documents
from kbsearch.indexing.state import open_state, state_of
from kbsearch.models.reports import IngestReport
from kbsearch.schema.names import DEFAULT_SOURCE, check_source

# A list of up to so many documents or chunks is written as saves are, with no lock.
FEW = 100


def ingest(tracker: IndexTracker, given: Any, options: IngestOptions) -> Flow[IngestReport]:
    if options.source is not None:
        check_source(options.source)
    name, content = tracker.name, Content(given)
    if content.is_list_of_documents(at_most=FEW) and not (options.prune or options.dry_run):
        return (yield from across_rebuilds(tracker, partial(_ingest_few, tracker, given, options), creates=True))
    exists = (yield from catalog.find(name)) is not None
    began = RunStart(state_of(name).index, time.time() if options.dry_run else 0)
    if exists and not options.dry_run:
        began = yield from RunStart.now((yield from open_state(name)).index)
    run = IngestRun(tracker, options, began)
    if content.site:
        yield from run.site(content.site, exists=exists)
        return run.report
    # A generator may run its query when it is first drawn from. Its rows would go stale in the wait for the lock.
    if (exists and content.is_lazy) or not (yield from compute(lambda: content.paths)):
        if not exists:
            if content.is_empty:
                return IngestReport(notes=[f"There were no documents, so {name!r} was not created."])
            check_documents(content, options)
        yield from run.documents(content)
    if content.paths:
        yield from run.files(content.paths, exists=exists)
    return run.report


def _ingest_few(tracker: IndexTracker, given: Any, options: IngestOptions, target: Target) -> Flow[IngestReport]:
    source, report = options.source or DEFAULT_SOURCE, IngestReport()
    sync = yield from sync_into(target, tracker, source, report, None)
    yield from sync.run(options.documents_in(Content(given)), lambda _: True)
    report.sources.append(source)
    return report
