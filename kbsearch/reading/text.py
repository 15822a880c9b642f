"""Bytes to text."""

import unicodedata

from kbsearch.errors import InputError


def decode(data: bytes) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        # Taking a few damaged bytes for another encoding would garble every other letter beyond ASCII.
        text = data.decode(errors="replace")
        if len(text) - len(text.encode("ascii", "ignore")) < 3 * text.count("\ufffd"):
            from bs4 import UnicodeDammit  # Slow to import, and seldom needed.

            text = UnicodeDammit(data).unicode_markup or ""
    if "\0" in text:
        raise InputError("It holds binary data, not text. Save it as UTF-8, or exclude it.")
    return text


def normalize(text: str) -> str:
    """One kind of line end, composed accents, and no byte-order mark."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def text_in(data: bytes) -> str:
    return normalize(decode(data))
