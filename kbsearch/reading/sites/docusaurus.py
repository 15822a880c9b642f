"""Docusaurus: its docs with their versions and translations, its blog and its pages."""

import posixpath
import re
from pathlib import Path

from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.sites.site import (
    NO_ADDRESS,
    FrontMatter,
    Site,
    Unpublished,
    config_text,
    inside,
    is_true,
    split_suffix,
)

# A date or a version, such as 2024-01 or 1.5, is no prefix.
_NUMBER_PREFIX = re.compile(r"(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s])")
_VERSIONED = re.compile(r"versioned_docs/version-(?P<version>[^/]+)/(?P<page>.+)")
_TRANSLATED = re.compile(
    r"i18n/(?P<locale>[^/]+)/docusaurus-plugin-content-docs/(?:current|version-(?P<version>[^/]+))/(?P<page>.+)"
)
_DATED = re.compile(r"(?P<folder>.*)(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)[-/]?(?P<name>.*?)(?:/index)?")


class Docusaurus(Site):
    config_names = tuple(f"docusaurus.config.{suffix}" for suffix in ("js", "ts", "mjs", "cjs", "mts"))
    usual_content = "docs"
    anchors = Anchors(has_top=False)

    def __init__(self, folder: Path, config: Path | None) -> None:
        """The config is a program, and is never run. Only options that it spells out are found."""
        super().__init__(folder, config)
        code = re.sub(r"(?m)^\s*//.*", "", config_text(config))
        docs, blog = (_options_of(plugin, code) for plugin in ("docs", "blog"))
        self.url = _option("url", code, "").rstrip("/") + _option("baseUrl", code, "/")
        self._docs, self._docs_route = _option("path", docs, "docs"), _option("routeBasePath", docs, "docs").strip("/")
        self._blog, self._blog_route = _option("path", blog, "blog"), _option("routeBasePath", blog, "blog").strip("/")
        self._trailing_slash = _option("trailingSlash", code, "")
        self._keeps_numbers = _option("numberPrefixParser", docs, "") == "false"
        versions = folder / "versions.json"
        released = re.findall(r'"([^"]+)"', config_text(versions if versions.is_file() else None))
        self._latest = _option("lastVersion", docs, released[0] if released else "current")

    def holds(self, file: str) -> bool:
        folders = (self._docs, self._blog, "src/pages")
        return any(inside(f, file) for f in folders) or bool(_VERSIONED.fullmatch(file) or _TRANSLATED.fullmatch(file))

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        if split_suffix(file)[1] not in ("md", "mdx"):
            return NO_ADDRESS
        locale, version, page = "", "current", inside(self._docs, file)
        if other := _VERSIONED.fullmatch(file) or _TRANSLATED.fullmatch(file):
            locale, version, page = other.groupdict().get("locale", ""), other["version"] or version, other["page"]
        post, own_page = inside(self._blog, file), inside("src/pages", file)
        if "/_" in f"/{page or post or own_page}":
            return Unpublished("a partial")
        if page:
            release = "" if version == self._latest else "next" if version == "current" else version
            path = posixpath.join(locale, self._docs_route, release, self._doc(split_suffix(page)[0], front_matter))
        elif post:
            path = posixpath.join(self._blog_route, _post(split_suffix(post)[0], front_matter))
        else:
            path = str(front_matter.get("slug") or re.sub(r"(^|/)index$", r"\1", split_suffix(own_page or "")[0]))
        path = path.lstrip("/")
        return path.rstrip("/") + "/" * (self._trailing_slash == "true") if path and self._trailing_slash else path

    def _doc(self, stem: str, front_matter: FrontMatter) -> str:
        *folders, name = parts = stem.split("/")
        is_index = name.lower() in ("index", "readme", *(folder.lower() for folder in folders[-1:]))
        if not self._keeps_numbers and is_true(front_matter.get("parse_number_prefixes"), default=True):
            *folders, name = (part[found.end() :] if (found := _NUMBER_PREFIX.match(part)) else part for part in parts)
        slug = str(front_matter.get("slug") or ("" if is_index else front_matter.get("id") or name))
        path = posixpath.join("/", *folders, slug)
        return (posixpath.normpath(path) + "/" * path.endswith("/")).lstrip("/")


def _post(stem: str, front_matter: FrontMatter) -> str:
    if slug := front_matter.get("slug"):
        return str(slug).lstrip("/")
    if dated := _DATED.fullmatch(stem[:1000]):
        return "{year}/{month}/{day}/{folder}{name}".format(**dated.groupdict())
    return re.sub(r"(^|/)index$", "", stem)


def _options_of(plugin: str, code: str) -> str:
    """The text of the preset's options for one plugin, without the objects inside it."""
    own, depth = [], 1
    for opening in re.finditer(rf"\b{plugin}['\"]?\s*:\s*(?:/\*[^\n]*\*/\s*\(?\s*)?\{{", code):
        for part in re.split(r"([{}])", code[opening.end() :]):
            if not (depth := depth + (part == "{") - (part == "}")):
                break
            own += [part] * (depth == 1)
        break
    return "".join(own)


def _option(name: str, code: str, default: str) -> str:
    found = re.search(rf"""\b{name}['"]?\s*:\s*(?:(true|false)|['"`]([^'"`\n]*)['"`])""", code)
    return (found[1] or found[2]) if found else default
