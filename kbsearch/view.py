"""The methods that read."""

from collections.abc import Sequence
from typing import Any, Literal

from kbsearch.models.content import Chunk, Id
from kbsearch.models.context import Context
from kbsearch.models.results import Mode, SearchResults, Suggestion
from kbsearch.operations import Operations
from kbsearch.query.builder import Require
from kbsearch.query.filters import Filters
from kbsearch.retrieval.request import BrowseRequest, Facets, SearchRequest
from kbsearch.retrieval.reranking import Reranker
from kbsearch.runners import Runner


class KnowledgeBaseView:
    """The part of a knowledge base that some filters let through. It can only be read. `scoped` makes one."""

    def __init__(self, operations: Operations, runner: Runner) -> None:
        self.name = operations.name
        self._operations = operations
        self._runner = runner

    def search(
        self,
        text: str,
        *,
        prefix: bool = False,
        sections: int = 0,
        size: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        sort: str | Sequence[str] | None = None,
        strict: bool = False,
        mode: Mode | None = None,
        per: Literal["document", "chunk"] = "document",
        facets: Facets = (),
        explain: bool = False,
        correct: bool = True,
        rerank: Reranker | None = None,
    ) -> SearchResults:
        """Search for what a person typed.

        Args:
            text: The query. Nothing in it is syntax, apart from quotation marks.
            prefix: Whether the last word may be unfinished.
            sections: How many of each page's best sections to list with its hit, up to 10.
            size: How many hits to return.
            offset: How many hits to pass over.
            filters: What the metadata must match, such as `{"team": "billing"}`.
            sort: Sortable keys to order by in place of relevance. A leading dash means descending.
            strict: Whether to leave out partial hits.
            mode: `keyword`, `vector` or `hybrid`. The default is hybrid if there are vectors.
            per: `document` gives each page's best chunk, and `chunk` gives every chunk.
            facets: Metadata keys, `$source` or `$path`, by whose values to count the documents found. A dict
                also lists the values that the reader chose, which filter the hits but not their own facet's counts.
            explain: Whether each hit says how its score adds up.
            correct: Whether to correct typos.
            rerank: Your function from the query and the best 30 texts to their scores, which then set the order.
        """
        request = SearchRequest(
            text, size, offset, strict, per, facets, explain, mode, prefix, sections, sort, correct, rerank
        )
        return self._runner.run(self._operations.search(request, filters))

    def context(
        self,
        text: str,
        *,
        max_chars: int = 6000,
        filters: Filters | None = None,
        mode: Mode | None = None,
        rerank: Reranker | None = None,
    ) -> Context:
        """Return the best passages for a question. `str()` of the result is numbered Markdown for a prompt.

        That Markdown has at most `max_chars` characters, with its titles and links. The rest is as for `search`.
        """
        return self._runner.run(self._operations.context(text, max_chars, filters, mode, rerank))

    def browse(
        self,
        *,
        filters: Filters | None = None,
        sort: str | Sequence[str] | None = None,
        facets: Sequence[str] = (),
        size: int = 10,
        cursor: str | None = None,
    ) -> SearchResults:
        """List documents with no query. Each hit is a document's first chunk.

        Args:
            filters: What the metadata must match.
            sort: Sortable keys to order by. The default order is by source and id.
            facets: Metadata keys, `$source` or `$path`, by whose values to count the documents.
            size: How many documents to return, up to 1,000.
            cursor: The `cursor` of the page before. That of the last page is None.
        """
        return self._runner.run(self._operations.browse(BrowseRequest(size, sort, facets, cursor), filters))

    def suggest(self, text: str, *, size: int = 8, filters: Filters | None = None) -> list[Suggestion]:
        """Return up to `size` titles and headings that complete the text."""
        return self._runner.run(self._operations.suggest(text, size, filters))

    def query(self, text: str, *, require: Require = "rule", prefix: bool = False) -> dict[str, Any]:
        """Return what `build_query` does, with this knowledge base's language, synonyms, boosts and filters."""
        return self._runner.run(self._operations.query(text, require, prefix))

    def get(self, doc_id: Id, *, source: str | None = None) -> list[Chunk]:
        """Return a document's chunks in order, or none if it is not there. Name the source if several have the id."""
        return self._runner.run(self._operations.get(doc_id, source))

    def scoped(self, filters: Filters) -> "KnowledgeBaseView":
        """Return a read-only view of what these filters match. Its callers can only narrow them."""
        return KnowledgeBaseView(self._operations.scoped(filters), self._runner)
