"""Turn what site generators add to Markdown into plain CommonMark. Code is left as it is.

Each pattern must take time in step with the text. So no two of its parts may match the same characters,
and a part that can fail far away must stop at the pattern's next opening. scripts/fuzz.py checks this.
"""

import re
import textwrap
from collections.abc import Callable
from typing import TypeAlias

from kbsearch.reading.comments import without_comments
from kbsearch.reading.exclusions import EXCLUDE_PARENT
from kbsearch.reading.fences import CODE_SPAN, split_at_fences

_Rule: TypeAlias = tuple[tuple[str, ...], re.Pattern[str], str | Callable[[re.Match[str]], str]]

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


_EXCLUSION_RULES = [_rule("data-search-exclude", r"\{(?=[^{}\n]*data-search-exclude)[^{}\n]*\}", EXCLUDE_PARENT)]
_TAG_RULES = [
    _rule("{{< {{%", r"\{\{[<%][^{}]{0,1000}[>%]\}\}", _label),
    _rule("{%", r"\{%(?:[^%]|(?<!\{)%(?!\})){0,1000}%\}", _label),
    _rule("{{", r"\{\{-?(?:\s*(?:site|page|include|layout)\.|[^{}|\n]{1,200}\|\s*\w{1,40}_url)[^{}]{0,200}\}\}", ""),
    _rule("{:", r"^(?P<heading>#.*)\n(?:\{:[^#}\n]*\}\n)?\{:[^#}\n]*(?P<id>#[\w-]+).*", r"\g<heading> {\g<id>}"),
    _rule("{:toc}", r"^.*\n\{:toc\}", ""),
    _rule("{:", r"\{:(?![ \t]*#)[^{}\n]{1,200}\}", ""),
]
_RULES = [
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
_LIQUID_RAW = re.compile(r"\{%-?\s*(?:end)?raw\s*-?%\}")
_HIGHLIGHT = re.compile(r"^[ \t]*\{(?:%-?|\{<)\s*(?:end|/\s*)?highlight\b.*[%>]\}\}?[ \t]*$", re.MULTILINE)
_ADMONITION = re.compile(
    r"""^(?P<indent>[ ]*)(?:(?:!!!|\?\?\?\+?) [\w -]+|===\+? +(?="))(?:"(?P<title>.*)" *)?\n"""
    r"(?P<body>(?:(?P=indent)(?:[ ]{4}|\t).*\n?|[ \t]*\n)*)",
    re.MULTILINE,
)
_IMPORTS_COMPONENT = re.compile(r"""^import\s.*\sfrom\s+['"](?:@|\.|~)""", re.MULTILINE)


def to_commonmark(text: str, *, mdx: bool) -> str:
    has_tags = _TEMPLATE_TAG.search(text) is not None
    if has_tags:
        text = _HIGHLIGHT.sub("````", _LIQUID_RAW.sub("", text))
    # Docusaurus reads .md files as MDX too.
    if not mdx and "import " in text:
        mdx = any(_IMPORTS_COMPONENT.search(part) for part, is_code in split_at_fences(text) if not is_code)
    text = without_comments(text, mdx=mdx)
    if "!!! " in text or "???" in text or '=== "' in text:
        text = _unwrap_admonitions(text)
    rules = [
        rule for rule in _EXCLUSION_RULES + _TAG_RULES * has_tags + _RULES + _MDX_RULES * mdx if _applies(rule, text)
    ]
    if not rules:
        return text
    return "".join(
        (textwrap.dedent(part) if mdx else part) if is_code else _rewrite(part, rules)
        for part, is_code in split_at_fences(text)
    )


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


def _unwrap_admonitions(text: str, depth: int = 0) -> str:
    """MkDocs indents the body of a note or a tab, which CommonMark would take for code."""
    code_spans = []
    position = 0
    for part, is_code in split_at_fences(text):
        if is_code:
            code_spans.append(range(position, position + len(part)))
        position += len(part)

    def unwrap(found: re.Match[str]) -> str:
        while code_spans and code_spans[-1].stop <= found.start():
            code_spans.pop()
        if depth > 8 or (code_spans and found.start() in code_spans[-1]):
            return found[0]
        body = _unwrap_admonitions(textwrap.dedent(found["body"]), depth + 1)
        return textwrap.indent(f"\n{found['title'] or ''}\n\n{body}\n", found["indent"])

    code_spans.reverse()
    return _ADMONITION.sub(unwrap, text)
