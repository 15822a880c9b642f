"""Turn what site generators add to Markdown into plain CommonMark. Code is left as it is.

Each pattern must take time in step with the text. So no two of its parts may match the same characters,
and a part that can fail far away must stop at the pattern's next opening. scripts/fuzz.py checks this.
"""

import re
import textwrap
from collections.abc import Callable
from enum import Enum, auto
from typing import TypeAlias

from kbsearch.reading.formats.html_exclusions import EXCLUDE_PARENT
from kbsearch.reading.formats.markdown_admonitions import unwrap_admonitions
from kbsearch.reading.formats.markdown_code import CODE_SPAN, indented_code, split_at_fences
from kbsearch.reading.formats.markdown_comments import without_comments

_Rule: TypeAlias = tuple[tuple[str, ...], re.Pattern[str], str | Callable[[re.Match[str]], str]]


class Dialect(Enum):
    # An app's text. It has no template tags, components or wiki links.
    GIVEN = auto()
    SITE = auto()
    MDX = auto()


# Noncharacters, which stand in for a { and a < that no rule may touch.
_KEEP, _RESTORE = str.maketrans("{<", "\ufdd0\ufdd1"), str.maketrans("\ufdd0\ufdd1", "{<")
_LABEL = re.compile(r"""\b(?:title|label|caption|summary)=(["'])(.*?)\1""")
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_JSX_TAG = rf"""</?[A-Z][\w.]*(?:\s(?:[^<>{{}}"']|"[^"]*"|'[^']*'|{_BRACES}){{0,1000}}|/)?>"""


def _rule(hints: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> _Rule:
    """A rewrite outside code spans, tried only on text that holds one of the hints."""
    return tuple(hints.split()), re.compile(f"{pattern}|{CODE_SPAN}", re.MULTILINE), replacement


def _label(tag: re.Match[str]) -> str:
    """What a reader sees of a tag: its title, if it has one."""
    label = _LABEL.search(tag[0])
    return f" {label[2]} " if label else ""


def _own_paragraph(tag: re.Match[str]) -> str:
    return f"\n{_label(tag).strip()}\n"


def _wiki_link(link: re.Match[str]) -> str:
    """An embedded note or picture shows what is in another file."""
    return "" if link["embeds"] else link["label"] or link["target"].partition("#^")[0].strip("#").replace("#", " > ")


_EXCLUSION_RULES = [_rule("data-search-exclude", r"\{(?=[^{}\n]*data-search-exclude)[^{}\n]*\}", EXCLUDE_PARENT)]
_TAG_RULES = [
    _rule("{{< {{%", r"\{\{[<%][^{}]{0,1000}[>%]\}\}", _label),
    _rule("{%", r"\{%(?:[^%]|(?<!\{)%(?!\})){0,1000}%\}", _label),
    _rule("{{", r"\{\{-?(?:\s*(?:site|page|include|layout)\.|[^{}|\n]{1,200}\|\s*\w{1,40}_url)[^{}]{0,200}\}\}", ""),
    _rule("{:", r"^(?P<heading>#.*)\n(?:\{:[^#}\n]*\}\n)?\{:[^#}\n]*(?P<id>#[\w-]+).*", r"\g<heading> {\g<id>}"),
    _rule("{:toc}", r"^.*\n\{:toc\}", ""),
    _rule("{:", r"\{:(?![ \t]*#)[^{}\n]{1,200}\}", ""),
]
_WIKI_RULES = [
    _rule(
        "[[",
        r"(?<![\w\]\\])(?P<embeds>!)?\[\[(?![\s:'\"-])(?P<target>[^\[\]|\n\\]{1,300})"
        r"(?:\\?\|(?P<label>[^\[\]\n]{1,300}))?\]\](?![(\[])",
        _wiki_link,
    ),
]
_RULES = [
    _rule("[!", r"^(?P<quote>[ \t]*>[ \t>]*)\[![\w-]+\][-+]?[ \t]*(?P<title>.*)", r"\g<quote>\g<title>\n\g<quote>"),
    _rule(":::", r"^[ \t]*:{3,}[ \t]*\{?[\w-]*\}?[ \t]*\[?(?P<title>[^\]{\n]*).*", r"\n\g<title>\n"),
    _rule("[TOC] [toc]]", r"^(?:\[TOC\]|\[\[toc\]\])$", ""),
    _rule('markdown="', r'^[ \t]*<\w+ (?=[^<>\n]*markdown=")[^<>\n]*>[ \t]*$', r"\g<0>\n"),
    _rule("</summary>", r"</summary>[ \t]*$", r"\g<0>\n"),
]
_MDX_RULES = [
    _rule("import", r"""^import\s(?:(?:(?!\nimport)[^'"`.]){0,2000}?\sfrom\s+)?['"][^'"\n]+['"];?[ \t]*$""", ""),
    _rule("export", r"^export\s+(?:const|default|function|let|var|\{)(?:.+\n?)+", ""),
    _rule("<", rf"^[ \t]*(?:{_JSX_TAG}[ \t]*)+$", _own_paragraph),
    _rule("<", _JSX_TAG, _label),
    _rule("{", r"""\{(['"]) \1\}""", " "),
    # MDX reads Markdown right inside a tag, and has no indented code.
    _rule("<", r"^[ \t]*(?:</?[a-z][^<>\n]*>[ \t]*)+$", r"\g<0>\n"),
    _rule("", r"^[ \t]+", ""),
]

_TEMPLATE_TAG = re.compile(r"\{[%{:]")
_LIQUID_RAW = re.compile(r"\{%-?\s*(end)?raw\s*-?%\}")
_BARE_TAG = re.compile(r"<(/?)([A-Z][\w.]*)>")
_ID_IN_A_COMMENT = re.compile(r"\{/\* ?(#[\w-]{1,200}) ?\*/\}$", re.MULTILINE)
_HIGHLIGHT = re.compile(r"^[ \t]*\{(?:%-?|\{<)\s*(?:end|/\s*)?highlight\b.*[%>]\}\}?[ \t]*$", re.MULTILINE)
_IMPORTS_COMPONENT = re.compile(r"""^import\s.*\sfrom\s+['"](?:@|\.|~)""", re.MULTILINE)


def to_commonmark(text: str, dialect: Dialect) -> str:
    is_of_a_site, mdx = dialect is not Dialect.GIVEN, dialect is Dialect.MDX
    # Docusaurus reads .md files as MDX too.
    if is_of_a_site and not mdx and "import " in text and _IMPORTS_COMPONENT.search(text):
        mdx = any(_IMPORTS_COMPONENT.search(part) for part, is_code in split_at_fences(text) if not is_code)
    has_tags = is_of_a_site and _TEMPLATE_TAG.search(text) is not None
    if has_tags:
        text = _HIGHLIGHT.sub("````", _keep_raw(text))
    if is_of_a_site and "{/*" in text:
        text = _ID_IN_A_COMMENT.sub(r"{\1}", text)
    text = without_comments(text, mdx=mdx)
    if "!!! " in text or "???" in text or '=== "' in text:
        text = unwrap_admonitions(text)
    rules = _EXCLUSION_RULES + _TAG_RULES * has_tags + _RULES + _WIKI_RULES * is_of_a_site + _MDX_RULES * mdx
    if rules := [rule for rule in rules if _applies(rule, text)]:
        text = _keep_type_names(text) if mdx else _keep_indented_code(text) if has_tags else text
        parts = split_at_fences(text)
        text = "".join((textwrap.dedent(p) if mdx else p) if is_code else _rewrite(p, rules) for p, is_code in parts)
    return text.translate(_RESTORE) if "\ufdd0" in text or "\ufdd1" in text else text


def _keep_raw(text: str) -> str:
    """Liquid shows what stands between `raw` and `endraw` as it is."""
    first, *rest = _LIQUID_RAW.split(text)
    return first + "".join(
        part if ends else part.translate(_KEEP) for ends, part in zip(rest[::2], rest[1::2], strict=True)
    )


def _keep_indented_code(text: str) -> str:
    return "".join(part.translate(_KEEP) if is_code else part for part, is_code in indented_code(text))


def _keep_type_names(text: str) -> str:
    """The `<String>` of `List<String>` is never closed, and so is no component."""
    closed = {name for closes, name in _BARE_TAG.findall(text) if closes}
    return _BARE_TAG.sub(lambda tag: tag[0] if tag[2] in closed else tag[0].translate(_KEEP), text)


def _applies(rule: _Rule, text: str) -> bool:
    return not rule[0] or any(hint in text for hint in rule[0])


def _rewrite(text: str, rules: list[_Rule]) -> str:
    for rule in rules:
        if _applies(rule, text):
            text = _substitute(rule, text)
    return text


def _substitute(rule: _Rule, text: str) -> str:
    _, pattern, replacement = rule

    def replace(found: re.Match[str]) -> str:
        if found["ticks"]:
            return found[0]
        return replacement(found) if callable(replacement) else found.expand(replacement)

    return pattern.sub(replace, text)
