"""Read reStructuredText, by way of HTML.

docutils would drop Sphinx's directives with all their text, so they are first rewritten as plain markup.
"""

import re

from kbsearch.errors import InputError
from kbsearch.reading.formats.html import read_fragment
from kbsearch.reading.page import Page
from kbsearch.reading.visibility import EXCLUDED

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "line_length_limit": 10**7,
    "syntax_highlight": "none",
    "auto_id_prefix": "id",  # As Sphinx numbers a repeated heading.
    "embed_stylesheet": False,
}
_DIRECTIVE = re.compile(
    r"^(?P<indent> *)\.\. +(?P<name>[\w:-]+?)::(?P<arguments>.*)(?:\n(?P=indent) +:[\w-]+:(?: .*)?)*$", re.MULTILINE
)
_NEXT_LINE = re.compile(r"(?: *\n)+( *)")
_ROLE = re.compile(r"(?<![\w`:]):[\w:.+-]{1,50}:`[~!]?(?P<text>[^`<]{1,500})(?:<[^`>]*>)?`")
_FILE_FLAGS = re.compile(r"^:(?:orphan|tocdepth|no-?search|nocomments):.*$", re.MULTILINE)
_ASKS_FOR_NO_SEARCH = re.compile(r"^(?::no-?search:|\.\. meta::\n(?: +:.*\n)*? +:robots:.*noindex)", re.MULTILINE)
_CODE = ("code", "code-block", "sourcecode", "doctest", "testcode", "parsed-literal", "math")
_TABLES = ("table", "list-table", "csv-table")
_NOT_TEXT = re.compile(
    r"toctree|contents|index|meta|raw|image|(?:literal)?include|highlight|role|default-\w+|rst-class"
)


def read_rst(text: str) -> Page:
    from docutils.core import publish_parts

    from kbsearch.reading.formats.rst_limits import BoundedParser

    is_hidden = _ASKS_FOR_NO_SEARCH.search(text)
    text = _DIRECTIVE.sub(_plain_directive, _FILE_FLAGS.sub("", text))
    text = _ROLE.sub(lambda role: f"``{role['text'].strip()}``", text)
    try:
        parts = publish_parts(text, parser=BoundedParser(), writer="html5", settings_overrides=_SETTINGS)
    except RecursionError:
        raise InputError("Its lists or blocks are nested too deep to be read. Flatten them.") from None
    return Page(read_fragment(parts["body"]).blocks, unlisted_as=EXCLUDED if is_hidden else None)


def _plain_directive(found: re.Match[str]) -> str:
    from kbsearch.reading.formats.rst_definitions import DEFINING, DIRECTIVE

    indent, name = found["indent"], found["name"]
    if name in _TABLES:
        return found[0]
    if name in _CODE:
        language = found["arguments"].strip()
        return f"{indent}.. code:: {language if language.isalnum() and name != 'math' else ''}\n"
    if name in ("image", "figure") and (alt := re.search(r":alt: (.+)", found[0])):
        return f"{indent}![{alt[1]}]\n"
    if DEFINING.fullmatch(name):
        # The body keeps its own indent, which the first line of the new one must share.
        body = _NEXT_LINE.match(found.string, found.end())
        inner = body[1] if body and len(body[1]) > len(indent) else f"{indent}   "
        return f"{indent}.. {DIRECTIVE}::\n\n{inner}{name} {found['arguments'].strip()}\n"
    if _NOT_TEXT.fullmatch(name):
        return f"{indent}.. {name}"  # A comment, which takes the body with it.
    # The body, still indented, reads as a block quote.
    return f"{indent}{'' if name == 'figure' else found['arguments'].strip()}\n"
