"""What gets indexed."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from kbsearch.models.base import Model

DocumentId = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) is int else value), Field(min_length=1)
]


class Document(Model):
    """A page that kbsearch splits into chunks."""

    id: DocumentId
    text: str
    title: str | None = None
    url: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    format: Literal["markdown", "html", "text"] = "markdown"


class Chunk(Model):
    """A piece of a document, indexed as it is.

    The title and the section heading always count as `search_terms`, listed or not.
    """

    doc_id: DocumentId
    text: str
    title: str = ""
    section_heading: str = ""
    search_terms: list[str] = Field(default_factory=list)
    # The headings that it stands under, from the page's top one down to its own.
    headings: list[str] = Field(default_factory=list)
    # The full names of what it defines, such as os.path.join. A search for one, or for `path.join`, finds it first.
    defines: list[str] = Field(default_factory=list)
    url: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
