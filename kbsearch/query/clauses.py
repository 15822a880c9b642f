"""The clause that matches one term, on our template or on an app's own fields."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from kbsearch.query.dsl import Query, any_of, best_of, boosted, constant, multi_match, preferring
from kbsearch.query.terms import Kind, Term

# How much a term's other fields add to its best one.
TIE_BREAKER = 0.2
SYNONYM_WEIGHT = 0.8
UNSTEMMED_WEIGHT = 0.1


class Clauses(ABC):
    """How terms are matched on one kind of index."""

    def __init__(self, fields: Mapping[str, float]) -> None:
        self.fields = fields

    def matching(self, term: Term) -> Query:
        """The term, or a synonym of it."""
        # A phrase scores as the sum of its words, and should not win by being long.
        weights = (SYNONYM_WEIGHT / term.shared_by / len(other.parts) for other in term.synonyms)
        return best_of([self.typed(term), *map(boosted, map(self.typed, term.synonyms), weights)])

    def phrase(self, text: str) -> Query:
        return multi_match(text, self.fields, type="phrase", tie_breaker=TIE_BREAKER)

    @property
    @abstractmethod
    def unstemmed_fields(self) -> Mapping[str, float]:
        """Where near spellings are looked for."""

    @abstractmethod
    def typed(self, term: Term) -> Query:
        """The term itself."""

    @abstractmethod
    def by_rarity(self, term: Term) -> Query:
        """An identifier or flag exactly as typed, scored mainly by how rare it is."""

    @abstractmethod
    def cost(self, term: Term) -> int:
        """The most that `typed` can count towards the engines' clause limit."""


class AppClauses(Clauses):
    """Any analyzers, so all that can be asked is a phrase of whatever tokens they make."""

    @property
    def unstemmed_fields(self) -> Mapping[str, float]:
        return self.fields

    def typed(self, term: Term) -> Query:
        if term.kind not in (Kind.WORD, Kind.PIECE):
            return self.phrase(term.text)
        word = multi_match(term.text, self.fields, tie_breaker=TIE_BREAKER, operator="and")
        return best_of([word, self.phrase(term.in_full)]) if term.in_full else word

    def by_rarity(self, term: Term) -> Query:
        return self.phrase(term.text)

    def cost(self, term: Term) -> int:
        return len(self.fields) * (len(term.parts) + 2 * bool(term.in_full))


class TemplateClauses(Clauses):
    """Stems in the four searched fields; all of their text again in `words` and `identifiers`."""

    @property
    def unstemmed_fields(self) -> Mapping[str, float]:
        return {"words": 1}

    def typed(self, term: Term) -> Query:
        text = term.text
        match term.kind:
            case Kind.WORD | Kind.PIECE:
                return any_of([self._stems(text), self._word(text)])
            case Kind.NAME:
                return preferring(self._word(text), [self._stems(text)])
            case Kind.IDENTIFIER:
                return preferring(self._identifier(text), [self.phrase(text)])
            case Kind.CJK if len(text) == 1:
                return any_of([self._stems(text), self._word(text)])
            case Kind.CJK if len(text) == 2:
                return self._stems(text)
            case _:
                return self.phrase(text)

    def by_rarity(self, term: Term) -> Query:
        if term.kind is Kind.NAME:
            return multi_match(term.text, {"words": 1})
        return multi_match(term.text, {"identifiers": 1}, type="phrase")

    def holding(self, term: Term) -> Query:
        """Chunks that hold the term as typed. A flag's words alone do not."""
        return self.by_rarity(term) if term.kind is Kind.FLAG else self.typed(term)

    def cost(self, term: Term) -> int:
        return (9 if term.kind is Kind.IDENTIFIER else 5) * len(term.parts)

    def _stems(self, text: str) -> Query:
        return multi_match(text, self.fields, type="cross_fields", tie_breaker=TIE_BREAKER)

    def _word(self, text: str) -> Query:
        return multi_match(text, {"words": 1}, operator="and", boost=UNSTEMMED_WEIGHT)

    def _identifier(self, text: str) -> Query:
        """A segment is indexed with the separator after it, so `a.b` differs from the start of `a.b.c`."""
        whole, *continued = (
            multi_match(text + rest, {"identifiers": 1}, type="phrase") for rest in ("", ".*", "/*", ":*", "@*")
        )
        return best_of([whole, constant(any_of(continued), 0)])
