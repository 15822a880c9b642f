"""Flatten the engine's nested explanation into lines that add up to the score."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kbsearch.models.results import ScorePart
from kbsearch.query.terms import Term
from kbsearch.schema.languages import fold, stemmer_for

_WEIGHT = re.compile(r"weight\((?:Synonym\()?(?P<field>\w+):(?P<term>.*) in \d+\)", re.DOTALL)
_BEST_OF = re.compile(r"max (?:plus (?P<share>[\d.]+) times others )?of")
_PREFIX_LABEL = "a word that starts so"


def score_parts(explanation: dict[str, Any]) -> list[ScorePart]:
    return [*_parts(explanation, 1.0)]


def name_typed_words(parts: list[ScorePart], terms: Sequence[Term], language: str) -> None:
    """Name the term of the query that each stem, synonym or completion stands for."""
    stem = stemmer_for(language)
    words = [
        (fold(word), term) for term in terms for form in (term, *term.synonyms) for word in (form.text, *form.parts)
    ]
    by_token = {token: term.text for word, term in reversed(words) for token in (word, stem(word))}
    unfinished = next((term.text for term in terms if term.is_prefix), None)

    def typed(token: str) -> str | None:
        # The engine's stemmer may cut a word elsewhere than ours does.
        near = (term.text for word, term in words if token[:-1] and word.startswith(token[:-1]))
        return by_token.get(token) or next(near, unfinished)

    for part in parts:
        if part.field:
            tokens = part.term.partition('"~')[0].strip('"').replace(f"{part.field}:", "").split()
            part.typed = " ".join(dict.fromkeys(filter(None, map(typed, tokens)))) or None
        elif part.term == _PREFIX_LABEL:
            part.typed = unfinished


def _parts(node: dict[str, Any], share: float) -> Iterator[ScorePart]:
    value, description, children = node["value"], node["description"], node["details"]
    if not value or not share:
        return
    if weight := _WEIGHT.match(description):
        yield ScorePart(
            term=weight["term"],
            field=weight["field"],
            frequency=_find(node, ("freq", "phraseFreq", "termFreq")),
            idf=_find(node, ("idf",)),
            contribution=value * share,
        )
    elif best_of := _BEST_OF.match(description):
        best = max(children, key=lambda child: child["value"])
        for child in children:
            yield from _parts(child, share if child is best else share * float(best_of["share"] or 0))
    elif description.startswith("sum of"):
        for child in children:
            yield from _parts(child, share)
    else:
        yield ScorePart(term=_PREFIX_LABEL, contribution=value * share)  # Only prefixes score a constant.


def _find(node: dict[str, Any], names: tuple[str, ...]) -> float | None:
    for child in node["details"]:
        if child["description"].startswith(names):
            return float(child["value"])
        if (found := _find(child, names)) is not None:
            return found
    return None
