"""Tell a web page's own content from the site around it."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from kbsearch.errors import InputError

_FURNITURE = (
    "nav, footer, select, [role=navigation], [role=search], [role=contentinfo], [role=banner], "
    # A button that opens something is labelled with that thing's name. Others say "Copy".
    "button:not([aria-expanded], [aria-controls], [role=tab], h1 *, h2 *, h3 *, h4 *, h5 *, dt *, th *, summary *), "
    ".toctree-wrapper, .md-source-file, .md-content__button, .theme-doc-toc-mobile, .theme-doc-version-badge, "
    ".navheader, .navfooter, div.toc, div[class^=list-of-]"
)
_AROUND_THE_BODY = "body > header, body > aside, #sidebar, .sidebar, #footer, .footer, .navbar"
# DocBook's and Sphinx's. An index names everything, and so would outrank the pages that it points to.
_INDEX = "div.index:has(.indexdiv, dt[id^=ientry]), table.genindextable, table.modindextable, .genindex-jumpbox"
_MOST_STRAY_TEXT = 150
_OWN_TEXT = "p, pre, table, dl, h1"


@dataclass(frozen=True)
class Selectors:
    """The caller's own CSS selectors."""

    content: str = ""
    leave_out: str = ""

    def __post_init__(self) -> None:
        for selector in filter(None, (self.content, self.leave_out)):
            try:
                LexborHTMLParser("").css(selector)
            except (SelectolaxError, ValueError):
                raise InputError(f"{selector[:200]!r} is not a CSS selector. Write one like 'main .text'.") from None

    def __bool__(self) -> bool:
        return bool(self.content or self.leave_out)


def content_of(body: LexborNode, selectors: Selectors, *, is_of_a_site: bool) -> tuple[list[LexborNode], str | None]:
    """The elements to read, without what is left out of them, and any reason to leave out the whole page."""
    if selectors.leave_out:
        remove(body, selectors.leave_out)
    if selectors.content:
        parts = _outermost(body.css(selectors.content))
        if not parts:
            # Skipping it would let a mistyped selector empty the index.
            raise InputError("Nothing in it matches the content selector. Mend that, or exclude the page.")
    else:
        parts = [_main(body) if is_of_a_site else body]
    for part in parts if is_of_a_site and selectors.content else ():
        remove(part, _FURNITURE)
    if is_of_a_site and any(part.css_first(_INDEX) for part in parts):
        remove(body, _INDEX)
        if not any(found.text().strip() for part in parts for found in part.css("p, pre, td, li")):
            return parts, "an index of other pages"
    return parts, None


def remove(root: LexborNode, selector: str) -> None:
    for node in root.css(selector):
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)


def _main(body: LexborNode) -> LexborNode:
    """An element counts only if the page has exactly one, and an article only if all the text is in it."""
    marked = next((found for selector in ("[role=main]", "main") if len(found := body.css(selector)) == 1), None)
    if not marked:
        remove(body, _AROUND_THE_BODY)
    main = marked[0] if marked else body
    remove(main, f"{_FURNITURE}, script, style")
    if len(articles := main.css("article")) == 1:
        inside = {node.mem_id for node in articles[0].css(_OWN_TEXT)}
        beside = (node for node in main.css(_OWN_TEXT) if node.mem_id not in inside)
        stray = _unlinked_size(main) - _unlinked_size(articles[0])
        # Beside the article that has the page's title, a few loose words are labels such as "On this page".
        if stray <= (_MOST_STRAY_TEXT if articles[0].css_first("h1") else 0) and not any(map(_unlinked_size, beside)):
            return articles[0]
    return main


def _unlinked_size(node: LexborNode) -> int:
    return len(node.text(strip=True)) - sum(len(link.text(strip=True)) for link in node.css("a"))


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    chosen = {node.mem_id: node for node in nodes}

    def is_inside_another(node: LexborNode | None) -> bool:
        while node and (node := node.parent):
            if node.mem_id in chosen:
                return True
        return False

    return [node for node in chosen.values() if not is_inside_another(node)]
