"""The query parameters of each route, and the library's arguments that they stand for."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from kbsearch.errors import InputError
from kbsearch.query.conditions import parse_conditions


class Parameters(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    def arguments(self) -> dict[str, Any]:
        return dict(self)


class Filtered(Parameters):
    filter: list[str] = []
    """What the metadata must match: `key=value`, `key!=value`, `key>=n`, or any filter as JSON."""

    def arguments(self) -> dict[str, Any]:
        in_the_library = {"q": "text", "filter": "filters", "facet": "facets"}
        return {in_the_library.get(name, name): value for name, value in self} | {
            "filters": parse_conditions(self.filter)
        }


class Listed(Filtered):
    size: int = Field(default=10, ge=0, le=100)
    """How many hits to return."""
    sort: list[str] = []
    """Sortable keys to order by. A leading dash means descending."""
    facet: list[str] = []
    """Metadata keys, `$source` or `$path`, by whose values to count the documents."""


class Typed(Filtered):
    q: str = Field(max_length=20_000)
    """What was typed."""


class BrowseParameters(Listed):
    cursor: str | None = None
    """The `cursor` of the page before."""


class SuggestParameters(Typed):
    size: int = 8
    """How many suggestions to return."""


class SearchParameters(Listed, Typed):
    offset: int = 0
    """How many hits to pass over. With `size`, it may come to 10,000."""
    prefix: bool = False
    """Whether the last word may be unfinished."""
    correct: bool = True
    """Whether to correct typos."""
    choose: list[str] = []
    """A facet's value that the reader chose, as `key=value`. It filters the hits, but not that facet's own counts."""
    sections: int = 0
    """How many of its best sections each hit lists, up to 10."""
    strict: bool = False
    """Whether to leave out partial hits."""
    per: Literal["document", "chunk"] = "document"
    """`document` gives each page's best chunk, and `chunk` gives every chunk."""
    explain: bool = False
    """Whether each hit says how its score adds up."""

    def arguments(self) -> dict[str, Any]:
        arguments, chosen = super().arguments(), {key: list[str]() for key in self.facet}
        for key, is_pair, value in (choice.partition("=") for choice in arguments.pop("choose")):
            if not is_pair:
                raise InputError(f"Bad choice {key!r}. Write choose=KEY=VALUE.")
            chosen.setdefault(key, []).append(value)
        return arguments | {"facets": chosen}


class ContextParameters(Typed):
    max_chars: int = 6000
    """The most characters of the Markdown, from 200 to 200,000."""
    mode: Literal["keyword", "hybrid", "vector"] | None = None
    """The default is hybrid if there are vectors."""


class DocumentParameters(Parameters):
    doc_id: str
    """The document's id. That of a file is its path."""
    source: str | None = None
    """Its source. It is needed only if several have that id."""
