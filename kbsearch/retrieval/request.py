"""What a caller asks of a search or a listing, checked before anything is sent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from kbsearch.errors import InputError
from kbsearch.models.results import Mode
from kbsearch.query.dsl import Query, all_of
from kbsearch.query.filters import filter_clauses
from kbsearch.query.terms import require_text
from kbsearch.retrieval.counting import MAX_FACETS
from kbsearch.retrieval.loading import MAX_SECTIONS
from kbsearch.retrieval.ordering import Sort
from kbsearch.retrieval.reranking import RERANKED, Reranker
from kbsearch.schema.values import as_list, as_text

# Keys, or for each key the values that the reader has chosen.
Facets: TypeAlias = Sequence[str] | Mapping[str, Iterable[Any]]

MAX_DEPTH = 10_000
MAX_BROWSED = 1000
_MOST_HITS_WITH_SECTIONS = 100


@dataclass(frozen=True)
class SearchRequest:
    text: str
    size: int = 10
    offset: int = 0
    strict: bool = False
    per: Literal["document", "chunk"] = "document"
    facets: Facets = ()
    explain: bool = False
    mode: Mode | None = None
    prefix: bool = False
    sections: int = 0
    sort: Sort | None = None
    correct: bool = True
    rerank: Reranker | None = None
    # For each facet that has chosen values, the filter for them.
    choices: dict[str, Query] = field(init=False)

    @property
    def depth(self) -> int:
        return self.offset + self.size

    @property
    def ranked_depth(self) -> int:
        return max(self.depth, RERANKED if self.rerank else 0)

    @property
    def per_document(self) -> bool:
        return self.per == "document"

    @property
    def wants_full_hits(self) -> bool:
        """Sorted by date, a page that shares one word with a long question would come first."""
        return self.strict or bool(self.sort)

    def __post_init__(self) -> None:
        require_text(self.text)
        if not all(isinstance(number, int) for number in (self.size, self.offset, self.sections)):
            raise InputError("size, offset and sections must be whole numbers.")
        if self.size < 0 or self.offset < 0 or self.depth > MAX_DEPTH:
            raise InputError(
                f"size and offset must not be negative, nor add up to over {MAX_DEPTH:,}. "
                "To reach deeper hits, narrow the query or add a filter."
            )
        if self.per not in ("document", "chunk"):
            raise InputError(f"Unknown per={self.per!r}. Use 'document' or 'chunk'.")
        if self.mode not in (None, *get_args(Mode)):
            raise InputError(f"Unknown mode={self.mode!r}. Use 'keyword', 'hybrid' or 'vector'.")
        if self.sort and self.mode not in (None, "keyword"):
            raise InputError("Only keyword search can be sorted, since by meaning every page matches a little.")
        if self.rerank is not None and (self.sort or not callable(self.rerank)):
            raise InputError("rerank must be a function from a query and texts to scores, and cannot go with sort.")
        chosen = (
            {key: as_list(() if values is None else values) for key, values in self.facets.items()}
            if isinstance(self.facets, Mapping)
            else {}
        )
        object.__setattr__(self, "facets", _facet_keys([*chosen] if isinstance(self.facets, Mapping) else self.facets))
        object.__setattr__(self, "choices", {key: all_of(filter_clauses({key: v})) for key, v in chosen.items() if v})
        if not 0 <= self.sections <= MAX_SECTIONS:
            raise InputError(f"sections must be from 0 to {MAX_SECTIONS}.")
        if self.sections and (not self.per_document or self.size > _MOST_HITS_WITH_SECTIONS):
            raise InputError(f"sections go with one hit a document, and a size of up to {_MOST_HITS_WITH_SECTIONS}.")


@dataclass(frozen=True)
class BrowseRequest:
    size: int
    sort: Sort | None
    facets: Sequence[str]
    cursor: str | None

    def __post_init__(self) -> None:
        if not isinstance(self.size, int) or not 0 <= self.size <= MAX_BROWSED:
            raise InputError(f"size must be from 0 to {MAX_BROWSED:,}. Follow the cursor for more.")
        object.__setattr__(self, "facets", _facet_keys(self.facets))


def _facet_keys(facets: Sequence[str]) -> list[str]:
    if isinstance(facets, str):
        raise InputError(f"facets must be a list of metadata keys. Write facets=[{facets!r}].")
    if len(keys := [as_text(key) for key in as_list(facets or (), MAX_FACETS)]) > MAX_FACETS:
        raise InputError(f"facets must be a list of at most {MAX_FACETS} metadata keys.")
    return keys
