"""Cut a page's blocks into chunks that follow its headings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from kbsearch.models.content import Chunk
from kbsearch.reading.page import Block, Code, Heading, Page, Prose, Table

# Part of every fingerprint. Raise it whenever a reader or the chunker gives other chunks for the same input.
CHUNKER_VERSION = 1
# A code block or table row is kept whole up to this many characters.
MAX_UNSPLIT = 30_000
# Titles, headings and column headers are repeated in many chunks, so each is cut to this.
MAX_LABEL = 300

_BREAKS = ("\n", ". ", "。", "; ", ", ", " ")


class _Piece(NamedTuple):
    text: str
    columns: Sequence[str] = ()


@dataclass
class _Section:
    trail: list[Heading]
    blocks: list[Prose | Code | Table] = field(default_factory=list)


def chunk_page(page: Page, *, doc_id: str, url: str | None, size: int, fallback_title: str = "") -> list[Chunk]:
    """At least one chunk, so that even an empty page can be found by its title."""
    title = (page.title or _title_from(page.blocks) or fallback_title)[:MAX_LABEL]
    chunks = []
    for section in _sections(page.blocks):
        headings = [heading.text for heading in section.trail]
        anchor = section.trail[-1].anchor if section.trail else None
        for pieces in _pack(_pieces(section.blocks, size), size):
            columns = (column[:MAX_LABEL] for piece in pieces for column in piece.columns)
            chunks.append(
                Chunk(
                    doc_id=doc_id,
                    text="\n\n".join(piece.text for piece in pieces),
                    title=title,
                    section_heading=headings[-1] if headings else "",
                    search_terms=[*filter(None, dict.fromkeys((title, *headings, *columns, *page.keywords)))],
                    url=_link(url, anchor),
                    metadata=page.metadata,
                )
            )
    return chunks


def _title_from(blocks: list[Block]) -> str | None:
    headings = (b for at, b in enumerate(blocks) if isinstance(b, Heading) and (b.level == 1 or at == 0))
    return min(headings, key=lambda heading: heading.level, default=Heading(1, "")).text


def _link(url: str | None, anchor: str | None) -> str | None:
    # A link that already has a fragment may be a route, which an anchor would break.
    return f"{url}#{quote(anchor, safe=':/@=')}" if url and anchor and "#" not in url else url


def _sections(blocks: list[Block]) -> Iterator[_Section]:
    section = _Section([])
    for block in blocks:
        if not isinstance(block, Heading):
            section.blocks.append(block)
            continue
        parents = [heading for heading in section.trail if heading.level < block.level]
        # A heading with only subsections lives on in their search terms.
        if section.blocks or len(parents) < len(section.trail):
            yield section
        section = _Section([*parents, block._replace(text=block.text[:MAX_LABEL])])
        if len(block.text) > MAX_LABEL:
            section.blocks.append(Prose(block.text))
    yield section


def _pieces(blocks: Iterable[Prose | Code | Table], size: int) -> Iterator[_Piece]:
    for block in blocks:
        if isinstance(block, Table):
            yield from _table_pieces(block, size)
        else:
            yield from map(_Piece, _split(block.text, MAX_UNSPLIT if isinstance(block, Code) else size))


def _table_pieces(table: Table, size: int) -> Iterator[_Piece]:
    header = [_row(table.header), _row(["---"] * len(table.header))] if table.header else []
    header_size = sum(len(line) + 1 for line in header)
    # Rows get at least as much room as the header, or a wide table would be mostly repeats.
    room = max(size - header_size, header_size)
    rows = (_Piece(part) for row in table.rows for part in _split(_row(row), MAX_UNSPLIT))
    for group in _pack(rows, room):
        yield _Piece("\n".join(header + [row.text for row in group]), table.header)


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _split(text: str, size: int) -> Iterator[str]:
    """Cut at the strongest break in the second half of each stretch."""
    start = 0
    while len(text) - start > size:
        limit = start + size
        cuts = (at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, limit - size // 2, limit)) >= 0)
        end = next(cuts, limit)
        yield text[start:end].rstrip()
        start = end
    yield text[start:]


def _pack(pieces: Iterable[_Piece], size: int) -> Iterator[list[_Piece]]:
    group: list[_Piece] = []
    used = 0
    for piece in pieces:
        if group and used + len(piece.text) > size:
            yield group
            group, used = [], 0
        group.append(piece)
        used += len(piece.text) + 2
    yield group
