"""Read an HTML table."""

import re

from selectolax.lexbor import LexborNode

from kbsearch.reading.grid import Cell, Grid, header_depth, is_banner, to_table
from kbsearch.reading.page import Block, Prose, Table
from kbsearch.schema.forms import one_line

# HTML's own limits. A rowspan of 0 reaches to the end.
_WIDEST, _TALLEST = 1000, 65534
_SPANS = "[colspan], [rowspan]"


def read_table(table: LexborNode, *, has_header: bool = False) -> list[Block]:
    """With `has_header`, the first row is one even if it is not marked."""
    captions: list[Block] = []
    rows: list[list[Cell]] = []
    header_rows, has_spans = 0, table.css_first(_SPANS) is not None
    for part in sorted(table.iter(), key=lambda part: {"thead": 0, "tfoot": 2}.get(part.tag or "", 1)):
        if part.tag == "caption":
            captions.append(Prose(one_line(part.text())))
            continue
        nodes = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in part.iter()]
        cells = [[_spanning(node) if has_spans else Cell(one_line(node.text())) for node in row] for row in nodes]
        # A cell spans only the rows of its own part.
        for row, own in zip(Grid(cells).rows if has_spans else cells, nodes, strict=True):
            if any(cell.text for cell in row):
                is_next = header_rows == len(rows)
                header_rows += is_next and (part.tag == "thead" or _is_header(own, row, rows))
                rows.append(row)
    if has_header or any(not is_banner(row, len(row)) for row in rows[:header_rows]):
        header_rows = max(header_rows, header_depth(rows) if has_spans or not header_rows else 0)
    found = to_table(rows, header_rows if header_rows < len(rows) or len(rows) < 3 else 1)
    return [*captions, found] if found != Table([], []) else captions


def _is_header(nodes: list[LexborNode], row: list[Cell], above: list[list[Cell]]) -> bool:
    """A header may have an empty corner. A wide cell below it labels the rows that follow."""
    if above and is_banner(row, len(above[-1])):
        return False
    return all(node.tag == "th" or (not at and not node.text().strip()) for at, node in enumerate(nodes))


def _spanning(node: LexborNode) -> Cell:
    columns, rows = (re.match(r"\s*(\d{1,9})", node.attributes.get(name) or "") for name in ("colspan", "rowspan"))
    return Cell(
        one_line(node.text()),
        min(int(columns[1]) or 1, _WIDEST) if columns else 1,
        int(rows[1]) or _TALLEST if rows else 1,
    )
