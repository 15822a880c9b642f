"""What a knowledge base records about itself, so that every client treats it alike."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from pydantic import ConfigDict, Field, ValidationError, field_validator

from kbsearch.errors import InputError
from kbsearch.models.base import Model, first_problem

SearchedField: TypeAlias = Literal["text", "title", "section_heading", "search_terms"]

DEFAULT_CHUNK_SIZE = 1500
DEFAULT_BOOSTS: Mapping[SearchedField, float] = {"text": 1.0, "title": 1.0, "section_heading": 1.0, "search_terms": 1.2}


class VectorModel(Model):
    """The model that made an index's vectors. Never an address or a credential."""

    model_config = ConfigDict(extra="allow")

    name: str
    is_on_hub: bool
    dimensions: int
    # Its vector for a fixed text, by which an embedder is recognised.
    probe: str = Field(repr=False)
    on_elasticsearch: bool


class Settings(Model):
    # A setting that a newer client stored is kept as it is, so that clients can be upgraded one by one.
    model_config = ConfigDict(extra="allow")

    language: str = "english"
    k1: float = Field(default=1.2, ge=0, le=10)
    b: float = Field(default=0.75, ge=0, le=1)
    boosts: dict[SearchedField, Annotated[float, Field(gt=0, le=10)]] = Field(default=dict(DEFAULT_BOOSTS))
    synonyms: list[str] = Field(default_factory=list, max_length=10_000)
    stop_words: list[str] | None = None
    chunk_size: int = Field(default=DEFAULT_CHUNK_SIZE, ge=50, le=30_000)
    # The cluster's own defaults apply unless these are set. Serverless offerings refuse them.
    shards: int | None = Field(default=None, ge=1, le=1024)
    replicas: int | None = Field(default=None, ge=0, le=100)
    vectors: VectorModel | None = None
    fusion_k: float = Field(default=3, ge=1, le=100)
    vector_share: float = Field(default=0.4, ge=0.05, le=0.95)

    @field_validator("boosts")
    @classmethod
    def _fill_in_boosts(cls, boosts: dict[SearchedField, float]) -> dict[SearchedField, float]:
        return {**DEFAULT_BOOSTS, **boosts}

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
    fusion_k: float
    vector_share: float


class Options(LiveOptions, total=False):
    """All settings. Those added here are built into the index, so changing one takes a rebuild."""

    language: str
    k1: float
    b: float
    shards: int
    replicas: int
