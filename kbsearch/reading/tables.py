"""Read CSV and TSV as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from kbsearch.errors import InputError
from kbsearch.reading.page import Page, Table, one_line

_SEPARATORS = ",;\t|"
_ROWS_SAMPLED = 100


def read_csv(text: str) -> Page:
    table, above = to_table(split_rows(text))
    return Page([table] if table.header else [], keywords=above)


read_tsv = read_csv


def split_rows(text: str) -> list[list[str]]:
    declared = re.match(r"sep=(.)\n", text)
    text = text[declared.end() :] if declared else text
    try:
        separator = declared[1] if declared else max(_SEPARATORS, key=lambda choice: _fit(text, choice))
        return list(_reader(text, separator))
    except csv.Error as error:
        raise InputError(f"The table cannot be split into cells: {error}. Look for a stray quote.") from None


def to_table(rows: Iterable[list[str]]) -> tuple[Table, list[str]]:
    """The table without empty rows and columns, and the lines of any title above its header."""
    filled = [cells for row in rows if any(cells := [one_line(cell) for cell in row])]
    widths = [sum(map(bool, row)) for row in filled[:_ROWS_SAMPLED]]
    start = next((at for at, width in enumerate(widths) if width > max(widths) / 2), 0)
    body = filled[start:]
    used = sorted({column for row in body for column, cell in enumerate(row) if cell})
    header, *data = [[row[column] for column in used[: len(row)] if column < len(row)] for row in body] or [[]]
    return Table(header, data), [" ".join(filter(None, row)) for row in filled[:start]]


def _reader(text: str, separator: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows have the same number of cells, and that number. csv.Sniffer is misled by a title."""
    widths = Counter(len(row) for row in islice(_reader(text[:100_000], separator), _ROWS_SAMPLED) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))
