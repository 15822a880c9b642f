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


def unless_it_runs_code(url: str | None) -> str | None:
    return None if url and _RUNS_CODE.match(url.translate(_IGNORED_IN_LINKS)) else url


# It comes from a document, and apps put it in their pages.
Link: TypeAlias = Annotated[str | None, AfterValidator(unless_it_runs_code)]


class ScorePart(Model):
    """One line of a hit's explanation."""

    term: str
    """The term that matched, or else what the line is for."""
    contribution: float
    """What it adds to the score. A weight that lowers the page takes away."""
    field: str | None = None
    """Where the term matched."""
    frequency: float | None = None
    """How often the term stands there."""
    idf: float | None = None
    """How rare the term is in the index. A view does not give it."""
    factor: float | None = None
    """For a weight, what it multiplied by."""
    typed: str | None = None
    """The words of the query that `term` stands for, since that is often only a stem."""


class Section(Model):
    """The chunk of a section that matches best."""

    model_config = ConfigDict(extra="ignore")  # So that its own JSON, with snippet_html, reads back.

    section_heading: str
    """The nearest heading above it."""
    headings: list[str] = Field(default_factory=list)
    """The headings that it stands under, from the page's top one down to its own."""
    position: int = 0
    """The chunk's place in its document, from 0."""
    text: str
    """The whole chunk."""
    url: Link
    """The link to its section. It is None if there is none, or if it would run code."""
    snippet: str
    """The part of the text that matches best, as one line of plain text."""
    highlights: list[tuple[int, int]]
    """The start and end of each match in `snippet`, in characters."""
    heading_highlights: list[tuple[int, int]] = Field(default_factory=list)
    """The same for `section_heading`."""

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
    """The document's id. That of a file is its path."""
    source: str
    """The source that the document belongs to."""
    title: str
    """The document's title."""
    title_highlights: list[tuple[int, int]] = Field(default_factory=list)
    """The start and end of each match in `title`, in characters."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """The document's metadata."""
    score: float
    """How well it matches. Scores compare only within one search."""
    partial: bool
    """Whether it has fewer of the terms than the rule asks for."""
    pinned: bool = False
    """Whether it comes first because it is pinned to this query."""
    keyword_rank: int | None = None
    """Its place by keyword, from 1, or None if it was not found that way."""
    vector_rank: int | None = None
    """Its place by meaning, from 1, or None if it was not found that way."""
    rerank_score: float | None = None
    """With `rerank=`, that function's score. It sets the order, and `score` stays as it was."""
    sections: list[Section] = Field(default_factory=list)
    """With `sections=`, the document's best sections, this one first."""
    explanation: list[ScorePart] | None = None
    """With `explain=True`, the parts that add up to its score."""


class SearchResults(Model):
    """One page of hits, and what is known of them all."""

    hits: list[Hit] = Field(default_factory=list)
    """The best first, unless they were sorted."""
    mode: Mode = "keyword"
    """How they were found."""
    total: int = 0
    """How many documents match, or how many chunks with `per="chunk"`."""
    approximate: bool = False
    """Whether `total` and the facet counts are estimates."""
    corrections: dict[str, str] = Field(default_factory=dict)
    """For each mistyped word, the word that was searched for."""
    missing_terms: list[str] = Field(default_factory=list)
    """The terms that are found nowhere."""
    facets: dict[str, dict[str, int]] = Field(default_factory=dict)
    """For each key that was asked for, its commonest values and how many documents have each."""
    cursor: str | None = None
    """From `browse`: what to give it for the next page, or None on the last."""
    took_ms: float = 0
    """How long the call took in this process, with every round trip."""

    def __eq__(self, other: object) -> bool:
        """The same results are equal, however long each took."""
        return isinstance(other, SearchResults) and {**vars(self), "took_ms": 0} == {**vars(other), "took_ms": 0}


class Suggestion(Model):
    """A title or heading that completes what was typed."""

    text: str
    """The title or heading."""
    title: str
    """The title of its document."""
    doc_id: str
    """The id of its document."""
    source: str
    """The source of its document."""
    url: Link
    """The link to it."""
