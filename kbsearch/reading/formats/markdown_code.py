"""Find the code in Markdown, which no rewrite may touch."""

import re
from collections.abc import Iterator

import pyromark

CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"

_FENCE = re.compile(r"^([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(`{3,}(?=[^`\n]*$)|~{3,}).*", re.MULTILINE)
# Indented code follows a blank line or other indented lines. Most pages have no tag there, and need no parsing.
_INDENTED_TAG = re.compile(r"^(?: {4}|\t).*?\{[%{:]", re.MULTILINE)


def indented_code(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, each part with whether it is an indented code block. Only a parser tells those from lists."""
    if not _INDENTED_TAG.search(text):
        yield text, False
        return
    data, done = text.encode(), 0
    for event, place in pyromark.events_with_range(text):
        if event == {"Start": {"CodeBlock": "Indented"}}:
            yield data[done : place["start"]].decode(), False
            yield data[place["start"] : (done := place["end"])].decode(), True
    yield data[done:].decode(), False


def split_at_fences(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, each part with whether it is a fenced code block."""
    start = 0
    opener = None
    for fence in _FENCE.finditer(text):
        if opener is None:
            yield text[start : fence.start()], False
            start, opener = fence.start(), fence[2]
        elif fence[2].startswith(opener) and fence[0].rstrip().endswith(fence[2]):
            yield text[start : fence.end()], True
            start, opener = fence.end(), None
    yield text[start:], opener is not None
