"""Jekyll: its pages, posts and collections, with their permalink rules."""

import posixpath
import re
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from kbsearch.reading.sites.anchors import Anchors, typeset_slug
from kbsearch.reading.sites.site import (
    MARKDOWN,
    NOT_A_PAGE,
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

_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "none": "/:categories/:title:output_ext",
}
_POST = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)-(.+)")
_DATE_PARTS = {"year": "%Y", "short_year": "%y", "month": "%m", "day": "%d", "y_day": "%j", "short_month": "%b"}
_PLACEHOLDER = re.compile(r":([a-z_]*[a-z])")


class Jekyll(Site):
    config_names = ("_config.yml", "_config.yaml")
    anchors = Anchors(typeset_slug)

    def __init__(self, folder: Path, config: Path | None) -> None:
        super().__init__(folder, config)
        self._settings = settings = settings_in(config)
        self.url = f"{settings.get('url', '')}{settings.get('baseurl', '')}"
        style = str(settings.get("permalink", "date"))
        self._post_rule = _STYLES.get(style, style)
        # Pages and collections end their paths as posts do.
        self._end = next((end for end in ("/", ":output_ext") if self._post_rule.endswith(end)), "")
        self._source = str(settings.get("source", ""))

    @classmethod
    def is_its_config(cls, config: Path) -> bool:
        """Jupyter Book and Hexo use the same name."""
        return not config.with_name("_toc.yml").exists() and "hexo" not in config_text(config).lower()

    def holds(self, file: str) -> bool:
        return inside(self._source, file) is not None

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        file = inside(self._source, file) or ""
        if any(
            inside(p, file) or fnmatchcase(file, p.strip("/")) for p in map(str, listed(self._settings.get("exclude")))
        ):
            return Unpublished("excluded by the site's config")
        kind, before, within = self._kind_of(file)
        stem, suffix = split_suffix(within)
        if re.search(r"(^|/)[_#]", within) and not any(
            str(name) in within for name in listed(self._settings.get("include"))
        ):
            return NOT_A_PAGE
        collection = section(self._settings, "collections", kind)
        if kind not in ("pages", "posts") and not is_true(collection.get("output"), default=not self._has_config):
            return NOT_A_PAGE
        if suffix not in (*MARKDOWN, "html"):
            return within if kind == "pages" else f"{kind}/{within}"
        fields = self._defaults_for(file, kind) | dict(front_matter)
        if reason := hidden_as(fields):
            return Unpublished(reason)
        folder, name = posixpath.split(stem)
        values = {"path": stem, "collection": kind, "basename": name, "output_ext": ".html", "name": _slug(name)}
        rule = f"/:collection/:path{self._end}"
        if kind == "pages":
            values["path"], rule = folder, "/:path/" if name == "index" else f"/:path/:basename{self._end}"
        elif kind == "posts":
            if not (dated := _POST.fullmatch(name)):
                return NOT_A_PAGE
            date, name, rule = str(fields.get("date") or "-".join(dated.groups()[:3])), dated[4], self._post_rule
            if is_past(date) is False and not is_true(self._settings.get("future")):
                return Unpublished("not published yet")
            values |= _post_values(date, before, fields)
        title = str(fields.get("slug") or name)
        values |= {"slug": _slug(title), "title": re.sub(r"(?:[^\w.~!$&'()+,;=@])+", "-", title).strip("-")}
        rule = str(fields.get("permalink") or collection.get("permalink") or rule)
        return re.sub("/+", "/", _PLACEHOLDER.sub(lambda found: values.get(found[1], ""), rule)).lstrip("/")

    def path_of_folder(self, folder: str) -> str | None:
        kind, _, within = self._kind_of(inside(self._source, f"{folder}/index.md".lstrip("/")) or "")
        path = "" if kind == "posts" else super().path_of_folder(folder)
        return path and re.sub(r"(^|/)index/?$", r"\1", path) if within else None

    def _kind_of(self, file: str) -> tuple[str, str, str]:
        """Its collection, the folders above that, and its path within it."""
        if posts := re.fullmatch(r"((?:[^_][^/]*/)*)_posts/(.+)", file):
            return "posts", posts[1], posts[2]
        folder, _, within = (inside(str(self._settings.get("collections_dir", "")), file) or "").partition("/")
        is_collection = folder.startswith("_") and (
            folder[1:] in (self._settings.get("collections") or ()) or not self._has_config
        )
        return (folder[1:], "", within) if is_collection else ("pages", "", file)

    def _defaults_for(self, file: str, kind: str) -> dict[str, Any]:
        """A longer path wins."""
        fields: dict[str, Any] = {}
        for rule in sorted(
            listed(self._settings.get("defaults")), key=lambda r: len(str(section(r, "scope").get("path", "")))
        ):
            path = str((scope := section(rule, "scope")).get("path", ""))
            if scope.get("type", kind) == kind and (
                inside(path, file) or fnmatchcase(file, path) or fnmatchcase(file, f"{path}/*")
            ):
                fields |= section(rule, "values")
        return fields


def _post_values(date: str, folders: str, fields: dict[str, Any]) -> dict[str, str]:
    year, month, day = map(int, re.findall(r"\d+", date)[:3])
    moment = datetime(year, month, day, tzinfo=timezone.utc)
    given = fields.get("categories")
    categories = [
        *folders.split("/"),
        *listed(fields.get("category")),
        *(given.split() if isinstance(given, str) else listed(given)),
    ]
    values = {"categories": "/".join(dict.fromkeys(str(name).lower() for name in categories))}
    return (
        values
        | {"i_month": str(month), "i_day": str(day)}
        | {name: f"{moment:{code}}" for name, code in _DATE_PARTS.items()}
    )


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()
