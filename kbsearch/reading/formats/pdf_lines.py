"""From the lines of a PDF to its paragraphs: without running headers and footers, and with broken words mended."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kbsearch.reading.page import Prose

_LINES_AT_AN_EDGE = 2
_PAGES_OF_A_RUNNING_LINE = 3
_LONGEST_RUNNING_LINE = 200
_ONLY_A_NUMBER = re.compile(r"\W*(?:page\W*)?\d+(?:\W+(?:of\W+)?\d+)?\W*", re.IGNORECASE)
_NUMBER_AT_AN_END = re.compile(r"^(?:\d+|[ivxl]+) | (?:\d+|[ivxl]+)$")
# A soft hyphen stands for a hyphen at the end of a line.
_BROKEN = re.compile(r"(?<!\w)(\w+)(?:\xad\n?|-\n)(\w+)")


class Line(NamedTuple):
    text: str
    # Of its first letter, from the foot of the page.
    y: float
    height: float
    is_in_margin: bool


def without_running_lines(sheets: list[list[Line]]) -> Iterator[list[Line]]:
    """A header or a footer is kept where it first appears, since it may hold the document's only reference."""
    marks = [{line: _marks(line, number) for line in _at_the_edges(lines)} for number, lines in enumerate(sheets)]
    pages_with = Counter(mark for own in marks for mark in {mark for each in own.values() for mark in each})
    needed = max(min(_PAGES_OF_A_RUNNING_LINE, len(sheets)), 2)
    seen: set[tuple[object, ...]] = set()
    for lines, own in zip(sheets, marks, strict=True):
        dropped = set()
        for line, each in own.items():
            running = {mark for mark in each if pages_with[mark] >= needed}
            counts_pages = _ONLY_A_NUMBER.fullmatch(line.text) and any(len(mark) > 2 for mark in running)
            if running & seen or counts_pages:
                dropped.add(line)
            seen |= running
        yield [line for line in lines if line not in dropped] or lines


def _at_the_edges(lines: list[Line]) -> list[Line]:
    by_height = sorted(lines, key=lambda line: line.y)
    count = min(_LINES_AT_AN_EDGE, len(lines) // 2)
    return [
        line for line in by_height[:count] + by_height[len(lines) - count :] if len(line.text) <= _LONGEST_RUNNING_LINE
    ]


def _marks(line: Line, page: int) -> set[tuple[object, ...]]:
    """What it shares with its repeats: its height and its text, or its height and the text around a page's number."""
    text, y = line.text, round(line.y / 4)
    numbers = re.finditer(r"(?<![\w.-])\d{1,5}(?![\w-]|\.\d)", text)
    # Body text has numbers in step with its pages too, as in "Step 3 is ...". A page's number stands at an end.
    counted = (n for n in numbers if _is_page_number(text[: n.start()], text[n.end() :]))
    marks: set[tuple[object, ...]] = {(y, text[: n.start()], text[n.end() :], int(n[0]) - page) for n in counted}
    # Beside a title, the number may be Roman, or start again in each chapter.
    title = _NUMBER_AT_AN_END.sub("", text)
    return marks | {(y, title if " " in title and line.is_in_margin else text)}


def _is_page_number(before: str, after: str) -> bool:
    if re.search(r"(?i)\b(?:page|p|seite|página|pagina)\W*$", before):
        return True
    is_named = re.fullmatch(r"\W*\w+\W*", before) is not None  # Such as "Chapter 3".
    return not is_named and not (re.search(r"\w", before) and re.search(r"[^\W\d]", after.replace("of", "")))


class Hyphens:
    """A hyphen at the end of a line may belong to its word, as in third-party. The document's other words tell."""

    def __init__(self, lines: Iterable[str]) -> None:
        text = "\n".join(lines).casefold()
        unbroken = _BROKEN.sub(" ", text)
        self._words = {*re.findall(r"\w+", unbroken), *re.findall(r"(?<!\w)(?=(\w+-\w+))", unbroken)}
        joined = sum(
            (start + end in self._words) - (f"{start}-{end}" in self._words) for start, end in _BROKEN.findall(text)
        )
        self._breaks_words = joined > 0

    def paragraphs(self, lines: list[Line]) -> Iterator[Prose]:
        start = 0
        for end in range(1, len(lines) + 1):
            if end == len(lines) or _starts_a_paragraph(lines[end], lines[end - 1]):
                yield self._mended("\n".join(line.text for line in lines[start:end]))
                start = end

    def _mended(self, text: str) -> Prose:
        other_forms = []

        def mend(broken: re.Match[str]) -> str:
            start, end = broken.groups()
            joined, hyphenated = start + end, f"{start}-{end}"
            if (
                not joined.isalpha()
                or (start[-1].isupper() != end[0].isupper())
                or hyphenated.casefold() in self._words
            ):
                return hyphenated
            if joined.casefold() in self._words:
                return joined
            is_joined = self._breaks_words and not {start.casefold(), end.casefold()} <= self._words
            other_forms.append(hyphenated if is_joined else joined)
            return joined if is_joined else hyphenated

        return Prose(_BROKEN.sub(mend, text).replace("\xad", "-"), terms=tuple(other_forms))


def _starts_a_paragraph(line: Line, before: Line) -> bool:
    rows = 1 + before.text.count("\xad")
    is_apart = not -before.height < before.y - line.y < (rows + 0.6) * 1.2 * max(before.height, line.height)
    return is_apart and not before.text.endswith(("-", "\xad"))
