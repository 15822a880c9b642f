"""Cut a page's blocks into chunks that follow its headings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from pydantic_core import to_json

from kbsearch.errors import InputError
from kbsearch.models.content import Chunk
from kbsearch.reading.page import MAX_LABEL, Anchor, Block, Code, Heading, Page, Prose, Resume, Table
from kbsearch.reading.pieces import pieces_of
from kbsearch.schema import metadata

# Part of every fingerprint. Raise it whenever a reader or the chunker gives other chunks for the same input.
CHUNKER_VERSION = 4
# Each chunk has a copy of its page's metadata, keywords and link. The copies may add up to this much,
# and beyond that to so many times the text.
MAX_COPIED_BYTES = 10 * 2**20
MAX_COPIED_RATIO = 20
_MAX_ANCHOR = 1000
_MAX_SUMMARY = 1000
# A top heading after more text than this opens a part of the page, and is not its title.
_MOST_BEFORE_A_TITLE = 300


@dataclass
class _Section:
    trail: list[Heading]
    blocks: list[Prose | Code | Table] = field(default_factory=list)
    # Whether it is the rest of a section that a definition broke off.
    is_resumed: bool = False
    # In place of its heading's.
    anchor: str | None = None


def chunk_page(page: Page, *, doc_id: str, url: str | None, size: int, fallback_title: str = "") -> list[Chunk]:
    """At least one chunk, so that even an empty page can be found by its title."""
    title = (page.title or _title_from(page.blocks) or fallback_title)[:MAX_LABEL]
    chunks: list[Chunk] = []
    copied = metadata.size_of(page.metadata) + len(to_json([title, page.keywords, url, doc_id]))
    room = MAX_COPIED_BYTES + copied
    for section in _sections(page.blocks):
        headings = [above.text for above in section.trail]
        heading = headings[-1] if headings else ""
        link = _link(url, section.anchor or (section.trail[-1].anchor if section.trail else None))
        defines = section.trail[-1].defines if section.trail and not section.is_resumed else ()
        for text, terms, _ in pieces_of(section.blocks, size):
            if (room := room - copied + MAX_COPIED_RATIO * (len(text) + len(heading))) < 0:
                raise _too_much(copied)
            found_by = (
                title,
                *headings,
                *defines,
                *terms,
                *page.keywords,
                "" if chunks else page.summary[:_MAX_SUMMARY],
            )
            chunks.append(
                Chunk(
                    doc_id=doc_id,
                    text=text,
                    title=title,
                    section_heading=heading,
                    search_terms=[*filter(None, dict.fromkeys(found_by))],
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
    """The top heading, if it is near the start. Or else the heading that opens the page."""
    before = 0
    for block in blocks:
        if isinstance(block, Heading) and block.level == 1:
            return block.text
        if not isinstance(block, Prose) or (before := before + len(block.text)) > _MOST_BEFORE_A_TITLE:
            break
    return blocks[0].text if blocks and isinstance(blocks[0], Heading) and blocks[0].level <= 6 else None


def _link(url: str | None, anchor: str | None) -> str | None:
    # A link that already has a fragment may be a route, which an anchor would break.
    if url and anchor and "#" not in url and len(anchor) <= _MAX_ANCHOR:
        return f"{url}#{quote(anchor, safe=':/@=+')}"
    return url


def _sections(blocks: list[Block]) -> Iterator[_Section]:
    section, is_first = _Section([]), True
    for block in blocks:
        if not isinstance(block, Heading | Resume | Anchor):
            section.blocks.append(block)
            continue
        if isinstance(block, Anchor):
            if section.blocks:
                yield section
                section, is_first = _Section(section.trail, is_resumed=True), False
            section.anchor = block.name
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
