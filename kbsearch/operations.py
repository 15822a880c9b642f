"""The public operations as flows, so that each is written once for the sync and async classes.

Those that write import their flows on first use, so that searching loads no parser.
"""

import os
from collections.abc import AsyncIterable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Literal, TypeAlias

from typing_extensions import Unpack

from kbsearch import catalog
from kbsearch.embedding.vectorizer import Embedder, Vectorizer
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import InputError
from kbsearch.models.content import Chunk, Document
from kbsearch.models.evaluation import Evaluation, Judged, Tuning
from kbsearch.models.reports import Info, IngestReport
from kbsearch.models.results import Mode, SearchResults, Suggestion
from kbsearch.models.settings import LiveOptions, Options
from kbsearch.progress import OnProgress, no_progress
from kbsearch.query.builder import Require, compose, template_clauses
from kbsearch.query.dsl import Query, filtered
from kbsearch.query.filters import Filters, filter_clauses
from kbsearch.retrieval import lookup, typeahead
from kbsearch.retrieval.request import SearchRequest
from kbsearch.retrieval.scope import Scope
from kbsearch.retrieval.search import search
from kbsearch.schema.values import as_list, as_text

_Path: TypeAlias = str | os.PathLike[str]
Content: TypeAlias = _Path | Iterable[_Path] | Iterable[Document | Chunk] | AsyncIterable[Document | Chunk]


@dataclass(frozen=True)
class Operations:
    handle: catalog.Handle
    filters: tuple[Query, ...] = ()

    @property
    def name(self) -> str:
        return self.handle.name

    def scoped(self, filters: Filters) -> "Operations":
        if not filters:
            raise InputError("A scope with no filters would show everything. Give one, such as {'tenant': 'a'}.")
        return replace(self, filters=(*self.filters, *filter_clauses(filters)))

    def search(
        self,
        text: str,
        *,
        prefix: bool = False,
        sections: int = 0,
        size: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        strict: bool = False,
        mode: Mode | None = None,
        per: Literal["document", "chunk"] = "document",
        facets: Sequence[str] = (),
        explain: bool = False,
    ) -> Flow[SearchResults]:
        """Search for what a person typed. The mode is hybrid if there are vectors.

        With `prefix` the last word may be unfinished. `sections` adds so many of each page's best sections to its hit,
        and `strict` leaves out partial hits.
        """
        if isinstance(facets, str):
            raise InputError(f"facets must be a list of metadata keys. Write facets=[{facets!r}].")
        keys = [as_text(key) for key in as_list(facets or ())]
        request = SearchRequest(text, size, offset, strict, per, keys, explain, mode, prefix, sections)
        scope = self._scope(filters)
        return self.handle.reading(lambda index: search(index, scope, request, self.handle.vectorizer))

    def suggest(self, text: str, *, size: int = 8, filters: Filters | None = None) -> Flow[list[Suggestion]]:
        """Titles and headings that complete the text."""
        index = yield from self.handle.index()
        return (yield from typeahead.suggest(index, self._scope(filters), text, size))

    def query(self, text: str, *, require: Require = "rule", prefix: bool = False) -> Flow[Query]:
        """`build_query` with this knowledge base's language, synonyms and boosts, and this view's filters."""
        index = yield from self.handle.index()
        query = compose(text, index.vocabulary, template_clauses(index.settings), require, prefix=prefix)
        return filtered(query, self.filters)

    def get(self, doc_id: str, *, source: str | None = None) -> Flow[list[Chunk]]:
        """A document's chunks in order, or none if it is not there."""
        yield from self.handle.index()
        return (yield from lookup.get(self._scope(), as_text(doc_id), source))

    def create(self, *, embedder: Embedder | None = None, **options: Unpack[Options]) -> Flow[Info]:
        """Create it, unless it already exists with these settings."""
        vectorizer = Vectorizer(embedder) if embedder else self.handle.vectorizer
        index = yield from self.handle.changing(catalog.create(self.name, options, vectorizer))
        if embedder:
            yield from catalog.require_model(index, vectorizer)
        self.handle.vectorizer = vectorizer
        return (yield from self.info())

    def configure(self, **options: Unpack[LiveOptions]) -> Flow[Info]:
        """Change settings that need no rebuild. A new `chunk_size` applies from the next ingest."""
        return self._changing(catalog.configure(self.name, options))

    def info(self) -> Flow[Info]:
        """Its size, sources and settings."""
        return catalog.describe(self.name)

    def ingest(
        self,
        content: Content,
        *,
        source: str | None = None,
        prune: bool = False,
        force: bool = False,
        dry_run: bool = False,
        base_url: str | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        progress: OnProgress = no_progress,
    ) -> Flow[IngestReport]:
        """Write the documents that changed. They can be searched as soon as this returns.

        A source remembers its `base_url`, `include` and `exclude`. An empty one clears what was remembered.
        """
        yield from _load("indexing.ingest")
        from kbsearch.indexing.ingest import IngestOptions, ingest
        from kbsearch.indexing.sources import ReadingOptions

        options = IngestOptions(source, prune, force, dry_run, ReadingOptions(base_url, include, exclude), progress)
        return (yield from ingest(self.name, content, options, self.handle.vectorizer))

    def remove(self, ids: Iterable[str], *, source: str | None = None) -> Flow[int]:
        """Delete documents. Returns how many of them were there."""
        yield from _load("indexing.removing")
        from kbsearch.indexing.removing import remove

        return (yield from remove(self.name, ids, source))

    def rebuild(
        self, *, embedder: Embedder | None = None, progress: OnProgress = no_progress, **options: Unpack[Options]
    ) -> Flow[Info]:
        """Copy everything to an index with these settings, and switch to it with no downtime.

        An `embedder` adds vectors, or replaces those of another model.
        """
        from kbsearch.indexing.rebuild import rebuild

        vectorizer = Vectorizer(embedder)
        info = yield from self._changing(rebuild(self.name, options, vectorizer, progress))
        if embedder:
            self.handle.vectorizer = vectorizer
        return info

    def rollback(self, *, progress: OnProgress = no_progress) -> Flow[Info]:
        """Switch back to the index before the last rebuild, keeping the writes made since."""
        from kbsearch.indexing.rebuild import rollback

        return self._changing(rollback(self.name, self.handle.vectorizer, progress))

    def evaluate(
        self, judged: Judged, *, mode: Mode | None = None, progress: OnProgress = no_progress
    ) -> Flow[Evaluation]:
        """Score search against judged queries: a BEIR folder, a CSV or JSON Lines file, or a dict."""
        yield from _load("evaluation.evaluate")
        from kbsearch.evaluation.evaluate import evaluate

        return (yield from evaluate(self.name, judged, mode, self.handle.vectorizer, progress))

    def tune(self, judged: Judged, *, apply: bool = False, progress: OnProgress = no_progress) -> Flow[Tuning]:
        """Fit boosts, k1 and b on a scratch copy. `apply` adopts them, unless the gain is noise."""
        yield from _load("evaluation.tune")
        from kbsearch.evaluation.tune import tune

        return (yield from self.handle.changing(tune(self.name, judged, apply, self.handle.vectorizer, progress)))

    def drop(self) -> Flow[None]:
        """Delete the knowledge base and all that is in it."""
        return self.handle.changing(catalog.drop(self.name))

    def _scope(self, filters: Filters | None = None) -> Scope:
        return Scope(self.name, self.filters, filter_clauses(filters))

    def _changing(self, flow: Flow[Any]) -> Flow[Info]:
        yield from self.handle.changing(flow)
        return (yield from self.info())


def _load(module: str) -> Flow[object]:
    """A slow import is blocking work too."""
    return compute(lambda: import_module(f"kbsearch.{module}"))
