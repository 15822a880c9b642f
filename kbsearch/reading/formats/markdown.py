"""Read Markdown, by way of HTML so that HTML inside it needs no second reader."""

import html
import re
from typing import Any

import pyromark

from kbsearch.reading.formats.front_matter import split_front_matter, split_json_front_matter
from kbsearch.reading.formats.html import read_fragment
from kbsearch.reading.formats.markdown_dialects import Dialect, to_commonmark
from kbsearch.reading.formats.markdown_tables import with_whole_rows
from kbsearch.reading.page import Block, Heading, Page, Prose
from kbsearch.reading.visibility import hidden_as
from kbsearch.schema.forms import one_line
from kbsearch.schema.metadata import tags_in

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_GFM
)
_HAS_AN_END_TAG = re.compile(r"</([A-Za-z][\w:.-]*)")
_USUAL = "p|code|li|td|tr|th|strong|em|ul|ol|pre|h[1-6]|br|hr|wbr|table|thead|tbody|blockquote|dd|dt|dl|div"
# These are markup if they have attributes, whether or not they are closed.
_USUAL_WITH_ATTRIBUTES = "a|img|input|span|b|i|col|source|link|meta"
_MAYBE_TEXT = re.compile(
    rf"<(?!(?i:{_USUAL})[\s/>]|(?i:{_USUAL_WITH_ATTRIBUTES})[\s/])([A-Za-z][\w:.-]*)(?:[\s/][^<>]*)?>"
)
# The renderer closes many of these, so only what follows one can tell.
_NO_ELEMENT = re.compile(r"<a>(?![^<]*</a>)|<table>(?!\s*<(?:t[bhrd]|col|caption|!--))|<code>(?=[^<]*</(?:p|li|td)>)")
_EXPLICIT_ANCHOR = re.compile(r"\{:?\s*#([^\s{}]+)(?:\s[^{}]*)?\}$")


def read_file(text: str) -> Page:
    """Only a file has JSON front matter. An app's text may well open with some JSON."""
    fields, body = split_json_front_matter(text)
    return _read(*((fields, body) if fields else split_front_matter(text)), Dialect.SITE)


def read_given(text: str) -> Page:
    """An app's text went through no site generator, so what looks like a template's tag is text."""
    return _read(*split_front_matter(text), Dialect.GIVEN)


def read_mdx(text: str) -> Page:
    return _read(*split_front_matter(text), Dialect.MDX)


def _read(fields: dict[str, Any], body: str, dialect: Dialect) -> Page:
    markup = _PARSER.html(body := with_whole_rows(to_commonmark(body, dialect)))
    if "<!--" in body or _MAYBE_TEXT.search(body) or "<table>" in body or "<code>" in body:
        markup = _keep_placeholders(markup)
    page = read_fragment(markup)
    page.is_slugged = True
    if "#" in markup and "}" in markup:
        page.blocks = [*map(_with_chosen_anchor, page.blocks)]
    _apply_front_matter(page, fields)
    return page


def metadata_in(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key.lower() != "title"}


def _keep_placeholders(markup: str) -> str:
    """A tag that is never closed is text, like `<region>`. As HTML, `<script>` would hide the rest."""
    closed, end, rest = markup.rpartition("-->")
    markup = closed + end + rest.replace("<!--", "&lt;!--")
    last_closed = {end[1].lower(): end.start() for end in _HAS_AN_END_TAG.finditer(markup)}

    def settle(tag: re.Match[str]) -> str:
        if tag[0].endswith("/>"):
            return ""
        return tag[0] if last_closed.get(tag[1].lower(), -1) > tag.start() else html.escape(tag[0])

    return _MAYBE_TEXT.sub(settle, _NO_ELEMENT.sub(lambda tag: html.escape(tag[0]), markup))


def _with_chosen_anchor(block: Block) -> Block:
    if isinstance(block, Heading) and not block.anchor and (chosen := _EXPLICIT_ANCHOR.search(block.text)):
        return block._replace(text=block.text[: chosen.start()].rstrip(), anchor=chosen[1])
    return block


def _apply_front_matter(page: Page, fields: dict[str, Any]) -> None:
    known = {key.lower(): value for key, value in fields.items()}
    page.metadata = metadata_in(fields)
    if isinstance(title := known.get("title"), str | int | float):
        page.title = _plain(str(title))
    if isinstance(description := known.get("description"), str) and (description := _plain(description)):
        page.add_below_title([Prose(description)])
    page.keywords += tags_in(fields)
    page.unlisted_as = hidden_as(fields) or page.unlisted_as


def _plain(text: str) -> str:
    return one_line(text.replace("`", ""))
