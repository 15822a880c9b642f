"""Find the code in Markdown, which no rewrite may touch."""

import re
from collections.abc import Iterator

CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"

_FENCE = re.compile(r"^([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(`{3,}(?=[^`\n]*$)|~{3,}).*", re.MULTILINE)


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
