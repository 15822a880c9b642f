"""From a chunk's Markdown to one line of prose, for a snippet."""

import re

from kbsearch.schema.forms import one_line

# Most chunks have none of this.
_MARKUP = re.compile(r"\n(?:```|\| | *- |\\[#`])")
_FENCE = re.compile(r"(`{3,})[\w+#-]*")
_TABLE_RULE = re.compile(r"\|(?: --- \|)+")
_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
_PICTURE = re.compile(r"(?<!\S)!\[([^\[\]]*)\]")
_LEAD = re.compile(r"^ *(?:- |\\(?=[#`]))")


def as_prose(text: str) -> str:
    """Without fences, table syntax, bullets and the brackets of pictures. Code stays as it is."""
    if not ("![" in text or _MARKUP.search(f"\n{text}")):
        return one_line(text.replace("\n\n", " ").replace("\n", " "))
    lines: list[str] = []
    fence, follows_a_row = None, False
    for line in text.split("\n"):
        is_row = not fence and line.startswith("| ") and line.endswith("|")
        if fence:
            fence = None if line == fence else fence
            lines += [line] if fence else []
        elif opening := _FENCE.fullmatch(line):
            fence = opening[1]
        elif not is_row:
            lines.append(_without_pictures(_LEAD.sub("", line)))
        elif not _TABLE_RULE.fullmatch(line):
            cells = filter(None, map(str.strip, _BETWEEN_CELLS.split(line)))
            if follows_a_row and lines and not lines[-1].endswith("."):
                lines[-1] += ";"
            lines.append(_without_pictures(" · ".join(cells).replace("\\|", "|")))
        follows_a_row = is_row
    return one_line(" ".join(filter(None, lines)))


def _without_pictures(line: str) -> str:
    return _PICTURE.sub(r"\1", line) if "![" in line else line
