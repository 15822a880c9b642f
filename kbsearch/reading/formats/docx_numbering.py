"""The numbers that Word shows before headings and list items, such as `3.2` and `(b)`. The file holds only rules."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from kbsearch.reading.formats.office import attribute

_LEVELS = 9
_LONGEST_STYLE_CHAIN = 50
_ROMAN = dict(
    zip((1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "m cm d cd c xc l xl x ix v iv i".split(), strict=True)
)


class Numbering:
    def __init__(self, rules: Element, styles: Element) -> None:
        self._lists = {attribute(each, "numId"): each for each in rules.iterfind("{*}num")}
        self._schemes = {attribute(each, "abstractNumId"): each for each in rules.iterfind("{*}abstractNum")}
        self._styles = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        # By scheme and level. Lists of one scheme count on from each other, unless one says to start again.
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def take_label(self, paragraph: Element) -> str | None:
        """Give it each paragraph in order. One that has a label is taken out of its list, lest it get two."""
        list_id, level = self._setting(paragraph, "numId"), int(self._setting(paragraph, "ilvl") or 0)
        if (own := self._lists.get(list_id)) is None or not 0 <= level < _LEVELS:
            return None
        scheme = _value(own, "abstractNumId")
        rules = [self._rule(own, scheme, at) for at in range(level + 1)]
        if (
            _value(rules[level], "numFmt") in (None, "bullet", "none")
            or paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
        ):
            return None
        counts = self._counts[scheme] = {at: count for at, count in self._counts[scheme].items() if at <= level}
        starts = [int(_value(rule, "start") or 0) for rule in rules]
        restart = _value(_at_level(own, "lvlOverride", level), "startOverride")
        if restart and (list_id, level) not in self._begun:
            counts[level] = int(restart) - 1
        self._begun.add((list_id, level))
        for above in range(level):
            counts.setdefault(above, starts[above])
        counts[level] = counts.get(level, starts[level] - 1) + 1

        def number(mark: re.Match[str]) -> str:
            return _spelt(counts[at], _value(rules[at], "numFmt")) if (at := int(mark[1]) - 1) <= level else ""

        _leave_list(paragraph)
        label = re.sub(r"%([1-9])", number, (_value(rules[level], "lvlText") or "")[:100])
        return label if paragraph.find(".//{*}t") is not None else None

    def _rule(self, own: Element, scheme: str | None, level: int) -> Element | None:
        override = _at_level(_at_level(own, "lvlOverride", level), "lvl", level)
        return _at_level(self._schemes.get(scheme), "lvl", level) if override is None else override

    def _setting(self, paragraph: Element, name: str) -> str | None:
        """The paragraph's own, or else its style's."""
        holder: Element | None = paragraph
        parent = _value(paragraph.find("{*}pPr"), "pStyle")
        for _ in range(_LONGEST_STYLE_CHAIN):
            if holder is None:
                break
            if (found := _value(holder.find("{*}pPr/{*}numPr"), name)) is not None:
                return found
            holder = self._styles.get(parent) if parent else None
            parent = _value(holder, "basedOn")
        return None


def _leave_list(paragraph: Element) -> None:
    """To Word, list 0 is no list."""
    word = paragraph.tag.removesuffix("p")
    for properties in paragraph.iterfind("{*}pPr"):
        properties[:] = [each for each in properties if each.tag != f"{word}numPr"]
        place = SubElement(properties, f"{word}numPr")
        place.extend(Element(word + name, {f"{word}val": "0"}) for name in ("ilvl", "numId"))


def _at_level(parent: Element | None, tag: str, level: int) -> Element | None:
    found = () if parent is None else parent.findall(f"{{*}}{tag}")
    return next((each for each in found if attribute(each, "ilvl") == str(level)), None)


def _value(parent: Element | None, tag: str) -> str | None:
    return None if parent is None else attribute(parent.find(f"{{*}}{tag}"), "val")


def _spelt(number: int, style: str | None) -> str:
    text = f"{number:02}" if style == "decimalZero" else str(number)
    if style in ("lowerLetter", "upperLetter") and 0 < number <= 780:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style in ("lowerRoman", "upperRoman") and 0 < number < 4000:
        text = ""
        for value, letters in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style and style.startswith("upper") else text
