"""The public operations as flows, so that each is written once for the sync and async classes.

Those that write import their flows on first use, so that searching loads no parser.
"""

import os
import sys
import time
from collections.abc import AsyncIterable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from importlib import import_module
from typing import Any, TypeAlias

from kbsearch import catalog
from kbsearch.embedding.vectorizer import Embedder, Vectorizer
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import InputError
from kbsearch.models.content import Chunk, Document, Id
from kbsearch.models.context import Context
from kbsearch.models.evaluation import Evaluation, Judged, Tuning
from kbsearch.models.reports import Info, IngestReport
from kbsearch.models.results import Mode, SearchResults, Suggestion
from kbsearch.progress import OnProgress
from kbsearch.query.builder import Require, compose, template_clauses
from kbsearch.query.dsl import Query, filtered
from kbsearch.query.filters import Filters, filter_clauses
from kbsearch.retrieval import lookup, typeahead
from kbsearch.retrieval.browsing import browse
from kbsearch.retrieval.context import context
from kbsearch.retrieval.request import BrowseRequest, SearchRequest
from kbsearch.retrieval.reranking import Reranker
from kbsearch.retrieval.scope import SearchScope
from kbsearch.retrieval.search import search
from kbsearch.schema.values import as_text

StrPath: TypeAlias = str | os.PathLike[str]
_Given: TypeAlias = Mapping[str, Any]
Content: TypeAlias = StrPath | Iterable[StrPath] | Iterable[Document | Chunk] | AsyncIterable[Document | Chunk]


@dataclass(frozen=True)
class Operations:
    tracker: catalog.IndexTracker
    filters: tuple[Query, ...] = ()

    @property
    def name(self) -> str:
        return self.tracker.name

    def scoped(self, filters: Filters) -> "Operations":
        if not filters:
            raise InputError("A scope with no filters would show everything. Give one, such as {'tenant': 'a'}.")
        return replace(self, filters=(*self.filters, *filter_clauses(filters)))

    def search(self, request: SearchRequest, filters: Filters | None) -> Flow[SearchResults]:
        scope = self._scope(filters)
        return _timed(self.tracker.reading(lambda index: search(index, scope, request, self.tracker.vectorizer)))

    def context(
        self, text: str, max_chars: int, filters: Filters | None, mode: Mode | None, rerank: Reranker | None
    ) -> Flow[Context]:
        scope, vectorizer = self._scope(filters), self.tracker.vectorizer
        return self.tracker.reading(lambda index: context(index, scope, vectorizer, text, max_chars, mode, rerank))

    def browse(self, request: BrowseRequest, filters: Filters | None) -> Flow[SearchResults]:
        scope = self._scope(filters)
        return _timed(self.tracker.reading(lambda index: browse(index, scope, request)))

    def suggest(self, text: str, size: int, filters: Filters | None) -> Flow[list[Suggestion]]:
        scope = self._scope(filters)
        return self.tracker.reading(lambda index: typeahead.suggest(index, scope, text, size))

    def query(self, text: str, require: Require, prefix: bool) -> Flow[Query]:
        index = yield from self.tracker.index()
        query = compose(text, index.vocabulary, template_clauses(index.settings), require, prefix=prefix)
        return filtered(query, self.filters)

    def get(self, doc_id: Id, source: str | None) -> Flow[list[Chunk]]:
        yield from self.tracker.index()
        return (yield from lookup.get(self._scope(), as_text(doc_id), source))

    def create(self, embedder: Embedder | None, options: _Given) -> Flow[Info]:
        vectorizer = Vectorizer(embedder) if embedder else self.tracker.vectorizer
        is_new = not (yield from catalog.find(self.name))
        index = yield from self.tracker.changing(catalog.create(self.name, options, vectorizer))
        if is_new:  # So that even the first save is cheap.
            yield from (yield from self.tracker.target()).admit_writers()
        if embedder:
            yield from catalog.require_model(index, vectorizer)
        self.tracker.vectorizer = vectorizer
        return (yield from catalog.describe(self.name))

    def configure(self, options: _Given) -> Flow[Info]:
        return self._changing(catalog.configure(self.name, options))

    def ingest(self, content: object, options: _Given, reading: _Given) -> Flow[IngestReport]:
        yield from _load("indexing.ingest")
        from kbsearch.indexing.ingest import ingest
        from kbsearch.indexing.runs import IngestOptions
        from kbsearch.indexing.sources import ReadingOptions

        return (yield from ingest(self.tracker, content, IngestOptions(**options, reading=ReadingOptions(**reading))))

    def save(self, document: Document, source: str | None, wait: bool) -> Flow[bool]:
        yield from _load("indexing.saving")
        from kbsearch.indexing.saving import save

        return (yield from save(self.tracker, document, source, wait))

    def update(
        self, doc_id: Id, metadata: _Given, source: str | None, version: int | datetime | None, wait: bool
    ) -> Flow[bool]:
        yield from _load("indexing.updating")
        from kbsearch.indexing.updating import update

        return (yield from update(self.tracker, as_text(doc_id), metadata, source, version, wait))

    def remove(
        self, ids: object, filters: Filters | None, source: str | None, version: int | datetime | None
    ) -> Flow[int]:
        yield from _load("indexing.removing")
        from kbsearch.indexing.removing import remove

        return (yield from remove(self.tracker, ids, filters, source, version))

    def rebuild(self, embedder: Embedder | None, options: _Given, progress: OnProgress) -> Flow[Info]:
        yield from _load("indexing.rebuild")
        from kbsearch.indexing.rebuild import rebuild

        vectorizer = Vectorizer(embedder)
        info = yield from self._changing(rebuild(self.name, options, vectorizer, progress))
        if embedder:
            self.tracker.vectorizer = vectorizer
        return info

    def rollback(self, progress: OnProgress) -> Flow[Info]:
        yield from _load("indexing.rebuild")
        from kbsearch.indexing.rebuild import rollback

        return (yield from self._changing(rollback(self.name, self.tracker.vectorizer, progress)))

    def evaluate(self, judged: Judged, mode: Mode | None, progress: OnProgress) -> Flow[Evaluation]:
        yield from _load("evaluation.evaluate")
        from kbsearch.evaluation.evaluate import evaluate

        return (yield from evaluate(self.name, judged, mode, self.tracker.vectorizer, progress))

    def tune(self, judged: Judged, apply: bool, progress: OnProgress) -> Flow[Tuning]:
        yield from _load("evaluation.tune")
        from kbsearch.evaluation.tune import tune

        return (yield from self.tracker.changing(tune(self.name, judged, apply, self.tracker.vectorizer, progress)))

    def drop(self) -> Flow[None]:
        return self.tracker.changing(catalog.drop(self.name))

    def _scope(self, filters: Filters | None = None) -> SearchScope:
        return SearchScope(self.name, self.filters, filter_clauses(filters))

    def _changing(self, flow: Flow[Any]) -> Flow[Info]:
        yield from self.tracker.changing(flow)
        return (yield from catalog.describe(self.name))


def _timed(flow: Flow[SearchResults]) -> Flow[SearchResults]:
    began = time.perf_counter()
    results = yield from flow
    results.took_ms = round((time.perf_counter() - began) * 1000, 2)
    return results


def _load(module: str) -> Flow[None]:
    """A slow import is blocking work too."""
    if f"kbsearch.{module}" not in sys.modules:
        yield from compute(lambda: import_module(f"kbsearch.{module}"))
