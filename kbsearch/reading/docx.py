"""Read DOCX, by way of HTML."""

import io
import unicodedata
from xml.etree import ElementTree
from zipfile import ZipFile

import mammoth

from kbsearch.reading.archives import checked_archive
from kbsearch.reading.html import read_fragment
from kbsearch.reading.page import Block, Heading, Page, Table
from kbsearch.reading.tables import to_table

_STYLES = "word/styles.xml"


def read_docx(data: bytes) -> Page:
    converted = mammoth.convert_to_html(
        _with_lean_styles(checked_archive(data)),
        style_map="p[style-name='Title'] => h1:fresh",
        convert_image=lambda image: [],
    )
    page = Page([])
    for block in read_fragment(unicodedata.normalize("NFC", converted.value)):
        page.blocks.append(_adjusted(block, page))
    return page


def _with_lean_styles(original: io.BytesIO) -> io.BytesIO:
    """Styles for tables, and those not yet in use, never change the text. Reading them can take most of the time."""
    lean = io.BytesIO()
    with ZipFile(original) as source, ZipFile(lean, "w") as target:
        for name in dict.fromkeys(source.namelist()):
            part = b"" if name.startswith("word/media/") else source.read(name)
            if name == _STYLES:
                styles = ElementTree.fromstring(part)
                kind = styles.tag.removesuffix("styles") + "type"
                styles[:] = [style for style in styles.iterfind("{*}style") if style.get(kind) != "table"]
                part = ElementTree.tostring(styles)
            target.writestr(name, part)
    return lean


def _adjusted(block: Block, page: Page) -> Block:
    if isinstance(block, Heading):
        return block._replace(anchor=None)  # No link leads to a bookmark in a Word file.
    if isinstance(block, Table) and not block.header:  # Few authors mark the header row as one.
        table, above = to_table(block.rows)
        page.keywords += above
        return table
    return block
