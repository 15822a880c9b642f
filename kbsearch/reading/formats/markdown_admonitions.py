"""Unwrap the notes and tabs of MkDocs."""

import re
import textwrap

from kbsearch.reading.formats.markdown_code import split_at_fences

_ADMONITION = re.compile(
    r"""^(?P<indent>[ ]*)(?:(?:!!!|\?\?\?\+?) [\w -]+|===\+? +(?="))(?:"(?P<title>.*)" *)?\n"""
    r"(?P<body>(?:(?P=indent)(?:[ ]{4}|\t).*\n?|[ \t]*\n)*)",
    re.MULTILINE,
)


def unwrap_admonitions(text: str, depth: int = 0) -> str:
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
        body = unwrap_admonitions(textwrap.dedent(found["body"]), depth + 1)
        return textwrap.indent(f"\n{found['title'] or ''}\n\n{body}\n", found["indent"])

    code_spans.reverse()
    return _ADMONITION.sub(unwrap, text)
