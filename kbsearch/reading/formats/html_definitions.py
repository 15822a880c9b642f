"""Recognise where HTML defines something by name: an API entry, an option or a glossary term."""

import re

from selectolax.lexbor import LexborNode

from kbsearch.schema.forms import one_line

# A longer term is a question or a sentence.
_MAX_NAME = 120
_DOTTED = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
# How a signature opens, after any keywords: `async def a.b(`, `--force=`, `$ref:`.
_NAME = re.compile(
    r"(?:(?:async|class|const|def|enum|fn|func|function|interface|new|static|struct|type) )*"
    r"(-{0,2}[$@.]?\w[\w.:$/-]*(?<![.:])|[^\w\s]{1,3}(?= |$))(?=$|\s*[(<\[=:?{,]| [A-Z<]| -)"
)
_OPTION = re.compile(r"(?:^|, | \| )(--?\w[\w-]*)")
_LOOKS_LIKE_CODE = re.compile(r"(?=\S*(?:[a-z][A-Z]|\w[._]\w|\())[\w.$:]+(?:\([^()]*\))?")


def names_of_term(term: LexborNode, anchor: str) -> tuple[str, ...]:
    """What a `<dt>` defines. Sphinx's ids are full names, where its text gives only their ends."""
    text = one_line(term.text())
    # A footnote, or an entry of a book's index, which only points to a definition.
    if "label" in (term.attributes.get("class") or "").split() or anchor.startswith("ientry-"):
        return ()
    if qualified := _qualified(anchor.removeprefix("c."), text):
        return (qualified,)
    if marked := [one_line(name.text()) for name in term.css(".sig-name, .descname")]:
        return tuple(dict.fromkeys(filter(None, marked)))
    if (code := _opening_code(term, text)) or text.startswith("-"):
        return _names_in(code or text, text)
    points_elsewhere = term.css_first('a[href]:not([href^="#"])')
    return (text,) if 0 < len(text) <= _MAX_NAME and not points_elsewhere else ()


def names_of_heading(heading: LexborNode, text: str, anchor: str | None) -> tuple[str, ...]:
    """What a heading defines, if it is code or its id is a full name, as with mkdocstrings."""
    if anchor and anchor.startswith("module-") and (module := _qualified(anchor.removeprefix("module-"), text)):
        return (module,)
    if anchor and "." in anchor and (qualified := _qualified(anchor, text)):
        return (qualified,)
    code = _opening_code(heading, text)
    # What follows the code may be a badge or a type, but not the rest of a sentence.
    if code and not re.match(r"\s*[a-z]", text[len(code) :]):
        return _names_in(code, text)
    return _names_in(text, text) if _LOOKS_LIKE_CODE.fullmatch(text[:_MAX_NAME]) else ()


def _qualified(anchor: str, text: str) -> str | None:
    if len(anchor) > 2 * _MAX_NAME or not _DOTTED.fullmatch(anchor):
        return None
    return anchor if anchor.rpartition(".")[2] in re.findall(r"\w+", text[:1000]) else None


def _opening_code(node: LexborNode, text: str) -> str | None:
    code = node.css_first("code, tt, .command, .option")
    opening = one_line(code.text()) if code else ""
    return opening if opening and text.startswith(opening) else None


def _names_in(code: str, text: str) -> tuple[str, ...]:
    if code.startswith("-") and (options := _OPTION.findall(text[:_MAX_NAME])):
        return tuple(options)
    if named := _NAME.match(code[:_MAX_NAME]):
        return (named[1],)
    bare = code.strip("</> ")  # A component or a tag, or a command of several words.
    return (bare,) if 0 < len(bare) <= _MAX_NAME else ()
