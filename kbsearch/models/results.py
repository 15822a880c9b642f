"""What searching returns."""

import html
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, ConfigDict, Field, computed_field

from kbsearch.models.base import Model

Mode: TypeAlias = Literal["keyword", "hybrid", "vector"]

# Browsers pass over control characters and spaces when they read a scheme.
_IGNORED_IN_LINKS = dict.fromkeys(range(0x21))
_RUNS_CODE = re.compile(r"(?:javascript|vbscript|data):", re.IGNORECASE)


def _unless_it_runs_code(url: str | None) -> str | None:
    return None if url and _RUNS_CODE.match(url.translate(_IGNORED_IN_LINKS)) else url


# It comes from a document, and apps put it in their pages.
Link: TypeAlias = Annotated[str | None, AfterValidator(_unless_it_runs_code)]


class ScorePart(Model):
    """One line of a hit's score. A bonus has a description in `term` and no field."""

    term: str
    contribution: float
    field: str | None = None
    frequency: float | None = None
    idf: float | None = None


class Section(Model):
    """The chunk of a section that matches best. Each highlight is the start and end of a match, in characters."""

    model_config = ConfigDict(extra="ignore")  # So that its own JSON, with snippet_html, reads back.

    section_heading: str
    # The headings that it stands under, from the page's top one down to its own.
    headings: list[str] = Field(default_factory=list)
    # The chunk's place in its document, from 0.
    position: int = 0
    text: str
    url: Link
    snippet: str
    # In `snippet`, and in `section_heading`.
    highlights: list[tuple[int, int]]
    heading_highlights: list[tuple[int, int]] = Field(default_factory=list)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def snippet_html(self) -> str:
        """The snippet, escaped, with `<mark>` around each match."""
        return "".join(
            f"<mark>{html.escape(text)}</mark>" if is_match else html.escape(text)
            for text, is_match in self.snippet_parts()
        )

    def snippet_parts(self) -> Iterator[tuple[str, bool]]:
        """The snippet in order, each part with whether it is a match."""
        done = 0
        for start, end in self.highlights:
            yield self.snippet[done:start], False
            yield self.snippet[start:end], True
            done = end
        yield self.snippet[done:], False


class Hit(Section):
    """A document by its best section or, with `per="chunk"`, one chunk."""

    doc_id: str
    source: str
    title: str
    title_highlights: list[tuple[int, int]] = Field(default_factory=list)
    metadata: dict[str, Any] = Field(default_factory=dict)
    score: float
    partial: bool
    # Its place in each leg, from 1, or None if that leg did not find it.
    keyword_rank: int | None = None
    vector_rank: int | None = None
    # With `sections=`: the document's best sections, this one first.
    sections: list[Section] = Field(default_factory=list)
    explanation: list[ScorePart] | None = None


class SearchResults(Model):
    hits: list[Hit] = Field(default_factory=list)
    mode: Mode = "keyword"
    total: int = 0
    # Whether `total` and the facet counts are estimates.
    approximate: bool = False
    corrections: dict[str, str] = Field(default_factory=dict)
    missing_terms: list[str] = Field(default_factory=list)
    facets: dict[str, dict[str, int]] = Field(default_factory=dict)


class Suggestion(Model):
    """A title or heading that completes what was typed."""

    text: str
    title: str
    doc_id: str
    source: str
    url: Link
