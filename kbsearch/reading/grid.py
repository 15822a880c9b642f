"""Lay out a table whose cells span rows and columns, so that each value stands under its own header."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from kbsearch.errors import InputError
from kbsearch.reading.page import MAX_LABEL, Table, shortened

# A few bytes can span millions of places. The copies may add up to this many characters, and so many times the text.
MAX_COPIED = 2_000_000
MAX_COPIED_RATIO = 50
_DEEPEST_HEADER = 5


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    # Whether this place only continues the cell to its left.
    is_continued: bool = False


class Grid:
    """A spanned cell's text stands in each place that it covers."""

    def __init__(self, rows: Iterable[Sequence[Cell]]) -> None:
        """As in HTML, a row lists only the cells that start in it."""
        self._room = MAX_COPIED
        # By column, the cell that reaches down into it, and the first row past that cell.
        self._reaching: dict[int, tuple[Cell, int]] = {}
        self.rows = [self._laid_out(at, cells) for at, cells in enumerate(rows)]

    def _laid_out(self, at: int, cells: Sequence[Cell]) -> list[Cell]:
        places: list[Cell] = []
        for cell in cells:
            while len(places) in self._reaching:
                places.append(self._copy(self._reaching[len(places)][0]))
            self._room += MAX_COPIED_RATIO * (len(cell.text) + 1)
            start = len(places)
            places += [cell, *(self._copy(cell._replace(is_continued=True)) for _ in range(cell.columns - 1))]
            if cell.rows > 1:
                self._reaching |= {column: (places[column], at + cell.rows) for column in range(start, len(places))}
        if self._reaching:
            rest = range(len(places), max(self._reaching) + 1)
            places += [self._copy(self._reaching.get(column, (Cell(""),))[0]) for column in rest]
            self._reaching = {column: reach for column, reach in self._reaching.items() if reach[1] > at + 1}
        return places

    def _copy(self, cell: Cell) -> Cell:
        self._room -= min(len(cell.text), MAX_LABEL) + 3
        if self._room < 0:
            raise InputError("Its merged cells cover far more places than it has text. Unmerge the empty ones.")
        return cell if len(cell.text) <= MAX_LABEL else cell._replace(text=shortened(cell.text))


def to_table(rows: Sequence[Sequence[Cell]], header_rows: int) -> Table:
    """From the rows of a grid. A row that is one wide cell is a label, or a note, and is not spread."""
    width = max(map(len, rows), default=0)
    header: list[Sequence[Cell]] = []
    body: list[list[str]] = []
    labels = set()
    for at, row in enumerate(rows):
        if is_banner(row, width):
            labels.add(len(body))
            body.append([row[0].text])
        elif at < header_rows:
            header.append(row)
        elif any(texts := [cell.text for cell in row]):
            body.append(texts)
    columns = zip_longest(*([cell.text for cell in row] for row in header))
    names = [" / ".join(dict.fromkeys(filter(None, column))) for column in columns]
    # Markdown drops the cells that have no header.
    return Table(names + [""] * (width - len(names)) if any(names) else [], body, frozenset(labels))


def is_banner(row: Sequence[Cell], width: int) -> bool:
    return width > 1 and len(row) == width and bool(row[0].text) and all(cell.is_continued for cell in row[1:])


def header_depth(rows: Sequence[Sequence[Cell]]) -> int:
    """For a table that marks no header. Its first row is one, and so is a row that divides a wide cell above it."""
    width = max(map(len, rows), default=0)
    depth = next((at for at, row in enumerate(rows) if not is_banner(row, width)), 0) + 1
    while depth < min(len(rows) - 1, _DEEPEST_HEADER) and _divides(rows[depth - 1], rows[depth]):
        depth += 1
    return depth


def _divides(above: Sequence[Cell], row: Sequence[Cell]) -> bool:
    parts = [cell for wide, cell in zip(above, row, strict=False) if wide.text and cell.columns < wide.columns]
    # Under a first column with no subdivision, a header row repeats it or is empty. A row of data has its own text.
    has_data = any(cell.text not in ("", own.text) for own, cell in zip(above, row, strict=False) if own.columns == 1)
    return bool(parts) and all(cell.text for cell in parts) and not has_data


def split_title(rows: Sequence[Sequence[Cell]]) -> tuple[list[str], Sequence[Sequence[Cell]]]:
    """The lines of any title above a spreadsheet's header, and the rows from that header on."""
    widths = [sum(bool(cell.text) for cell in row) for row in rows[:100]]
    widest = max(widths, default=0)
    is_title = [filled <= widest / 2 or _is_one_cell(row) for row, filled in zip(rows, widths, strict=False)]
    start = is_title.index(False) if False in is_title else 0
    # A cell over only some of the columns groups them, and so is part of the header.
    if start and (above := rows[start - 1]) and not above[0].text and _divides(above, rows[start]):
        start -= 1
    return [" ".join(dict.fromkeys(cell.text for cell in row if cell.text)) for row in rows[:start]], rows[start:]


def _is_one_cell(row: Sequence[Cell]) -> bool:
    filled = [cell for cell in row if cell.text]
    return len(filled) > 1 and all(cell.is_continued for cell in filled[1:])


def without_empty(rows: Iterable[Sequence[Cell]]) -> list[list[Cell]]:
    """Without the rows and the columns that hold no text."""
    filled = [row for row in rows if any(cell.text for cell in row)]
    used = sorted({column for row in filled for column, cell in enumerate(row) if cell.text and not cell.is_continued})
    return [[row[column] for column in used[: len(row)] if column < len(row)] for row in filled]


def sheet_table(rows: Iterable[Sequence[Cell]]) -> tuple[list[str], Table]:
    """A spreadsheet's rows as the lines of their title, and a table."""
    title, body = split_title(without_empty(rows))
    body = without_empty(body) if title else body
    return title, to_table(body, header_depth(body))
