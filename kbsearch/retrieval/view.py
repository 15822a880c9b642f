"""Every way to read a knowledge base, under one set of filters."""

from dataclasses import dataclass, replace

from kbsearch.catalog import Handle
from kbsearch.engine.steps import Flow
from kbsearch.errors import InputError
from kbsearch.models.content import Chunk
from kbsearch.models.results import SearchResults, Suggestion
from kbsearch.query.builder import Require, compose, template_clauses
from kbsearch.query.dsl import Query, filtered
from kbsearch.query.filters import Filters, filter_clauses
from kbsearch.query.terms import split_terms
from kbsearch.retrieval import lookup, typeahead
from kbsearch.retrieval.scope import Scope
from kbsearch.retrieval.search import Search, search


@dataclass(frozen=True)
class View:
    handle: Handle
    filters: tuple[Query, ...] = ()

    @property
    def name(self) -> str:
        return self.handle.name

    def narrowed(self, filters: Filters | None) -> "View":
        return replace(self, filters=(*self.filters, *filter_clauses(filters)))

    def scoped(self, filters: Filters) -> "View":
        if not filters:
            raise InputError("A scope with no filters would show everything. Give one, such as {'tenant': 'a'}.")
        return self.narrowed(filters)

    def search(self, request: Search) -> Flow[SearchResults]:
        return (yield from search((yield from self.handle.index()), self.filters, request))

    def suggest(self, text: str, size: int) -> Flow[list[Suggestion]]:
        yield from self.handle.index()
        return (yield from typeahead.suggest(Scope(self.name, self.filters), text, size))

    def get(self, doc_id: str, source: str | None) -> Flow[list[Chunk]]:
        yield from self.handle.index()
        return (yield from lookup.get(Scope(self.name, self.filters), doc_id, source))

    def query(self, text: str, require: Require) -> Flow[Query]:
        index = yield from self.handle.index()
        terms = index.vocabulary.terms(split_terms(text))
        return filtered(compose(terms, template_clauses(index.settings), require), self.filters)
