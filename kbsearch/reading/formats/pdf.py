"""Read PDF. Its outline gives the headings, and each chunk links to its page."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from kbsearch.errors import InputError
from kbsearch.processes import PerProcess
from kbsearch.reading.formats.pdf_lines import Hyphens, Line, without_running_lines
from kbsearch.reading.page import Anchor, Block, Heading, Page
from kbsearch.reading.text import normalize
from kbsearch.schema.forms import one_line

_PDFIUM_IS_NOT_THREAD_SAFE = PerProcess(threading.Lock)
# PDFium joins a line that ends in a hyphen to the next, and leaves one of these marks.
_LINE = re.compile(r"[^\s][^\r\n]*")
_HYPHEN_MARKS = str.maketrans("\x02\ufffe", "\xad\xad")
# What programs write when the author gave no title.
_NO_TITLE = re.compile(
    r"(?:microsoft )?(?:word|powerpoint|excel) - .*|.*\.(?:docx?|pptx?|xlsx?|pdf|dvi|tex|indd|qxd|odt|rtf|ps|fm)|"
    r"(?:(?:powerpoint|untitled|présentation|präsentation|presentation|document|slide|book|sheet|layout|no|title|"
    r"unknown|unspecified|print)\W*)+\d*",
    re.IGNORECASE,
)
# Of a page's height, at its top and at its foot.
_MARGIN = 0.08
_PAGES_NAMED = 10
_DEEPEST_HEADING = 6


class _Bookmark(NamedTuple):
    level: int
    title: str
    # How high on its page it points, if it says.
    top: float | None


def read_pdf(data: bytes) -> Page:
    import pypdfium2

    sheets, scans = [], []
    with _PDFIUM_IS_NOT_THREAD_SAFE.get(), closing(pypdfium2.PdfDocument(data)) as document:
        title, outline = one_line(document.get_metadata_value("Title")), _outline(document)
        for number, sheet in enumerate(document, 1):
            with closing(sheet):
                sheets.append([*_lines(sheet)])
                if not sheets[-1] and any(sheet.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                    scans.append(number)
    if not any(sheets):
        raise InputError("The PDF has no text; it may be a scan. Run OCR on it, or exclude it.")
    page = Page([], title=None if _NO_TITLE.fullmatch(title[:300]) else title)
    hyphens = Hyphens(line.text for lines in sheets for line in lines)
    for at, lines in enumerate(without_running_lines(sheets)):
        page.blocks += _blocks(lines, outline[at], f"page={at + 1}", hyphens)
    if scans:
        named = ", ".join(map(str, scans[:_PAGES_NAMED])) + ", ..." * (len(scans) > _PAGES_NAMED)
        page.missing = f"Some pages are pictures with no text ({named}). If they are scans, run OCR on it."
    return page


def _outline(document: Any) -> dict[int, list[_Bookmark]]:
    by_page = defaultdict(list)
    for mark in document.get_toc():
        if (
            (target := mark.get_dest())
            and (at := target.get_index()) is not None
            and (title := one_line(mark.get_title()))
        ):
            _, position = target.get_view()
            # A point has x, y and zoom. A fit to the page's width has y alone.
            top = position[1] if len(position) == 3 else position[0] if len(position) == 1 else None
            by_page[at].append(_Bookmark(min(mark.level + 2, _DEEPEST_HEADING), normalize(title), top))
    return by_page


def _lines(sheet: Any) -> Iterator[Line]:
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex

    with closing(sheet.get_textpage()) as text_page:
        text, (_, bottom, right, top) = text_page.get_text_range(), sheet.get_bbox()
        done = units = 0
        for line in _LINE.finditer(text):
            # PDFium counts in UTF-16.
            units, done = units + len(text[done : line.start()].encode("utf-16-le")) // 2, line.start()
            first = FPDFText_GetCharIndexFromTextIndex(text_page, units)
            x, low, _, high = text_page.get_charbox(max(first, 0), loose=True)
            if x <= right and bottom <= high and low <= top:  # What is cropped away is not shown.
                is_in_margin = min(low - bottom, top - high) < _MARGIN * (top - bottom)
                yield Line(normalize(line[0].translate(_HYPHEN_MARKS)).rstrip(), low, high - low, is_in_margin)


def _blocks(lines: list[Line], bookmarks: list[_Bookmark], anchor: str, hyphens: Hyphens) -> Iterator[Block]:
    yield from [Anchor(anchor)] if lines else []
    done, letters = 0, [_letters(line.text) for line in lines] if bookmarks else []
    for mark in bookmarks:
        start, end = _place_of(mark, lines, letters, done)
        yield from hyphens.paragraphs(lines[done:start])
        # As it is printed, since that often has a number which the outline lacks.
        printed = one_line(" ".join(line.text for line in lines[start:end]).replace("\xad", ""))
        yield Heading(mark.level, printed or mark.title, anchor)
        done = end
    yield from hyphens.paragraphs(lines[done:])


def _place_of(mark: _Bookmark, lines: list[Line], letters: list[str], done: int) -> tuple[int, int]:
    """The lines that are its heading. If there are none, the place before the first line below it."""
    below = next((at for at in range(done, len(lines)) if not mark.top or lines[at].y <= mark.top), len(lines))
    wanted = _letters(mark.title)
    for start in [*range(below, len(lines)), *range(done, below)] if wanted else ():
        for end in range(start + 1, min(start + 3, len(lines)) + 1):
            if letters[start] and "".join(letters[start:end]) == wanted:
                return start, end
    return below, below


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text.casefold())
