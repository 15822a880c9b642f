"""Create a knowledge base, or one index for it."""

from collections.abc import Mapping
from typing import Any

from kbsearch.catalog.finding import Index, find
from kbsearch.embedding.vectorizer import Vectorizer, is_same_model
from kbsearch.engine import knn
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call, error_for, error_reason, error_type
from kbsearch.engine.identity import identify
from kbsearch.engine.steps import Flow, Json, Request, compute
from kbsearch.errors import ConflictError, EngineError
from kbsearch.models.settings import Settings
from kbsearch.query.vocabulary import Vocabulary
from kbsearch.schema import names
from kbsearch.schema.languages import language_named, usual_stop_words
from kbsearch.schema.template import read_mapping, template_for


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
