"""Read XLSX: a section for each visible sheet."""

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from kbsearch.reading.archives import checked_archive
from kbsearch.reading.page import Heading, Page
from kbsearch.reading.tables import to_table


def read_xlsx(data: bytes) -> Page:
    workbook = CalamineWorkbook.from_filelike(checked_archive(data))
    # The file's name is a better title than "Sheet1".
    page = Page([Heading(2, "")])
    for sheet in workbook.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            rows = workbook.get_sheet_by_name(sheet.name).to_python()
            table, above = to_table([_text(cell) for cell in row] for row in rows)
            page.keywords += above
            page.blocks += [Heading(3, sheet.name), table] if table.header else []
    return page


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
