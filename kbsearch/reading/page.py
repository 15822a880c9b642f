"""What every reader produces."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

# Titles, headings and column headers are repeated in many chunks, so each is cut to this.
MAX_LABEL = 300


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str | None = None
    # The full names of what its section defines.
    defines: tuple[str, ...] = ()


class Resume(NamedTuple):
    """The definitions from this level down have ended, and the text goes back to the section around them."""

    level: int


class Anchor(NamedTuple):
    """The section goes on, but another link leads here, as with the next page of a PDF."""

    name: str


class Prose(NamedTuple):
    text: str
    # Whether it opens an item of a list. Its text then starts with its bullet or number.
    is_item: bool = False
    # More to find it by, such as a word that may or may not have a hyphen.
    terms: tuple[str, ...] = ()


class Code(NamedTuple):
    text: str
    language: str = ""


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    # The numbers of the rows that are one cell across the whole table.
    labels: frozenset[int] = frozenset()


Block: TypeAlias = Heading | Resume | Anchor | Prose | Code | Table


@dataclass
class Page:
    blocks: list[Block]
    title: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    keywords: list[str] = field(default_factory=list)
    # Set when the page itself asks to stay out of a search index.
    unlisted_as: str | None = None
    # A description that is searched but is no part of the text.
    summary: str = ""
    canonical_url: str | None = None
    # Whether headings with no anchor get one from the site's generator.
    is_slugged: bool = False
    # What a reader can see but could not be read, for the report.
    missing: str | None = None

    def add_below_title(self, blocks: list[Block]) -> None:
        at = int(bool(self.blocks) and isinstance(self.blocks[0], Heading) and self.blocks[0].level == 1)
        self.blocks[at:at] = blocks


def shortened(text: str) -> str:
    return text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL - 1]}…"
