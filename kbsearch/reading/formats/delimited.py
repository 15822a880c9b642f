"""Read CSV and TSV as spreadsheets and people save them."""

import csv
import io
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from kbsearch.errors import InputError
from kbsearch.processes import PerProcess
from kbsearch.reading.grid import Cell, sheet_table
from kbsearch.reading.page import Page
from kbsearch.schema.forms import one_line

_SEPARATORS = ",;\t|"
_ROWS_SAMPLED = 100
_ONE_LIMIT_FOR_ALL_THREADS = PerProcess(threading.Lock)


def read_table(text: str) -> Page:
    title, table = sheet_table([Cell(one_line(cell)) for cell in row] for row in split_rows(text))
    return Page([table] if table.header else [], keywords=title)


def split_rows(text: str) -> list[list[str]]:
    declared = re.match(r"sep=(.)\n", text)
    text = text[declared.end() :] if declared else text
    with _cells_as_long_as(text):
        separator = declared[1] if declared else max(_SEPARATORS, key=lambda choice: _fit(text, choice))
        return _split(text, separator) if '"' in text else [*_reader(text, separator)]


def _split(text: str, separator: str) -> list[list[str]]:
    """Spreadsheets quote cells, but many programs that write TSV do not. There, a quote is just a character."""
    try:
        quoted = [*_reader(text, separator, strict=True)]
    except csv.Error as error:
        quoted, is_unclosed = None, "end of data" in str(error)
    if quoted is not None and separator != "\t":
        return quoted
    literal = [*_reader(text, separator, quoting=csv.QUOTE_NONE)]
    is_even = len({len(row) for row in literal if len(row) > 1}) == 1
    if quoted is not None:
        swallowed_rows = any("\t" in cell and "\n" in cell for row in quoted for cell in row)
        return literal if is_even and swallowed_rows else quoted
    if is_even or separator == "\t":
        return literal
    if is_unclosed:
        raise InputError("A cell opens with a quote that is never closed. Close it, or double it inside quotes.")
    return [*_reader(text, separator)]


def _reader(text: str, separator: str, **options: Any) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, **options)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows have the same number of cells, and that number. csv.Sniffer is misled by a title."""
    widths = Counter(len(row) for row in islice(_reader(text[:100_000], separator), _ROWS_SAMPLED) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


@contextmanager
def _cells_as_long_as(text: str) -> Iterator[None]:
    """The csv module's limit is shared with the app, so it is put back."""
    with _ONE_LIMIT_FOR_ALL_THREADS.get():
        before = csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
        try:
            yield
        finally:
            csv.field_size_limit(before)
