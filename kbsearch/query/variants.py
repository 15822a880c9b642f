"""Other ways in which the docs may write a term, that no stemmer knows."""

import re
from collections.abc import Iterator

from kbsearch.query.terms import Kind, Term, humps
from kbsearch.schema.languages import fold

_IRREGULAR_PLURALS = dict(
    pair.split(":")
    for pair in """analysis:analyses appendix:appendices axis:axes child:children corpus:corpora criterion:criteria
    diagnosis:diagnoses formula:formulae hypothesis:hypotheses index:indices leaf:leaves matrix:matrices mouse:mice
    parenthesis:parentheses person:people phenomenon:phenomena radius:radii schema:schemata vertex:vertices""".split()
)
_OTHER_NUMBER = _IRREGULAR_PLURALS | {plural: one for one, plural in _IRREGULAR_PLURALS.items()}
_MENDED_PREFIX_LENGTHS = range(4, 17)
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_LONG_NUMBER = re.compile(r"[1-9][0-9]{3,17}")


def other_forms(term: Term) -> Iterator[Term]:
    text = term.text
    if term.kind is Kind.WORD:
        # People join names that the docs write apart: GroundTruth, Ground Truth.
        if len(parts := humps(text)) > 1 and min(map(len, parts)) > 1:
            yield Term(" ".join(parts), Kind.QUOTATION)
        if other := _OTHER_NUMBER.get(text.lower()):
            yield Term(other, Kind.WORD)
    elif _GROUPED_NUMBER.fullmatch(text):
        yield Term(text.replace(",", ""), Kind.NAME)
    elif _LONG_NUMBER.fullmatch(text):
        yield Term(f"{int(text):,}", Kind.COMPOUND)
    elif term.kind is Kind.COMPOUND and len(term.parts) == 2 and "-" in text and "".join(term.parts).isalpha():
        yield Term("".join(term.parts), Kind.WORD)  # wi-fi, wifi


def singular_and_plural(text: str) -> list[str]:
    """The text, and what its last word may be in the other number in English. Some of these are no words."""
    if text.endswith("ies"):
        return [text, text[:-3] + "y"]
    if text.endswith("s") and not text.endswith("ss"):
        return [text, text[:-1], *([text[:-2]] if text.endswith("es") else ())]
    ending = "es" if text.endswith(("s", "x", "ch", "sh")) else "s"
    return [text, text + ending, *([text[:-1] + "ies"] if text.endswith("y") else ())]


def near_prefix_pattern(typed: str) -> str | None:
    """What is one slip away from an unfinished word, past its first letter. Python and the engines read it alike."""
    word = fold(typed)
    if len(word) not in _MENDED_PREFIX_LENGTHS or not word.isalpha():
        return None
    slips = [f"{word[:-1]}."]
    for at in range(1, len(word) - 1):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        slips += [f"{head}.?{tail}", f"{head}.{letter}{tail}", f"{head}{tail[0]}{letter}{tail[1:]}"]
    return f"({'|'.join([*slips, f'{word[:-1]}.{word[-1]}'])})"
