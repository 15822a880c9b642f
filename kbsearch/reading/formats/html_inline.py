"""Edit a tree so that its bare text reads as the page looks: with line ends, gaps, powers and pictures' alt text."""

import re

from selectolax.lexbor import LexborNode

from kbsearch.reading.formats.html_content import remove
from kbsearch.schema.forms import one_line

_NEVER_TEXT = (
    "script, style, template, noscript, iframe, svg, .katex-html, annotation, "
    ".headerlink, .hash-link, .header-anchor, .linenos, .viewcode-link, .sr-only, .footnote-definition-label"
)
_BLOCKS_IN_A_CELL = ":is(p, li, div, dt, dd, pre, td, th, h4, h5, h6)"
# Lexbor matches nothing if :is() stands on the left of a combinator.
_ENDS_A_LINE = f"br, pre div, td {_BLOCKS_IN_A_CELL}, th {_BLOCKS_IN_A_CELL}, h1 div, h2 div, h3 div"
# Style sheets turn these into badges, tabs and columns, where <b> or <em> may well stand inside a word.
_BOXES = "a, button, code, data, kbd, label, option, small, span, time"
_BADGE = re.compile(r"badge|label|tag|pill|chip|type|status", re.IGNORECASE)
_FILE_NAME = re.compile(r"\S+\.(?:png|jpe?g|gif|svg|webp)|image|img|alt(?: text)?", re.IGNORECASE)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
# Any tag but those of rendered Markdown, as its renderer writes them: a block starts a line, and has no attributes.
_NOT_PLAIN = re.compile(
    r"""<(?! /(?:p|li|[ou]l|pre|h[1-6]|table|blockquote)>\n | /(?:t[dhr]|strong|em|thead|tbody|del)>
           | /(?:a|code)>(?!<a|<code) | (?:strong|em|t[dhr]|thead|tbody|del)> | [bh]r[ ]/>\n
           | a[ ](?:href|name)="[^"<>]*"(?:[ ]title="[^"<>]*")?> | code(?:[ ]class="language-[\w+#-]*")?>
           | img[ ]src="[^"<>]*"[ ]alt="[^"<>]*"[ ]/>
           | (?<![^\n]<)(?:p|li|[ou]l|ol[ ]start="\d+"|pre|h[1-6]|table|blockquote)> )""",
    re.VERBOSE,
)


def is_plain(markup: str) -> bool:
    """Whether it is sure to hide nothing, and to have no box or power. Its text tells that quicker than its tree."""
    nests_tables = any("</table>" not in rest for rest in markup.split("<table>")[1:])
    return not (nests_tables or _NOT_PLAIN.search(markup))


def spell_out(root: LexborNode, *, is_plain: bool) -> None:
    if not is_plain:
        remove(root, _NEVER_TEXT)
        for element in root.css(_ENDS_A_LINE):
            element.insert_after("\n")
    if images := root.css("img[alt]:not([alt=''])"):
        _describe(root, images)
    if not is_plain:
        _set_apart(root)


def _set_apart(root: LexborNode) -> None:
    for box in root.css("input[type=checkbox]:not([id])"):  # One with an id belongs to a tab or a menu.
        box.insert_after("[x] " if "checked" in box.attributes else "[ ] ")
    # Highlighters cut code into spans, and Word cuts text into spans with a style or a language.
    for box in root.css(f":is({_BOXES}):not(pre > *, pre > * > *, code > *, [style]:not([class]), [lang])"):
        if _stands_apart(box):
            box.insert_before(" ")
    for raised in root.css("sup"):
        if (before := raised.prev) and before.text()[-1:].isalnum():
            is_power = not raised.css_first("a") and re.match(r"[-−+]?\d|\w$", raised.text())
            raised.insert_before("^" if is_power else " " * bool(raised.css_first("a")))


def _describe(root: LexborNode, images: list[LexborNode]) -> None:
    # Beside a heading's own words, a picture is a logo or a badge.
    has_words: dict[int, bool] = {}
    for heading in root.css(_HEADINGS):
        has_words |= dict.fromkeys((image.mem_id for image in heading.css("img")), bool(heading.text().strip()))
    for image in images:
        alt = one_line(image.attributes["alt"] or "").strip("[] ")
        if alt and not has_words.get(image.mem_id) and not _FILE_NAME.fullmatch(alt):
            image.insert_after(f" {alt} " if image.mem_id in has_words else f" ![{alt}] ")


def _stands_apart(box: LexborNode) -> bool:
    """Whether it would run into the word before it, though a reader sees two."""
    if (before := box.prev) is None:
        return False
    if before.is_text_node:
        if not (last := (before.text_content or "")[-1:]).isalnum() or not (kind := box.attributes.get("class")):
            return False
        first = box.text()[:1]
        return first.isalnum() and bool(_BADGE.search(kind) or (last.islower() and first.isupper()))
    text = before.text()
    is_drop_cap = len(text) == 1 and box.text()[:1].islower()
    return text[-1:].isalnum() and box.text()[:1].isalnum() and not is_drop_cap
