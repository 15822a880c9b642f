"""From what the caller gave to one sync for each source."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from kbsearch import catalog
from kbsearch.catalog import Handle, Target
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import ConflictError, InputError
from kbsearch.indexing.destinations import Destination, Live, Rehearsal, sync_into
from kbsearch.indexing.feeds import Content, Listing, read_files
from kbsearch.indexing.fence import across_rebuilds
from kbsearch.indexing.moments import Moment
from kbsearch.indexing.places import Place, locate, require_harmless, taken_by
from kbsearch.indexing.pruning import handle_gone, is_under
from kbsearch.indexing.sources import ReadingOptions, Sources
from kbsearch.indexing.state import open_state, state_of
from kbsearch.models.reports import IngestReport
from kbsearch.progress import OnProgress, no_progress
from kbsearch.reading.entries import Item, LeftOut
from kbsearch.reading.files import FileReader
from kbsearch.reading.walk import walk
from kbsearch.schema.names import DEFAULT_SOURCE, check_source

# A list of up to so many documents or chunks is written as saves are, with no lock.
FEW = 100


@dataclass(frozen=True)
class IngestOptions:
    source: str | None = None
    prune: bool = False
    force: bool = False
    dry_run: bool = False
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    progress: OnProgress = no_progress


def ingest(handle: Handle, given: Any, options: IngestOptions) -> Flow[IngestReport]:
    if options.source is not None:
        check_source(options.source)
    name, content = handle.name, Content(given)
    if content.is_list_of_documents(at_most=FEW) and not (options.prune or options.dry_run):
        return (yield from across_rebuilds(handle, partial(_ingest_few, handle, given, options), creates=True))
    exists = (yield from catalog.find(name)) is not None
    began = Moment(state_of(name).index, time.time() if options.dry_run else 0)
    if exists and not options.dry_run:
        began = yield from Moment.now((yield from open_state(name)).index)
    run = _Run(handle, options, began)
    # A generator may run its query when it is first drawn from. Its rows would go stale in the wait for the lock.
    if (exists and content.is_lazy) or not (yield from compute(lambda: content.paths)):
        if not exists:
            if content.is_empty:
                return IngestReport(notes=[f"There were no documents, so {name!r} was not created."])
            _check_documents(content, options)
        yield from run.documents(content)
    if content.paths:
        yield from run.files(content.paths, exists=exists)
    return run.report


def _ingest_few(handle: Handle, given: Any, options: IngestOptions, target: Target) -> Flow[IngestReport]:
    source, report = options.source or DEFAULT_SOURCE, IngestReport()
    sync = yield from sync_into(target, handle, source, report, None)
    yield from sync.run(Content(given).documents(options.progress), lambda _: True)
    report.sources.append(source)
    return report


def _check_documents(content: Content, options: IngestOptions) -> None:
    content.require_documents()
    if options.prune and options.source is None:
        raise InputError("Pruning an iterable needs source=, to say which documents it is the whole of.")


class _Run:
    def __init__(self, handle: Handle, options: IngestOptions, began: Moment) -> None:
        self.name, self.options, self._began = handle.name, options, began
        self.report = IngestReport()
        self._to: Destination = Rehearsal(self.name) if options.dry_run else Live(handle, began, options.progress)

    def documents(self, content: Content) -> Flow[None]:
        """Does nothing if the content turns out to be paths."""
        source, prune = self.options.source or DEFAULT_SOURCE, self.options.prune

        def sync() -> Flow[None]:
            if (yield from compute(lambda: content.paths)):
                return
            _check_documents(content, self.options)
            yield from self._sync(source, content.documents(self.options.progress), None if prune else set())

        return self._to.alone_in(source, sync())

    def files(self, paths: list[Path], *, exists: bool) -> Flow[None]:
        """Every path is placed before any is written, so that a refusal changes nothing."""
        known = yield from Sources.read(state_of(self.name))
        places = yield from compute(lambda: self._placed(paths, known))
        if not (exists or self.options.dry_run):
            yield from compute(lambda: self._require_something(places))
        for source in dict.fromkeys(place.source for place in places):
            own = [place.path for place in places if place.source == source]
            yield from self._to.alone_in(source, self._sync_files(source, own))

    def _placed(self, paths: list[Path], known: Sources) -> list[Place]:
        places = locate(paths, self.options.source, known.origins)
        for place in places:
            if place.origin and place.is_copy and self.options.source is None:
                reading = known.options_for(place.source, self.options.reading)
                if reading != known.options_for(place.source, ReadingOptions()):
                    raise taken_by(place.origin, place.path)
                require_harmless(place, reading.selection)
        return places

    def _require_something(self, places: list[Place]) -> None:
        skipped: list[str] = []
        selection = self.options.reading.selection
        for place in places:
            for found in walk(place.root, place.under, selection):
                if isinstance(found, LeftOut):
                    skipped.append(found.reason)
                elif not isinstance(found, str) or any(FileReader(place.root, None, selection).items(found)):
                    return
        reasons = f" (skipped: {', '.join(dict.fromkeys(skipped))})" if skipped else ""
        raise InputError(
            f"No documents were found in {places[0].path}{reasons}, so {self.name!r} was not created. "
            "Check the path and the file types."
        )

    def _sync_files(self, source: str, paths: list[Path]) -> Flow[None]:
        # Placed again, since another run may have taken the name while this one waited.
        known = yield from Sources.read(state_of(self.name))
        places = yield from compute(lambda: self._placed(paths, known))
        if any(place.source != source for place in places):
            raise ConflictError(f"Another run has just given {paths[0]} to another source. Say which with --source.")
        reading = known.options_for(source, self.options.reading)
        listings: dict[Place, Listing] = yield from compute(
            lambda: {place: [*walk(place.root, place.under, reading.selection)] for place in places}
        )
        # A copy that was not named is not remembered, or it could overwrite the original once it had changed.
        read = {
            place: [found for found in listing if isinstance(found, str)]
            for place, listing in listings.items()
            if self.options.source or not place.is_copy
        }
        origins = yield from compute(lambda: known.origins_after(source, read, prune=self.options.prune))
        yield from self._to.remember(source, origins, reading)
        read.clear()
        moves = {place.root: place.origin.root for place in places if place.origin}
        self.report.notes += [
            f"{root} is the source {source!r}, last read at {old}." for root, old in moves.items() if old != str(root)
        ]
        items = read_files(listings, reading, self.options.progress)
        yield from self._sync(source, items, {place.under for place in places})

    def _sync(self, source: str, items: Iterable[Item], paths: set[str] | None) -> Flow[None]:
        """`paths` were listed in full, so anything else under them is gone. None is the whole source."""
        sync = yield from self._to.open(source, self.report)
        yield from sync.run(items, lambda file: self.options.source is not None or is_under(file, paths or ()))
        yield from handle_gone(sync, paths, self._began, prune=self.options.prune, force=self.options.force)
        self.report.sources.append(source)
