"""Read XLSX: a section for each sheet. Hidden sheets, rows and columns are left out."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any
from xml.etree import ElementTree

import openpyxl

from kbsearch.errors import InputError
from kbsearch.reading.archives import checked_archive
from kbsearch.reading.page import Heading, Page
from kbsearch.reading.tables import to_table

# A small file can repeat one long text in every cell, or put a cell far out in each row.
MAX_CELLS = 20_000_000
MAX_CHARACTERS = 200_000_000

_LAST_COLUMN = 16_384


def read_xlsx(data: bytes) -> Page:
    # An empty first heading, since the file's name is a better title than "Sheet1".
    page, budget = Page([Heading(2, "")]), _Budget()
    with closing(openpyxl.load_workbook(checked_archive(data), read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                table, above = to_table(_visible_rows(sheet, budget))
                page.keywords += above
                page.blocks += [Heading(3, sheet.title), table] if table.header else []
    return page


class _Budget:
    def __init__(self) -> None:
        self.cells, self.characters = MAX_CELLS, MAX_CHARACTERS

    def spend(self, row: list[str]) -> list[str]:
        self.cells -= len(row) or 1
        self.characters -= sum(map(len, row))
        if min(self.cells, self.characters) < 0:
            raise InputError(f"It has over {MAX_CELLS:,} cells or {MAX_CHARACTERS:,} characters. Split or exclude it.")
        return row


def _visible_rows(sheet: Any, budget: _Budget) -> Iterator[list[str]]:
    hidden_rows, hidden_columns = _hidden_in(sheet)
    sheet.reset_dimensions()  # The stated size can be wrong, or billions of empty cells.
    for number, row in enumerate(sheet.values, 1):
        cells = budget.spend(["" if cell is None else str(cell).removesuffix(" 00:00:00") for cell in row])
        if number not in hidden_rows:
            yield [cell for at, cell in enumerate(cells, 1) if at not in hidden_columns] if hidden_columns else cells


def _hidden_in(sheet: Any) -> tuple[set[int], set[int]]:
    """The numbers of the hidden rows and columns, which openpyxl's streaming reader does not give."""
    with sheet._get_source() as source:
        if b"hidden=" not in source.read():
            return set(), set()
    rows: set[int] = set()
    columns: set[int] = set()
    number = 0
    with sheet._get_source() as source:
        for _, element in ElementTree.iterparse(source):
            is_hidden = element.get("hidden") in ("1", "true")
            if element.tag.endswith("}row"):
                number = int(element.get("r", number + 1))
                rows.update([number] * is_hidden)
                element.clear()
            elif element.tag.endswith("}col") and is_hidden:
                first, last = int(element.get("min", 1)), int(element.get("max", 1))
                columns.update(range(max(first, 1), min(last, _LAST_COLUMN) + 1))
    return rows, columns
