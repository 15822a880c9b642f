"""What a knowledge base records about itself, so that every client treats it alike."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from kbsearch.errors import InputError
from kbsearch.models.base import Model, first_problem
from kbsearch.models.content import Id, StoredId
from kbsearch.models.weights import MAX_PINNED_QUERIES, MAX_PINS_A_QUERY, MAX_WEIGHTS, Weight

SearchedField: TypeAlias = Literal["text", "title", "section_heading", "search_terms"]

Fusion: TypeAlias = Literal["scores", "ranks"]

DEFAULT_CHUNK_SIZE = 1500
_USUAL_FUSION_K = 3
DEFAULT_BOOSTS: Mapping[SearchedField, float] = {"text": 1.0, "title": 1.0, "section_heading": 1.0, "search_terms": 1.2}


class VectorModel(Model):
    """The model that made an index's vectors. Never an address or a credential."""

    model_config = ConfigDict(extra="allow")

    name: str
    """The model's name."""
    is_on_hub: bool
    """Whether kbsearch can load it by that name."""
    dimensions: int
    """The length of its vectors."""
    probe: str = Field(repr=False)
    """Its vector for a fixed text, by which an embedder is recognised."""
    on_elasticsearch: bool
    """Whether the vector field is Elasticsearch's kind, or OpenSearch's."""
    query_prefix: str = ""
    """What is put before each query that is embedded."""
    passage_prefix: str = ""
    """What was put before each chunk."""


class Pin(Model):
    """A page that comes first for some query. Its id alone stands for it too."""

    id: StoredId
    """The document's id."""
    source: str | None = None
    """Its source. With none, the id is pinned in every source that has it."""

    @model_validator(mode="before")
    @classmethod
    def _from_id(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping | Pin) else {"id": given}


class Settings(Model):
    """What a knowledge base was created or configured with."""

    # A setting that a newer client stored is kept as it is, so that clients can be upgraded one by one.
    model_config = ConfigDict(extra="allow")

    language: str = "english"
    """The language for stemming and stop words."""
    k1: float = Field(default=1.2, ge=0, le=10)
    """BM25's term saturation: how much a repeated word goes on counting."""
    b: float = Field(default=0.75, ge=0, le=1)
    """BM25's length normalisation: how much a long chunk is marked down."""
    boosts: dict[SearchedField, Annotated[float, Field(gt=0, le=10)]] = Field(default=dict(DEFAULT_BOOSTS))
    """The weight of each searched field."""
    synonyms: list[str] = Field(default_factory=list, max_length=10_000)
    """Rules such as `a, b`, or `a => b` for one way only."""
    stop_words: list[str] | None = None
    """Words that count only in a query of nothing else. None means the language's."""
    chunk_size: int = Field(default=DEFAULT_CHUNK_SIZE, ge=50, le=30_000)
    """The most characters in a chunk."""
    shards: int | None = Field(default=None, ge=1, le=1024)
    """Primary shards. None means the cluster's default, which serverless offerings insist on."""
    replicas: int | None = Field(default=None, ge=0, le=100)
    """Copies of each shard. None means the cluster's default."""
    vectors: VectorModel | None = None
    """The model that made the vectors, if there are any."""
    fusion: Fusion = "scores"
    """Whether hybrid search fuses the legs' scores or their ranks. Setting `fusion_k` alone chooses ranks."""
    fusion_k: float = Field(default=_USUAL_FUSION_K, ge=1, le=100)
    """How evenly fusion by ranks treats high and low ranks."""
    vector_share: float = Field(default=0.4, ge=0.05, le=0.95)
    """The vector leg's share in hybrid search."""
    sortable: list[Annotated[str, Field(pattern=r"^[^-]", max_length=100)]] = Field(default_factory=list, max_length=32)
    """The metadata keys, or `$title`, that can be sorted or weighted by."""
    weights: list[Weight] = Field(default_factory=list, max_length=MAX_WEIGHTS)
    """What raises or lowers pages in every search."""
    pins: dict[str, Annotated[list[Pin], Field(max_length=MAX_PINS_A_QUERY)]] = Field(
        default_factory=dict, max_length=MAX_PINNED_QUERIES
    )
    """For each of some queries, the pages that come first."""

    @field_validator("boosts")
    @classmethod
    def _fill_in_boosts(cls, boosts: dict[SearchedField, float]) -> dict[SearchedField, float]:
        return {**DEFAULT_BOOSTS, **boosts}

    @model_validator(mode="after")
    def _keep_chosen_ranks(self) -> "Settings":
        """The first release stored every setting, so only another `fusion_k` than the usual shows a choice."""
        if self.fusion_k != _USUAL_FUSION_K and "fusion" not in self.model_fields_set:
            vars(self)["fusion"] = "ranks"
        return self

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """Settings from values that may be wrong, or unknown to this release."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"Bad setting {first_problem(error)}.") from None

    def given(self) -> dict[str, Any]:
        """The settings that someone chose. The others follow the defaults."""
        return self.model_dump(exclude_unset=True)

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with these changes. A boost that they do not name stays as it is."""
        if unknown := changes.keys() - Settings.model_fields.keys():
            raise InputError(f"There is no setting {min(unknown)!r}. Choose from {', '.join(Options.__annotations__)}.")
        values = self.given()
        if changes.get("language", self.language) != self.language:
            values.pop("stop_words", None)
        if "fusion_k" in changes:
            values["fusion"] = "ranks"
        values |= changes
        if isinstance(values.get("boosts"), Mapping):
            values["boosts"] = {**self.boosts, **values["boosts"]}
        return Settings.of(values)


class LiveOptions(TypedDict, total=False):
    """Settings that can change on a live index."""

    boosts: Mapping[SearchedField, float]
    synonyms: list[str]
    stop_words: list[str] | None
    chunk_size: int
    fusion: Fusion
    fusion_k: float
    vector_share: float
    weights: Sequence[Mapping[str, Any]]
    pins: Mapping[str, Sequence[Id | Mapping[str, Id]]]


class Options(LiveOptions, total=False):
    """All settings. Those added here are built into the index, so changing one takes a rebuild."""

    language: str
    k1: float
    b: float
    shards: int
    replicas: int
    sortable: Sequence[str]


BUILT_IN_OPTIONS = Options.__optional_keys__ - LiveOptions.__optional_keys__
