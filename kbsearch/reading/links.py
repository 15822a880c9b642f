"""Where a file is published."""

import posixpath
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

_FOLDER_PAGES = ("index", "_index", "readme")


def link_to(file: str, format: str, base_url: str | None, front_matter: Mapping[str, Any]) -> str:
    """The file's own path, or under a base URL, the path that site generators give it."""
    if not base_url:
        return quote(file)
    if "{path}" in base_url:
        return base_url.replace("{path}", quote(file))
    chosen = next((str(front_matter[key]) for key in ("permalink", "url", "slug") if front_matter.get(key)), "")
    if chosen.startswith(("http://", "https://")):
        return chosen
    path = _site_path(file, chosen) if format in ("markdown", "mdx") else file
    if format == "rst":
        path = posixpath.splitext(file)[0] + ".html"
    return f"{base_url.rstrip('/')}/{quote(path)}"


def _site_path(file: str, chosen: str) -> str:
    if chosen.startswith("/"):
        return chosen.lstrip("/")
    folder, name = posixpath.split(posixpath.splitext(file)[0])
    # Jekyll publishes the collection `_guides` as `guides`.
    return posixpath.join(folder.removeprefix("_"), chosen or ("" if name.lower() in _FOLDER_PAGES else name))
