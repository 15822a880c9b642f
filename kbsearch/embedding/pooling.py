"""From a vector for each token to one for the text, as the model's sentence-transformers files ask.

A wrong guess would give vectors that look fine and rank badly, so what cannot be honoured is refused.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from kbsearch.embedding.model_files import ModelFiles
from kbsearch.errors import InputError

USE_ANOTHER_EMBEDDER = "The built-in embedder cannot run it, so give a callable or an OpenAI-compatible service."

_MODES: dict[str, Callable[[Any], Any]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / np.sqrt(len(states)),
    "weightedmean": lambda states: np.average(states, axis=0, weights=np.arange(1, len(states) + 1)),
    "lasttoken": lambda states: states[-1],
}
# Before version 5.4, each mode had a flag of its own. Several are joined in this order.
_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_HONOURED_MODULES = ("Transformer", "Pooling", "Normalize")


def pooling_of(files: ModelFiles) -> Callable[[Any], Any]:
    folders = {module["type"].rpartition(".")[2]: module["path"] for module in files.config("modules.json")}
    if not folders and files.config("2_Dense/config.json"):
        folders["Dense"] = "2_Dense"
    if others := [kind for kind in folders if kind not in _HONOURED_MODULES]:
        raise InputError(
            f"The model {files.name!r} has a {others[0]} layer outside its ONNX file. {USE_ANOTHER_EMBEDDER}"
        )
    config = files.config(f"{folders.get('Pooling', '1_Pooling')}/config.json")
    asked = config.get("pooling_mode") or [mode for flag, mode in _FLAGS.items() if config.get(flag)] or "mean"
    modes = [asked] if isinstance(asked, str) else asked
    if unknown := [mode for mode in modes if mode not in _MODES]:
        raise InputError(f"The model {files.name!r} pools by {unknown[0]!r}. {USE_ANOTHER_EMBEDDER}")
    return lambda states: np.concatenate([_MODES[mode](states) for mode in modes])
