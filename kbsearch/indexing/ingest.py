"""From what the caller gave to one sync for each source."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

from kbsearch import catalog
from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.steps import Flow, Json, compute
from kbsearch.errors import InputError
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.origins import Origin, Place, locate, remember
from kbsearch.indexing.pruning import handle_gone
from kbsearch.indexing.state import State, open_state, state_of
from kbsearch.indexing.sync import Run, Sync
from kbsearch.models.reports import IngestReport
from kbsearch.models.settings import Settings
from kbsearch.progress import OnProgress, no_progress
from kbsearch.reading.entries import Item, LeftOut, Unreadable, entries_of
from kbsearch.reading.files import FileReader
from kbsearch.reading.paths import existing_paths
from kbsearch.reading.walk import Selection, walk
from kbsearch.schema.names import check_source

DEFAULT_SOURCE = "default"

_Listing: TypeAlias = list[str | LeftOut | Unreadable]


@dataclass(frozen=True)
class Ingest:
    source: str | None = None
    prune: bool = False
    force: bool = False
    dry_run: bool = False
    base_url: str | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    progress: OnProgress = no_progress

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.include, self.exclude)


@dataclass(frozen=True)
class _Job:
    source: str
    items: Iterable[Item]
    # What was listed in full, so that anything else there is gone. See `handle_gone`.
    paths: set[str] | None


def ingest(name: str, content: Any, options: Ingest, vectorizer: Vectorizer) -> Flow[IngestReport]:
    if options.source is not None:
        check_source(options.source)
    paths = yield from compute(lambda: _paths_in(content))
    if paths is None and options.prune and options.source is None:
        raise InputError("Pruning an iterable needs source=, to say which documents it is the whole of.")
    report, state = IngestReport(), state_of(name)
    if not options.dry_run:
        index = yield from catalog.create(name, {}, vectorizer)
        state = yield from open_state(name)
        if vectorizer.given and not index.settings.vectors:
            report.notes.append(f"{name!r} has no vectors, so the embedder was not used. `rebuild` with it adds them.")
    if paths is None:
        items = _counted(entries_of(content), options.progress)
        jobs = [_Job(options.source or DEFAULT_SOURCE, items, None if options.prune else set())]
    else:
        jobs = yield from _jobs_for(paths, state, options, report)
    for job in jobs:
        lock = Lock(state, job.source, options.progress)
        flow = _sync(name, job, lock, report, options, vectorizer)
        yield from flow if options.dry_run else lock.around(flow)
        report.sources.append(job.source)
    return report


def _sync(
    name: str, job: _Job, lock: Lock, report: IngestReport, options: Ingest, vectorizer: Vectorizer
) -> Flow[None]:
    # Looked up under the lock, since a rebuild may have ended while this run waited.
    index = yield from (catalog.find(name) if options.dry_run else catalog.require(name))
    run = Run(
        index or Index(name, name, Settings()), job.source, lock, report, options.dry_run, vectorizer, bool(index)
    )
    sync = Sync(run)
    yield from sync.write(job.items)
    if sync.run.index_exists and job.paths != set():
        yield from handle_gone(sync, job.paths, prune=options.prune, force=options.force)


def _paths_in(content: Any) -> list[Path] | None:
    """None if the content is documents."""
    given = [content] if isinstance(content, str | os.PathLike) else content
    if not isinstance(given, Iterable) or isinstance(given, dict | bytes) or hasattr(given, "model_dump"):
        raise InputError(f"Cannot ingest a {type(given).__name__}. Give paths, or a list of Documents or Chunks.")
    if not (isinstance(given, Sequence) and given and all(isinstance(path, str | os.PathLike) for path in given)):
        return None
    return existing_paths(given)


def _jobs_for(paths: list[Path], state: State, options: Ingest, report: IngestReport) -> Flow[list[_Job]]:
    listings: dict[Place, _Listing] = {}

    @cache  # Another writer may make `place_all` run again.
    def listed(root: Path, under: str) -> _Listing:
        return [*walk(root, under, options.selection)]

    def place_all(record: Json) -> None:
        known = [Origin(**origin) for origin in record.get("origins", ())]
        listings.clear()
        for path in paths:
            place = locate(path, options.source, known)
            listings[place] = listed(place.root, place.under) if place.is_folder else [place.under]
            known = remember(place, [file for file in listings[place] if isinstance(file, str)], known)
        record["origins"] = [asdict(origin) for origin in known]

    if options.dry_run:
        record = yield from state.read("origins")
        yield from compute(lambda: place_all(record))
    else:
        yield from state.update("origins", place_all)
    by_source: dict[str, dict[Place, _Listing]] = defaultdict(dict)
    for place, listing in listings.items():
        by_source[place.source][place] = listing
        if place.moved_from and place.moved_from.root != str(place.root):
            report.notes.append(f"{place.root} is the source {place.source!r}, last read at {place.moved_from.root}.")
    return [
        _Job(source, _read(places, options), {place.under for place in places}) for source, places in by_source.items()
    ]


def _read(listings: dict[Place, _Listing], options: Ingest) -> Iterator[Item]:
    total = sum(isinstance(found, str) for listing in listings.values() for found in listing)
    done = 0
    for place, listing in listings.items():
        reader = FileReader(place.root, options.base_url, options.selection)
        listing.reverse()
        while listing:  # Emptied as it is read, since it can be most of the memory.
            if not isinstance(found := listing.pop(), str):
                yield found
                continue
            for item in reader.items(found):
                options.progress("Indexing files", done, total)
                yield item
            done += 1
    options.progress("Indexing files", done, total)


def _counted(items: Iterable[Item], progress: OnProgress) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        progress("Indexing documents", done, None)
        yield item
