"""A knowledge base's stop words and synonyms, applied to typed text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from kbsearch.errors import InputError
from kbsearch.models.settings import Settings
from kbsearch.query.terms import Kind, Term, humps, is_grammar, split_terms
from kbsearch.schema.languages import fold, language_named, stemmer_for, usual_stop_words

MAX_TERMS = 64
MAX_RULE_ENTRIES = 20

_Key = tuple[str, ...]


class Vocabulary:
    def __init__(self, settings: Settings) -> None:
        self.language = settings.language
        usual = usual_stop_words(settings.language)
        self._stop_words = frozenset(map(fold, usual if settings.stop_words is None else settings.stop_words))
        self._stop_list_is_broad = settings.stop_words is None and language_named(settings.language).code != "en"
        self._synonyms: dict[_Key, list[Term]] = defaultdict(list)
        stem = stemmer_for(self.language)
        for rule in settings.synonyms:
            self._add_rule(rule, stem)
        self._longest_entry = max(map(len, self._synonyms), default=0)

    def terms(self, typed: Sequence[Term]) -> list[Term]:
        """The terms that count for the rule: no stop words, no repeats, each with its synonyms."""
        terms = [_with_spaced_form(term) for term in self._with_synonyms(typed)]
        meaningful = [term for term in terms if not self._is_stop_word(term)] or terms
        if len(meaningful) > 2:
            # Not every term is needed now, so half a compound is worth something: tumor-promoting.
            pieces = (piece for term in meaningful for piece in _pieces(term))
            meaningful = [piece for piece in pieces if not self._is_stop_word(piece)] or meaningful
        distinct: dict[str, Term] = {}
        for term in meaningful:
            distinct.setdefault(fold(term.text), term)
        return most_telling(list(distinct.values()), MAX_TERMS)

    def doubtful_stop_words(self, typed: Sequence[Term]) -> list[Term]:
        """A list that no engine has narrowed has real words too, such as Zeit. They can rank, if not be required."""
        return [term for term in dict.fromkeys(typed) if self._stop_list_is_broad and self._is_stop_word(term)]

    def _is_stop_word(self, term: Term) -> bool:
        if term.kind is Kind.QUOTATION or term.text == "C":
            return False
        return fold(term.text) in self._stop_words or is_grammar(term)

    def _with_synonyms(self, typed: Sequence[Term]) -> list[Term]:
        terms = list(typed)
        stems = _key(terms, stemmer_for(self.language)) if self._synonyms else ()
        start = 0
        while start < len(stems):
            lengths = range(min(self._longest_entry, len(stems) - start), 0, -1)
            length = next((n for n in lengths if stems[start : start + n] in self._synonyms), 0)
            replaced = terms[start : start + length]
            if replaced and all(term.kind is not Kind.QUOTATION for term in replaced):
                synonyms = tuple(self._synonyms[stems[start : start + length]][:MAX_RULE_ENTRIES])
                shared_by = sum(not self._is_stop_word(term) for term in replaced) or 1
                terms[start : start + length] = [
                    replace(term, synonyms=synonyms, shared_by=shared_by) for term in replaced
                ]
            start += length or 1
        return terms

    def _add_rule(self, rule: str, stem: Callable[[str], str]) -> None:
        sides = [[self._entry(text, rule) for text in side.split(",")] for side in rule.split("=>")]
        if len(sides) > 2 or not 2 <= sum(map(len, sides)) <= MAX_RULE_ENTRIES:
            raise InputError(
                f"Bad synonym rule {rule!r}. Write 2 to {MAX_RULE_ENTRIES} entries, as 'a, b' or 'a => b'."
            )
        for _, typed in sides[0]:
            # "rate-limit" is one term, and should find what "rate limit" does.
            hyphenated = [Term("-".join(term.text for term in typed), Kind.COMPOUND)]
            for key in {_key(typed, stem), _key(hyphenated, stem)}:
                known = self._synonyms[key]
                known += [term for term, words in sides[-1] if words != typed and term not in known]

    def _entry(self, text: str, rule: str) -> tuple[Term, list[Term]]:
        """One side of a rule, as the term that finds it and as the terms that it is typed in."""
        text = text.replace('"', " ")
        typed = split_terms(text)
        if all(fold(term.text) in self._stop_words for term in typed):
            raise InputError(
                f"Bad synonym rule {rule!r}: {text.strip()!r} is only stop words or punctuation, "
                "which are never searched. Reword or remove it."
            )
        return (typed if len(typed) == 1 else split_terms(f'"{text}"'))[0], typed


def most_telling(terms: list[Term], count: int) -> list[Term]:
    """At most `count` terms, in order. Plain words go before identifiers do, and later ones first."""
    ranked = sorted(range(len(terms)), key=lambda at: terms[at].kind in (Kind.WORD, Kind.PIECE, Kind.CJK))
    return [terms[at] for at in sorted(ranked[:count])]


def _key(terms: Iterable[Term], stem: Callable[[str], str]) -> _Key:
    stemmed = (Kind.WORD, Kind.COMPOUND)
    return tuple(stem(fold(term.text)) if term.kind in stemmed else fold(term.text) for term in terms)


def _pieces(term: Term) -> list[Term]:
    if term.kind is not Kind.COMPOUND or not all(part.isalpha() and len(part) > 1 for part in term.parts):
        return [term]
    return [
        replace(term, text=part, kind=Kind.PIECE, shared_by=term.shared_by * len(term.parts)) for part in term.parts
    ]


def _with_spaced_form(term: Term) -> Term:
    """People join names that the docs write apart: GroundTruth, Ground Truth."""
    if term.kind is not Kind.WORD or len(parts := humps(term.text)) < 2 or min(map(len, parts)) < 2:
        return term
    return replace(term, synonyms=(*term.synonyms, Term(" ".join(parts), Kind.QUOTATION)))
