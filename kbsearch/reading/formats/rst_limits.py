"""Keep docutils' time in step with a page's size. Inline markup and labels are quadratic, and substitutions double."""

import re
from functools import cache
from typing import Any

from docutils import nodes
from docutils.parsers import rst
from docutils.parsers.rst import states

from kbsearch.errors import InputError
from kbsearch.reading.formats.rst_repairs import keep_refused_text

# A paragraph past either of these keeps its text, markup included.
MAX_PARAGRAPH = 10_000
MAX_WORD = 500
MAX_SUBSTITUTIONS = 20_000
MAX_SUBSTITUTED = 2_000_000
MAX_LABELS_IN_A_ROW = 200

_LONG_WORD = re.compile(rf"(?<!\S)\S{{{MAX_WORD}}}")


class BoundedParser(rst.Parser):
    def __init__(self) -> None:
        super().__init__(inliner=states.Inliner())
        inliner: Any = self.inliner
        parse = inliner.parse

        def parse_if_short(text: str, *context: Any) -> Any:
            is_long = len(text) > MAX_PARAGRAPH or (len(text) > MAX_WORD and _LONG_WORD.search(text))
            return ([nodes.Text(text)], []) if is_long else parse(text, *context)

        inliner.parse = parse_if_short  # A subclass would not do: it builds its patterns from its own class alone.

    def parse(self, inputstring: str, document: nodes.document) -> None:
        super().parse(inputstring, document)
        keep_refused_text(document)
        _check_labels(document)
        if document.substitution_defs:
            _check_substitutions(document)


def _check_labels(document: nodes.document) -> None:
    """Each label hands all before it on to the next."""
    in_a_row = 0
    for node in document.findall(lambda node: isinstance(node, nodes.target | nodes.Text)):
        in_a_row = in_a_row + 1 if isinstance(node, nodes.target) and "refuri" not in node else 0
        if in_a_row > MAX_LABELS_IN_A_ROW:
            raise InputError(f"It has over {MAX_LABELS_IN_A_ROW} labels in a row. Remove some.")


def _check_substitutions(document: nodes.document) -> None:
    @cache
    def size_of(name: str) -> tuple[int, int]:
        """How many substitutions it takes, and how many characters it gives."""
        definition = document.substitution_defs.get(name) or document.substitution_defs.get(
            document.substitution_names.get(name.lower(), "")
        )
        if definition is None:
            return 1, 0
        count, characters = size_within(definition)
        return count + len([*definition.findall(nodes.Element)]), characters + len(definition.astext())

    def size_within(node: nodes.Element) -> tuple[int, int]:
        sizes = [size_of(reference["refname"]) for reference in node.findall(nodes.substitution_reference)]
        return sum(count for count, _ in sizes), sum(characters for _, characters in sizes)

    try:
        count, characters = size_within(document)
    except RecursionError:
        raise InputError("Its substitutions refer to each other in a circle. Remove one.") from None
    if count > MAX_SUBSTITUTIONS or characters > MAX_SUBSTITUTED:
        raise InputError(
            f"Its substitutions come to over {MAX_SUBSTITUTIONS:,} elements "
            f"or {MAX_SUBSTITUTED:,} characters. Use fewer."
        )
