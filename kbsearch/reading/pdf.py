"""Read PDF: a section for each page, so that links can name it."""

import threading
from contextlib import closing

import pypdfium2

from kbsearch.errors import InputError
from kbsearch.processes import PerProcess
from kbsearch.reading.page import Heading, Page, one_line
from kbsearch.reading.text import normalize, read_text

_PDFIUM_IS_NOT_THREAD_SAFE = PerProcess(threading.Lock)
# What PDFium leaves where a word was hyphenated at the end of a line.
_SOFT_BREAKS = dict.fromkeys((0x02, 0xFFFE))


def read_pdf(data: bytes) -> Page:
    with _PDFIUM_IS_NOT_THREAD_SAFE.get(), closing(pypdfium2.PdfDocument(data)) as document:
        page = Page([], title=one_line(document.get_metadata_value("Title")))
        for number, sheet in enumerate(document, 1):
            with closing(sheet):
                text = sheet.get_textpage().get_text_bounded()
            if blocks := read_text(normalize(text.translate(_SOFT_BREAKS))).blocks:
                page.blocks += [Heading(2, "", f"page={number}"), *blocks]
    if not page.blocks:
        raise InputError("The PDF has no text; it may be a scan. Run OCR on it, or exclude it.")
    return page
