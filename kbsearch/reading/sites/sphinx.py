"""Sphinx with its `html` builder, for reStructuredText and for MyST's Markdown."""

import ast
import re
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.sites.site import FrontMatter, Site, Unpublished, config_text, split_suffix


def _slug(text: str) -> str:
    from docutils.nodes import make_id

    return make_id(text)


class Sphinx(Site):
    config_names = ("conf.py",)
    anchors = Anchors(_slug, repeat="id{total}", numbers_empty=True)

    def __init__(self, folder: Path, config: Path | None) -> None:
        """The config is a program, and is never run. Only a list that it spells out is found."""
        super().__init__(folder, config)
        patterns = []
        if listed := re.search(r"^exclude_patterns *= *(\[[^=]*?\]) *(?:#.*)?$", config_text(config), re.MULTILINE):
            with suppress(ValueError, SyntaxError):
                patterns = ast.literal_eval(listed[1])
        # Sphinx's patterns start at the project's folder, and its ** also matches within a name.
        self._excluded = GitIgnoreSpec.from_lines("/" + re.sub(r"\*\*(?=[^/])", "**/*", str(p)) for p in patterns)

    @classmethod
    def is_its_config(cls, config: Path) -> bool:
        return re.search(r"(?m)sphinx|^(?:project|html_theme|master_doc|root_doc) *=", config_text(config)) is not None

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        if self._excluded.match_file(file):
            return Unpublished("excluded by the site's config")
        stem, suffix = split_suffix(file)
        return f"{stem}.html" if suffix in ("rst", "md", "ipynb") else file
