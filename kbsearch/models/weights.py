"""The rules by which an operator raises or lowers pages, whatever the query."""

from typing import Annotated, Any, TypeAlias

from pydantic import Discriminator, Field, Tag

from kbsearch.models.base import Model

MAX_WEIGHTS = 20
MAX_PINNED_QUERIES = 1000
MAX_PINS_A_QUERY = 20


class ByFilter(Model):
    filter: dict[str, Any] = Field(min_length=1)
    """The pages that it applies to."""
    factor: float = Field(ge=0.01, le=100)
    """What their scores are multiplied by. Below 1, it lowers them."""


class ByRecency(Model):
    recency: str
    """A sortable key that holds a date."""
    factor: float = Field(default=2, gt=1, le=100)
    """What the score of a page of today is multiplied by."""
    half_life_days: float = Field(default=180, gt=0, le=36_500)
    """The age at which a page has lost half of that gain."""


class ByNumber(Model):
    number: str
    """A sortable key that holds a number, such as a count of views."""
    factor: float = Field(default=2, gt=1, le=100)
    """What the score is multiplied by at `full_at` and above. Below that, the gain follows the number's logarithm."""
    full_at: float = Field(default=10_000, ge=1, le=1e30)
    """The number that earns the whole factor."""


def _kind_of(weight: Any) -> str | None:
    keys = vars(weight) if isinstance(weight, Model) else weight
    return next((kind for kind in ("filter", "recency", "number") if isinstance(keys, dict) and kind in keys), None)


Weight: TypeAlias = Annotated[
    Annotated[ByFilter, Tag("filter")] | Annotated[ByRecency, Tag("recency")] | Annotated[ByNumber, Tag("number")],
    Discriminator(
        _kind_of,
        custom_error_type="weight",
        custom_error_message="A weight is a dict with one of the keys filter, recency and number",
    ),
]
