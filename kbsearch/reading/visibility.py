"""Tell from its front matter whether a page's author has hidden it, by each site generator's conventions."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from typing import Any

from kbsearch.schema.metadata import moment_in

NOINDEX = "marked noindex"
EXCLUDED = "excluded from search"

# Keys are compared in lower case, without dashes and underscores.
_HIDDEN_IF_TRUE = {
    "draft": "draft",
    "noindex": NOINDEX,
    "unlisted": "unlisted",
    "headless": "not rendered",
    **dict.fromkeys(("search.exclude", "searchexclude", "excludesearch", "excludefromsearch"), EXCLUDED),
    **dict.fromkeys(("searchhidden", "booksearchexclude"), EXCLUDED),
    **dict.fromkeys(("robots.noindex", "robotsnoindex", "seo.noindex"), NOINDEX),
}
_HIDDEN_IF_FALSE = {
    **dict.fromkeys(("published", "publish"), "draft"),
    **dict.fromkeys(("pagefind", "search", "searchable"), EXCLUDED),
    "robots.index": NOINDEX,
    "build.render": "not rendered",
    "build.list": "unlisted",
}
_HIDDEN_UNTIL = ("publishdate", "pubdate", "published")
_HIDDEN_FROM = ("expirydate", "unpublishdate")
_TRUE = ("true", "yes", "on", "1")
# Hugo's `render: link` makes no page either.
_FALSE = ("false", "no", "off", "0", "never", "link")
_MENTIONS_EXPIRY = re.compile(rb"(?i)(?:expiry|unpublish)[-_]?date")


def hidden_as(front_matter: Mapping[str, Any]) -> str | None:
    """The reason to leave the page out, if there is one."""
    for key, value in _settings(front_matter):
        text = str(value).strip().lower()
        if key in _HIDDEN_IF_TRUE and text in _TRUE:
            return _HIDDEN_IF_TRUE[key]
        if key in _HIDDEN_IF_FALSE and text in _FALSE:
            return _HIDDEN_IF_FALSE[key]
        if (key in ("robots", "metarobots") and forbids_indexing(text)) or (key == "head" and _has_robots_tag(value)):
            return NOINDEX
        if key in _HIDDEN_UNTIL and is_past(text) is False:
            return "not published yet"
        if key in _HIDDEN_FROM and is_past(text):
            return "expired"
    return None


def forbids_indexing(robots: str) -> bool:
    """`robots` is the content of a robots tag. Its `none` is short for `noindex, nofollow`."""
    return not {"noindex", "none"}.isdisjoint(_rules_in(robots))


def forbids_following(robots: str) -> bool:
    return not {"nofollow", "none"}.isdisjoint(_rules_in(robots))


def _rules_in(robots: str) -> list[str]:
    return re.findall(r"[\w:-]+", re.sub(r": +", ":", robots.lower()))


def may_expire(data: bytes) -> bool:
    """Whether a file could become hidden with no change to it."""
    return data.lstrip(b"\xef\xbb\xbf \r\n")[:1] in b"-+{" and _MENTIONS_EXPIRY.search(data, 0, 8192) is not None


def _settings(fields: Mapping[Any, Any], parent: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        key = parent + re.sub(r"[-_]", "", str(name).lower())
        if not isinstance(value, Mapping):
            yield key, value
        elif not parent:  # Hugo keeps a theme's own settings under `params`.
            yield from _settings(value, "" if key == "params" else f"{key}.")


def _has_robots_tag(head: Any) -> bool:
    """Starlight and VitePress list tags for the page's head, each in a shape of its own."""
    tags = map(str, head) if isinstance(head, list) else ()
    return any("'robots'" in tag.lower() and "noindex" in tag.lower() for tag in tags)


def is_past(text: str) -> bool | None:
    """None if it is no date. Jekyll puts a space before the time zone."""
    moment = moment_in(re.sub(r" (?=[-+]\d)", "", text.upper())) or moment_in(text[:10])
    return None if moment is None else moment <= datetime.now(timezone.utc)
