"""Read Excel files: a section for each sheet. Hidden sheets, rows and columns are left out."""

import io
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from kbsearch.errors import InputError
from kbsearch.reading.formats.office import checked_archive, lines_of_drawings, paragraphs_in, related_parts
from kbsearch.reading.formats.xlsx_layout import Layout, Row, split_tables
from kbsearch.reading.formats.xlsx_numbers import as_shown
from kbsearch.reading.grid import sheet_table
from kbsearch.reading.page import Block, Heading, Page, Prose

# A small file can repeat one long text in every cell, or put a cell far out in each row.
MAX_CELLS = 20_000_000
MAX_CHARACTERS = 200_000_000


def read_xlsx(data: bytes) -> Page:
    import openpyxl

    # An empty first heading, since the file's name is a better title than "Sheet1".
    page, budget, uncalculated = Page([Heading(2, "")]), _Budget(), []
    with (
        checked_archive(data) as archive,
        closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as workbook,
    ):
        for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
            layout, blocks = Layout(archive.read(sheet._worksheet_path)), list[Block]()
            for title, table in map(sheet_table, split_tables(layout.visible(_rows(sheet, budget)))):
                # As in CSV, a title above the sheet's header leaves its text the same.
                if blocks:
                    blocks += map(Prose, title)
                else:
                    page.keywords += title
                blocks += [table] if table.header else []
            blocks += map(Prose, _lines_drawn_on(sheet._worksheet_path, archive))
            page.blocks += [Heading(3, sheet.title), *blocks] if blocks else []
            uncalculated += [sheet.title] * layout.has_uncalculated_formulas
    if uncalculated:
        page.missing = f"Formulas in {', '.join(uncalculated)} have no saved results. Open and save it in Excel."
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


def _rows(sheet: Any, budget: _Budget) -> Iterator[Row]:
    from openpyxl.cell.read_only import ReadOnlyCell

    @cache
    def style(number: int) -> tuple[str, bool]:
        cell = ReadOnlyCell(sheet, 0, 0, None, style_id=number)
        try:
            return cell.number_format, bool(cell.font.b)
        except IndexError:  # Some programs write no styles.
            return "General", False

    sheet.reset_dimensions()  # The stated size can be wrong, or billions of empty cells.
    for cells in sheet.rows:
        texts = ["" if cell.value is None else as_shown(cell.value, style(cell._style_id)[0]) for cell in cells]
        filled = [cell for cell, text in zip(cells, budget.spend(texts), strict=True) if text]
        is_text = all(isinstance(cell.value, str) for cell in filled)
        yield Row(texts, is_text, is_bold=all(style(cell._style_id)[1] for cell in filled))


def _lines_drawn_on(sheet: str, archive: ZipFile) -> Iterator[str]:
    """The text of its text boxes, shapes and charts."""
    for part in (part for part in related_parts(archive, sheet).values() if "/drawings/" in part):
        related = related_parts(archive, part)
        for shape in ElementTree.fromstring(archive.read(part)):
            if not any(about.get("hidden") in ("1", "true") for about in shape.iterfind(".//{*}cNvPr")):
                yield from paragraphs_in(shape)
                yield from lines_of_drawings(shape, archive, related)
