"""Read DOCX, by way of HTML."""

import unicodedata

import mammoth

from kbsearch.reading.archives import checked_archive
from kbsearch.reading.html import read_fragment
from kbsearch.reading.page import Block, Heading, Page, Table
from kbsearch.reading.tables import to_table


def read_docx(data: bytes) -> Page:
    converted = mammoth.convert_to_html(
        checked_archive(data), style_map="p[style-name='Title'] => h1:fresh", convert_image=lambda image: []
    )
    page = Page([])
    for block in read_fragment(unicodedata.normalize("NFC", converted.value)):
        page.blocks.append(_adjusted(block, page))
    return page


def _adjusted(block: Block, page: Page) -> Block:
    if isinstance(block, Heading):
        return block._replace(anchor=None)  # No link leads to a bookmark in a Word file.
    if isinstance(block, Table) and not block.header:  # Few authors mark the header row as one.
        table, above = to_table(block.rows)
        page.keywords += above
        return table
    return block
