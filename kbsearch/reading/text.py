"""Bytes to text, and plain text to blocks."""

import re

from bs4 import UnicodeDammit

from kbsearch.errors import InputError
from kbsearch.reading.page import Page, Prose


def decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("It holds binary data, not text. Save it as UTF-8, or exclude it.")
    return text


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(text: str) -> Page:
    paragraphs = re.split(r"\n\s*\n", text)
    return Page([Prose(paragraph.strip()) for paragraph in paragraphs if paragraph.strip()])
