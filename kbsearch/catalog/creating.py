"""Create a knowledge base, or one index for it."""

import time
from collections.abc import Mapping
from typing import Any

from kbsearch.catalog.finding import Index, find, mappings_of
from kbsearch.embedding.vectorizer import Vectorizer, embeds_alike, is_same_model
from kbsearch.engine import knn
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call
from kbsearch.engine.identity import identify
from kbsearch.engine.refusals import error_for, error_reason, error_type
from kbsearch.engine.steps import Flow, Json, Request, compute
from kbsearch.errors import ConflictError
from kbsearch.models.settings import Settings
from kbsearch.query.vocabulary import Vocabulary
from kbsearch.query.weights import check_weights
from kbsearch.schema import names
from kbsearch.schema.languages import language_named, usual_stop_words
from kbsearch.schema.template import read_mapping, template_for


def create(name: str, options: Mapping[str, Any], vectorizer: Vectorizer) -> Flow[Index]:
    """Safe to repeat, and to run from several processes at once."""
    index = yield from find(name)
    if index is None:
        settings = yield from with_model(name, Settings().changed(options), vectorizer)
        settings = yield from completed(name, settings)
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
    recorded, given = index.settings.vectors, (yield from with_model(index.name, index.settings, vectorizer)).vectors
    # An index that was made without the model's prefixes goes on without them until it is rebuilt.
    if not (recorded and given and is_same_model(recorded.probe, given.probe)):
        has = f"vectors by {recorded.name!r}" if recorded else "no vectors"
        raise ConflictError(f"{index.name!r} already exists with {has}. Give the embedder to `rebuild` instead.")


def with_model(name: str, settings: Settings, vectorizer: Vectorizer) -> Flow[Settings]:
    """The settings for the given embedder's vectors, if one was given. Refuses a cluster that cannot serve."""
    engine = yield from identify(name)
    if vectorizer.given is None:
        return settings
    model = yield from compute(lambda: vectorizer.describe(on_elasticsearch=engine.is_elasticsearch))
    return settings if embeds_alike(settings.vectors, model) else settings.changed({"vectors": model})


def index_body(settings: Settings) -> Json:
    body: Json = template_for(settings)["template"]
    if model := settings.vectors:
        added = read_mapping("vectors")
        body["mappings"]["_source"] = added["_source"]
        body["mappings"]["properties"] |= added["properties"]
        body["mappings"]["properties"][knn.FIELD] = knn.field_mapping(model.on_elasticsearch, model.dimensions)
        body["settings"] |= knn.index_settings(model.on_elasticsearch)
    return body


def create_index(index: str, body: Json) -> Flow[None]:
    """Does nothing if the index is there, as it is when another client was first or this request is repeated."""
    reply = yield from call(Request("PUT", f"/{index}", body, timeout=SLOW_WORK_SECONDS), allow=[400])
    if reply.status != 400 or error_type(reply.body) == "resource_already_exists_exception":
        return
    if "_source" not in body["mappings"] or "excludes" not in error_reason(reply.body):
        raise error_for(reply)
    # Elastic Serverless forbids `_source.excludes`, and keeps vectors out of `_source` by itself.
    mappings = {key: value for key, value in body["mappings"].items() if key != "_source"}
    yield from create_index(index, body | {"mappings": mappings})


def state_index(name: str) -> Flow[str]:
    """The knowledge base's small side index, created if need be."""
    index = names.side_index(name, "state")
    found = yield from mappings_of(index)
    if not found:
        body = read_mapping("state")
        body["mappings"]["_meta"]["kbsearch_state"]["epoch"] = time.time_ns() // 10**6
        yield from create_index(index, body)
    elif "kbsearch_state" not in found.get(index, {}):
        raise ConflictError(f"The index {index!r} was not made by kbsearch. Choose another name than {name!r}.")
    return index


def completed(name: str, settings: Settings) -> Flow[Settings]:
    """Check the settings, and fill in the stop words that the engine has for their language."""
    check_weights(settings)
    if settings.stop_words is None and language_named(settings.language).code != "en":
        Vocabulary(settings.changed({"stop_words": []}))  # Refuses a bad synonym rule before any index is made.
        candidates = sorted(usual_stop_words(settings.language))
        stop = {"type": "stop", "stopwords": f"_{settings.language}_"}
        body = {"tokenizer": "keyword", "filter": [stop], "text": candidates}
        # Asked of an index, since the bare API needs rights on the whole cluster.
        index = yield from state_index(name)
        reply = yield from call(Request("POST", f"/{index}/_analyze", body))
        kept = {token["token"] for token in reply.body["tokens"]}
        settings = settings.changed({"stop_words": [word for word in candidates if word not in kept]})
    Vocabulary(settings)  # Raises on a bad synonym rule.
    return settings
