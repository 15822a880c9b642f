"""What gets indexed."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias
from uuid import UUID

from pydantic import BeforeValidator, Field, StrictInt

from kbsearch.models.base import Model

# It is stored as text, so 17 and "17" are the same id.
Id: TypeAlias = str | int | UUID

StoredId = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if type(value) is int or isinstance(value, UUID) else value),
    Field(min_length=1),
]


class Document(Model):
    """A page that kbsearch splits into chunks."""

    id: StoredId
    """Unique within its source. An integer or a UUID is stored as its text."""
    text: str
    """The body, in the given `format`."""
    title: str | None = None
    """If there is none, the text's own title is used."""
    url: str | None = None
    """Where readers open it. Each hit adds its section's anchor."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """What filters, facets, sorting and weights see. Nothing in the text can change it."""
    format: Literal["markdown", "html", "text"] = "markdown"
    """How the text is written."""
    version: Annotated[StrictInt, Field(gt=-(2**63), lt=2**63)] | Annotated[datetime, Field(strict=True)] | None = None
    """A number or a time that grows with each change. A write with an older one never undoes a newer."""

    if TYPE_CHECKING:  # More is accepted than is stored.

        def __init__(
            self,
            *,
            id: Id,
            text: str,
            title: str | None = None,
            url: str | None = None,
            metadata: Mapping[str, Any] = ...,
            format: Literal["markdown", "html", "text"] = "markdown",
            version: int | datetime | None = None,
        ) -> None: ...


class Chunk(Model):
    """A piece of a document, indexed as it is."""

    doc_id: StoredId
    """The id of its document."""
    text: str
    """What is searched, and returned with a hit."""
    title: str = ""
    """The title of its document."""
    section_heading: str = ""
    """The nearest heading above it."""
    search_terms: list[str] = Field(default_factory=list)
    """More words to find it by. The title and the section heading always count, listed or not."""
    headings: list[str] = Field(default_factory=list)
    """The headings that it stands under, from the page's top one down to its own."""
    defines: list[str] = Field(default_factory=list)
    """The full names of what it defines, such as os.path.join. A search for one, or for `path.join`, finds it first."""
    url: str | None = None
    """Where readers open it."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """What filters, facets, sorting and weights see."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            doc_id: Id,
            text: str,
            title: str = "",
            section_heading: str = "",
            search_terms: list[str] = ...,
            headings: list[str] = ...,
            defines: list[str] = ...,
            url: str | None = None,
            metadata: Mapping[str, Any] = ...,
        ) -> None: ...
