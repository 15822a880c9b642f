"""A value stays under its own header, whatever spans there are and whichever format holds them."""

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbsearch import InputError
from kbsearch.reading.grid import Cell, Grid
from tests.office_files import saved
from tests.pages import file_chunks, read


def html(rows, merges, headers):
    covered = {(r, c) for top, left, h, w in merges for r in range(top, top + h) for c in range(left, left + w)}
    spans = {(top, left): f" rowspan={h} colspan={w}" for top, left, h, w in merges}
    markup = "<table>"
    for r, row in enumerate(rows):
        tag = "th" if r < headers else "td"
        own = [(c, text) for c, text in enumerate(row) if (r, c) in spans or (r, c) not in covered]
        markup += "<tr>" + "".join(f"<{tag}{spans.get((r, c), '')}>{text}" for c, text in own)
    return markup


def word(rows, merges, headers):
    table = (document := docx.Document()).add_table(len(rows), len(rows[0]))
    for top, left, height, width in merges:
        table.cell(top, left).merge(table.cell(top + height - 1, left + width - 1))
    for r, c, text in ((r, c, text) for r, row in enumerate(rows) for c, text in enumerate(row) if text):
        table.cell(r, c).text = text
    return saved(document)


def excel(rows, merges, headers):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([text or None for text in row])
    for top, left, height, width in merges:
        book.active.merge_cells(None, top + 1, left + 1, top + height, left + width)
    return saved(book)


FORMATS = pytest.mark.parametrize(("format", "make"), [("html", html), ("docx", word), ("xlsx", excel)])


@FORMATS
def test_values_stand_under_their_own_headers(format, make):
    rows = [["Plan", "Price", ""], ["", "Month", "Year"], ["Free", "None", ""], ["Pro", "9", "90"], ["", "7", "70"]]
    merges = [(0, 0, 2, 1), (0, 1, 1, 2), (2, 1, 1, 2), (3, 0, 2, 1)]
    (chunk,) = file_chunks(make(rows, merges, 2), format)
    assert chunk.text.splitlines() == [
        "| Plan | Price / Month | Price / Year |",
        "| --- | --- | --- |",
        "| Free | None | None |",
        "| Pro | 9 | 90 |",
        "| Pro | 7 | 70 |",
    ]


@FORMATS
def test_a_label_reaches_every_chunk_of_its_rows(format, make):
    rows = [["Country", "City"], ["Europe", ""], *(["Norway" * (not at), f"town{at}"] for at in range(30))]
    chunks = file_chunks(make(rows, [(1, 0, 1, 2), (2, 0, 30, 1)], 1), format, size=200)
    assert len(chunks) > 2
    assert all(
        chunk.text.startswith("| Country | City |\n| --- | --- |\n| Europe |\n| Norway | town") for chunk in chunks
    )


@given(st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), max_size=4), max_size=5))
def test_each_cell_starts_at_the_first_free_place_of_its_row(spans):
    rows = [[Cell(f"{r}.{c}", *span) for c, span in enumerate(row)] for r, row in enumerate(spans)]
    expected = {}
    for r, row in enumerate(rows):
        at = 0
        for cell in row:
            while (r, at) in expected:
                at += 1
            places = [(r + down, at + along) for down in range(cell.rows) for along in range(cell.columns)]
            if expected.keys() & places:
                return  # Overlapping cells are an error in HTML.
            expected |= dict.fromkeys(places, cell.text)
    found = {(r, c): cell.text for r, row in enumerate(Grid(rows).rows) for c, cell in enumerate(row) if cell.text}
    assert found == {place: text for place, text in expected.items() if place[0] < len(rows)}


def test_spans_cannot_fill_the_memory():
    with pytest.raises(InputError, match="merged cells"):
        read("<table><tr>" + "<td colspan=1000 rowspan=0>wide" * 100 + "<tr>" * 50_000, "html")


def test_a_span_ends_with_its_part_of_the_table():
    markup = "<table><thead><tr><th rowspan=9>A<th>B<tfoot><tr><td>e<td>f<tbody><tr><td colspan=x>c<td>d"
    assert read(markup, "html").blocks[0][:2] == (["A", "B"], [["c", "d"], ["e", "f"]])
