"""Find knowledge bases, and tell our indices from all others."""

from dataclasses import dataclass
from functools import cached_property

from kbsearch.engine.calls import call
from kbsearch.engine.refusals import error_for, error_type
from kbsearch.engine.steps import Flow, Json, Request
from kbsearch.errors import ConflictError, ForeignIndexError, NotFoundError
from kbsearch.models.settings import Pin, Settings
from kbsearch.query.vocabulary import Vocabulary
from kbsearch.schema import formats, names
from kbsearch.schema.labels import Label


@dataclass(frozen=True)
class Index:
    """A knowledge base as found. Requests go to `name`, which is usually an alias of `concrete`."""

    name: str
    concrete: str
    format: int
    settings: Settings

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.settings)

    @cached_property
    def pins(self) -> dict[str, list[Pin]]:
        """By their query, in the form in which titles are compared."""
        return {Label.TITLE.term_for(query): pins for query, pins in self.settings.pins.items()}


def find(name: str) -> Flow[Index | None]:
    """Most operations begin here, so a cluster that is not there is reported without much waiting."""
    return index_among((yield from mappings_of(name, patient=False)), name)


def index_among(found: dict[str, Json], name: str) -> Index | None:
    """`found` has the `_meta` of each index that the name stands for."""
    if not found:
        return None
    concrete, meta = next(iter(found.items()))
    if len(found) > 1 or "kbsearch" not in meta:
        raise ForeignIndexError(
            f"{name!r} is an index or alias that kbsearch did not make, so it is left alone. Choose another name."
        )
    return described_by(meta, name, concrete)


def described_by(meta: Json, name: str, concrete: str) -> Index:
    """The index whose mapping has this `_meta`."""
    if (format := meta["kbsearch"]["format"]) > formats.FORMAT:
        raise ConflictError(
            f"{name!r} has index format {format}, and this kbsearch reads up to {formats.FORMAT}. Upgrade kbsearch."
        )
    return Index(name, concrete, format, Settings.of(meta["kbsearch"]["settings"]))


def require(name: str) -> Flow[Index]:
    index = yield from find(name)
    if index is None:
        raise NotFoundError(
            f"There is no knowledge base named {name!r}. "
            f"See them with `kbsearch list`, or make it with `kbsearch ingest {name} PATH`."
        )
    return index


def mappings_of(pattern: str, *, patient: bool = True) -> Flow[dict[str, Json]]:
    """The `_meta` of each index that a name or pattern stands for."""
    request = Request("GET", f"/{pattern}/_mapping", params={"ignore_unavailable": "true"})
    reply = yield from call(request, allow=[404], patient=patient)
    if error_type(reply.body) == "index_not_found_exception":
        return {}
    if reply.status == 404 or not all(isinstance(found, dict) and "mappings" in found for found in reply.body.values()):
        raise error_for(reply)
    return {index: found["mappings"].get("_meta", {}) for index, found in reply.body.items()}


def ping() -> Flow[None]:
    """A login with rights on its indices alone is refused here, and Amazon's serverless offering has no such page."""
    yield from call(Request("GET", "/"), allow=[403, 404], patient=False)


def list_names() -> Flow[list[str]]:
    marks = Request("GET", "/*/_mapping", params={"filter_path": "*.mappings._meta.kbsearch.format"})
    ours = yield from call(marks, patient=False)
    aliased = yield from call(Request("GET", "/*/_alias"), patient=False)
    found: set[str] = set()
    for index in ours.body:
        aliases = set(aliased.body.get(index, {}).get("aliases", ()))
        owner = names.owner_of(index)
        found |= aliases & {owner} if owner else aliases or {index}
    return sorted(found)


def own_indices(name: str) -> Flow[dict[str, Json]]:
    """Every index that kbsearch made for this knowledge base, live or not, with its `_meta`."""
    found = yield from mappings_of(names.side_index(name, "*"))
    return {
        index: meta
        for index, meta in found.items()
        if names.owner_of(index) == name and meta.keys() & {"kbsearch", "kbsearch_state"}
    }
