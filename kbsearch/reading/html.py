"""Read HTML. Other markup is rendered to HTML and read here too."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbsearch.errors import InputError
from kbsearch.reading.definitions import names_of_heading, names_of_term
from kbsearch.reading.exclusions import apply_exclusions
from kbsearch.reading.nesting import MAX_NESTING, TOO_DEEP, check_nesting
from kbsearch.reading.page import Block, Code, Heading, Page, Prose, Resume, Table, one_line

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# A definition is below every heading, and below the definitions that it stands in.
_DEFINITION_LEVEL = 7
_DOCBOOK_FUNCTION = "p.func_signature"
_NOT_ELEMENTS = ("-text", "-comment")
_INLINE = frozenset(
    """a abbr b bdi bdo big br cite code data del dfn em font i img ins kbd label mark q s samp small span
    strike strong sub sup time tt u var wbr""".split()
)
_BLOCKS = "p, div, pre, table, ul, ol, dl, h1, h2, h3, h4, h5, h6"
_NEVER_TEXT = (
    "script, style, template, noscript, iframe, svg, nav, button, select, [role=navigation], [role=search], "
    ".headerlink, .hash-link, .header-anchor, .linenos, .viewcode-link, .sr-only, .footnote-definition-label"
)
_CHROME = (
    "footer, [role=contentinfo], [role=banner], .toctree-wrapper, .md-source-file, .md-content__button, "
    ".theme-doc-toc-mobile, .theme-doc-version-badge"
)
_CHROME_AROUND_BODY = "body > header, aside, #sidebar, .sidebar, #footer, .footer, .navbar"
# From the most to the least specific. One counts only if the page has exactly one.
_CONTENT = ("main article", "[role=main] article", "[role=main]", "main", "article")
_ENDS_A_LINE = "br, pre div, td p, td li, td div, td dt, td dd, td pre, td td, td th, th p, th div"


def read_html(markup: str) -> Page:
    """Read a whole web page, leaving out the site around its content."""
    tree = _parse(markup)
    title = tree.css_first("head > title")
    page = Page([], unlisted_as=apply_exclusions(tree, markup))
    for selector in _CONTENT:
        if len(found := tree.css(selector)) == 1:
            content = found[0]
            break
    else:
        content = _body(tree)
        _remove(content, _CHROME_AROUND_BODY)
    _remove(content, _CHROME)
    page.blocks = _blocks(content)
    if title and not any(isinstance(block, Heading) and block.level == 1 for block in page.blocks):
        page.title = one_line(title.text())
    return page


def read_fragment(markup: str) -> Page:
    """Read HTML that is all content."""
    tree = _parse(f"<!doctype html><body>{markup}")
    unlisted_as = apply_exclusions(tree, markup)
    return Page(_blocks(_body(tree)), unlisted_as=unlisted_as)


def _parse(markup: str) -> LexborHTMLParser:
    check_nesting(markup)
    return LexborHTMLParser(markup)


def _body(tree: LexborHTMLParser) -> LexborNode:
    if tree.body is None:
        raise InputError("The page is a frameset, with no text of its own. Ingest the pages in its frames.")
    return tree.body


def _remove(root: LexborNode, selector: str) -> None:
    for node in root.css(selector):
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)


def _blocks(root: LexborNode) -> list[Block]:
    _remove(root, _NEVER_TEXT)
    for element in root.css(_ENDS_A_LINE):
        element.insert_after("\n")
    blocks: list[Block] = []
    open_elements = [root.iter(include_text=True)]
    # The depths of the open elements that have had a definition among their children.
    defining = [0]
    term_tags = ("dt", "p") if root.css_first(_DOCBOOK_FUNCTION) else ("dt",)
    loose_text: list[str] = []
    while open_elements:
        for node in open_elements[-1]:
            tag = node.tag or ""
            if tag in _NOT_ELEMENTS:
                if (text := node.text_content) and (loose_text or text != "\n"):
                    loose_text.append(text)
            elif tag in _INLINE and _holds_no_blocks(node):
                loose_text.append(node.text())
            else:
                if loose_text:
                    blocks += _paragraph(loose_text)
                blocks += _definition(node, len(open_elements), defining) if tag in term_tags else ()
                if (leaves := _leaf_blocks(node, tag)) is None:
                    open_elements.append(node.iter(include_text=True))
                    break
                blocks += leaves
        else:
            blocks += _paragraph(loose_text)
            blocks += [Resume(_DEFINITION_LEVEL + defining.pop())] if defining[-1] == len(open_elements) else ()
            open_elements.pop()
        if len(open_elements) > MAX_NESTING:
            raise InputError(TOO_DEEP)
    return blocks


def _definition(term: LexborNode, depth: int, defining: list[int]) -> list[Block]:
    """A term with an anchor of its own opens a section, which ends with the next term or with their list."""
    anchor = _name_in(term) if term.tag == "dt" or "func_signature" in str(term.attributes.get("class")) else None
    if anchor and (names := names_of_term(term, anchor)):
        if depth not in defining:
            defining.append(depth)
        return [Heading(_DEFINITION_LEVEL + depth, ", ".join(names), anchor, names)]
    # One with no anchor is another signature of the term before it, or else no part of that definition.
    before = term.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return [Resume(_DEFINITION_LEVEL + depth)] if depth in defining and before and before.tag == "dd" else []


def _paragraph(loose_text: list[str]) -> list[Block]:
    """Empties the list."""
    text = one_line("".join(loose_text))
    loose_text.clear()
    return [Prose(text)] if text else []


def _holds_no_blocks(node: LexborNode) -> bool:
    child = node.first_child
    return child is None or (child.is_text_node and child.next is None) or not node.css_first(_BLOCKS)


def _leaf_blocks(node: LexborNode, tag: str) -> list[Block] | None:
    """The blocks that an element stands for, or None if it only contains others."""
    if tag == "p":
        text = one_line(node.text())
        return [Prose(text)] if text else []
    if tag == "pre":
        text = node.text().strip("\n").rstrip()
        return [Code(text)] if text else []
    if tag in _HEADING_LEVELS:
        text = one_line(node.text()).strip("\u200b¶ ")
        anchor = _anchor(node)
        return [Heading(_HEADING_LEVELS[tag], text, anchor, names_of_heading(node, text, anchor))] if text else []
    # A table that holds headings, DocBook's definitions, or a listing beside its line numbers, is only layout.
    if tag == "table" and not node.css_first(f"h1, h2, h3, td.code, {_DOCBOOK_FUNCTION}"):
        return _table(node)
    return None


def _anchor(heading: LexborNode) -> str | None:
    """The heading's own id, or that of the section it opens, or that of an empty marker before it."""
    if own := _name_in(heading):
        return own
    before = heading.prev
    while before is not None and not before.is_element_node and not (before.text_content or "").strip():
        before = before.prev
    marker = before if before and before.tag in ("a", "p", "span") and not before.text().strip() else None
    parent = heading.parent
    is_section = parent is not None and "section" in (parent.tag, parent.attributes.get("class"))
    opened = parent if is_section and (before is None or marker) else None
    return (opened and opened.id) or (marker and _name_in(marker)) or None


def _name_in(element: LexborNode) -> str | None:
    named = element.css_first("[id], a[name]")
    return named.id or named.attributes.get("name") if named else None


def _table(table: LexborNode) -> list[Block]:
    captions: list[Block] = []
    header: list[str] = []
    rows: list[list[str]] = []
    for part in table.iter():
        if part.tag == "caption":
            captions.append(Prose(one_line(part.text())))
            continue
        for row in part.iter():
            cells = [cell for cell in row.iter() if cell.is_element_node]
            texts = [one_line(cell.text()) for cell in cells]
            if not any(texts):
                continue
            if not header and not rows and (part.tag == "thead" or all(cell.tag == "th" for cell in cells)):
                header = texts
            else:
                rows.append(texts)
    return [*captions, Table(header, rows)] if header or rows else captions
