"""A knowledge base's stop words and synonyms, applied to typed text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from kbsearch.errors import InputError
from kbsearch.models.settings import Settings
from kbsearch.query.terms import Kind, Term, is_grammar, split_terms
from kbsearch.query.variants import other_forms
from kbsearch.schema.languages import fold, language_named, stemmer_for, usual_stop_words

MAX_TERMS = 64
MAX_RULE_ENTRIES = 20
_MOST_WORDS_TO_JOIN = 4

_Key = tuple[str, ...]


class Vocabulary:
    def __init__(self, settings: Settings, other_languages: Sequence[str] = ()) -> None:
        self.language = settings.language
        languages = [settings.language, *other_languages]
        usual = [word for language in languages for word in usual_stop_words(language)]
        self._stop_words = frozenset(map(fold, usual if settings.stop_words is None else settings.stop_words))
        codes = {language_named(language).code for language in languages}
        self._stop_list_is_broad = settings.stop_words is None and codes != {"en"}
        self._synonyms: dict[_Key, list[Term]] = defaultdict(list)
        stem = stemmer_for(self.language)
        for rule in settings.synonyms:
            self._add_rule(rule, stem)
        self._longest_entry = max(map(len, self._synonyms), default=0)

    def terms(self, typed: Sequence[Term]) -> list[Term]:
        """The terms that count for the rule: no stop words, no repeats, each with its synonyms."""
        terms = [term.with_synonyms(*other_forms(term)) for term in self._with_joined(self._with_synonyms(typed))]
        meaningful = [term for term in terms if not self.is_optional(term)] or terms
        if len(meaningful) > 2:
            # Not every term is needed now, so half a compound is worth something: tumor-promoting.
            pieces = (piece for term in meaningful for piece in _pieces(term))
            meaningful = [piece for piece in pieces if not self.is_optional(piece)] or meaningful
        distinct: dict[str, Term] = {}
        for term in meaningful:
            distinct.setdefault(fold(term.text), term)
        return most_telling(list(distinct.values()), MAX_TERMS)

    def extras(self, typed: Sequence[Term], terms: Sequence[Term]) -> list[Term]:
        """What cannot be required, but can rank: operators, and stop words that may be more than that.

        One may be the start of another word. A list that no engine has narrowed has real words too, such as Zeit.
        """
        required = {term.text for term in terms}
        optional = (term for term in dict.fromkeys(typed) if self.is_optional(term) and term.text not in required)
        return [term for term in optional if self._stop_list_is_broad or term.is_prefix or term.kind is Kind.OPERATOR]

    def is_optional(self, term: Term) -> bool:
        """Whether it counts only in a query that has nothing else."""
        if term.kind is Kind.QUOTATION or term.text == "C":
            return False
        return fold(term.text) in self._stop_words or is_grammar(term) or term.kind is Kind.OPERATOR

    def _with_joined(self, terms: list[Term]) -> list[Term]:
        """People part words that the docs join: hot keys, plug in."""
        for at in range(len(terms) - 1 if len(terms) <= _MOST_WORDS_TO_JOIN else 0):
            first, second = pair = terms[at : at + 2]
            if all(term.kind is Kind.WORD and len(term.text) > 1 for term in pair) and not all(
                map(self.is_optional, pair)
            ):
                kind = Kind.NAME if second.is_prefix else Kind.WORD  # Half a word has no stem.
                joined = Term(first.text + second.text, kind, is_prefix=second.is_prefix)
                terms[at : at + 2] = [term.with_synonyms(joined) for term in pair]
        return terms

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
                terms[start : start + length] = [term.with_synonyms(*synonyms) for term in replaced]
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
    return [replace(term, text=part, kind=Kind.PIECE) for part in term.parts]
