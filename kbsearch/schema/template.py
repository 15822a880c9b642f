"""The index template, with a knowledge base's settings applied."""

import json
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from kbsearch.models.settings import Options, Settings
from kbsearch.schema import formats, sorting
from kbsearch.schema.languages import language_named

_PACKAGE = Path(__file__).parent.parent
# A wheel has the templates inside the package, a checkout beside it.
_MAPPINGS = _PACKAGE / "mappings" if (_PACKAGE / "mappings").is_dir() else _PACKAGE.parent / "mappings"


def index_template(**options: Unpack[Options]) -> dict[str, Any]:
    """Return the body for `PUT _index_template/kbsearch`. Its `template` is the body for one index."""
    return template_for(Settings().changed(options))


def template_for(settings: Settings) -> dict[str, Any]:
    template = read_mapping("chunks")
    index = template["template"]
    index["mappings"]["_meta"] = {"kbsearch": {"format": formats.FORMAT, "settings": settings.given()}}
    index["settings"]["similarity"]["kb_bm25"] |= {"k1": settings.k1, "b": settings.b}
    counts = {"number_of_shards": settings.shards, "number_of_replicas": settings.replicas}
    index["settings"] |= {name: count for name, count in counts.items() if count is not None}
    index["mappings"]["properties"] |= sorting.mapping_for(settings.sortable)
    _apply_language(index["settings"]["analysis"], settings.language)
    return template


def read_mapping(name: str) -> dict[str, Any]:
    mapping: dict[str, Any] = json.loads((_MAPPINGS / f"{name}.json").read_bytes())
    return mapping


def _apply_language(analysis: dict[str, Any], name: str) -> None:
    language = language_named(name)
    stems = analysis["analyzer"]["kb_stems"]["filter"]
    stems[-1:-1] = language.normalizers
    if language.stemmer:
        analysis["filter"]["kb_stemmer"]["language"] = language.stemmer
    else:
        del analysis["filter"]["kb_stemmer"]
        stems.remove("kb_stemmer")
    if name in ("greek", "irish", "turkish"):
        analysis["filter"]["kb_lowercase"]["language"] = name
    if name == "thai":
        for analyzer in ("kb_stems", "kb_words", "kb_typed_words"):
            analysis["analyzer"][analyzer]["tokenizer"] = "thai"
