"""HTML's parsing time grows with the square of its depth, so a page with very many open tags never gets there."""

import re
from collections import Counter

from kbsearch.errors import InputError

MAX_NESTING = 500
TOO_DEEP = f"Elements are nested over {MAX_NESTING} deep. Close or flatten them."

# Far above the limit, since this count is rough.
_MAX_OPEN_TAGS = 5000
# Any tag but those that are always empty, or are closed by the next.
_TAG = re.compile(
    r"<(/?)(?!(?:a|p|t[dhr]|[bh]r|img|input|link|meta|col|area|option|source|wbr)[\s/>])([a-z][\w-]*)((?:[\s/][^<>]*)?)>"
)
_ITEMS = {"li": "list", "dd": "definitions", "dt": "definitions"}
_LISTS = ("ul", "ol", "dl")
# A tag closes itself only inside SVG or MathML, and these end both. So <div/> always opens a div.
_ALWAYS_HTML = frozenset(
    """b big blockquote center code div dl em h1 h2 h3 h4 h5 h6 i menu nobr ol pre ruby s small span strike strong sub
    sup table tt u ul var""".split()
)


def check_nesting(markup: str) -> None:
    if markup.count("<") <= _MAX_OPEN_TAGS:
        return
    open_tags: Counter[str] = Counter()
    depth, open_item = 0, None
    for closes, name, rest in _TAG.findall(markup.lower()):
        if name in _ITEMS:  # An item closes the one before it, but only if that is of its own kind.
            depth += not closes and open_item not in (None, _ITEMS[name])
            open_item = None if closes else _ITEMS[name]
        elif name in _ALWAYS_HTML or not (rest.endswith("/") and (open_tags["svg"] or open_tags["math"])):
            step = -min(1, open_tags[name]) if closes else 1
            open_tags[name] += step
            depth += step
            open_item = None if name in _LISTS else open_item
        if depth > _MAX_OPEN_TAGS:
            raise InputError(TOO_DEEP)
