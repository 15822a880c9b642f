"""One call of `ingest` that takes locks: a sync for each source among its documents, files or site."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kbsearch.catalog import IndexTracker
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import ConflictError, InputError
from kbsearch.indexing.destinations import Destination, DryRun, LiveIndex
from kbsearch.indexing.feeds import Content, Listing, read_files
from kbsearch.indexing.places import PlaceInSource, locate, require_harmless, taken_by
from kbsearch.indexing.pruning import handle_gone, is_under
from kbsearch.indexing.run_start import RunStart
from kbsearch.indexing.site_sync import SiteSync
from kbsearch.indexing.sources import ReadingOptions, Sources
from kbsearch.indexing.state import state_of
from kbsearch.indexing.sync import Sync
from kbsearch.models.reports import IngestReport
from kbsearch.progress import OnProgress, no_progress
from kbsearch.reading.entries import Item, LeftOut
from kbsearch.reading.marking import marked
from kbsearch.reading.walk import walk
from kbsearch.schema.names import DEFAULT_SOURCE, check_source


@dataclass(frozen=True)
class IngestOptions:
    source: str | None = None
    prune: bool = False
    force: bool = False
    dry_run: bool = False
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    progress: OnProgress = no_progress
    headers: Mapping[str, str] | None = field(default=None, repr=False)

    def documents_in(self, content: Content) -> Iterator[Item]:
        """Their source remembers no metadata, since saves would not see it."""
        return marked(content.documents(self.progress), dict(self.reading.metadata or {}), have_changed=False)


def check_documents(content: Content, options: IngestOptions) -> None:
    content.require_documents()
    if options.prune and options.source is None:
        raise InputError("Pruning an iterable needs source=, to say which documents it is the whole of.")


class IngestRun:
    def __init__(self, tracker: IndexTracker, options: IngestOptions, began: RunStart) -> None:
        self.name, self.options, self._began = tracker.name, options, began
        self.report = IngestReport()
        self._to: Destination = DryRun(self.name) if options.dry_run else LiveIndex(tracker, began, options.progress)

    def documents(self, content: Content) -> Flow[None]:
        """Does nothing if the content turns out to be paths."""
        source, prune = self.options.source or DEFAULT_SOURCE, self.options.prune

        def sync() -> Flow[None]:
            if (yield from compute(lambda: content.paths)):
                return
            check_documents(content, self.options)
            yield from self._sync(source, self.options.documents_in(content), None if prune else set())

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

    def site(self, url: str, *, exists: bool) -> Flow[None]:
        options, state = self.options, state_of(self.name)
        site = yield from compute(lambda: SiteSync(url, options.headers))
        if not (exists or options.dry_run):
            yield from compute(lambda: site.require_something(self.name))
        check_source(source := options.source or site.scope.name)

        def crawl() -> Flow[None]:
            known = yield from Sources.read(state)
            reading = known.options_for(source, options.reading)
            yield from self._to.remember(source, [own for own in known.origins if own.source == source], reading)
            sync = yield from self._to.open(source, self.report)
            mark = known.marker_for(source, options.reading)
            yield from self._to.store(*(yield from site.run(sync, state, reading, mark, options.progress)))
            yield from self._finish(sync, {""} if site.is_finished else set())

        yield from self._to.alone_in(source, crawl())

    def _placed(self, paths: list[Path], known: Sources) -> list[PlaceInSource]:
        places = locate(paths, self.options.source, known.origins)
        for place in places:
            if place.origin and place.is_copy and self.options.source is None:
                reading = known.options_for(place.source, self.options.reading)
                if reading != known.options_for(place.source, ReadingOptions()):
                    raise taken_by(place.origin, place.path)
                require_harmless(place, reading.selection)
        return places

    def _require_something(self, places: list[PlaceInSource]) -> None:
        skipped: list[str] = []
        selection = self.options.reading.selection
        for place in places:
            for found in walk(place.root, place.under, selection):
                if isinstance(found, LeftOut):
                    skipped.append(found.reason)
                elif not isinstance(found, str) or any(self.options.reading.reader_of(place.root).items(found)):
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
        listings: dict[PlaceInSource, Listing] = yield from compute(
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
        items = known.marker_for(source, self.options.reading)(read_files(listings, reading, self.options.progress))
        yield from self._sync(source, items, {place.under for place in places})

    def _sync(self, source: str, items: Iterable[Item], paths: set[str] | None) -> Flow[None]:
        sync = yield from self._to.open(source, self.report)
        yield from sync.run(items, lambda file: self.options.source is not None or is_under(file, paths or ()))
        yield from self._finish(sync, paths)

    def _finish(self, sync: Sync, paths: set[str] | None) -> Flow[None]:
        """`paths` were listed in full, so anything else under them is gone. None is the whole source."""
        yield from handle_gone(sync, paths, self._began, prune=self.options.prune, force=self.options.force)
        self.report.sources.append(sync.source)
