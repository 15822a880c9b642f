"""Read Markdown, by way of HTML so that HTML inside it needs no second reader."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyromark

from kbsearch.reading.dialects import to_commonmark
from kbsearch.reading.front_matter import salvage_front_matter, split_front_matter, split_json_front_matter
from kbsearch.reading.html import read_fragment
from kbsearch.reading.page import Block, Heading, Page, Prose, one_line
from kbsearch.reading.visibility import hidden_as

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_GFM
)
_NEEDS_NO_END_TAG = (
    "p|a|code|li|td|tr|th|strong|em|ul|ol|pre|h[1-6]|br|hr|img|table|thead|tbody|blockquote|input|"
    "dd|dt|dl|div|span|b|i|col|wbr|source|link|meta"
)
_UNUSUAL_TAG = re.compile(rf"<(?!(?i:{_NEEDS_NO_END_TAG})[\s/>])([A-Za-z][\w:.-]*)(?:[\s/][^<>]*)?>")
_END_TAG = re.compile(r"</([A-Za-z][\w:.-]*)")
_EXPLICIT_ANCHOR = re.compile(r"\{:?\s*#([^\s{}]+)(?:\s[^{}]*)?\}$")


def read_markdown(text: str) -> Page:
    return _read(*split_front_matter(text), mdx=False)


def read_markdown_file(text: str) -> Page:
    """Only a file has JSON front matter. An app's text may well open with some JSON."""
    fields, body = split_json_front_matter(text)
    return _read(fields, body, mdx=False) if fields else read_markdown(text)


def read_mdx(text: str) -> Page:
    return _read(*split_front_matter(text), mdx=True)


def readable_metadata(text: str) -> dict[str, Any]:
    """Of a page that cannot be read as a whole."""
    return _metadata_in(salvage_front_matter(text))


def _read(fields: dict[str, Any], body: str, *, mdx: bool) -> Page:
    markup = _PARSER.html(body := to_commonmark(body, mdx=mdx))
    if "<!--" in body or _UNUSUAL_TAG.search(body):
        markup = _keep_placeholders(markup)
    page = read_fragment(markup)
    page.blocks = list(_with_anchors(page.blocks))
    _apply_front_matter(page, fields)
    return page


def _metadata_in(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key.lower() != "title"}


def _keep_placeholders(markup: str) -> str:
    """A tag that is never closed is text, like `<region>`. As HTML, `<script>` would hide the rest."""
    closed, end, rest = markup.rpartition("-->")
    markup = closed + end + rest.replace("<!--", "&lt;!--")
    last_closed = {end[1].lower(): end.start() for end in _END_TAG.finditer(markup)}

    def settle(tag: re.Match[str]) -> str:
        if tag[0].endswith("/>"):
            return ""
        return tag[0] if last_closed.get(tag[1].lower(), -1) > tag.start() else html.escape(tag[0])

    return _UNUSUAL_TAG.sub(settle, markup)


def _with_anchors(blocks: list[Block]) -> Iterator[Block]:
    """Give each heading the anchor that its author chose, or else the one GitHub would."""
    uses: Counter[str] = Counter()
    for block in blocks:
        if not isinstance(block, Heading) or block.anchor:
            yield block
        elif explicit := _EXPLICIT_ANCHOR.search(block.text):
            yield block._replace(text=block.text[: explicit.start()].rstrip(), anchor=explicit[1])
        else:
            slug = re.sub(r"[^\w -]", "", block.text.lower()).replace(" ", "-")
            yield block._replace(anchor=f"{slug}-{uses[slug]}" if uses[slug] else slug)
            uses[slug] += 1


def _apply_front_matter(page: Page, fields: dict[str, Any]) -> None:
    known = {key.lower(): value for key, value in fields.items()}
    page.metadata = _metadata_in(fields)
    if isinstance(title := known.get("title"), str | int | float):
        page.title = _plain(str(title))
    if isinstance(description := known.get("description"), str) and (description := _plain(description)):
        opens_with_title = bool(page.blocks) and isinstance(page.blocks[0], Heading) and page.blocks[0].level == 1
        page.blocks.insert(int(opens_with_title), Prose(description))
    for listed in (known.get("keywords"), known.get("tags")):
        words = listed if isinstance(listed, list) else [listed]
        page.keywords += [word for word in words if isinstance(word, str)]
    page.unlisted_as = hidden_as(fields) or page.unlisted_as


def _plain(text: str) -> str:
    return one_line(text.replace("`", ""))
