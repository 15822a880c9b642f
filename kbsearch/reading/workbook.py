"""Read XLSX: a section for each visible sheet."""

from contextlib import closing

import openpyxl

from kbsearch.reading.archives import checked_archive
from kbsearch.reading.page import Heading, Page
from kbsearch.reading.tables import to_table


def read_xlsx(data: bytes) -> Page:
    # An empty first heading, since the file's name is a better title than "Sheet1".
    page = Page([Heading(2, "")])
    with closing(openpyxl.load_workbook(checked_archive(data), read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # The stated size can be wrong, or billions of empty cells.
                table, above = to_table([_text(cell) for cell in row] for row in sheet.values)
                page.keywords += above
                page.blocks += [Heading(3, sheet.title), table] if table.header else []
    return page


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).removesuffix(" 00:00:00")
