"""An embedding service that speaks OpenAI's API."""

from collections.abc import Sequence

import urllib3
from pydantic_core import from_json, to_json

from kbsearch.errors import AccessError, EngineError, InputError, UnavailableError

_TEXTS_A_REQUEST = 32
_RETRIES = urllib3.Retry(
    total=4, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), allowed_methods=None, redirect=False
)


class OpenAIEmbedder:
    """`url` is the API's base, such as https://api.openai.com/v1. The key is sent there and nowhere else."""

    def __init__(self, model: str, *, url: str, api_key: str | None = None) -> None:
        key = (api_key or "").strip()
        if not url.startswith(("http://", "https://")) or not (key.isascii() and key.isprintable()):
            raise InputError("The embedding URL or key is not valid. Write the URL as https://host/v1.")
        self.model = model
        self._url = f"{url.rstrip('/')}/embeddings"
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
        self._pool = urllib3.PoolManager(headers=headers, retries=_RETRIES, timeout=60, maxsize=32)

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        batches = (texts[start : start + _TEXTS_A_REQUEST] for start in range(0, len(texts), _TEXTS_A_REQUEST))
        return [vector for batch in batches for vector in self._request(batch)]

    def _request(self, texts: Sequence[str]) -> list[list[float]]:
        body = to_json({"model": self.model, "input": texts})
        try:
            response = self._pool.request("POST", self._url, body=body, redirect=False)
        except urllib3.exceptions.HTTPError:
            raise UnavailableError("The embedding service is unreachable or busy. Check its URL, or retry.") from None
        # Its own message is left out, since services quote the key in theirs.
        if response.status in (401, 403):
            raise AccessError(f"The embedding service refused the key (HTTP {response.status}). Check it.")
        try:
            return [item["embedding"] for item in sorted(from_json(response.data)["data"], key=lambda i: i["index"])]
        except (ValueError, KeyError, TypeError):
            raise EngineError(
                f"The embedding service gave no vectors (HTTP {response.status}). Check its URL and the model's name."
            ) from None
