"""Read PowerPoint files: a section for each slide, with its notes. Hidden slides and shapes are left out."""

import io
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from kbsearch.reading.formats.office import checked_archive, lines_of_drawings, related_parts, text_of
from kbsearch.reading.grid import Cell, Grid, header_depth, to_table
from kbsearch.reading.page import Block, Heading, Page, Prose
from kbsearch.schema.forms import one_line

_TRUE = ("1", "true")
_TITLES = ("title", "ctrTitle")
# The slide's number, date and footer, and the picture of it on its notes page.
_FURNITURE = ("sldNum", "dt", "ftr", "hdr", "sldImg")


def read_pptx(data: bytes) -> Page:
    import pptx

    page = Page([])
    with checked_archive(data) as archive:
        # The library renames the slides' parts when they are first listed, and the archive has the old names.
        deck: Any = pptx.Presentation(io.BytesIO(data))
        names = {
            link.target_part: link.target_part.partname for link in deck.part.rels.values() if not link.is_external
        }
        for number, slide in enumerate(deck.slides, 1):
            root = ElementTree.fromstring(slide.part.blob)
            if root.get("show") in ("0", "false"):
                continue
            shapes = [*_shapes_in(root.find("{*}cSld/{*}spTree"))]
            title = next((shape for shape in shapes if _role_of(shape) in _TITLES), None)
            heading = "" if title is None else one_line(" ".join(map(text_of, title.iterfind(".//{*}p"))))
            page.title = page.title if page.blocks else heading
            # Office opens `deck.pptx#3` at the third slide.
            page.blocks.append(Heading(2, heading, str(number)))
            if slide.has_notes_slide:
                shapes += _shapes_in(ElementTree.fromstring(slide.notes_slide.part.blob).find("{*}cSld/{*}spTree"))
            related = related_parts(archive, names[slide.part].lstrip("/"))
            for shape in shapes:
                page.blocks += () if shape is title else _blocks_of(shape, archive, related)
            if not heading and isinstance(page.blocks[-1], Heading):
                page.blocks.pop()
    return page


def _shapes_in(group: Element | None) -> Iterator[Element]:
    """In the order in which a screen reader reads them."""
    for shape in () if group is None else group:
        name, about = shape.tag.rpartition("}")[2], shape.find("*/{*}cNvPr")
        if about is not None and about.get("hidden") in _TRUE:
            continue
        if name in ("grpSp", "AlternateContent"):
            yield from _shapes_in(shape if name == "grpSp" else shape.find("{*}Choice"))
        elif about is not None and _role_of(shape) not in _FURNITURE:
            yield shape


def _role_of(shape: Element) -> str | None:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type", "content")


def _blocks_of(shape: Element, archive: ZipFile, related: dict[str, str]) -> Iterator[Block]:
    if (table := shape.find(".//{*}tbl")) is not None:
        rows = Grid([*map(_cell, filter(_starts_here, row.iterfind("{*}tc")))] for row in table.iterfind("{*}tr")).rows
        yield to_table(rows, header_depth(rows))
    elif shape.tag.endswith("}pic"):
        alts = (one_line(about.get("descr", "")) for about in shape.iterfind("*/{*}cNvPr"))
        yield from (Prose(f"![{alt}]") for alt in alts if " " in alt or (alt and "." not in alt))
    else:
        yield from _paragraphs(shape)
        yield from map(Prose, lines_of_drawings(shape, archive, related))


def _paragraphs(shape: Element) -> Iterator[Prose]:
    counts: dict[int, int] = {}
    for paragraph in shape.iterfind("{*}txBody/{*}p"):
        if not (text := text_of(paragraph)):
            continue
        style = next(paragraph.iterfind("{*}pPr"), Element(""))
        level, numbered = min(int(style.get("lvl", 0)), 8), style.find("{*}buAutoNum")
        counts = {at: count for at, count in counts.items() if at < level + (numbered is not None)}
        marker = ""
        if numbered is not None:
            counts[level] = counts.get(level, int(numbered.get("startAt", 1)) - 1) + 1
            marker = f"{counts[level]}. "
        elif style.find("{*}buChar") is not None or (_role_of(shape) == "content" and style.find("{*}buNone") is None):
            marker = "- "
        yield Prose("   " * level + marker + text if marker else text, bool(marker))


def _starts_here(cell: Element) -> bool:
    return cell.get("hMerge") not in _TRUE and cell.get("vMerge") not in _TRUE


def _cell(cell: Element) -> Cell:
    text = one_line(" ".join(map(text_of, cell.iterfind(".//{*}p"))))
    return Cell(text, int(cell.get("gridSpan", 1)), int(cell.get("rowSpan", 1)))
