"""Pair an index with the one model that made its vectors."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from kbsearch.errors import ConflictError, EngineError, InputError, KbsearchError
from kbsearch.models.settings import VectorModel
from kbsearch.processes import PerProcess
from kbsearch.schema import vectors

# "builtin", a model's folder or Hugging Face name, or a callable.
Embedder: TypeAlias = str | Callable[[list[str]], Any]

BUILTIN = "builtin"
# Longer text goes to the embedder in pieces, so that no model with a 512-token window cuts it short.
MAX_PIECE = 2000
_PROBE = "How do I rotate an API key?"
_PREFIXES = ("query_prefix", "passage_prefix")
_SAME_MODEL = 0.97


class Vectorizer:
    """Its methods block."""

    def __init__(self, embedder: Embedder | None = None) -> None:
        if not (embedder is None or isinstance(embedder, str) or callable(embedder)):
            raise InputError(f"A {type(embedder).__name__} is no embedder. Give 'builtin', a model or a callable.")
        self.given = embedder
        # By probe, the embedder that was seen to give it.
        self._checked: PerProcess[dict[str, Callable[[list[str]], Any]]] = PerProcess(dict)

    def describe(self, *, on_elasticsearch: bool) -> VectorModel:
        """What an index records of the given embedder."""
        embed = self._embedder(None)
        (probe,) = _embed(embed, [_PROBE])
        return VectorModel(
            name=str(getattr(embed, "model", None) or getattr(embed, "__name__", type(embed).__name__))[:200],
            is_on_hub=getattr(embed, "is_on_hub", False),
            dimensions=len(probe),
            probe=vectors.pack(probe),
            on_elasticsearch=on_elasticsearch,
            # Only those that it has, since the first release refuses a key that it does not know.
            **{name: prefix for name in _PREFIXES if (prefix := getattr(embed, name, None))},
        )

    def embed(self, model: VectorModel, texts: Sequence[str], *, are_queries: bool = False) -> list[list[float]]:
        """Unit vectors, from an embedder that gives the same probe vector as the index's did."""
        if model.probe not in (checked := self._checked.get()):
            embed = self._embedder(model)
            if not is_same_model(model.probe, vectors.pack(_embed(embed, [_PROBE])[0])):
                raise ConflictError(
                    f"The index's vectors were made by {model.name!r}, and this embedder gives others. "
                    "Use that model, or change to this one with `rebuild`."
                )
            checked[model.probe] = embed
        return _embed(checked[model.probe], texts, model.query_prefix if are_queries else model.passage_prefix)

    def _embedder(self, model: VectorModel | None) -> Callable[[list[str]], Any]:
        if callable(self.given):
            return self.given
        if self.given:
            return _LOADED.get()(self.given, trusted=True)
        if model and model.is_on_hub:
            return _LOADED.get()(model.name, trusted=False)
        raise InputError(
            f"The index's vectors were made by {model and model.name!r}, which kbsearch cannot load by itself. "
            "Give it as the embedder, or search in keyword mode."
        )


def embeds_alike(one: VectorModel | None, other: VectorModel | None) -> bool:
    if not (one and other):
        return False
    return is_same_model(one.probe, other.probe) and all(getattr(one, n) == getattr(other, n) for n in _PREFIXES)


def is_same_model(probe: str, other: str) -> bool:
    first, second = vectors.unpack(probe), vectors.unpack(other)
    return len(first) == len(second) and sum(a * b for a, b in zip(first, second, strict=True)) > _SAME_MODEL


def _load(name: str, *, trusted: bool) -> Callable[[list[str]], Any]:
    """A name that an index gave is not trusted with the caller's hub token."""
    from kbsearch.embedding.model_files import DEFAULT_MODEL
    from kbsearch.embedding.onnx import OnnxEmbedder

    return OnnxEmbedder(DEFAULT_MODEL if name == BUILTIN else name, token=None if trusted else False)


_LOADED = PerProcess(lambda: lru_cache(maxsize=4)(_load))


def _embed(embed: Callable[[list[str]], Any], texts: Sequence[str], prefix: str = "") -> list[list[float]]:
    pieces = [_pieces(text) for text in texts]
    flat = [prefix + piece for of_text in pieces for piece in of_text]
    try:
        found = [[float(number) for number in vector] for vector in embed(flat)]
    except KbsearchError:
        raise
    except Exception as error:
        raise EngineError(f"The embedder failed ({type(error).__name__}: {error}). Fix it and run again.") from error
    if len(found) != len(flat) or len({len(vector) for vector in found}) != 1:
        raise EngineError("The embedder must return one vector for each text, all of one length. Fix it.")
    remaining = iter(found)
    return [_unit([next(remaining) for _ in of_text]) for of_text in pieces]


def _pieces(text: str) -> list[str]:
    size = math.ceil(len(text) / math.ceil(len(text) / MAX_PIECE)) if text else 1
    return [text[start : start + size] for start in range(0, len(text), size)] or ["-"]


def _unit(parts: list[list[float]]) -> list[float]:
    total = parts[0] if len(parts) == 1 else [sum(column) for column in zip(*parts, strict=True)]
    length = math.hypot(*total)
    if not 0 < length < math.inf:
        raise EngineError("The embedder returned a vector that is all zeros, or not finite. Fix it.")
    return [number / length for number in total]
