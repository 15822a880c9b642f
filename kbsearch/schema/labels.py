"""What a chunk is called, as terms of one keyword field. A query that is such a name finds that chunk first."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import lru_cache

from kbsearch.schema.forms import plain_form
from kbsearch.schema.languages import fold

FIELD = "labels"
MAX_LENGTH = 200

_NUMBERING = re.compile(r"(?:[A-Z]|\d+)(?:\.\d+)*\.\s+|\d+(?:\.\d+)+\s+(?=[A-Z])")
_SUBTITLE = re.compile(r" [-–—|] |: ")
_NOT_KEPT = re.compile(r"[^\w+#]+|_")
_BEFORE_A_TAIL = re.compile(r"(?<=\w)(?:\.|::)(?=[^\W\d])")
_SPACING = re.compile(r"\s+|(?<=[^\W\d])-(?=[^\W\d])")


class Label(Enum):
    """Each value is how the terms of that kind start."""

    TITLE = "t:"
    HEADING = "h:"
    # A name that the chunk defines, or a dotted tail of it: in any case, and as it is written.
    NAME = "n:"
    NAME_AS_WRITTEN = "w:"
    FULL_NAME = "f:"

    def term_for(self, text: str) -> str:
        """Titles and headings are compared by their letters alone, so `hot keys` is Hotkeys and `wifi` is Wi-Fi."""
        text = plain_form(text[:MAX_LENGTH]).strip()
        if self in (Label.TITLE, Label.HEADING):
            return str(self.value) + (_NOT_KEPT.sub("", fold(text)) or text)
        text = _SPACING.sub(" ", text.removesuffix("()") or text)
        return str(self.value) + (text if self is Label.NAME_AS_WRITTEN else fold(text))


def labels_for(title: str, heading: str, defines: Iterable[str]) -> list[str]:
    """`title` is empty for all but a document's first chunk, which is where a search for it should land."""
    terms = [*_of_heading(Label.TITLE, title), *_of_heading(Label.HEADING, heading)]
    for name in defines:
        terms.append(Label.FULL_NAME.term_for(name))
        terms += [label.term_for(tail) for tail in _tails(name) for label in (Label.NAME, Label.NAME_AS_WRITTEN)]
    return terms


@lru_cache(maxsize=1024)
def _of_heading(label: Label, text: str) -> tuple[str, ...]:
    """`3.1. json — JSON encoder` is called that with or without its number, and by either half."""
    if not text:
        return ()
    bare = text[number.end() :] if (number := _NUMBERING.match(text)) else text
    halves = [Label.HEADING.term_for(half) for half in _SUBTITLE.split(bare, maxsplit=1) if half != bare]
    return tuple(dict.fromkeys([*map(label.term_for, dict.fromkeys((text, bare))), *halves]))


def _tails(name: str) -> Iterator[str]:
    name = name[:MAX_LENGTH]
    yield name
    yield from (name[dot.end() :] for dot in _BEFORE_A_TAIL.finditer(name))
