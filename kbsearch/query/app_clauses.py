"""The clauses for an app's own index, whose mapping is unknown."""

from collections.abc import Mapping, Sequence
from typing import Any

from kbsearch.errors import InputError
from kbsearch.query.clauses import COMPLETION_FLOOR, TIE_BREAKER, Clauses
from kbsearch.query.dsl import Query, all_of, any_of, best_of, constant, filtered, multi_match, none_of
from kbsearch.query.terms import MAX_TEXT, PART, Kind, Term, split_terms
from kbsearch.schema.languages import fold

_MOST_STEM_CUTS = 4
_SHORTEST_STEM = 5
# How many clauses `plain` may use. A longer text does without it, since the rule finds pages with all its words.
_PLAIN_BUDGET = 400
_ANY_DISTANCE = 10**6


class AppClauses(Clauses):
    """Any analyzers, so all that can be asked is a phrase of whatever tokens they make."""

    def __init__(self, fields: Mapping[str, float], nested: Sequence[str]) -> None:
        super().__init__(fields)
        self._paths = {
            f: max((path for path in nested if f.startswith(f"{path}.")), key=len, default="") for f in fields
        }
        if unused := [path for path in nested if not any(field.startswith(f"{path}.") for field in fields)]:
            raise InputError(f"No field is under the nested path {unused[0]!r}. Name one, such as {unused[0]}.body.")

    @property
    def unstemmed_fields(self) -> Mapping[str, float]:
        return self.fields

    def match(self, text: str, fields: Mapping[str, float], **options: Any) -> Query:
        """It is lenient, or a phrase would fail on a field that keeps no positions, and a word on one of numbers."""
        groups: dict[str, dict[str, float]] = {}
        for field, boost in fields.items():
            groups.setdefault(self._paths[field], {})[field] = boost
        return best_of([self.at(min(own), multi_match(text, own, **options, lenient=True)) for own in groups.values()])

    def at(self, field: str, query: Query) -> Query:
        return (
            {"nested": {"path": path, "query": query, "score_mode": "max"}} if (path := self._paths[field]) else query
        )

    def by_rarity(self, term: Term) -> Query:
        return self.phrase(term.text)

    def cost(self, term: Term) -> int:
        completing = len(term.parts) + _MOST_STEM_CUTS if term.is_prefix else 0
        return len(self.fields) * (len(term.parts) + 2 * bool(term.in_full) + completing)

    def plain(self, text: str) -> tuple[Query, int]:
        """The whole text as the fields' own analyzers take it, and its cost. That is 0 if it cannot be afforded.

        Term by term, a synonym of several words or the value of a keyword field would never match.
        """
        text = text[:MAX_TEXT].encode(errors="ignore").decode()
        exact = [term for term in split_terms(text) if term.kind in (Kind.IDENTIFIER, Kind.QUOTATION)]
        words = max(len(PART.findall(text)), len(text.split()))
        cost = len(self.fields) * (words + (words + 3 * sum(len(term.parts) for term in exact)) * bool(exact))
        query = self.match(text, self.fields, operator="and")
        if exact:
            query = filtered(query, [any_of([all_of([*map(self._as_exact_as_can_be, exact)]), self.phrase(text)])])
        return query, cost * (cost <= _PLAIN_BUDGET)

    def _as_exact_as_can_be(self, term: Term) -> Query:
        """Only a field that keeps no positions can have all of a term's words, yet not have them at any distance."""
        unordered = [
            all_of(
                [
                    self.match(term.text, {field: 1}, operator="and"),
                    none_of([self.match(term.text, {field: 1}, type="phrase", slop=_ANY_DISTANCE)]),
                ]
            )
            for field in self.fields
            if len(set(parts := [*map(fold, term.parts)])) == len(parts)  # One word must not count for two.
        ]
        return any_of([self.phrase(term.text), *unordered])

    def _whole(self, term: Term) -> Query:
        if term.kind not in (Kind.WORD, Kind.PIECE):
            return self.phrase(term.text)
        word = self.match(term.text, self.fields, tie_breaker=TIE_BREAKER, operator="and")
        return best_of([word, self.phrase(term.in_full)]) if term.in_full else word

    def _completions(self, term: Term) -> Query:
        starting = self.match(term.text, self.fields, type="bool_prefix", operator="and")
        if term.kind is not Kind.WORD:
            return constant(starting, COMPLETION_FLOOR)
        # A stemmed field has `configur`, which does not start with `configurat`. So the word is also cut back.
        word = fold(term.text)
        stems = [word[:-cut] for cut in range(1, _MOST_STEM_CUTS + 1) if len(word) - cut >= _SHORTEST_STEM]
        cut_back = [self.at(field, {"terms": {field: stems}}) for field in self.fields] if stems else []
        return best_of([constant(starting, COMPLETION_FLOOR), constant(any_of(cut_back), COMPLETION_FLOOR / 2)])
