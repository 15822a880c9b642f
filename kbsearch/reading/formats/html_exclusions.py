"""What an HTML page asks to keep out of search. Content that is merely closed, such as a tab, stays in."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbsearch.reading.visibility import EXCLUDED, NOINDEX, forbids_indexing

# Stands where Markdown has an attribute list, and speaks for the block around it.
EXCLUDE_PARENT = "<span data-search-exclude-parent></span>"

_MARKED = "[data-pagefind-ignore], [data-search-exclude], [data-search-exclude-parent]"
# Most pages have neither, and looking at the text is quicker than a search of the tree.
_MAY_ASK = re.compile(r"<[mM][eE][tT][aA]\b")
_MAY_MARK = re.compile(r"-(?i:pagefind-ignore|search-exclude)")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def apply_exclusions(tree: LexborHTMLParser, markup: str) -> str | None:
    """Remove the excluded parts. Returns the reason to leave out the whole page, if there is one."""
    reason = _asked_in_head(tree) if _MAY_ASK.search(markup) else None
    is_emptied = _MAY_MARK.search(markup) is not None and _remove_marked(tree)
    return reason or (EXCLUDED if is_emptied else None)


def _asked_in_head(tree: LexborHTMLParser) -> str | None:
    if any(forbids_indexing(tag.attributes.get("content") or "") for tag in tree.css('meta[name="robots" i]')):
        return NOINDEX
    if tree.css_first('head > meta[http-equiv="refresh" i][content^="0"][content*="url" i]'):
        return "redirect"
    return None


def _remove_marked(tree: LexborHTMLParser) -> bool:
    """Returns whether that took the page's content as a whole."""
    had_content = _content_marks(tree)
    for node in reversed(tree.css(_MARKED)):
        node = node.parent if "data-search-exclude-parent" in node.attributes and node.parent else node
        if node.tag in ("html", "body"):
            for child in list(tree.body.iter(include_text=True)) if tree.body else ():
                child.decompose(recursive=False)
            return True
        # Pagefind's mark covers one element. On a heading, Material for MkDocs' covers the section.
        if node.tag in _HEADINGS and "data-pagefind-ignore" not in node.attributes:
            while (following := node.next) and not _ends_section(following, node):
                following.decompose(recursive=False)
        node.insert_after(" ")  # Keeps the words on either side apart.
        node.decompose(recursive=False)
    return had_content and not _content_marks(tree)


def _content_marks(tree: LexborHTMLParser) -> bool:
    return tree.css_first("main, [role=main], article") is not None


def _ends_section(node: LexborNode, heading: LexborNode) -> bool:
    return node.tag in _HEADINGS and str(node.tag) <= str(heading.tag)
