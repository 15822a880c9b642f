"""What openpyxl's streaming reader does not tell of a sheet: what is hidden or merged, and where each table starts."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple
from xml.etree import ElementTree

from kbsearch.reading.grid import Cell, Grid

_EMPTY = Cell("")
_LAST_COLUMN = 16_384
_UNCALCULATED = re.compile(rb'<c(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_TITLE_ROWS = 3
_MOST_TABLES_ABREAST = 20


class Row(NamedTuple):
    texts: list[str]
    # Whether each of its filled cells is.
    is_text: bool
    is_bold: bool


class Layout:
    def __init__(self, sheet: bytes) -> None:
        """Rows and columns are counted from 0."""
        self.has_uncalculated_formulas = b"</f>" in sheet and _UNCALCULATED.search(sheet) is not None
        self._hidden_rows: set[int] = set()
        self._hidden_columns: set[int] = set()
        # By first row and first column: how many columns and rows.
        self._merges: dict[int, dict[int, tuple[int, int]]] = defaultdict(dict)
        if b"hidden=" in sheet or b"mergeCell" in sheet:
            self._scan(sheet)

    def visible(self, given: Iterable[Row]) -> Iterator[tuple[Row, list[Cell]]]:
        """Each row that is shown, with its places."""
        rows = [*given]
        places = Grid(self._starting_cells(rows)).rows if self._merges else map(_unmerged, rows)
        for number, (row, cells) in enumerate(zip(rows, places, strict=True)):
            if number not in self._hidden_rows:
                hidden = self._hidden_columns
                yield row, [cell for at, cell in enumerate(cells) if at not in hidden] if hidden else cells

    def _starting_cells(self, rows: list[Row]) -> Iterator[list[Cell]]:
        width = max((len(row.texts) for row in rows), default=0)
        # By column, the first row that no merged cell covers.
        free_from: dict[int, int] = defaultdict(int)
        for number, row in enumerate(rows):
            cells, merges = [], self._merges.get(number, {})
            for at, text in enumerate(row.texts):
                if free_from[at] <= number:
                    columns, height = merges.get(at, (1, 1)) if text else (1, 1)
                    cells.append(Cell(text, columns := min(columns, width - at), height))
                    free_from |= dict.fromkeys(range(at, at + columns), number + height)
            yield cells

    def _scan(self, sheet: bytes) -> None:
        from openpyxl.utils import range_boundaries

        number = 0
        for _, element in ElementTree.iterparse(io.BytesIO(sheet)):
            is_hidden = element.get("hidden") in ("1", "true")
            if element.tag.endswith("}row"):
                number = int(element.get("r", number + 1))
                self._hidden_rows.update([number - 1] * is_hidden)
                element.clear()
            elif element.tag.endswith("}col") and is_hidden:
                first, last = int(element.get("min", 1)), int(element.get("max", 1))
                self._hidden_columns.update(range(max(first, 1) - 1, min(last, _LAST_COLUMN)))
            elif element.tag.endswith("}mergeCell") and all(edges := range_boundaries(element.get("ref", ""))):
                left, top, right, bottom = edges
                self._merges[top - 1][left - 1] = (max(right - left + 1, 1), bottom - top + 1)


def _unmerged(row: Row) -> list[Cell]:
    return [Cell(text) if text else _EMPTY for text in row.texts]


def split_tables(rows: Iterable[tuple[Row, list[Cell]]]) -> Iterator[list[list[Cell]]]:
    """An empty row may be a gap inside a table, so a new table starts only where a header follows one."""
    table: list[list[Cell]] = []
    used: set[int] = set()
    has_header = False
    for is_filled, group in groupby(rows, key=lambda row: bool(_filled(row[1]))):
        if is_filled:
            block = [*group]
            if has_header and _opens_a_table(block, used):
                yield from _side_by_side(table)
                table, used, has_header = [], set(), False
            table += [cells for _, cells in block]
            used.update(*(_filled(cells) for _, cells in block))
            # Until a row has two cells, all may be the title of a table that is still to come.
            has_header = has_header or any(len(_filled(cells)) > 1 for _, cells in block)
    yield from _side_by_side(table)


def _side_by_side(rows: list[list[Cell]]) -> Iterator[list[list[Cell]]]:
    """An empty column parts two tables if they start in different rows. Otherwise one header serves both."""
    first_rows: dict[int, int] = {}
    for number, cells in enumerate(rows):
        first_rows |= {at: number for at, cell in enumerate(cells) if cell.text and at not in first_rows}
    runs = [
        [at for _, at in run] for _, run in groupby(enumerate(sorted(first_rows)), key=lambda pair: pair[1] - pair[0])
    ]
    wide = [(run[0], min(first_rows[at] for at in run)) for run in runs if len(run) > 1]
    cuts = [column for (_, top), (column, own_top) in pairwise(wide) if own_top != top][:_MOST_TABLES_ABREAST]
    for start, end in pairwise([0, *cuts, _LAST_COLUMN]):
        yield [cells[start:end] for cells in rows] if cuts else rows


def _opens_a_table(block: list[tuple[Row, list[Cell]]], used: set[int]) -> bool:
    at = next((at for at, (_, cells) in enumerate(block[:_TITLE_ROWS]) if len(_filled(cells)) > 1), len(block))
    if at + 1 >= len(block):
        return False
    (header, cells), (first, _) = block[at : at + 2]
    stands_out = (header.is_bold and not first.is_bold) or not first.is_text
    return header.is_text and (stands_out or not _filled(cells) <= used)


def _filled(cells: list[Cell]) -> set[int]:
    return {at for at, cell in enumerate(cells) if cell.text and not cell.is_continued}
