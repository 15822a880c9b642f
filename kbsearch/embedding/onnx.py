"""A sentence-embedding model on ONNX Runtime."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kbsearch.errors import InputError, needs_extra

with needs_extra("vector", "The built-in embedder"):
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# A hub model can change, and an index's vectors cannot.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_USUAL_WINDOW = 256


class OnnxEmbedder:
    """`model` is a folder, or a name on Hugging Face. It needs ONNX weights and a tokenizer.json."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL, *, token: str | bool | None = None) -> None:
        self._folder = Path(model) if isinstance(model, os.PathLike) or Path(model).is_dir() else None
        self._token = token
        self.model = self._folder.resolve().name if self._folder else str(model)
        self.is_on_hub = self._folder is None
        weights, vocabulary = self._file(*_WEIGHTS), self._file("tokenizer.json")
        if not (weights and vocabulary):
            raise InputError(
                f"No model with ONNX weights and a tokenizer.json was found at {os.fspath(model)!r}. "
                "Check the folder, or the name and the connection to huggingface.co."
            )
        options = onnxruntime.SessionOptions()
        # A text to each core, unpadded, is faster than batches, and its vector depends on no other text.
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_str(json.dumps(_read_json(vocabulary) | {"truncation": None, "padding": None}))
        except Exception as error:  # Neither library's errors share a narrower base.
            raise InputError(f"The model {self.model!r} cannot be loaded: {error}. Fetch it again.") from None
        self._tokenizer: Any = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._inputs = {argument.name for argument in self._session.get_inputs()}
        self._window = self._config("sentence_bert_config.json").get("max_seq_length", _USUAL_WINDOW)
        self._pools_first_token = self._config("1_Pooling/config.json").get("pooling_mode_cls_token", False)

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        if len(texts) == 1:
            return [self._embed(texts[0])]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self._embed, texts))

    def _embed(self, text: str) -> list[float]:
        """Text that is longer than the model's window is read in parts, which are averaged by their length."""
        first, *tokens, last = self._tokenizer.encode(text).ids
        room = self._window - 2
        parts = [[first, *tokens[start : start + room], last] for start in range(0, len(tokens) or 1, room)]
        vector = np.average([self._run(part) for part in parts], axis=0, weights=[len(part) for part in parts])
        return list(vector.tolist())

    def _run(self, tokens: list[int]) -> Any:
        ids = np.array([tokens], dtype=np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (states,) = self._session.run(None, {name: offered[name] for name in self._inputs})[0]
        return states[0] if self._pools_first_token else states.mean(axis=0)

    def _config(self, name: str) -> dict[str, Any]:
        path = None if self.model == DEFAULT_MODEL else self._file(name)  # It has none, so the hub need not be asked.
        return _read_json(path) if path else {}

    def _file(self, *names: str) -> Path | None:
        if self._folder:
            return next((self._folder / name for name in names if (self._folder / name).is_file()), None)
        with needs_extra("vector", "The built-in embedder"):
            from huggingface_hub import hf_hub_download
        for cached_only in (True, False):
            for name in names:
                try:
                    revision = _REVISIONS.get(self.model)
                    return Path(
                        hf_hub_download(
                            self.model, name, revision=revision, token=self._token, local_files_only=cached_only
                        )
                    )
                except (OSError, ValueError):
                    continue
        return None


def _read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))
