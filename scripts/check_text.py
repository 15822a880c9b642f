"""Compare the words of each file's chunks with those that another program finds in it. Run it with .venv's Python.

The other extraction shares no code with kbsearch: Poppler's pdftotext for PDF, every text node of an office file's XML,
and Python's own parsers for HTML and CSV. For markup, it is the source without its tags and link targets.
"""

import argparse
import html
import re
import subprocess
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from kbsearch.indexing.sources import ReadingOptions
from kbsearch.models.settings import DEFAULT_CHUNK_SIZE
from kbsearch.reading.entries import Entry
from kbsearch.reading.parser import Parsed, Parser
from kbsearch.reading.walk import walk
from kbsearch.schema.records import text_of

_OFFICE_TEXT = re.compile(
    r"word/(?:document|footnotes|endnotes|header|footer|diagrams/data)\d*\.xml|"
    r"xl/(?:sharedStrings|drawings/drawing|worksheets/sheet)\d*\.xml|ppt/(?:slides|notesSlides)/\w+\.xml"
)
_NEVER_SHOWN = re.compile(
    r"\A---\n.*?\n---|<!--.*?-->|\]\([^)\n]*\)|</?[A-Za-z][^<>]*>|\{%.*?%\}|\{\{.*?\}\}|\{:[^}\n]*\}|"
    r"^import [^\n]* from [^\n]*|^ *(?:```|:::)[^\n]*|^\[[^\]\n]*\]: [^\n]*",
    re.DOTALL | re.MULTILINE,
)


class Loss(NamedTuple):
    share: float
    file: str
    words: int
    lost: list[str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--worst", type=int, default=20, help="how many files to show")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        losses = sorted(_losses(folder.resolve()), reverse=True)
        kept = 1 - sum(len(loss.lost) for loss in losses) / sum(loss.words for loss in losses)
        print(f"{folder}: {kept:.2%} of the distinct words of {len(losses):,} files are in their chunks")
        for loss in (loss for loss in losses[: arguments.worst] if loss.lost):
            print(f"  {loss.share:.1%} {loss.file}: {' '.join(loss.lost[:25])}")


def _losses(folder: Path) -> Iterator[Loss]:
    options = ReadingOptions()
    reader = options.reader_of(folder)
    for file in (file for file in walk(folder, "", options.selection) if isinstance(file, str)):
        for entry in reader.items(file):
            read = Parser("", DEFAULT_CHUNK_SIZE).parse(entry) if isinstance(entry, Entry) else entry
            if not isinstance(read, Parsed):
                print(f"  Reported, {file}: {read.reason}")
                continue
            if read.missing:
                print(f"  Reported, {file}: {read.missing}")
            ours = _words(
                " ".join(text for record in read.records for text in (text_of(record), *record["search_terms"]))
            )
            theirs = _words(_text_of(folder / file))
            lost = [word for word in theirs if word not in ours]
            yield Loss(len(lost) / (len(theirs) or 1), file, len(theirs), lost)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def _text_of(path: Path) -> str:
    if path.suffix == ".pdf":
        return subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout.decode()
    if path.suffix in (".docx", ".xlsx", ".pptx"):
        with zipfile.ZipFile(path) as archive:
            parts = (ElementTree.fromstring(archive.read(n)) for n in archive.namelist() if _OFFICE_TEXT.fullmatch(n))
            return "".join(map(_text_in_xml, parts))
    text = path.read_text("utf-8", "replace")
    if path.suffix in (".html", ".htm", ".xhtml"):
        (page := _VisibleText()).feed(text)
        return "".join(page.main or page.parts)
    return text if path.suffix in (".csv", ".tsv", ".txt") else html.unescape(_NEVER_SHOWN.sub(" ", text))


def _text_in_xml(element: ElementTree.Element) -> str:
    name = element.tag.rpartition("}")[2]
    inner = (element.text or "") if name == "t" else "".join(map(_text_in_xml, element))
    return inner if name in ("t", "r", "rPr", "proofErr", "bookmarkStart", "bookmarkEnd") else f" {inner} "


class _VisibleText(HTMLParser):
    """All the text of a page, and apart from that, the text of the element that it marks as its main one."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.main: list[str] = []
        self._is_code = False
        self._main_tag, self._depth = "", 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_code = tag in ("script", "style", "title")
        if not self._depth and (tag == "main" or ("role", "main") in attrs):
            self._main_tag = tag
        self._depth += tag == self._main_tag
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self._is_code = False
        if tag == self._main_tag and self._depth:
            self._depth -= 1
            self._main_tag *= bool(self._depth)
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._is_code:
            self.parts.append(data)
            self.main += [data] * bool(self._depth)

    def _separate(self, tag: str) -> None:
        if tag not in ("a", "b", "code", "em", "i", "span", "strong", "sub", "u", "var", "kbd", "abbr", "cite"):
            self.handle_data(" ")


if __name__ == "__main__":
    main()
