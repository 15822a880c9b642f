"""Read an HTML file, or HTML that an app or another reader gives."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbsearch.errors import InputError
from kbsearch.reading.formats.html_blocks import blocks_in
from kbsearch.reading.formats.html_content import Selectors, content_of
from kbsearch.reading.formats.html_exclusions import apply_exclusions
from kbsearch.reading.formats.html_inline import is_plain
from kbsearch.reading.formats.html_nesting import check_nesting
from kbsearch.reading.page import Heading, Page, Prose
from kbsearch.schema.forms import one_line

_PART_OF_A_SITE = re.compile(r"<(?:!doctype|html|head|body|title|main)\b|\srole=.?main\b", re.IGNORECASE)
_XHTML = re.compile(r"<\?xml|<html[^<>]*\sxmlns=", re.IGNORECASE)
_EMPTY_TAG = re.compile(r"<(?!(?:br|p)[\s/])([A-Za-z][\w:-]*)(\s[^<>]*)?/>")
# Left open, these would swallow the rest of the page.
_EMPTY_RAW_TEXT_TAG = re.compile(r"<(script|style|title|textarea|iframe)(\s[^<>]*)?/>")


def read_page(markup: str, selectors: Selectors | None = None) -> Page:
    """Leaves out the site around a page's content. A file that is only a fragment is all content."""
    tree = parse_page(markup)
    page = _described(tree, markup)
    is_of_a_site = _PART_OF_A_SITE.search(markup) is not None
    content, reason = content_of(_body(tree), selectors or Selectors(), is_of_a_site=is_of_a_site)
    page.unlisted_as = page.unlisted_as or reason
    page.blocks = [block for part in content for block in blocks_in(part)]
    return _titled(page)


def read_given(markup: str) -> Page:
    """An app's HTML is all content."""
    page = _described(tree := parse_page(markup), markup)
    page.blocks = blocks_in(_body(tree))
    return _titled(page)


def read_fragment(markup: str, *, tables_have_headers: bool = False) -> Page:
    """Read what another format was rendered to."""
    check_nesting(markup)
    tree = LexborHTMLParser(f"<!doctype html><body>{markup}")
    unlisted_as = None if (plain := is_plain(markup)) else apply_exclusions(tree, markup)
    blocks = blocks_in(_body(tree), is_plain=plain, tables_have_headers=tables_have_headers)
    return Page(blocks, unlisted_as=unlisted_as)


def parse_page(markup: str) -> LexborHTMLParser:
    empty_tag = _EMPTY_TAG if _XHTML.search(markup, 0, 2000) else _EMPTY_RAW_TEXT_TAG
    markup = empty_tag.sub(r"<\1\2></\1>", markup)
    check_nesting(markup)
    return LexborHTMLParser(markup)


def canonical_link(tree: LexborHTMLParser) -> str | None:
    link = tree.css_first('head > link[rel~="canonical" i][href]')
    return (link.attributes["href"] or "").strip() if link else None


def _described(tree: LexborHTMLParser, markup: str) -> Page:
    """What the page's head says of it."""

    def meta(name: str) -> str:
        tag = tree.css_first(f'meta[name="{name}" i]')
        return one_line(tag.attributes.get("content") or "") if tag else ""

    title = tree.css_first("head > title")
    page = Page([], title=one_line(title.text()) if title else None, summary=meta("description"))
    page.keywords = [word.strip() for word in meta("keywords").split(",") if word.strip()]
    page.canonical_url = canonical_link(tree)
    page.unlisted_as = apply_exclusions(tree, markup)
    return page


def _titled(page: Page) -> Page:
    """`<title>` often has the site's name too, so the top heading is better, unless it only opens a later part."""
    top = next((block for block in page.blocks if isinstance(block, Heading) and block.level == 1), None)
    if top and page.title and (top is page.blocks[0] or top.text.casefold() in page.title.casefold()):
        page.title = top.text
    # Generators often make the description from the first paragraph.
    if any(page.summary[:60] in block.text for block in page.blocks[:5] if isinstance(block, Prose)):
        page.summary = ""
    return page


def _body(tree: LexborHTMLParser) -> LexborNode:
    if tree.body is None:
        raise InputError("The page is a frameset, with no text of its own. Ingest the pages in its frames.")
    return tree.body
