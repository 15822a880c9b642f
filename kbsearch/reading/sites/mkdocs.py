"""MkDocs, whose anchors are Python-Markdown's."""

import posixpath
import re
import unicodedata
from functools import partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from kbsearch.reading.sites.anchors import Anchors, ascii_form
from kbsearch.reading.sites.site import (
    MARKDOWN,
    FrontMatter,
    Site,
    Unpublished,
    config_text,
    inside,
    is_true,
    listed,
    section,
    settings_in,
    split_suffix,
)


class MkDocs(Site):
    config_names = ("mkdocs.yml", "mkdocs.yaml")
    usual_content = "docs"

    def __init__(self, folder: Path, config: Path | None) -> None:
        super().__init__(folder, config)
        settings = settings_in(config)
        self.url = str(settings.get("site_url", ""))
        self._docs = str(settings.get("docs_dir", "docs"))
        self._has_folder_urls = is_true(settings.get("use_directory_urls"), default=True)
        self._excluded = GitIgnoreSpec.from_lines(["/templates/", *str(settings.get("exclude_docs", "")).splitlines()])
        self._drafts = GitIgnoreSpec.from_lines(str(settings.get("draft_docs", "")).splitlines())
        toc = next(filter(None, (section(each, "toc") for each in listed(settings.get("markdown_extensions")))), {})
        # The function is named by a YAML tag, which the settings do not keep.
        named = re.search(
            r"^[^#\n]*slugify: *!!python\S*(pymdownx\S*|slugify_unicode)", config_text(config), re.MULTILINE
        )
        slug = partial(_slug, separator=str(toc.get("separator", "-")), is_unicode=bool(named))
        if named and named[1].startswith("pymdownx"):
            case = section(toc, "slugify", "kwds").get("case") or ("lower" if named[1].endswith(".uslugify") else None)
            slug = partial(_pymdownx_slug, separator=slug.keywords["separator"], is_lower=bool(case))
        self.anchors = Anchors(slug, repeat="{slug}_{count}", numbers_empty=True)

    def holds(self, file: str) -> bool:
        return inside(self._docs, file) is not None

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        stem, suffix = split_suffix(page := inside(self._docs, file) or "")
        if self._excluded.match_file(page) or self._drafts.match_file(page):
            return Unpublished("draft" if self._drafts.match_file(page) else "excluded by the site's config")
        if suffix not in (*MARKDOWN, "ipynb"):
            return page
        folder, name = posixpath.split(stem)
        if name == "README" and self.on_disk(file).with_stem("index").exists():
            return Unpublished("replaced by index.md")
        if name in ("index", "README"):
            return posixpath.join(folder, "" if self._has_folder_urls else "index.html")
        return f"{stem}/" if self._has_folder_urls else f"{stem}.html"


def _slug(text: str, separator: str, is_unicode: bool) -> str:
    words = re.sub(r"[^\w\s-]", "", text if is_unicode else ascii_form(text)).strip().lower()
    return re.sub(rf"[{re.escape(separator)}\s]+", lambda _: separator, words)


def _pymdownx_slug(text: str, separator: str, is_lower: bool) -> str:
    text = unicodedata.normalize("NFC", text.lower() if is_lower else text)
    return re.sub(r"[^\w\- ]", "", text).replace(" ", separator)
