"""Cut a page's blocks into chunks that follow its headings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeAlias
from urllib.parse import quote

from pydantic_core import to_json

from kbsearch.errors import InputError
from kbsearch.models.content import Chunk
from kbsearch.reading.page import Block, Code, Heading, Page, Prose, Resume, Table
from kbsearch.schema import metadata

# Part of every fingerprint. Raise it whenever a reader or the chunker gives other chunks for the same input.
CHUNKER_VERSION = 3
# A code block or table row is kept whole up to this many characters.
MAX_UNSPLIT = 30_000
# Titles, headings and column headers are repeated in many chunks, so each is cut to this.
MAX_LABEL = 300
# Each chunk has a copy of its page's metadata, keywords and link. The copies may add up to this much,
# and beyond that to so many times the text.
MAX_COPIED_BYTES = 10 * 2**20
MAX_COPIED_RATIO = 20
_MAX_ANCHOR = 1000

# Some text, and the column headers that it stands under.
_Piece: TypeAlias = tuple[str, Sequence[str]]

_BREAKS = ("\n", ". ", "。", "; ", ", ", " ")


@dataclass
class _Section:
    trail: list[Heading]
    blocks: list[Prose | Code | Table] = field(default_factory=list)
    # Whether it is the rest of a section that a definition broke off.
    is_resumed: bool = False


def chunk_page(page: Page, *, doc_id: str, url: str | None, size: int, fallback_title: str = "") -> list[Chunk]:
    """At least one chunk, so that even an empty page can be found by its title."""
    title = (page.title or _title_from(page.blocks) or fallback_title)[:MAX_LABEL]
    chunks = []
    copied = metadata.size_of(page.metadata) + len(to_json([title, page.keywords, url, doc_id]))
    room = MAX_COPIED_BYTES + copied
    for section in _sections(page.blocks):
        headings = [above.text for above in section.trail]
        heading = headings[-1] if headings else ""
        link = _link(url, section.trail[-1].anchor if section.trail else None)
        defines = section.trail[-1].defines if section.trail and not section.is_resumed else ()
        for text, columns in _pack(_pieces(section.blocks, size), size, "\n\n"):
            if (room := room - copied + MAX_COPIED_RATIO * (len(text) + len(heading))) < 0:
                raise _too_much(copied)
            chunks.append(
                Chunk(
                    doc_id=doc_id,
                    text=text,
                    title=title,
                    section_heading=heading,
                    search_terms=[*filter(None, dict.fromkeys((title, *headings, *defines, *columns, *page.keywords)))],
                    headings=[*filter(None, headings)],
                    defines=[*defines],
                    url=link,
                    metadata=page.metadata,
                )
            )
            defines = ()
    return chunks


def require_room_for_metadata(chunks: Sequence[Chunk]) -> None:
    """For chunks whose metadata has changed since they were cut."""
    copied = metadata.size_of(chunks[0].metadata)
    if copied * (len(chunks) - 1) > MAX_COPIED_BYTES + MAX_COPIED_RATIO * sum(len(chunk.text) for chunk in chunks):
        raise _too_much(copied)


def _too_much(copied: int) -> InputError:
    return InputError(
        f"Its metadata and keywords take {copied:,} bytes, which is too much to store with each of its "
        "many chunks. Keep long values, such as its HTML, out of the metadata."
    )


def _title_from(blocks: list[Block]) -> str | None:
    """The first top heading, or else the one that opens the page."""
    top = (block for block in blocks if isinstance(block, Heading) and block.level == 1)
    return next(
        (block.text for block in chain(top, blocks[:1]) if isinstance(block, Heading) and block.level <= 6), None
    )


def _link(url: str | None, anchor: str | None) -> str | None:
    # A link that already has a fragment may be a route, which an anchor would break.
    if url and anchor and "#" not in url and len(anchor) <= _MAX_ANCHOR:
        return f"{url}#{quote(anchor, safe=':/@=')}"
    return url


def _sections(blocks: list[Block]) -> Iterator[_Section]:
    section, is_first = _Section([]), True
    for block in blocks:
        if not isinstance(block, Heading | Resume):
            section.blocks.append(block)
            continue
        parents = [heading for heading in section.trail if heading.level < block.level]
        is_left = len(parents) < len(section.trail)
        # A heading with only subsections lives on in their search terms, unless it defines something.
        if section.blocks or (section.trail and not section.is_resumed and (is_left or section.trail[-1].defines)):
            yield section
            is_first = False
        if isinstance(block, Resume):
            section = _Section(parents, is_resumed=True)
            continue
        section = _Section([*parents, block])
        if len(block.text) > MAX_LABEL:
            section.trail[-1] = block._replace(text=block.text[:MAX_LABEL])
            section.blocks.append(Prose(block.text))
    if section.blocks or not section.is_resumed or is_first:
        yield section


def _pieces(blocks: Iterable[Prose | Code | Table], size: int) -> Iterator[_Piece]:
    for block in blocks:
        if isinstance(block, Table):
            yield from _table_pieces(block, size)
        elif len(block.text) <= size:
            yield block.text, ()
        else:
            yield from ((part, ()) for part in _split(block.text, MAX_UNSPLIT if isinstance(block, Code) else size))


def _table_pieces(table: Table, size: int) -> Iterator[_Piece]:
    header = [_row(table.header), _row(["---"] * len(table.header))] if table.header else []
    header_size = sum(len(line) + 1 for line in header)
    # Rows get at least as much room as the header, or a wide table would be mostly repeats.
    room = max(size - header_size, header_size)
    columns = [column[:MAX_LABEL] for column in table.header]
    rows = ((part, ()) for row in table.rows for part in _split(_row(row), MAX_UNSPLIT))
    for text, _ in _pack(rows, room, "\n"):
        yield "\n".join([*header, text] if text else header), columns


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join([cell.replace("|", "\\|") for cell in cells]) + " |"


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


def _pack(pieces: Iterable[_Piece], size: int, separator: str) -> Iterator[_Piece]:
    texts: list[str] = []
    columns: list[str] = []
    used = 0
    for text, own_columns in pieces:
        if texts and used + len(text) > size:
            yield separator.join(texts), columns
            texts, columns, used = [], [], 0
        texts.append(text)
        columns += own_columns
        used += len(text) + 2
    yield separator.join(texts), columns
