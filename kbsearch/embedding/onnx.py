"""A sentence-embedding model on ONNX Runtime."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kbsearch.embedding.model_files import DEFAULT_MODEL, ModelFiles
from kbsearch.embedding.prefixes import usual_prefixes
from kbsearch.errors import InputError, needs_extra

with needs_extra("vector", "The built-in embedder"):
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    from kbsearch.embedding.pooling import USE_ANOTHER_EMBEDDER, pooling_of

_WHOLE_MODEL = "sentence_embedding"
_USUAL_WINDOW = 256


class OnnxEmbedder:
    """`model` is a folder, or a name on Hugging Face. It needs ONNX weights and a tokenizer.json."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL, *, token: str | bool | None = None) -> None:
        files = ModelFiles(model, token)
        self.model, self.is_on_hub = files.name, files.is_on_hub
        weights, vocabulary = files.weights(), files.find("tokenizer.json")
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
            described = json.loads(vocabulary.read_bytes()) | {"truncation": None, "padding": None}
            tokenizer = Tokenizer.from_str(json.dumps(described))
        except Exception as error:  # Neither library's errors share a narrower base.
            raise InputError(f"The model {self.model!r} cannot be loaded: {error}. Fetch it again.") from None
        self._tokenizer: Any = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._inputs = {argument.name for argument in self._session.get_inputs()}
        if unknown := self._inputs - _inputs_for([0]).keys():
            raise InputError(f"The model {self.model!r} needs the input {min(unknown)!r}. {USE_ANOTHER_EMBEDDER}")
        # A model that was exported whole does its own pooling, and whatever follows that.
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = _WHOLE_MODEL if _WHOLE_MODEL in outputs else outputs[0]
        self._pool = None if self._output == _WHOLE_MODEL else pooling_of(files)
        config = files.config("sentence_bert_config.json")
        self._window = config.get("max_seq_length") or _USUAL_WINDOW
        self._lowers_case = config.get("do_lower_case", False)
        self._before, self._after = self._special_tokens()
        prompts, usual = (
            files.config("config_sentence_transformers.json").get("prompts") or {},
            usual_prefixes(self.model),
        )
        self.query_prefix = prompts.get("query") or usual.query
        self.passage_prefix = prompts.get("document") or prompts.get("passage") or usual.passage

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        if len(texts) == 1:
            return [self._embed(texts[0])]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self._embed, texts))

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        """Those that the tokenizer puts before and after a text. Some models have none on one side."""
        bare, framed = (list(self._tokenizer.encode("a", add_special_tokens=added).ids) for added in (False, True))
        start = framed.index(bare[0])
        return framed[:start], framed[start + len(bare) :]

    def _embed(self, text: str) -> list[float]:
        """Text that is longer than the model's window is read in parts, which are averaged by their length."""
        tokens = self._tokenizer.encode(text.lower() if self._lowers_case else text, add_special_tokens=False).ids
        room = self._window - len(self._before) - len(self._after)
        parts = [[*self._before, *tokens[at : at + room], *self._after] for at in range(0, len(tokens) or 1, room)]
        vector = np.average([self._run(part) for part in parts], axis=0, weights=[len(part) for part in parts])
        return list(vector.tolist())

    def _run(self, tokens: list[int]) -> Any:
        offered = _inputs_for(tokens)
        (states,) = self._session.run([self._output], {name: offered[name] for name in self._inputs})[0]
        return self._pool(states) if self._pool and states.ndim > 1 else states


def _inputs_for(tokens: list[int]) -> dict[str, Any]:
    ids = np.array([tokens], dtype=np.int64)
    return {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
        "position_ids": np.arange(len(tokens), dtype=np.int64)[None],
    }
