"""What `context` returns."""

from pydantic import ConfigDict, Field, computed_field

from kbsearch.models.base import Model
from kbsearch.models.results import Link


class Passage(Model):
    """Neighbouring chunks of one document, in reading order."""

    doc_id: str
    """The document's id."""
    source: str
    """The source that the document belongs to."""
    title: str
    """The document's title."""
    headings: list[str]
    """The headings that its start stands under."""
    url: Link
    """The link to the section of its best chunk."""
    text: str
    """Markdown. A section that begins inside it has its heading."""
    positions: list[int]
    """The places of its chunks in the document."""

    def __str__(self) -> str:
        trail = " > ".join(filter(None, dict.fromkeys([self.title or self.doc_id, *self.headings])))
        return "\n".join(" ".join(line.split()) for line in (trail, self.url) if line) + f"\n\n{self.text}"


class Context(Model):
    """The passages for a prompt. `str()` of it is numbered Markdown."""

    model_config = ConfigDict(extra="ignore")  # So that its own JSON, with markdown, reads back.

    passages: list[Passage] = Field(default_factory=list)
    """The best first. The first is cited as [1]."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def markdown(self) -> str:
        """Each passage under its number, its title, its headings and its link."""
        return "\n\n".join(f"[{number}] {passage}" for number, passage in enumerate(self.passages, 1))

    def __str__(self) -> str:
        return self.markdown
