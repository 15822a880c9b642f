"""The clause that matches one term, on any index and on our template."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from kbsearch.query.dsl import Query, any_of, best_of, boosted, constant, multi_match, preferring
from kbsearch.query.terms import Kind, Term
from kbsearch.schema.languages import fold

# How much a term's other fields add to its best one.
TIE_BREAKER = 0.2
SYNONYM_WEIGHT = 0.8
UNSTEMMED_WEIGHT = 0.1
COMPLETION_WEIGHT = 0.5
# Every completion matches, and earns at least the floor. This many are scored, all as if equally rare.
COMPLETIONS_SCORED = 20
COMPLETION_FLOOR = 0.3
# A shorter prefix has too many completions for the first few to stand for them.
_SHORTEST_SCORED_PREFIX = 3
_MOST_SEGMENTS_TRIED = 200


class Clauses(ABC):
    """How terms are matched on one kind of index."""

    def __init__(self, fields: Mapping[str, float]) -> None:
        self.fields = fields

    def matching(self, term: Term) -> Query:
        """The term, or a synonym of it."""
        # A phrase scores as the sum of its words, and should not win by being long.
        weights = (SYNONYM_WEIGHT / max(len(other.parts), 1) for other in term.synonyms)
        return best_of([self.typed(term), *map(boosted, map(self.typed, term.synonyms), weights)])

    def typed(self, term: Term) -> Query:
        """The term itself. A whole word is its own completion too, and so ranks above the others."""
        whole = self._whole(term)
        return any_of([whole, boosted(self._completions(term), COMPLETION_WEIGHT)]) if term.is_prefix else whole

    def phrase(self, text: str) -> Query:
        return self.match(text, self.fields, type="phrase", tie_breaker=TIE_BREAKER)

    def match(self, text: str, fields: Mapping[str, float], **options: Any) -> Query:
        return multi_match(text, fields, **options)

    def at(self, field: str, query: Query) -> Query:
        """A query on one field, as it must be asked from the top of a document."""
        return query

    @property
    @abstractmethod
    def unstemmed_fields(self) -> Mapping[str, float]:
        """Where near spellings are looked for."""

    @abstractmethod
    def by_rarity(self, term: Term) -> Query:
        """A deciding term exactly as typed, scored mainly by how rare it is."""

    @abstractmethod
    def cost(self, term: Term) -> int:
        """The most that `typed` can count towards the engines' clause limit."""

    @abstractmethod
    def _whole(self, term: Term) -> Query: ...

    @abstractmethod
    def _completions(self, term: Term) -> Query: ...


class TemplateClauses(Clauses):
    """Stems in the four searched fields; all of their text again in `words` and `identifiers`."""

    def __init__(self, fields: Mapping[str, float], unstemmed_weight: float = UNSTEMMED_WEIGHT) -> None:
        super().__init__(fields)
        self._unstemmed_weight = unstemmed_weight

    @property
    def unstemmed_fields(self) -> Mapping[str, float]:
        return {"words": 1}

    def by_rarity(self, term: Term) -> Query:
        if term.kind is Kind.NAME:
            return multi_match(term.text, {"words": 1})
        if term.kind is Kind.QUOTATION:
            return self._whole(term)
        return multi_match(term.text, {"identifiers": 1}, type="phrase")

    def holding(self, term: Term) -> Query:
        """Chunks that hold the term as typed. A flag's words alone do not."""
        if term.kind is not Kind.FLAG:
            return self.typed(term)
        return self._identifier_start(term.text) if term.is_prefix else self.by_rarity(term)

    def cost(self, term: Term) -> int:
        completing = 3 * COMPLETIONS_SCORED + len(term.parts) if term.is_prefix else 0
        return (9 if term.kind is Kind.IDENTIFIER else 5) * max(len(term.parts), 1) + completing

    def _whole(self, term: Term) -> Query:
        text = term.text
        match term.kind:
            case Kind.WORD | Kind.PIECE:
                return any_of([self._stems(text), self._word(text)])
            case Kind.IDENTIFIER:
                return preferring(self._identifier(text), [self.phrase(text)])
            case Kind.OPERATOR:
                return self.by_rarity(term)
            case Kind.CJK if len(text) == 1:
                return any_of([self._stems(text), self._word(text)])
            case Kind.CJK if len(text) == 2:
                return self._stems(text)
            case Kind.NAME | Kind.QUOTATION if term.parts == [text]:
                return preferring(self._word(text), [self._stems(text)])
            case _:
                return self.phrase(text)

    def _completions(self, term: Term) -> Query:
        if term.kind is Kind.IDENTIFIER:
            return constant(self._identifier_start(term.text), COMPLETION_FLOOR)
        start = fold(term.parts[-1])
        labels = [self._starting(field, start) for field in ("title.words", "section_heading.words")]
        in_text = self._starting("words", start) if len(start) >= _SHORTEST_SCORED_PREFIX else {"match_none": {}}
        return preferring(constant({"prefix": {"words": start}}, COMPLETION_FLOOR), [in_text, best_of(labels)])

    def _starting(self, field: str, start: str) -> Query:
        if len(start) < _SHORTEST_SCORED_PREFIX:
            return constant({"prefix": {field: start}}, 2 * COMPLETION_FLOOR)
        return {"prefix": {field: {"value": start, "rewrite": f"top_terms_blended_freqs_{COMPLETIONS_SCORED}"}}}

    def _stems(self, text: str) -> Query:
        return multi_match(text, self.fields, type="cross_fields", tie_breaker=TIE_BREAKER)

    def _word(self, text: str) -> Query:
        return multi_match(text, {"words": 1}, operator="and", boost=self._unstemmed_weight)

    def _identifier(self, text: str) -> Query:
        """A segment is indexed with the separator after it, so `a.b` differs from the start of `a.b.c`."""
        whole, *continued = (
            multi_match(text + rest, {"identifiers": 1}, type="phrase") for rest in ("", ".*", "/*", ":*", "@*")
        )
        return best_of([whole, constant(any_of(continued), 0)])

    def _identifier_start(self, text: str) -> Query:
        """A phrase can try only the first completions of its last segment, so a short one is matched apart."""
        last = re.split(r"[/:@]|(?<!\d)\.|\.(?!\d)", text)[-1].lstrip("-")
        if last == text or len(last) < _SHORTEST_SCORED_PREFIX:
            return {"match_bool_prefix": {"identifiers": {"query": text, "operator": "and"}}}
        return {"match_phrase_prefix": {"identifiers": {"query": text, "max_expansions": _MOST_SEGMENTS_TRIED}}}
