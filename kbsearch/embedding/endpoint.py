"""An embedding service that speaks OpenAI's API."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import urllib3
from pydantic_core import from_json, to_json

from kbsearch.embedding.prefixes import usual_prefixes
from kbsearch.errors import AccessError, EngineError, InputError, UnavailableError
from kbsearch.processes import PerProcess
from kbsearch.web import pause_asked_for, pool_for

_TEXTS_A_REQUEST = 32
_BUSY = (429, 500, 502, 503, 504)
# Services limit their rate by the minute, so the pauses add up to more than one.
_PAUSE_SECONDS = (0.5, 1, 2, 4, 8, 16, 32)
_LONGEST_PAUSE_SECONDS = 120
_TRIES_TO_CONNECT = 3


class OpenAIEmbedder:
    """`url` is the API's base, such as https://api.openai.com/v1. The key is sent there and nowhere else."""

    def __init__(self, model: str, *, url: str, api_key: str | None = None) -> None:
        key = (api_key or "").strip()
        if not url.startswith(("http://", "https://")) or not (key.isascii() and key.isprintable()):
            raise InputError("The embedding URL or key is not valid. Write the URL as https://host/v1.")
        self.model = model
        self.query_prefix, self.passage_prefix = usual_prefixes(model)
        self._url = f"{url.rstrip('/')}/embeddings"
        self._headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
        self._pool = PerProcess(partial(pool_for, url))

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        batches = (texts[start : start + _TEXTS_A_REQUEST] for start in range(0, len(texts), _TEXTS_A_REQUEST))
        return [vector for batch in batches for vector in self._vectors(batch)]

    def _vectors(self, texts: Sequence[str]) -> list[list[float]]:
        response = self._post(to_json({"model": self.model, "input": texts}))
        # Its own message is left out, since services quote the key in theirs.
        if response.status in (401, 403):
            raise AccessError(f"The embedding service refused the key (HTTP {response.status}). Check it.")
        try:
            items = from_json(response.data)["data"]
            return [
                item["embedding"] for item in sorted(items, key=lambda item: item.get("index", 0))
            ]  # Gemini omits 0.
        except (ValueError, KeyError, TypeError, AttributeError):
            raise EngineError(
                f"The embedding service gave no vectors (HTTP {response.status}). Check its URL and the model's name."
            ) from None

    def _post(self, body: bytes) -> Any:
        """The first answer that does not say "busy"."""
        for tries, usual_pause in enumerate((*_PAUSE_SECONDS, None), 1):
            asked_pause = None
            try:
                response = self._pool.get().request("POST", self._url, body=body, headers=self._headers, redirect=False)
            except urllib3.exceptions.HTTPError as error:
                if cause := getattr(error.args[0], "verify_message", None):
                    raise AccessError(
                        f"The embedding service's certificate is not trusted: {cause}. Name its CA in SSL_CERT_FILE."
                    ) from None
                if tries >= _TRIES_TO_CONNECT:
                    raise UnavailableError("Cannot reach the embedding service. Check its URL and any proxy.") from None
            else:
                if response.status not in _BUSY:
                    return response
                asked_pause = pause_asked_for(response.headers)
            if usual_pause is None or (asked_pause or 0) > _LONGEST_PAUSE_SECONDS:
                break
            time.sleep(usual_pause if asked_pause is None else asked_pause)
        raise UnavailableError("The embedding service is busy, or its quota is used up. Try again later.")
