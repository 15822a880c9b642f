"""Pick the part of a hit's text that shows why it matched.

Done here and not by the engine, whose highlighter is slower, fails on long text, and cannot see
matches in `words` or `identifiers`.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from kbsearch.query.prose import as_prose
from kbsearch.query.terms import MAX_TOKEN, PART, Kind, Term
from kbsearch.schema.languages import fold, stemmer_for

SNIPPET_SIZE = 200
_LEAD_IN = 40
_MAX_SCANNED = 50_000
# Bounded, since a word can start at each character of a long run.
_REST_OF_WORD = re.compile(rf"[^\W_]{{0,{MAX_TOKEN}}}")
_REST_OF_HUMP = re.compile(rf"[a-z]{{0,{MAX_TOKEN}}}")
_GAP = re.compile(r"[\W_]{0,4}")
_VERSION_MARK = re.compile(r"^v(?=\d+\.\d)")
_FIRST_CJK_CHARACTER = "\u1100"


class Match(NamedTuple):
    start: int
    end: int
    term: int


class _Wanted(NamedTuple):
    """A term or a synonym of it, as it is looked for."""

    term: int
    # What every form of it starts with.
    opening: str
    # Empty where it must stand exactly as typed.
    stems: Sequence[str] = ()
    # The dashes of a flag.
    prefix: str = ""
    is_unfinished: bool = False


class Highlighter:
    def __init__(self, terms: Sequence[Term], language: str) -> None:
        self._stem = cache(stemmer_for(language))
        # Neighbouring terms may share a synonym, which is looked for once.
        forms = {form: at for at, term in enumerate(terms) for form in (term, *term.synonyms)}
        self._wanted = [self._look_for(at, form) for form, at in forms.items()]
        self._wanted += [self._look_for_start(at, form) for form, at in forms.items() if form.is_prefix]

    def marks(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each match in a title or a heading."""
        return [(match.start, match.end) for match in self._matches(text[:_MAX_SCANNED])]

    def snippet(self, text: str) -> tuple[str, list[tuple[int, int]]]:
        """One line of the text, and the start and end of each match in it."""
        text = as_prose(text[:_MAX_SCANNED])
        matches = self._matches(text)
        start, end = _window(text, matches)
        lead = "… " if start else ""
        shift = len(lead) - start
        shown = [(m.start + shift, m.end + shift) for m in matches if start <= m.start and m.end <= end]
        return lead + text[start:end] + (" …" if end < len(text) else ""), shown

    def _look_for(self, at: int, term: Term) -> _Wanted:
        typed = fold(term.text)
        if term.kind in (Kind.IDENTIFIER, Kind.NAME, Kind.OPERATOR):
            return _Wanted(at, _VERSION_MARK.sub("", typed))
        words = PART.findall(typed)
        stems = [self._stem(word) for word in words]
        # A stem's last letter may differ: city, cities. The stem of `s` is empty.
        opening = words[0][: max(len(stems[0]) - 1, min(len(stems[0]), 2), 1)]
        return _Wanted(at, opening, stems, typed[: typed.index(words[0])])

    def _look_for_start(self, at: int, term: Term) -> _Wanted:
        start = term.text if term.kind is Kind.IDENTIFIER else term.parts[-1]
        return _Wanted(at, _VERSION_MARK.sub("", fold(start)), is_unfinished=True)

    def _matches(self, text: str) -> list[Match]:
        folded, spans = fold(text), []
        for wanted in self._wanted:
            at = -1
            while (at := folded.find(wanted.opening, at + 1)) >= 0:
                if span := self._span_at(wanted, text, folded, at):
                    spans.append((*span, wanted.term))
        return _merged(spans)

    def _span_at(self, wanted: _Wanted, text: str, folded: str, at: int) -> tuple[int, int] | None:
        _, opening, stems, prefix, is_unfinished = wanted
        if is_unfinished:
            start = _with_version_mark(opening, folded, at)
            return (start, _end_of(_REST_OF_WORD, text, at + len(opening))) if _starts_word(text, start) else None
        if not stems:
            return _exact_span(opening, text, folded, at)
        if _starts_word(text, at) and (end := self._end_of_run(stems, text, folded, at)):
            return at - len(prefix) if prefix and folded.endswith(prefix, 0, at) else at, end
        return None

    def _end_of_run(self, stems: Sequence[str], text: str, folded: str, start: int) -> int | None:
        """Where words with these stems end, if they stand in a row from `start`."""
        end = None
        for stem in stems:
            start = _end_of(_GAP, folded, end) if end else start
            # It may end with the word, with its camelCase part, or in CJK after one character.
            if not (
                self._stem(folded[start : (end := _end_of(_REST_OF_WORD, text, start))]) == stem
                or self._stem(folded[start : (end := _end_of(_REST_OF_HUMP, text, start + 1))]) == stem
                or (stem >= _FIRST_CJK_CHARACTER and self._stem(folded[start : (end := start + 1)]) == stem)
            ):
                return None
        return end


def _merged(spans: list[tuple[int, int, int]]) -> list[Match]:
    merged: list[Match] = []
    for start, end, term in sorted(spans):
        if merged and start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(end, merged[-1].end))
        else:
            merged.append(Match(start, end, term))
    return merged


def _exact_span(wanted: str, text: str, folded: str, found: int) -> tuple[int, int] | None:
    end = found + len(wanted)
    if not PART.search(wanted):  # An operator needs no space around it.
        return found, end
    start = _with_version_mark(wanted, folded, found)
    continues = re.match(r"[a-z0-9+#]|\.\d" if wanted[-1].isalnum() else r"[a-z]", text[end : end + 2])
    return (start, end) if _starts_word(text, start) and not continues else None


def _with_version_mark(wanted: str, folded: str, found: int) -> int:
    return found - 1 if found and wanted[0].isdigit() and folded[found - 1] == "v" else found


def _starts_word(text: str, at: int) -> bool:
    before = text[at - 1] if at else " "
    if not before.isalnum():
        return True
    return (before.islower() and text[at].isupper()) or max(before, text[at]) >= _FIRST_CJK_CHARACTER


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _window(text: str, matches: list[Match]) -> tuple[int, int]:
    """The earliest stretch with the most distinct terms, cut between words."""
    if len(text) <= SNIPPET_SIZE:
        return 0, len(text)
    best = Match(0, 0, 0)
    most, distinct = 0, len({match.term for match in matches})
    for at, first in enumerate(matches):
        reach = first.start + SNIPPET_SIZE - _LEAD_IN
        if (count := len({m.term for m in matches[at : at + 30] if m.end <= reach}) or 1) > most:
            best, most = first, count
            if most == distinct:
                break
    start = max(0, min(best.start - _LEAD_IN, len(text) - SNIPPET_SIZE))
    if start:
        sentence = text.rfind(". ", start, best.start)
        start = sentence + 2 if sentence >= 0 else text.find(" ", start, best.start) + 1 or start
    end = max(start + SNIPPET_SIZE, best.end)
    if end >= len(text):
        return start, len(text)
    space = text.rfind(" ", max(best.end, end - _LEAD_IN), end + 1)
    return start, space if space > 0 else end
