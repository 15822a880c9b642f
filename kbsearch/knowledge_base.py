"""The library's front door. It only picks the flow to run."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from typing_extensions import Unpack

from kbsearch import catalog
from kbsearch.engine.driver import run
from kbsearch.engine.steps import Flow, T
from kbsearch.engine.transports import Transport, transport_for
from kbsearch.models.content import Chunk, Document
from kbsearch.models.evaluation import Evaluation, Judged, Tuning
from kbsearch.models.reports import Info, IngestReport
from kbsearch.models.results import SearchResults, Suggestion
from kbsearch.models.settings import LiveOptions, Options
from kbsearch.progress import OnProgress, no_progress
from kbsearch.query.builder import Require
from kbsearch.query.dsl import Query
from kbsearch.query.filters import Filters
from kbsearch.retrieval.search import Search
from kbsearch.retrieval.view import View
from kbsearch.schema.names import check_name

PathLike: TypeAlias = str | os.PathLike[str]
Content: TypeAlias = PathLike | Sequence[PathLike] | Iterable[Document | Chunk]


class KnowledgeBaseView:
    """The part of a knowledge base that some filters let through. It can only be read."""

    def __init__(self, view: View, transport: Transport) -> None:
        self._view = view
        self._transport = transport

    @property
    def name(self) -> str:
        return self._view.name

    def search(
        self,
        text: str,
        *,
        size: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        strict: bool = False,
        per: Literal["document", "chunk"] = "document",
        facets: Sequence[str] = (),
        explain: bool = False,
    ) -> SearchResults:
        """Search for what a person typed. `strict` leaves out partial hits."""
        return self._run(self._view.narrowed(filters).search(Search(text, size, offset, strict, per, facets, explain)))

    def suggest(self, text: str, *, size: int = 8, filters: Filters | None = None) -> list[Suggestion]:
        """Titles and headings that complete the text."""
        return self._run(self._view.narrowed(filters).suggest(text, size))

    def query(self, text: str, *, require: Require = "rule") -> Query:
        """`build_query` with this knowledge base's language, synonyms and boosts, and this view's filters."""
        return self._run(self._view.query(text, require))

    def get(self, doc_id: str, *, source: str | None = None) -> list[Chunk]:
        """A document's chunks in order, or none if it is not there."""
        return self._run(self._view.get(doc_id, source))

    def scoped(self, filters: Filters) -> "KnowledgeBaseView":
        """A view whose callers can only narrow these filters."""
        return KnowledgeBaseView(self._view.scoped(filters), self._transport)

    def _run(self, flow: Flow[T]) -> T:
        return run(flow, self._transport)


class KnowledgeBase(KnowledgeBaseView):
    """A named set of documents on a cluster, given as a URL or as the app's own client.

    The flows that write are imported where they are used, so that searching loads no parser.
    """

    def __init__(self, name: str, cluster: object) -> None:
        super().__init__(View(catalog.Handle(check_name(name))), transport_for(cluster))

    def create(self, **options: Unpack[Options]) -> Info:
        """Create it, unless it already exists with these settings."""
        return self._change(catalog.create(self.name, options))

    def configure(self, **options: Unpack[LiveOptions]) -> Info:
        """Change settings that need no rebuild. A new `chunk_size` applies from the next ingest."""
        return self._change(catalog.configure(self.name, options))

    def info(self) -> Info:
        return self._run(catalog.describe(self.name))

    def ingest(
        self,
        content: Content,
        *,
        source: str | None = None,
        prune: bool = False,
        force: bool = False,
        dry_run: bool = False,
        base_url: str | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        progress: OnProgress = no_progress,
    ) -> IngestReport:
        """Write the documents that changed. They can be searched as soon as this returns."""
        from kbsearch.indexing.ingest import Ingest, ingest

        options = Ingest(source, prune, force, dry_run, base_url, include, exclude, progress)
        return self._run(ingest(self.name, content, options))

    def remove(self, ids: Iterable[str], *, source: str | None = None) -> int:
        """Delete documents. Returns how many of them were there."""
        from kbsearch.indexing.pruning import remove

        return self._run(remove(self.name, ids, source))

    def rebuild(self, *, progress: OnProgress = no_progress, **options: Unpack[Options]) -> Info:
        """Copy everything to an index with these settings, and switch to it with no downtime."""
        from kbsearch.indexing.rebuild import rebuild

        return self._change(rebuild(self.name, options, progress))

    def rollback(self, *, progress: OnProgress = no_progress) -> Info:
        """Switch back to the index before the last rebuild, keeping the writes made since."""
        from kbsearch.indexing.rebuild import rollback

        return self._change(rollback(self.name, progress))

    def evaluate(self, judged: Judged, *, progress: OnProgress = no_progress) -> Evaluation:
        """Score search against judged queries: a BEIR folder, a CSV or JSON Lines file, or a dict."""
        from kbsearch.evaluation.evaluate import evaluate

        return self._run(evaluate(self.name, judged, progress))

    def tune(self, judged: Judged, *, apply: bool = False, progress: OnProgress = no_progress) -> Tuning:
        """Fit boosts, k1 and b on a scratch copy. `apply` adopts them, unless the gain is noise."""
        from kbsearch.evaluation.tune import tune

        return self._run(self._view.handle.changing(tune(self.name, judged, apply, progress)))

    def drop(self) -> None:
        """Delete the knowledge base and all that is in it."""
        self._run(self._view.handle.changing(catalog.drop(self.name)))

    def _change(self, flow: Flow[object]) -> Info:
        self._run(self._view.handle.changing(flow))
        return self.info()


def list_knowledge_bases(cluster: object) -> list[str]:
    """The names of the knowledge bases on a cluster."""
    return run(catalog.list_names(), transport_for(cluster))
