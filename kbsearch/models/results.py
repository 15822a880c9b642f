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


class Hit(Model):
    model_config = ConfigDict(extra="ignore")  # So that its own JSON, with snippet_html, reads back.

    doc_id: str
    source: str
    title: str
    section_heading: str
    text: str
    url: Link
    metadata: dict[str, Any]
    score: float
    partial: bool
    snippet: str
    # Start and end of each match in `snippet`, in characters.
    highlights: list[tuple[int, int]]
    # Its place in each leg, from 1, or None if that leg did not find it.
    keyword_rank: int | None = None
    vector_rank: int | None = None
    explanation: list[ScorePart] | None = None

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
