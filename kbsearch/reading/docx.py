"""Read DOCX, by way of HTML."""

import io
import unicodedata
from xml.etree import ElementTree
from zipfile import ZipFile

import mammoth

from kbsearch.reading.archives import checked_archive
from kbsearch.reading.docx_hidden import hidden_styles, remove_hidden_runs
from kbsearch.reading.html import read_fragment
from kbsearch.reading.page import Block, Heading, Page, Table
from kbsearch.reading.tables import to_table

_STYLES = "word/styles.xml"


def read_docx(data: bytes) -> Page:
    converted = mammoth.convert_to_html(
        _only_what_is_read(checked_archive(data)),
        style_map="p[style-name='Title'] => h1:fresh",
        convert_image=lambda image: [],
    )
    page = Page([])
    for block in read_fragment(unicodedata.normalize("NFC", converted.value)).blocks:
        page.blocks.append(_adjusted(block, page))
    return page


def _only_what_is_read(original: io.BytesIO) -> io.BytesIO:
    """The file without its pictures and its hidden text."""
    lean = io.BytesIO()
    with ZipFile(original) as source, ZipFile(lean, "w") as target:
        names = dict.fromkeys(source.namelist())
        styles = ElementTree.fromstring(source.read(_STYLES) if _STYLES in names else "<styles/>")
        hidden = hidden_styles(styles)
        for name in names:
            part = b"" if name.startswith("word/media/") else source.read(name)
            if name == _STYLES:
                # Styles for tables, and those not yet in use, never change the text and can take most of the time.
                kind = styles.tag.removesuffix("styles") + "type"
                styles[:] = [style for style in styles.iterfind("{*}style") if style.get(kind) != "table"]
                part = ElementTree.tostring(styles)
            elif name.endswith(".xml") and b"wordprocessingml" in part and (hidden or b"vanish" in part):
                remove_hidden_runs(root := ElementTree.fromstring(part), hidden)
                part = ElementTree.tostring(root)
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
