"""Write a section's blocks as Markdown, in pieces that each fit a chunk and make sense alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbsearch.reading.page import MAX_LABEL, Code, Prose, Table

# A code block or table row is kept whole up to this many characters.
MAX_UNSPLIT = 30_000
# A longer row across a table is a note on the row above it, and no label of those below.
_LONGEST_GROUP_LABEL = 100
_BREAKS = ("\n", ". ", "。", "; ", ", ", " ")


class Piece(NamedTuple):
    text: str
    # More to find it by, such as the headers of its columns.
    terms: Sequence[str] = ()
    is_item: bool = False


def pieces_of(blocks: Iterable[Prose | Code | Table], size: int) -> Iterator[Piece]:
    """At least one, even if there is no text."""
    texts: list[str] = []
    terms: list[str] = []
    used, follows_an_item, indent = 0, False, 0
    for text, own_terms, is_item in _written(blocks, size):
        if texts and used + len(text) > size:
            yield Piece("".join(texts), terms)
            texts, terms, used = [], [], 0
        if texts:
            texts.append("\n" if is_item and follows_an_item else "\n\n")
        # A piece that began deep in a list would read as indented code, so it is moved to the margin.
        if indent or not texts:
            own_indent = len(text) - len(text.lstrip(" "))
            text = text[(indent := min(indent, own_indent) if texts else own_indent) :]
        texts.append(text)
        terms += own_terms
        used, follows_an_item = used + len(text) + 2, is_item
    yield Piece("".join(texts), terms)


def _written(blocks: Iterable[Prose | Code | Table], size: int) -> Iterator[tuple[str, Sequence[str], bool]]:
    for block in blocks:
        if isinstance(block, Table):
            yield from _table_pieces(block, size)
        elif isinstance(block, Code):
            yield from (Piece(_fenced(part, block.language)) for part in _split(block.text, MAX_UNSPLIT))
        elif len(block.text) <= size:
            yield block.text, block.terms, block.is_item
        else:
            yield from (Piece(part, block.terms, block.is_item) for part in _split(block.text, size) if part)


def _fenced(code: str, language: str) -> str:
    fence = max(re.findall("`{3,}", code), key=len) + "`" if "```" in code else "```"
    return f"{fence}{language}\n{code}\n{fence}"


def _table_pieces(table: Table, size: int) -> Iterator[Piece]:
    """Each repeats the header, and the label of the group of rows in which it starts."""
    header = [_row(table.header), _row(["---"] * len(table.header))] if table.header else []
    header_size = sum(len(line) + 1 for line in header)
    # Rows get at least as much room as the header, or a wide table would be mostly repeats.
    room = max(size - header_size, header_size)
    columns = [column[:MAX_LABEL] for column in table.header]
    lines: list[str] = []
    label: list[str] = []
    used = 0
    for at, row in enumerate(table.rows):
        text = _row(row)
        if is_label := at in table.labels:
            label = [text] if len(text) <= _LONGEST_GROUP_LABEL else []
        for part in _split(text, MAX_UNSPLIT):
            if used and used + len(part) > room:
                yield Piece("\n".join(header + lines), columns)
                lines = [] if is_label else [*label]
                used = sum(map(len, lines))
            lines.append(part)
            used += len(part) + 2
    yield Piece("\n".join(header + lines), columns)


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
