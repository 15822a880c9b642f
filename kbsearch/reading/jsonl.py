"""Read JSON Lines: a document a row."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from kbsearch.errors import InputError
from kbsearch.models.base import first_problem
from kbsearch.models.content import Document
from kbsearch.reading.entries import Entry, Unreadable, entry_for
from kbsearch.reading.text import decode, normalize

_BLOCK_BYTES = 16 * 2**20
_ALIASES = {"id": ("id", "_id"), "text": ("text", "content", "body"), "title": ("title",), "url": ("url",)}


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. The file is read in blocks, so it can be of any size."""
    number = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            for line in normalize(decode(block)).removesuffix("\n").split("\n"):
                number += 1
                if line.strip():
                    yield number, line


def parse_row(line: str) -> dict[str, Any]:
    try:
        row = from_json(line)
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        raise InputError(f"The line is not valid JSON: {cause}. Write one object on each line.") from None
    if not isinstance(row, dict):
        raise InputError("The line is not a JSON object. Write one object on each line.")
    return row


def entries_in(path: Path, file: str) -> Iterator[Entry | Unreadable]:
    for number, line in numbered_lines(path):
        try:
            yield entry_for(_document(parse_row(line)), file)
        except InputError as error:
            yield Unreadable(f"{file}:{number}", str(error), file)


def _document(row: dict[str, Any]) -> Document:
    keys = {key.strip().lower(): key for key in row}
    fields = {}
    for field, aliases in _ALIASES.items():
        if key := next((keys[alias] for alias in aliases if alias in keys), None):
            fields[field] = row.pop(key)
    nested = row.pop(keys["metadata"]) if isinstance(row.get(keys.get("metadata", "")), dict) else {}
    try:
        return Document(**fields, metadata=row | nested)
    except ValidationError as error:
        raise InputError(f"Bad field {first_problem(error)}. A row needs an id (or _id) and a text.") from None
