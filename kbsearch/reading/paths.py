"""Check the paths that a caller gave."""

import os
from collections.abc import Iterable
from pathlib import Path

from kbsearch.errors import InputError


def is_url(given: object) -> bool:
    return isinstance(given, str) and given[:8].lower().startswith(("http://", "https://"))


def existing_paths(given: Iterable[object]) -> list[Path]:
    """Absolute, and without those inside another, which would only be read twice."""
    paths: dict[Path, None] = {}
    for item in given:
        if not isinstance(item, str | os.PathLike):
            raise InputError(f"A {type(item).__name__} is no path. Give paths alone, or Documents and Chunks alone.")
        if is_url(name := os.fspath(item)):  # It is not repeated, since it may hold a login.
            raise InputError("A site is a source of its own. Give its address alone, and the rest in another run.")
        if not os.path.exists(name):  # noqa: PTH110 - Path.exists raises on some bad names.
            raise InputError(f"There is no file or folder at {name[:300]!r}. Check the path.")
        path = Path(name)
        # A file keeps its own name, though it be a link.
        paths[path.resolve() if path.is_dir() else path.parent.resolve() / path.name] = None
    return [path for path in paths if not any(folder in paths for folder in path.parents)]
