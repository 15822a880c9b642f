"""Remove the text that a Word file marks as hidden, directly or through a style."""

from xml.etree.ElementTree import Element

from kbsearch.reading.formats.office import attribute

_OFF = ("0", "false", "off")
_LONGEST_STYLE_CHAIN = 50


def hidden_styles(styles: Element) -> set[str]:
    """The ids of the styles that hide their text."""
    by_id = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}

    def hides(style: Element | None) -> bool:
        for _ in range(_LONGEST_STYLE_CHAIN):
            if style is None:
                break
            if (own := _own_setting(style)) is not None:
                return own
            style = by_id.get(attribute(style.find("{*}basedOn"), "val"))
        return False

    return {name for name, style in by_id.items() if name and hides(style)}


def remove_hidden_runs(part: Element, styles: set[str]) -> None:
    # Text boxes nest paragraphs in paragraphs, so each element is visited once with its own paragraph's setting.
    pending = [(part, False)]
    while pending:
        element, by_paragraph = pending.pop()
        if element.tag.endswith("}p"):
            by_paragraph = attribute(element.find("{*}pPr/{*}pStyle"), "val") in styles
        elif element.tag.endswith("}r"):
            by_style = by_paragraph or attribute(element.find("{*}rPr/{*}rStyle"), "val") in styles
            if by_style if (own := _own_setting(element)) is None else own:
                # A field's marks stay, since its other parts may be visible.
                element[:] = element.findall("{*}fldChar")
        pending += [(child, by_paragraph) for child in element]


def _own_setting(element: Element) -> bool | None:
    vanish = element.find("{*}rPr/{*}vanish")
    return None if vanish is None else attribute(vanish, "val") not in _OFF
