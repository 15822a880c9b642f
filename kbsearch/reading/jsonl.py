"""Read JSON Lines: a document a row."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json

from kbsearch.errors import InputError
from kbsearch.models.base import first_problem
from kbsearch.models.content import Document
from kbsearch.reading.entries import Entry, Unreadable, entry_for, terms_of
from kbsearch.reading.text import decode, normalize

_BLOCK_BYTES = 16 * 2**20
_SURROGATE = re.compile("[\udc80-\udcff]")
_ALIASES = {"id": ("id", "_id"), "text": ("text", "content", "body"), "title": ("title",), "url": ("url",)}


class Line(NamedTuple):
    number: int
    text: str
    # Whether it had bytes that are not UTF-8, which the text has lost.
    is_damaged: bool = False


def lines_in(path: Path) -> Iterator[Line]:
    """The lines that are not blank. The file is read in blocks, so it can be of any size."""
    from bs4.dammit import EncodingDetector  # Slow to import, and most folders have no such file.

    with path.open("rb") as file:
        _, marked_as = EncodingDetector.strip_byte_order_mark(file.read(4))
    errors = "surrogateescape" if marked_as in (None, "utf-8") else "replace"
    with path.open(encoding=marked_as or "utf-8", errors=errors) as text:
        start = 1
        while block := text.readlines(_BLOCK_BYTES):
            yield from (line for line in _decoded(block, start) if line.text.strip())
            start += len(block)


def _decoded(block: list[str], start: int) -> Iterator[Line]:
    """Bytes that are not UTF-8 arrive as lone surrogates. Whatever they are, they affect no other line."""
    beyond_ascii = {at: line for at, line in enumerate(block) if not line.isascii()}
    bad = {at: line.encode(errors="surrogateescape") for at, line in beyond_ascii.items() if _SURROGATE.search(line)}
    # If no row shows the file to be UTF-8, it was saved in another encoding. One such row among many is damage.
    if bad and len(bad) == len(beyond_ascii) and (len(bad) > 1 or sum(not line.isspace() for line in block) == 1):
        for at, line in zip(bad, decode(b"".join(bad.values())).split("\n"), strict=False):
            block[at] = line
        bad = {}
    for at, line in enumerate(block):
        yield Line(start + at, normalize(bad[at].decode(errors="replace") if at in bad else line), at in bad)


def parse_row(line: Line) -> dict[str, Any]:
    if line.is_damaged:
        raise InputError("The line has bytes that are not UTF-8. Mend it, or save the file as UTF-8.")
    try:
        row = from_json(line.text)
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        raise InputError(f"The line is not valid JSON: {cause}. Write one object on each line.") from None
    if not isinstance(row, dict):
        raise InputError("The line is not a JSON object. Write one object on each line.")
    return row


def entries_in(path: Path, file: str) -> Iterator[Entry | Unreadable]:
    for line in lines_in(path):
        try:
            yield entry_for(_document(_fields(parse_row(line))), file)
        except InputError as error:
            yield _unreadable(line, str(error), file)


def _fields(row: dict[str, Any]) -> dict[str, Any]:
    keys = {key.strip().lower(): key for key in row}
    fields = {}
    for field, aliases in _ALIASES.items():
        if key := next((keys[alias] for alias in aliases if alias in keys), None):
            fields[field] = row.pop(key)
    nested = row.pop(keys["metadata"]) if isinstance(row.get(keys.get("metadata", "")), dict) else {}
    return fields | {"metadata": row | nested}


def _document(fields: dict[str, Any]) -> Document:
    try:
        return Document(**fields)
    except ValidationError as error:
        raise InputError(f"Bad field {first_problem(error)}. A row needs an id (or _id) and a text.") from None


def _unreadable(line: Line, reason: str, file: str) -> Unreadable:
    """With the row's id and metadata if those can be read, since it may have been made private."""
    place = f"{file}:{line.number}"
    with suppress(InputError):
        fields = _fields(parse_row(line._replace(is_damaged=False)))
        if isinstance(doc_id := fields.get("id"), str | int):
            return Unreadable(str(doc_id), reason, file, terms_of([fields["metadata"]]), shown_as=place)
    return Unreadable(place, reason, file)
