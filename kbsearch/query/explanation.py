"""Flatten the engine's nested explanation into lines that add up to the score."""

import re
from collections.abc import Iterator
from typing import Any

from kbsearch.models.results import ScorePart

_WEIGHT = re.compile(r"weight\((?:Synonym\()?(?P<field>\w+):(?P<term>.*) in \d+\)", re.DOTALL)
_BEST_OF = re.compile(r"max (?:plus (?P<share>[\d.]+) times others )?of")
_PREFIX_LABEL = "a word that starts so"


def score_parts(explanation: dict[str, Any]) -> list[ScorePart]:
    return [*_parts(explanation, 1.0)]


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
        yield ScorePart(term=_PREFIX_LABEL, contribution=value * share)  # Nothing else earns a constant.


def _find(node: dict[str, Any], names: tuple[str, ...]) -> float | None:
    for child in node["details"]:
        if child["description"].startswith(names):
            return float(child["value"])
        if (found := _find(child, names)) is not None:
            return found
    return None
