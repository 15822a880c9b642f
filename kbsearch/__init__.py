"""Excellent search for documentation and knowledge bases on Elasticsearch and OpenSearch."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kbsearch.async_knowledge_base import AsyncKnowledgeBase
    from kbsearch.async_view import AsyncKnowledgeBaseView
    from kbsearch.embedding.endpoint import OpenAIEmbedder
    from kbsearch.errors import (
        AccessError,
        ConflictError,
        EngineError,
        InputError,
        KbsearchError,
        NotFoundError,
        UnavailableError,
    )
    from kbsearch.knowledge_base import KnowledgeBase
    from kbsearch.listing import list_knowledge_bases
    from kbsearch.models.cluster import Cluster
    from kbsearch.models.content import Chunk, Document
    from kbsearch.models.context import Context, Passage
    from kbsearch.models.evaluation import Evaluation, Tuning
    from kbsearch.models.reports import Info, IngestReport
    from kbsearch.models.results import Hit, SearchResults, Section, Suggestion
    from kbsearch.query.builder import build_query
    from kbsearch.reading.entries import chunk_document
    from kbsearch.schema.template import index_template
    from kbsearch.view import KnowledgeBaseView

__version__ = "0.2.0"

__all__ = [
    "AccessError",
    "AsyncKnowledgeBase",
    "AsyncKnowledgeBaseView",
    "Chunk",
    "Cluster",
    "ConflictError",
    "Context",
    "Document",
    "EngineError",
    "Evaluation",
    "Hit",
    "Info",
    "IngestReport",
    "InputError",
    "KbsearchError",
    "KnowledgeBase",
    "KnowledgeBaseView",
    "NotFoundError",
    "OpenAIEmbedder",
    "Passage",
    "SearchResults",
    "Section",
    "Suggestion",
    "Tuning",
    "UnavailableError",
    "build_query",
    "chunk_document",
    "index_template",
    "list_knowledge_bases",
]

# A name is loaded on first use, so that a command pays only for what it needs.
_HOMES = {
    "async_knowledge_base": "AsyncKnowledgeBase",
    "async_view": "AsyncKnowledgeBaseView",
    "embedding.endpoint": "OpenAIEmbedder",
    "errors": "AccessError ConflictError EngineError InputError KbsearchError NotFoundError UnavailableError",
    "knowledge_base": "KnowledgeBase",
    "listing": "list_knowledge_bases",
    "models.cluster": "Cluster",
    "models.content": "Chunk Document",
    "models.evaluation": "Evaluation Tuning",
    "models.reports": "Info IngestReport",
    "models.context": "Context Passage",
    "models.results": "Hit SearchResults Section Suggestion",
    "query.builder": "build_query",
    "reading.entries": "chunk_document",
    "schema.template": "index_template",
    "view": "KnowledgeBaseView",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"kbsearch.{home}"), name))
        raise AttributeError(f"module 'kbsearch' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
