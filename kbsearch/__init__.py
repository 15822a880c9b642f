"""Excellent search for documentation and knowledge bases on Elasticsearch and OpenSearch."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kbsearch.errors import (
        AccessError,
        ConflictError,
        EngineError,
        InputError,
        KbsearchError,
        NotFoundError,
        UnavailableError,
    )
    from kbsearch.knowledge_base import KnowledgeBase, KnowledgeBaseView, list_knowledge_bases
    from kbsearch.models.content import Chunk, Document
    from kbsearch.models.evaluation import Evaluation, Tuning
    from kbsearch.models.reports import Info, IngestReport
    from kbsearch.models.results import Hit, SearchResults, Suggestion
    from kbsearch.query.builder import build_query
    from kbsearch.reading.entries import chunk_document
    from kbsearch.schema.template import index_template

__all__ = [
    "AccessError",
    "Chunk",
    "ConflictError",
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
    "SearchResults",
    "Suggestion",
    "Tuning",
    "UnavailableError",
    "build_query",
    "chunk_document",
    "index_template",
    "list_knowledge_bases",
]

# Lightest first. A name is loaded on first use, so that a command pays only for what it needs.
_HOMES = (
    "errors",
    "models.content",
    "models.results",
    "models.reports",
    "schema.template",
    "query.builder",
    "knowledge_base",
    "reading.entries",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'kbsearch' has no attribute {name!r}")
        modules = (import_module(f"kbsearch.{home}") for home in _HOMES)
        return globals().setdefault(name, next(vars(module)[name] for module in modules if name in vars(module)))

    def __dir__() -> list[str]:
        return __all__
