"""Hugo: its sections, bundles, languages and permalink rules."""

import posixpath
import re
from functools import cache
from pathlib import Path
from typing import Any

import regex

from kbsearch.reading.formats.front_matter import salvage_front_matter
from kbsearch.reading.sites.anchors import Anchors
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
from kbsearch.reading.visibility import hidden_as, is_past

_NAMES = tuple(f"{name}.{suffix}" for name in ("hugo", "config") for suffix in ("toml", "yaml", "yml", "json"))
_LANGUAGE = re.compile(r"(?!js|py|md|go|sh)[a-z]{2}(?:-[a-z]{2,4})?")
_NOT_IN_A_PATH = regex.compile(r"[^\p{L}\p{M}\p{Nd}./_#+~@\s-]")
_NOT_IN_AN_ANCHOR = regex.compile(r"[^\p{L}\p{Nd}_ -]")


def _slug(text: str) -> str:
    return _NOT_IN_AN_ANCHOR.sub("", text.lower()).replace(" ", "-") or "heading"


class Hugo(Site):
    config_names = (*_NAMES, *(f"config/_default/{name}" for name in _NAMES))
    usual_content = "content"
    anchors = Anchors(_slug)

    def __init__(self, folder: Path, config: Path | None) -> None:
        super().__init__(folder, config)
        settings = settings_in(config)
        for part in folder.glob("config/_default/*.*"):
            if part.stem in ("languages", "permalinks"):
                settings[part.stem] = settings_in(part)
        self._settings = settings = _lower_keys(settings)
        self.url = str(settings.get("baseurl", ""))
        self._language = str(settings.get("defaultcontentlanguage", "en")).lower()
        own = {name: section(each).get("contentdir") for name, each in section(settings, "languages").items()}
        # The language of each content folder, those of single languages first.
        self._folders = {str(path): name for name, path in own.items() if path}
        self._folders.setdefault(str(settings.get("contentdir", "content")), self._language)
        self._indexes_in = cache(self._read_indexes)

    @classmethod
    def is_its_config(cls, config: Path) -> bool:
        return config.stem == "hugo" or re.search(r"(?im)^\W*baseurl\b", config_text(config)) is not None

    def holds(self, file: str) -> bool:
        return any(inside(folder, file) for folder in self._folders)

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        content = next(folder for folder in self._folders if inside(folder, file))
        stem, suffix = split_suffix(page := inside(content, file) or "")
        if suffix not in (*MARKDOWN, "html"):
            return posixpath.join(self._urlized(posixpath.dirname(page)), posixpath.basename(page))
        bare, language = split_suffix(stem)
        # With no config to list the languages, any code in a file's name is taken for one.
        is_language = (
            language in section(self._settings, "languages") if self._has_config else _LANGUAGE.fullmatch(language)
        )
        stem, language = (bare, language) if is_language else (stem, self._folders[content])
        folder, name = posixpath.split(stem)
        fields = self._inherited(content, folder, name)
        if isinstance(fields, Unpublished):
            return fields
        fields |= _lower_keys(dict(front_matter))
        if reason := hidden_as(fields):
            return Unpublished(reason)
        if is_past(str(fields.get("publishdate") or fields.get("date"))) is False and not is_true(
            self._settings.get("buildfuture")
        ):
            return Unpublished("not published yet")
        in_subfolder = language != self._language or is_true(self._settings.get("defaultcontentlanguageinsubdir"))
        prefix = language if in_subfolder else ""
        if url := str(fields.get("url") or ""):
            return posixpath.join(prefix, url).lstrip("/") + "/" * (not url.endswith("/") and not split_suffix(url)[1])
        path = self._urlized(posixpath.join(prefix, self._by_rules(folder, name, fields))).strip("/")
        if is_true(self._settings.get("uglyurls")) and name != "_index":
            return f"{path}.html"
        return f"{path}/" if path else ""

    def path_of_folder(self, folder: str) -> str | None:
        index = posixpath.join(folder, "_index.md")
        if not self.holds(index):
            return None
        path = self.path_of(index, {})
        return path if isinstance(path, str) else ""

    def _by_rules(self, folder: str, name: str, fields: dict[str, Any]) -> str:
        if name == "_index":
            return folder
        folder, name = posixpath.split(folder) if name == "index" else (folder, name)
        top, rules = folder.partition("/")[0], section(self._settings, "permalinks")
        slug, title = str(fields.get("slug") or ""), str(fields.get("title") or "")
        if not isinstance(rule := (section(rules, "page") or rules).get(top.lower()), str):
            return posixpath.join(folder, slug or name)
        year, month, day = [*re.findall(r"\d+", str(fields.get("date", "")))[:3], "0001", "01", "01"][:3]
        values = {
            "year": year,
            "month": month,
            "day": day,
            "section": top,
            "sections": folder,
            "title": title,
            "slug": slug or title,
        }
        values |= dict.fromkeys(("filename", "contentbasename"), name)
        values |= dict.fromkeys(("slugorfilename", "slugorcontentbasename"), slug or name)
        return re.sub(r":([a-z]+)", lambda found: values.get(found[1], found[0]), rule).strip("/")

    def _inherited(self, content: str, folder: str, name: str) -> dict[str, Any] | Unpublished:
        """What the config and the sections above a page hand down to it."""
        parts = [*filter(None, folder.split("/"))]
        cascades = [*listed(self._settings.get("cascade"))]
        for depth in range(len(parts) + 1):
            is_bundle, handed_down = self._indexes_in(posixpath.join(content, *parts[:depth]))
            if is_bundle and depth and not (name == "index" and depth == len(parts)):
                return Unpublished("part of a page bundle")
            cascades += handed_down
        fields: dict[str, Any] = {}
        for cascade in map(section, cascades):
            target = section(cascade, "_target") or section(cascade, "target")
            pattern = re.escape(str(target.get("path", "/**"))).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
            is_meant = re.fullmatch(pattern, posixpath.join("/", folder, name).lower()) and not target.keys() - {"path"}
            fields |= cascade if is_meant else {}
        return fields

    def _read_indexes(self, folder: str) -> tuple[bool, list[Any]]:
        """Whether the folder is a single page's bundle, and what its section hands down."""
        index = next(self.on_disk(folder).glob("_index.md"), None)
        is_bundle = index is None and any(self.on_disk(folder).glob("index.*md"))
        return is_bundle, listed(_lower_keys(salvage_front_matter(config_text(index))).get("cascade"))

    def _urlized(self, path: str) -> str:
        path = re.sub(r"\s+-|-\s+|\s+", "-", re.sub(r"\s+-\s+", "-", _NOT_IN_A_PATH.sub("", path)))
        return path if is_true(self._settings.get("disablepathtolower")) else path.lower()


def _lower_keys(settings: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    """Hugo ignores their case."""
    return {
        str(key).lower(): _lower_keys(v, depth - 1) if depth and isinstance(v, dict) else v
        for key, v in settings.items()
    }
