"""Starlight, the documentation theme of Astro."""

import re
from pathlib import Path

from kbsearch.reading.sites.anchors import Anchors, github_slug, typeset_slug
from kbsearch.reading.sites.site import (
    MARKDOWN,
    NO_ADDRESS,
    FrontMatter,
    Site,
    Unpublished,
    config_text,
    inside,
    split_suffix,
)


def _slug_before_astro_6(text: str) -> str:
    return typeset_slug(text).removesuffix("-")


class Starlight(Site):
    config_names = tuple(f"astro.config.{suffix}" for suffix in ("mjs", "ts", "js", "mts"))
    usual_content = "src/content/docs"
    anchors = Anchors(typeset_slug)

    def __init__(self, folder: Path, config: Path | None) -> None:
        super().__init__(folder, config)
        code, package = config_text(config), folder / "package.json"
        if package.is_file() and re.search(r'"astro": *"\D{0,2}[1-5]\b', config_text(package)):
            self.anchors = Anchors(_slug_before_astro_6)
        self._end = "" if re.search(r"""trailingSlash:\s*['"]never|format:\s*['"]file""", code) else "/"

    @classmethod
    def is_its_config(cls, config: Path) -> bool:
        return "starlight" in config_text(config)

    def holds(self, file: str) -> bool:
        return inside(self.usual_content, file) is not None

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        stem, suffix = split_suffix(inside(self.usual_content, file) or "")
        if suffix not in MARKDOWN:
            return NO_ADDRESS
        if stem.rpartition("/")[2].startswith("_"):
            return Unpublished("a partial")
        slug = str(front_matter.get("slug") or "/".join(map(github_slug, stem.split("/")))).strip("/")
        path = re.sub(r"(^|/)index$", "", slug)
        return path + self._end if path else ""
