"""What Word, Excel and PowerPoint files share: the zip archive, and the text of drawings and equations."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kbsearch.errors import InputError
from kbsearch.reading.formats.office_math import linear_math
from kbsearch.schema.forms import one_line

# A small archive can unpack to fill the memory.
MAX_UNPACKED_BYTES = 500 * 2**20


def checked_archive(data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise InputError("It is damaged, encrypted or in an older format. Save it again with no password.") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"It unpacks to over {MAX_UNPACKED_BYTES // 2**20} MB. Split or exclude it.")
    return archive


def related_parts(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The names of the XML parts that this one refers to, by the ids that it uses for them."""
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.NameToInfo:
        return {}
    paths = {
        link.get("Id", ""): posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/")
        for link in ElementTree.fromstring(archive.read(listing))
    }
    return {key: path for key, path in paths.items() if path.endswith(".xml") and path in archive.NameToInfo}


def attribute(element: Element | None, name: str) -> str | None:
    """In any namespace, since strict and transitional files differ in theirs."""
    found = () if element is None else (v for key, v in element.attrib.items() if key.rpartition("}")[2] == name)
    return next(iter(found), None)


def lines_of_drawings(within: Element, archive: zipfile.ZipFile, related: dict[str, str]) -> Iterator[str]:
    """The text of the charts and diagrams in an element. Each is a part of its own, and is read once."""
    links = [attribute(chart, "id") for chart in within.iterfind(".//{*}chart")]
    for link in links + [attribute(diagram, "dm") for diagram in within.iterfind(".//{*}relIds")]:
        if part := related.pop(link or "", None):
            drawing = ElementTree.fromstring(archive.read(part))
            yield from paragraphs_in(drawing)
            yield from filter(None, map(_series, drawing.iterfind(".//{*}ser")))


def paragraphs_in(element: Element) -> Iterator[str]:
    return filter(None, map(text_of, element.iterfind(".//{*}p")))


def text_of(paragraph: Element) -> str:
    """Of a paragraph in Word or in a drawing, without any text box inside it."""
    parts, pending = [], [*reversed(paragraph)]
    while pending:
        name = (element := pending.pop()).tag.rpartition("}")[2]
        if name == "oMath":
            parts.append(f" {linear_math(element)} ")
        elif name in _AS_TEXT or name == "t":
            parts.append(_AS_TEXT.get(name) or element.text or "")
        elif name != "p":
            pending += reversed(element)
    return one_line("".join(parts))


def _series(series: Element) -> str:
    def points(*kinds: str) -> dict[str | None, str]:
        found = (point for kind in kinds for point in series.iterfind(f"{{*}}{kind}//{{*}}pt"))
        return {point.get("idx"): _rounded(one_line("".join(point.itertext()))) for point in found}

    name, categories = " ".join(v.text or "" for v in series.iterfind("{*}tx//{*}v")), points("cat", "xVal")
    values = ", ".join(f"{categories.get(at, '')} {value}".strip() for at, value in points("val", "yVal").items())
    return f"{name}: {values}" if name and values else name or values


def _rounded(value: str) -> str:
    """A chart stores 4.4 as 4.4000000000000004."""
    return f"{float(value):.15g}" if re.fullmatch(r"-?\d+\.\d{13,}(?:E-?\d+)?", value) else value


_AS_TEXT = {"br": " ", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
