"""Read plain text."""

import re

from kbsearch.reading.page import Page, Prose


def read_text(text: str) -> Page:
    paragraphs = re.split(r"\n\s*\n", text)
    return Page([Prose(paragraph.strip()) for paragraph in paragraphs if paragraph.strip()])
