"""Find, create, describe and drop knowledge bases. Nothing here touches an index that is not ours."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kbsearch.embedding.vectorizer import Embedder, Vectorizer, is_same_model
from kbsearch.engine import knn
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call, error_for, error_reason, error_type, search
from kbsearch.engine.identity import identify
from kbsearch.engine.steps import Flow, Json, Request, T, compute
from kbsearch.errors import ConflictError, EngineError, ForeignIndexError, InputError, NotFoundError, UnavailableError
from kbsearch.models.reports import Info
from kbsearch.models.settings import LiveOptions, Settings
from kbsearch.query.vocabulary import Vocabulary
from kbsearch.schema import names
from kbsearch.schema.languages import language_named, usual_stop_words
from kbsearch.schema.template import FORMAT, meta_for, read_mapping, template_for

_MAX_SOURCES_LISTED = 1000
_SETTINGS_SECONDS = 1.0


@dataclass(frozen=True)
class Index:
    """A knowledge base as found. Requests go to `name`, which is usually an alias of `concrete`."""

    name: str
    concrete: str
    settings: Settings

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.settings)


class Handle:
    """Spares each read a look-up, while soon noticing settings that another client changed."""

    def __init__(self, name: str, embedder: Embedder | None = None) -> None:
        self.name = names.check_name(name)
        self.vectorizer = Vectorizer(embedder)
        self._index: Index | None = None
        self._fresh_until = 0.0

    def index(self) -> Flow[Index]:
        index = self._index
        if index is None or time.monotonic() > self._fresh_until:
            found = yield from require(self.name)
            index = index if index is not None and index == found else found  # Keeps its vocabulary.
            self._index, self._fresh_until = index, time.monotonic() + _SETTINGS_SECONDS
        return index

    def reading(self, read: Callable[[Index], Flow[T]]) -> Flow[T]:
        """A read that fails because another client has just swapped the index is done again."""
        index = yield from self.index()
        try:
            return (yield from read(index))
        except (EngineError, InputError) as error:
            if isinstance(error, UnavailableError):
                raise
            self._fresh_until = 0
            if (current := (yield from self.index())) is index:
                raise
        return (yield from read(current))

    def changing(self, flow: Flow[T]) -> Flow[T]:
        try:
            return (yield from flow)
        finally:
            self._index = None


def find(name: str) -> Flow[Index | None]:
    found = yield from mappings_of(name)
    if not found:
        return None
    concrete, meta = next(iter(found.items()))
    if len(found) > 1 or "kbsearch" not in meta:
        raise ForeignIndexError(
            f"{name!r} is an index or alias that kbsearch did not make, so it is left alone. Choose another name."
        )
    return Index(name, concrete, settings_in(name, meta))


def settings_in(name: str, meta: Json) -> Settings:
    if (found := meta["kbsearch"]["format"]) > FORMAT:
        raise ConflictError(
            f"{name!r} has index format {found}, and this kbsearch reads up to format {FORMAT}. Upgrade kbsearch."
        )
    return Settings().changed(meta["kbsearch"]["settings"])


def require(name: str) -> Flow[Index]:
    index = yield from find(name)
    if index is None:
        raise NotFoundError(
            f"There is no knowledge base named {name!r}. "
            f"See them with `kbsearch list`, or make it with `kbsearch ingest {name} PATH`."
        )
    return index


def mappings_of(pattern: str) -> Flow[dict[str, Json]]:
    """The `_meta` of each index that a name or pattern stands for."""
    reply = yield from call(Request("GET", f"/{pattern}/_mapping", params={"ignore_unavailable": "true"}), allow=[404])
    if error_type(reply.body) == "index_not_found_exception":
        return {}
    if reply.status == 404 or not all(isinstance(found, dict) and "mappings" in found for found in reply.body.values()):
        raise error_for(reply)
    return {index: found["mappings"].get("_meta", {}) for index, found in reply.body.items()}


def create(name: str, options: Mapping[str, Any], vectorizer: Vectorizer) -> Flow[Index]:
    """Safe to repeat, and to run from several processes at once."""
    index = yield from find(name)
    if index is None:
        settings = yield from completed(Settings().changed(options))
        settings = yield from with_model(settings, vectorizer)
        concrete = names.versioned_index(name, 1)
        yield from create_index(concrete, {**index_body(settings), "aliases": {name: {}}})
        index = yield from find(name)
    if index is None:
        raise ConflictError(f"The index {concrete!r} exists without the alias {name!r}. Add the alias, or delete it.")
    wanted = index.settings.changed(options)
    if differing := [key for key in options if getattr(wanted, key) != getattr(index.settings, key)]:
        raise ConflictError(
            f"{name!r} already exists with another {differing[0]}. Change it with `configure` or `rebuild`."
        )
    return index


def require_model(index: Index, vectorizer: Vectorizer) -> Flow[None]:
    """Check that the index's vectors are those of the given embedder."""
    recorded, given = index.settings.vectors, (yield from with_model(index.settings, vectorizer)).vectors
    if recorded != given:
        has = f"vectors by {recorded.name!r}" if recorded else "no vectors"
        raise ConflictError(f"{index.name!r} already exists with {has}. Give the embedder to `rebuild` instead.")


def with_model(settings: Settings, vectorizer: Vectorizer) -> Flow[Settings]:
    """The settings for the given embedder's vectors, if one was given. Refuses a cluster that cannot serve."""
    engine = yield from identify()
    if vectorizer.given is None:
        return settings
    model = yield from compute(lambda: vectorizer.describe(on_elasticsearch=engine.is_elasticsearch))
    unchanged = settings.vectors and is_same_model(settings.vectors.probe, model.probe)
    return settings if unchanged else settings.changed({"vectors": model})


def index_body(settings: Settings) -> Json:
    body: Json = template_for(settings)["template"]
    if model := settings.vectors:
        added = read_mapping("vectors")
        body["mappings"]["_source"] = added["_source"]
        body["mappings"]["properties"] |= added["properties"]
        body["mappings"]["properties"][knn.FIELD] = knn.field_mapping(model.on_elasticsearch, model.dimensions)
        body["settings"] |= knn.index_settings(model.on_elasticsearch)
    return body


def create_index(index: str, body: Json) -> Flow[bool]:
    """Returns False if it was there already."""
    reply = yield from call(Request("PUT", f"/{index}", body, timeout=SLOW_WORK_SECONDS), allow=[400])
    if reply.status == 400 and "[index.knn]" in error_reason(reply.body):
        raise EngineError("This OpenSearch has no k-NN plugin, which vectors need. Install it, or give no embedder.")
    if reply.status == 400 and error_type(reply.body) != "resource_already_exists_exception":
        raise error_for(reply)
    return reply.status != 400


def completed(settings: Settings) -> Flow[Settings]:
    """Check the settings, and fill in the stop words that the engine has for their language."""
    if settings.stop_words is None and language_named(settings.language).code != "en":
        candidates = sorted(usual_stop_words(settings.language))
        stop = {"type": "stop", "stopwords": f"_{settings.language}_"}
        body = {"tokenizer": "keyword", "filter": [stop], "text": candidates}
        reply = yield from call(Request("POST", "/_analyze", body), allow=[403])
        if reply.status != 403:
            kept = {token["token"] for token in reply.body["tokens"]}
            settings = settings.changed({"stop_words": [word for word in candidates if word not in kept]})
    Vocabulary(settings)  # Raises on a bad synonym rule.
    return settings


def configure(name: str, options: Mapping[str, Any]) -> Flow[Index]:
    index = yield from require(name)
    settings = index.settings.changed(options)
    if fixed := sorted(set(options) - LiveOptions.__optional_keys__):
        raise InputError(f"{fixed[0]} is built into the index. Change it with `rebuild`.")
    settings = yield from completed(settings)
    yield from store_settings(index.concrete, settings)
    return Index(name, index.concrete, settings)


def store_settings(concrete: str, settings: Settings, **other_meta: str) -> Flow[None]:
    # The engines replace `_meta` whole, and an operator may have keys of their own in it.
    meta = (yield from mappings_of(concrete))[concrete]
    yield from call(Request("PUT", f"/{concrete}/_mapping", {"_meta": meta | meta_for(settings) | other_meta}))


def describe(name: str) -> Flow[Info]:
    index = yield from require(name)
    by_source = {"terms": {"field": "source", "size": _MAX_SOURCES_LISTED}}
    first_chunks = {"filter": {"term": {"position": 0}}, "aggs": {"sources": by_source}}
    body = {"size": 0, "track_total_hits": True, "aggs": {"documents": first_chunks}}
    found = yield from search(name, body)
    documents = found["aggregations"]["documents"]
    return Info(
        name=name,
        index=index.concrete,
        format=FORMAT,
        engine=str((yield from identify())),
        settings=index.settings,
        documents=documents["doc_count"],
        chunks=found["hits"]["total"]["value"],
        sources={bucket["key"]: bucket["doc_count"] for bucket in documents["sources"]["buckets"]},
    )


def list_names() -> Flow[list[str]]:
    ours = yield from call(Request("GET", "/*/_mapping", params={"filter_path": "*.mappings._meta.kbsearch.format"}))
    aliased = yield from call(Request("GET", "/*/_alias"))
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


def drop(name: str) -> Flow[None]:
    index = yield from require(name)
    others = (yield from own_indices(name)).keys() - {index.concrete}
    # The live index goes last, so that an interrupted drop can be run again.
    for concrete in (*others, index.concrete):
        yield from delete_index(concrete)


def delete_index(concrete: str) -> Flow[None]:
    yield from call(Request("DELETE", f"/{concrete}", timeout=SLOW_WORK_SECONDS), allow=[404])
