"""The methods that write and manage. This file is written by scripts/write_async.py."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from typing_extensions import Self, Unpack

from kbsearch import catalog
from kbsearch.async_view import AsyncKnowledgeBaseView
from kbsearch.embedding.vectorizer import Embedder
from kbsearch.models.cluster import ClusterLike
from kbsearch.models.content import Document, Id
from kbsearch.models.evaluation import Evaluation, Judged, Tuning
from kbsearch.models.reports import Info, IngestReport
from kbsearch.models.results import Mode
from kbsearch.models.settings import LiveOptions, Options
from kbsearch.operations import Content, Operations
from kbsearch.progress import OnProgress, no_progress
from kbsearch.query.filters import Filters
from kbsearch.runners import AsyncRunner


class AsyncKnowledgeBase(AsyncKnowledgeBaseView):
    """A named set of documents on a cluster. Threads and forked processes can share an instance.

    Args:
        name: Lower-case letters, digits, dots, dashes and underscores.
        cluster: A URL, a `Cluster`, or your own `elasticsearch` or `opensearch-py` client.
        embedder: For vectors: "builtin", a model's folder or name, or a function from texts to vectors.
        timeout: The most seconds to wait for the answer to any one request.
    """

    def __init__(
        self, name: str, cluster: ClusterLike, *, embedder: Embedder | None = None, timeout: float | None = None
    ) -> None:
        super().__init__(Operations(catalog.IndexTracker(name, embedder)), AsyncRunner(cluster, timeout))

    async def create(self, *, embedder: Embedder | None = None, **options: Unpack[Options]) -> Info:
        """Create it, unless it already exists with these settings. `ingest` and `save` create it with the defaults."""
        return await self._runner.run(self._operations.create(embedder, options))

    async def configure(self, **options: Unpack[LiveOptions]) -> Info:
        """Change settings that need no rebuild, such as `synonyms`, `weights` and `pins`. Each replaces the old."""
        return await self._runner.run(self._operations.configure(options))

    async def info(self) -> Info:
        """Return its size, sources and settings."""
        return await self._runner.run(catalog.describe(self.name))

    async def ingest(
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
        metadata: Mapping[str, Any] | None = None,
        generator: str | None = None,
        content_selector: str | None = None,
        exclude_selector: str | None = None,
        headers: Mapping[str, str] | None = None,
        progress: OnProgress = no_progress,
    ) -> IngestReport:
        """Write the documents that changed. They can be searched when this returns, and the report lists failures.

        A folder or a site remembers the options from `base_url` to `exclude_selector`. An empty one clears its own.

        Args:
            content: A path, a site's address, or any iterable of paths, or of `Document`s and `Chunk`s.
            source: The name of the set that these documents belong to. The default is the folder's name, or "default".
            prune: Whether to remove the source's documents that are no longer among these.
            force: Whether to prune even most or all of a source.
            dry_run: Whether only to list the changes in the report's `plan`.
            base_url: Where the folder is published, for links.
            include: Patterns as in `.gitignore`, for the only files to read.
            exclude: Patterns for the files to leave out.
            metadata: Added to every document, in place of any of its own with the same key.
            generator: The site generator whose links to make, such as "mkdocs", or "none". Its config usually tells.
            content_selector: A CSS selector for the content of HTML pages.
            exclude_selector: A CSS selector for what to leave out of them.
            headers: For a site's login. They go to its origin alone, and are not remembered.
            progress: Called with a stage's name, the count so far, and the total if that is known.
        """
        reading: dict[str, Any] = {"base_url": base_url, "include": include, "exclude": exclude, "metadata": metadata}
        reading |= {"generator": generator, "content_selector": content_selector, "exclude_selector": exclude_selector}
        options: dict[str, Any] = {"source": source, "prune": prune, "force": force, "dry_run": dry_run}
        options |= {"progress": progress, "headers": headers}
        return await self._runner.run(self._operations.ingest(self._runner.drawable(content), options, reading))

    async def save(self, document: Document, *, source: str | None = None, wait: bool = True) -> bool:
        """Write one document, and raise if that fails. Returns False if a newer version of it is already there.

        It takes no lock. With `wait=False` it forces no refresh, and the change can be searched in about a second.
        """
        return await self._runner.run(self._operations.save(document, source, wait))

    async def update(
        self,
        doc_id: Id,
        *,
        metadata: Mapping[str, Any],
        source: str | None = None,
        version: int | datetime | None = None,
        wait: bool = True,
    ) -> bool:
        """Change these keys of a document's metadata, with no parsing or embedding. A value of None removes its key.

        Returns False if a newer version is already there, and raises `NotFoundError` if the document is not.
        """
        return await self._runner.run(self._operations.update(doc_id, metadata, source, version, wait))

    async def remove(
        self,
        ids: Iterable[Id] | None = None,
        *,
        filters: Filters | None = None,
        source: str | None = None,
        version: int | datetime | None = None,
    ) -> int:
        """Delete the documents with these ids, or those that match the filters. Returns how many were deleted.

        With a `version`, a newer document stays, and a save of this version or an older one cannot bring it back.
        """
        return await self._runner.run(self._operations.remove(self._runner.drawable(ids), filters, source, version))

    async def rebuild(
        self, *, embedder: Embedder | None = None, progress: OnProgress = no_progress, **options: Unpack[Options]
    ) -> Info:
        """Copy everything to an index with these settings, and switch to it. Searches and saves go on meanwhile.

        An `embedder` adds vectors, or replaces those of another model.
        """
        return await self._runner.run(self._operations.rebuild(embedder, options, progress))

    async def rollback(self, *, progress: OnProgress = no_progress) -> Info:
        """Switch back to the index before the last rebuild, keeping the writes made since."""
        return await self._runner.run(self._operations.rollback(progress))

    async def evaluate(
        self, judged: Judged, *, mode: Mode | None = None, progress: OnProgress = no_progress
    ) -> Evaluation:
        """Score search against judged queries: a BEIR folder, a CSV or JSON Lines file, or a dict."""
        return await self._runner.run(self._operations.evaluate(judged, mode, progress))

    async def tune(self, judged: Judged, *, apply: bool = False, progress: OnProgress = no_progress) -> Tuning:
        """Fit boosts, k1 and b on a scratch copy. `apply` adopts them, unless the gain is noise."""
        return await self._runner.run(self._operations.tune(judged, apply, progress))

    async def drop(self) -> None:
        """Delete the knowledge base and all that is in it."""
        return await self._runner.run(self._operations.drop())

    async def close(self) -> None:
        """Close the connections that it and its views opened. A client that you gave it is left open."""
        self._runner.transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
