"""Read Word files. Mammoth renders them to HTML, once what it would drop or leak has been rewritten as plain runs."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZipFile

from kbsearch.reading.formats.docx_hidden import hidden_styles, remove_hidden_runs
from kbsearch.reading.formats.docx_numbering import Numbering
from kbsearch.reading.formats.html import read_fragment
from kbsearch.reading.formats.office import (
    attribute,
    checked_archive,
    lines_of_drawings,
    paragraphs_in,
    related_parts,
    text_of,
)
from kbsearch.reading.formats.office_math import linear_math
from kbsearch.reading.page import Heading, Page, Prose
from kbsearch.schema.forms import one_line

_STYLES = "word/styles.xml"
_BODY = re.compile(r"word/document\d*\.xml")
_STYLE_MAP = "\n".join(
    ["p[style-name='Title'] => h1:fresh"]
    + [f"p[style-name='{name}'] => pre:separator('\\n')" for name in ("Code", "Source Code", "HTML Preformatted")]
)
# Most files have none of these, and their body is not parsed twice.
_NEEDS_REWRITING = re.compile(rb"vanish|oMath|numPr|pStyle|gridBefore|graphicData|(?:head|foot)erReference")
_COUNTS_PAGES = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b")
# A noncharacter stands where such a field was.
_PAGE_NUMBER = re.compile(r"(?i)(?:\bpage ?)?\ufdd0(?: ?(?:of|/) ?\ufdd0)?")
_MOST_COLUMNS = 63


def read_docx(data: bytes) -> Page:
    import mammoth

    with checked_archive(data) as archive:
        rewriter = _Rewriter(archive)
        lean = rewriter.lean_copy()
    with_alt_text_alone = mammoth.images.img_element(lambda image: {})
    markup = mammoth.convert_to_html(lean, style_map=_STYLE_MAP, convert_image=with_alt_text_alone).value
    # Each footnote ends with a link back. Few authors mark a table's header row as one.
    page = read_fragment(unicodedata.normalize("NFC", markup.replace(">↑</a>", "></a>")), tables_have_headers=True)
    # No link leads to a bookmark in a Word file.
    page.blocks = [block._replace(anchor=None) if isinstance(block, Heading) else block for block in page.blocks]
    page.add_below_title([*map(Prose, dict.fromkeys(rewriter.margins))])
    return page


class _Rewriter:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._styles = self._part(_STYLES)
        self._hidden = hidden_styles(self._styles)
        self._numbering = Numbering(self._part("word/numbering.xml"), self._styles)
        # The lines of the page headers and footers.
        self.margins: list[str] = []

    def lean_copy(self) -> io.BytesIO:
        """The file without its pictures and its hidden text."""
        with ZipFile(lean := io.BytesIO(), "w") as target:
            for name in self._archive.NameToInfo:
                part = b"" if name.startswith(("word/media/", "word/embeddings/")) else self._archive.read(name)
                if name == _STYLES:
                    # Styles for tables, and those not yet in use, never change the text and can take most of the time.
                    self._styles[:] = [s for s in self._styles.iterfind("{*}style") if attribute(s, "type") != "table"]
                    part = ElementTree.tostring(self._styles)
                elif _holds_text(name, part) and (self._hidden or _NEEDS_REWRITING.search(part)):
                    part = ElementTree.tostring(self._rewritten(name, ElementTree.fromstring(part)))
                target.writestr(name, part)
        return lean

    def _part(self, name: str) -> Element:
        return ElementTree.fromstring(self._archive.read(name) if name in self._archive.NameToInfo else "<none/>")

    def _rewritten(self, name: str, root: Element) -> Element:
        remove_hidden_runs(root, self._hidden)
        word, related = root.tag.partition("}")[0] + "}", related_parts(self._archive, name)
        _keep_one_alternative(root)
        for equation in root.findall(".//{*}oMathPara") + root.findall(".//{*}oMath"):
            if equation.tag != f"{word}r":
                _make_run(equation, word, [f" {linear_math(equation)} "])
        for drawing in root.findall(".//{*}drawing"):
            if lines := [*paragraphs_in(drawing), *lines_of_drawings(drawing, self._archive, related)]:
                _make_run(drawing, word, [" ", *lines, " "])
        for row in root.findall(".//{*}tr"):  # A row can start some columns in.
            skipped = min(int(attribute(row.find("{*}trPr/{*}gridBefore"), "val") or 0), _MOST_COLUMNS)
            row[:0] = [Element(f"{word}tc") for _ in range(skipped)]
        for paragraph in root.findall(f".//{word}p"):
            if label := self._numbering.take_label(paragraph):
                paragraph.insert(1, _make_run(Element(""), word, [f"{label} "]))
        if _BODY.fullmatch(name):
            self.margins += self._lines_in_margins(root, related)
        return root

    def _lines_in_margins(self, body: Element, related: dict[str, str]) -> Iterator[str]:
        has_even = self._part("word/settings.xml").find("{*}evenAndOddHeaders") is not None
        for section in body.iterfind(".//{*}sectPr"):
            # Word keeps a first or an even page's header after that option is turned off.
            is_shown = {"first": section.find("{*}titlePg") is not None, "even": has_even}
            for link in section.findall("{*}headerReference") + section.findall("{*}footerReference"):
                if is_shown.get(attribute(link, "type") or "", True) and (
                    part := related.pop(attribute(link, "id") or "", "")
                ):
                    remove_hidden_runs(margin := self._part(part), self._hidden)
                    yield from filter(None, map(_without_page_number, margin.iterfind(".//{*}p")))


def _holds_text(name: str, part: bytes) -> bool:
    return name.endswith(".xml") and re.search(rb"<(?:\w+:)?(?:document|footnotes|endnotes)\b", part[:1000]) is not None


def _keep_one_alternative(root: Element) -> None:
    """A text box or a shape is stored twice, for old and new Word. Mammoth reads the old, which may be a picture."""
    for choices in root.findall(".//{*}AlternateContent"):
        if (old := choices.find("{*}Fallback")) is None:
            old = Element(choices.tag.replace("AlternateContent", "Fallback"))
        if not any(paragraphs_in(old)):
            old[:] = choices.findall("{*}Choice/*")
        choices[:] = [old]


def _make_run(element: Element, word: str, lines: Iterable[str]) -> Element:
    """Turn the element into a run of text, in place."""
    element.clear()
    element.tag = f"{word}r"
    for at, line in enumerate(lines):
        element.extend([Element(f"{word}br")] * bool(at))
        SubElement(element, f"{word}t").text = line
    return element


def _without_page_number(paragraph: Element) -> str:
    """A field is one element, or else its instruction, its last result and an end mark follow each other."""
    is_in_the_field = False
    for element in [*paragraph.iter()]:
        word, _, name = element.tag.rpartition("}")
        if name in ("instrText", "fldSimple") and _COUNTS_PAGES.match(
            attribute(element, "instr") or element.text or ""
        ):
            _make_run(element, f"{word}}}", ["\ufdd0"])
            is_in_the_field = name == "instrText"
        elif name == "fldChar" and attribute(element, "fldCharType") == "end":
            is_in_the_field = False
        elif name == "t" and is_in_the_field:
            element.text = ""
    return one_line(_PAGE_NUMBER.sub("", text_of(paragraph))).strip(" |-–·")
