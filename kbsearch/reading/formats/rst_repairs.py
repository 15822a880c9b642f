"""Keep the text that docutils refuses, which it would otherwise leave only in an error message."""

import html
import re

from docutils import nodes

_ADORNMENT = re.compile(r"([^\w\s])\1*")
# What marks the cells of a list table, and the lines of a drawn one.
_TABLE_MARKUP = re.compile(r"^(?:\.\. [\w-]+::| *:[\w-]+:.*|[-+=| ]+$)", re.MULTILINE)


def keep_refused_text(document: nodes.document) -> None:
    for message in [*document.findall(nodes.system_message)]:
        source = message.next_node(nodes.literal_block)
        if source is None or message.parent is None or message["level"] < 3:
            continue
        if re.match(r"Inconsistent title style|Title level inconsistent", message[0].astext()):
            message.replace_self(_heading(source.astext(), message))
        else:
            text = re.sub(r"\n{2,}", "\n", _TABLE_MARKUP.sub("", source.astext())).strip("\n")
            message.replace_self(nodes.literal_block(text, text))


def _heading(source: str, message: nodes.Element) -> nodes.raw:
    """One that skips a level stands just below the section that it is in."""
    title = " ".join(line.strip() for line in source.split("\n") if not _ADORNMENT.fullmatch(line.strip()))
    level, around = 1, message.parent
    while around is not None:
        level, around = level + isinstance(around, nodes.section), around.parent
    tag = f"h{min(level, 6)}"
    return nodes.raw("", f'<{tag} id="{nodes.make_id(title)}">{html.escape(title)}</{tag}>', format="html")
