"""A model's files, in a folder or on Hugging Face."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from kbsearch.errors import InputError, needs_extra

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# A hub model can change, and an index's vectors cannot.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_WEIGHT_PARTS = 100


class ModelFiles:
    def __init__(self, model: str | os.PathLike[str], token: str | bool | None = None) -> None:
        self._folder = Path(model) if isinstance(model, os.PathLike) or Path(model).is_dir() else None
        self._token = token
        self.name = self._folder.resolve().name if self._folder else str(model)
        self.is_on_hub = self._folder is None

    def find(self, *names: str) -> Path | None:
        """The first of these files that the model has. One that is already downloaded goes before any other."""
        if self._folder:
            return next((self._folder / name for name in names if (self._folder / name).is_file()), None)
        with needs_extra("vector", "The built-in embedder"):
            from huggingface_hub import hf_hub_download
        options: dict[str, Any] = {"revision": _REVISIONS.get(self.name), "token": self._token}
        for cached_only in (True, False):
            for name in names:
                with suppress(OSError, ValueError):
                    return Path(hf_hub_download(self.name, name, local_files_only=cached_only, **options))
        return None

    def weights(self) -> Path | None:
        """A large model keeps its tensors in files beside the graph, and those are fetched too."""
        graph = self.find(*_WEIGHTS)
        if graph and self.is_on_hub and self.name != DEFAULT_MODEL:
            name = next(name for name in _WEIGHTS if graph.as_posix().endswith(f"/{name}"))
            for part in ("_data", *(f"_data_{number}" for number in range(1, _MOST_WEIGHT_PARTS))):
                if not self.find(name + part):
                    break
        return graph

    def config(self, name: str) -> Any:
        """Empty if the model has no such file."""
        path = None if self.name == DEFAULT_MODEL else self.find(name)  # It has none, so the hub need not be asked.
        try:
            return json.loads(path.read_bytes()) if path else {}
        except ValueError:
            raise InputError(f"The model {self.name!r} has a damaged {name}. Fetch it again.") from None
