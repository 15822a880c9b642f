"""What every reader produces."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str | None = None
    # The full names of what its section defines.
    defines: tuple[str, ...] = ()


class Resume(NamedTuple):
    """The definitions from this level down have ended, and the text goes back to the section around them."""

    level: int


class Prose(NamedTuple):
    text: str


class Code(NamedTuple):
    text: str


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


Block: TypeAlias = Heading | Resume | Prose | Code | Table


@dataclass
class Page:
    blocks: list[Block]
    title: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    keywords: list[str] = field(default_factory=list)
    # Set when the page itself asks to stay out of a search index.
    unlisted_as: str | None = None


def one_line(text: str) -> str:
    already_is = text.isprintable() and "  " not in text  # Most text, and much quicker to check than to redo.
    return text.strip() if already_is else " ".join(text.split())
