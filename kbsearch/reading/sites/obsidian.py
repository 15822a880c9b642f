"""An Obsidian vault, as Obsidian Publish serves it."""

import re
from pathlib import Path

from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.sites.site import FrontMatter, Site, Unpublished, inside, listed, settings_in, split_suffix


def _slug(text: str) -> str:
    """A link names a heading by its text, without the characters that links cannot hold."""
    return "+".join(re.sub(r"[#|^:\\]|%%|\[\[|\]\]", " ", text).split())


class Obsidian(Site):
    config_names = (".obsidian",)
    anchors = Anchors(_slug, repeat="")

    def __init__(self, folder: Path, config: Path | None) -> None:
        super().__init__(folder, config)
        app, templates = (folder / ".obsidian" / name for name in ("app.json", "templates.json"))
        self._excluded = listed(settings_in(app if app.is_file() else None).get("userIgnoreFilters"))
        self._excluded += listed(settings_in(templates if templates.is_file() else None).get("folder"))

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        if any(file == str(excluded) or inside(str(excluded), file) not in (None, file) for excluded in self._excluded):
            return Unpublished("excluded by the site's config")
        stem, suffix = split_suffix(file)
        return str(front_matter.get("permalink") or (stem if suffix == "md" else file)).lstrip("/").replace(" ", "+")

    def path_of_folder(self, folder: str) -> str | None:
        path = super().path_of_folder(folder)
        return path and path.removesuffix("index")
