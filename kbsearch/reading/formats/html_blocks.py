"""From a tree of HTML to blocks. Other markup is rendered to HTML and read here too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from kbsearch.errors import InputError
from kbsearch.reading.formats.html_anchors import anchor_of, name_in
from kbsearch.reading.formats.html_definitions import names_of_heading, names_of_term
from kbsearch.reading.formats.html_inline import spell_out
from kbsearch.reading.formats.html_nesting import MAX_NESTING, TOO_DEEP
from kbsearch.reading.formats.html_tables import read_table
from kbsearch.reading.page import Block, Code, Heading, Prose, Resume
from kbsearch.schema.forms import one_line

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# A definition is below every heading, and below the definitions that it stands in.
_DEFINITION_LEVEL = 7
_DOCBOOK_FUNCTION = "p.func_signature"
_NOT_ELEMENTS = ("-text", "-comment")
_INLINE = frozenset(
    """a abbr b bdi bdo big br button cite code data del dfn em font i img input ins kbd label mark math q s samp small
    span strike strong sub sup time tt u var wbr""".split()
)
_BLOCKS = "p, div, pre, table, ul, ol, dl, h1, h2, h3, h4, h5, h6"
# Headings, DocBook's definitions, and a listing beside its line numbers.
_LAYOUT = f"h1, h2, h3, td.code, {_DOCBOOK_FUNCTION}"
# A heading in one of these heads the box alone, and not the text after it.
_NOTE_BOXES = frozenset("note tip warning caution important admonition alert callout".split())
_LANGUAGE = re.compile(r"(?:\b(?:language|lang|highlight)-|^code (?!literal))(?!default|none|text\b)([\w+#-]{1,30})")
_DEEPEST_INDENT = 24


@dataclass(slots=True)
class _Open:
    """An element whose children are being read."""

    children: Iterator[LexborNode]
    indent: str = ""
    # In a numbered list, that of its next item.
    number: int | None = None
    is_in_a_note: bool = False
    has_definitions: bool = False


def blocks_in(root: LexborNode, *, is_plain: bool = False, tables_have_headers: bool = False) -> list[Block]:
    spell_out(root, is_plain=is_plain)
    return _Walk(root, is_plain, tables_have_headers).blocks


class _Walk:
    """It keeps its own stack, since pages can be nested deeper than Python's."""

    def __init__(self, root: LexborNode, is_plain: bool, tables_have_headers: bool) -> None:
        self.blocks: list[Block] = []
        self._is_plain, self._tables_have_headers = is_plain, tables_have_headers
        self._term_tags = ("dt", "p") if not is_plain and root.css_first(_DOCBOOK_FUNCTION) else ("dt",)
        self._loose_text: list[str] = []
        # That of the list item whose first text is still to come.
        self._marker = ""
        self._open = [_Open(iter([root]))]
        while self._open:
            self._go_on(self._open[-1])

    def _go_on(self, parent: _Open) -> None:
        """Read until an element has children to read, or the parent ends."""
        loose_text = self._loose_text
        for node in parent.children:
            tag = node.tag or ""
            if tag in _NOT_ELEMENTS:
                if (text := node.text_content) and (loose_text or text != "\n"):
                    loose_text.append(text)
            elif tag in _INLINE and _holds_no_blocks(node):
                loose_text.append(node.text())
            else:
                if loose_text:
                    self._end_paragraph()
                if tag in self._term_tags:
                    self.blocks += _definition(node, len(self._open), parent)
                if not self._read_leaf(node, tag, parent):
                    return self._enter(node, tag, parent)
        return self._leave(parent)

    def _leave(self, parent: _Open) -> None:
        if self._loose_text:
            self._end_paragraph()
        if parent.has_definitions:
            self.blocks.append(Resume(_DEFINITION_LEVEL + len(self._open)))
        self._open.pop()
        if self._open and self._open[-1].indent != parent.indent:
            self._marker = ""

    def _enter(self, node: LexborNode, tag: str, parent: _Open) -> None:
        opened = _Open(node.iter(include_text=True), parent.indent, None, parent.is_in_a_note)
        if tag == "ol":
            opened.number = _number_in(node, "start", 1)
        elif tag == "li":
            self._begin_item(node, parent)
            opened.indent = " " * min(len(self._marker), _DEEPEST_INDENT)
        elif tag in ("div", "aside") and not _NOTE_BOXES.isdisjoint((node.attributes.get("class") or "").split()):
            opened.is_in_a_note = True
        self._open.append(opened)
        if len(self._open) > MAX_NESTING:
            raise InputError(TOO_DEEP)

    def _begin_item(self, node: LexborNode, parent: _Open) -> None:
        marker = "- "
        if parent.number is not None:
            marker = f"{(number := _number_in(node, 'value', parent.number))}. "
            parent.number = number + 1
        self._marker = parent.indent + marker

    def _read_leaf(self, node: LexborNode, tag: str, parent: _Open) -> bool:
        """Returns False for an element that only contains others."""
        if tag == "p" or (parent.is_in_a_note and tag in _HEADING_LEVELS):
            self._add_prose(node.text())
        elif tag == "li" and self._is_plain and "\n" not in (text := node.text()):  # So it holds no block.
            self._begin_item(node, parent)
            self._add_prose(text)
            self._marker = ""
        elif tag == "pre":
            if text := node.text().strip("\n").rstrip():
                self.blocks.append(Code(text, _language_of(node)))
        elif tag in _HEADING_LEVELS:
            if text := one_line(node.text()).strip("\u200b¶ "):
                anchor = anchor_of(node)
                self.blocks.append(Heading(_HEADING_LEVELS[tag], text, anchor, names_of_heading(node, text, anchor)))
        elif tag == "table" and not _is_layout(node, parent):
            self.blocks += read_table(node, has_header=self._tables_have_headers)
        else:
            return False
        return True

    def _end_paragraph(self) -> None:
        self._add_prose("".join(self._loose_text))
        self._loose_text.clear()

    def _add_prose(self, text: str) -> None:
        if text := one_line(text):
            # Without a backslash, this would read as a heading or a fence in the chunk's Markdown.
            escape = "\\" if text[0] in "#`" and re.match(r"#{1,6} |```", text) else ""
            lead = self._marker or self._open[-1].indent
            self.blocks.append(Prose(lead + escape + text, bool(self._marker)))
            self._marker = ""


def _definition(term: LexborNode, depth: int, parent: _Open) -> list[Block]:
    """A term with an anchor of its own opens a section, which ends with the next term or with their list."""
    anchor = name_in(term) if term.tag == "dt" or "func_signature" in str(term.attributes.get("class")) else None
    if anchor and (names := names_of_term(term, anchor)):
        parent.has_definitions = True
        return [Heading(_DEFINITION_LEVEL + depth, ", ".join(names), anchor, names)]
    # One with no anchor is another signature of the term before it, or else no part of that definition.
    before = term.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return [Resume(_DEFINITION_LEVEL + depth)] if parent.has_definitions and before and before.tag == "dd" else []


def _holds_no_blocks(node: LexborNode) -> bool:
    child = node.first_child
    return child is None or (child.is_text_node and child.next is None) or not node.css_first(_BLOCKS)


def _is_layout(table: LexborNode, parent: _Open) -> bool:
    """DocBook sets a note's icon and text in a table, and authors use one of a single cell as a frame."""
    cells = (cell for part in table.iter() for row in part.iter() for cell in row.iter())
    is_a_frame = (only := next(cells, None)) and only.tag == "td" and not next(cells, None)
    return bool(
        table.css_first(_LAYOUT) or (parent.is_in_a_note and table.css_first("td[rowspan] > img")) or is_a_frame
    )


def _number_in(node: LexborNode, attribute: str, default: int) -> int:
    given = node.attributes.get(attribute) or ""
    return int(given) if given.isdecimal() and len(given) < 10 else default


def _language_of(listing: LexborNode) -> str:
    """Highlighters put it on the code, on the listing, or on one of two boxes around that."""
    parent = listing.parent
    for node in (listing.first_child, listing, parent, parent and parent.parent):
        if node and node.is_element_node and (named := _LANGUAGE.search(node.attributes.get("class") or "")):
            return named[1]
    return ""
