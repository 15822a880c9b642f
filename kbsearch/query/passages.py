"""Join a document's chunks back into Markdown."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol

_TABLE_HEADER = re.compile(r"\|.*\n\|(?: --- \|)+\n")
_FENCE = re.compile(r"^`{3,}", re.MULTILINE)


class Part(Protocol):
    title: str
    headings: list[str]
    section_heading: str
    text: str


def trail_of(chunk: Part) -> list[str]:
    return [*filter(None, dict.fromkeys([chunk.title, *chunk.headings, chunk.section_heading]))]


def joined(chunks: Iterable[Part], below: Sequence[str] = ()) -> str:
    """Each heading stands once, and so does a table's header. `below` is the trail that the reader has already seen."""
    parts: list[str] = []
    header = None
    for chunk in chunks:
        trail, text = trail_of(chunk), chunk.text
        headings = [f"{'#' * min(at, 6)} {name}" for at, name in enumerate(trail, 1) if trail[:at] != [*below[:at]]]
        if header and not headings and text.startswith(header):
            parts.append("\n" + text.removeprefix(header))
        else:
            parts += (f"\n\n{block}" for block in (*headings, text) if block)
        last = _TABLE_HEADER.match(text.rpartition("\n\n")[2])
        header, below = last and last[0], trail
    return "".join(parts).lstrip("\n")


def cut(text: str, size: int) -> str:
    """To at most that size, with no fence left open."""
    if len(text) <= size:
        return text
    room = max(size - max(map(len, _FENCE.findall(text)), default=0) - len(" …\n"), 0)
    kept = text[: max(text.rfind("\n", 0, room), text.rfind(" ", 0, room), room * 3 // 4)].rstrip("` \n")
    opener = ""
    for fence in _FENCE.findall(kept):
        opener = "" if fence == opener else opener or fence
    return f"{kept} …\n{opener}".rstrip()[:size]
