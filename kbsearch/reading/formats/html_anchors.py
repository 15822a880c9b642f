"""Find the id that leads to a heading or a term."""

from selectolax.lexbor import LexborNode

# DocBook wraps a heading in up to three boxes, inside the section that has the id.
_MOST_WRAPPERS = 4
_SECTIONS = frozenset("section chapter appendix preface sect1 sect2 sect3 sect4 sect5 refsect1 refsect2".split())


def anchor_of(heading: LexborNode) -> str | None:
    """The heading's own id, or that of the section it opens, or that of an empty marker before it."""
    if own := name_in(heading):
        return own
    before = _before(heading)
    marker = before if before and before.tag in ("a", "p", "span") and not before.text().strip() else None
    return (_section_opened_by(heading) if before is None or marker else None) or (marker and name_in(marker)) or None


def name_in(element: LexborNode) -> str | None:
    named = element.css_first("[id], a[name]")
    return named.id or named.attributes.get("name") if named else None


def _section_opened_by(heading: LexborNode) -> str | None:
    around = heading.parent
    for _ in range(_MOST_WRAPPERS):
        if around is None:
            break
        if around.tag == "section" or not _SECTIONS.isdisjoint((around.attributes.get("class") or "").split()):
            return around.id
        around = None if _before(around) else around.parent
    return None


def _before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before is not None and not before.is_element_node and not (before.text_content or "").strip():
        before = before.prev
    return before
