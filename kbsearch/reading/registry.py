"""Which reader serves which kind of file. Readers import their libraries on first use, since most are slow to load."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from kbsearch.errors import InputError, needs_extra
from kbsearch.reading.formats import delimited, docx, html, markdown, notebook, pdf, plain, pptx, rst, xlsx
from kbsearch.reading.formats.front_matter import salvage_front_matter
from kbsearch.reading.formats.html_content import Selectors
from kbsearch.reading.page import Page
from kbsearch.reading.text import text_in

PLUGIN_GROUP = "kbsearch.readers"
_ROW_SUFFIXES = ("jsonl", "ndjson")


@dataclass(frozen=True)
class Reader:
    parse: Callable[[Any], Page]
    # Whether `parse` takes text, and not the file's bytes.
    is_text: bool = True
    has_front_matter: bool = False
    # Part of a file's fingerprint, beside CHUNKER_VERSION.
    version: str = ""

    def read(self, data: bytes) -> Page:
        with needs_extra("documents", "Reading this type of file"):
            return self.parse(text_in(data) if self.is_text else data)

    def front_matter(self, data: bytes) -> dict[str, Any] | None:
        """As much of a file's front matter as can be read, or None if it has no place for any or is no text."""
        try:
            return salvage_front_matter(text_in(data)) if self.has_front_matter else None
        except InputError:
            return None


_HTML = Reader(html.read_page)
_BUILT_IN = {
    **dict.fromkeys(("md", "markdown", "mdown", "mkd"), Reader(markdown.read_file, has_front_matter=True)),
    "mdx": Reader(markdown.read_mdx, has_front_matter=True),
    **dict.fromkeys(("html", "htm", "xhtml"), _HTML),
    **dict.fromkeys(("txt", "text"), Reader(plain.read_text)),
    **dict.fromkeys(("csv", "tsv"), Reader(delimited.read_table)),
    "rst": Reader(rst.read_rst),
    "ipynb": Reader(notebook.read_notebook),
    "pdf": Reader(pdf.read_pdf, is_text=False),
    "docx": Reader(docx.read_docx, is_text=False),
    "xlsx": Reader(xlsx.read_xlsx, is_text=False),
    "pptx": Reader(pptx.read_pptx, is_text=False),
}


def suffix_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def reader_for(name: str, selectors: Selectors | None = None) -> Reader | None:
    reader = _readers().get(suffix_of(name))
    if reader is _HTML and selectors:
        return replace(reader, parse=partial(html.read_page, selectors=selectors), version=repr(selectors))
    return reader


def holds_rows(name: str) -> bool:
    """Whether the file is JSON Lines, which holds a document on each line."""
    return suffix_of(name) in _ROW_SUFFIXES


def is_supported(name: str) -> bool:
    return suffix_of(name) in _readers() or holds_rows(name)


def suffixes() -> list[str]:
    return [f".{suffix}" for suffix in (*_readers(), *_ROW_SUFFIXES)]


@cache
def _readers() -> dict[str, Reader]:
    """A plugin's entry point is named after its suffix, and may take the place of a built-in reader."""
    plugins = {}
    for point in entry_points(group=PLUGIN_GROUP):
        version = f"{point.value} {point.dist and point.dist.version}"
        parse = partial(_read_by_plugin, point.name, point.value)
        plugins[point.name.lower().lstrip(".")] = Reader(parse, is_text=False, version=version)
    return _BUILT_IN | plugins


def _read_by_plugin(name: str, function: str, data: bytes) -> Page:
    try:
        convert = EntryPoint(name, function, PLUGIN_GROUP).load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"Its reader {function} cannot be loaded: {error}. Reinstall that plugin.") from None
    if not isinstance(text := convert(data), str):
        raise InputError(f"Its reader {function} gave a {type(text).__name__}. It must return Markdown as text.")
    return markdown.read_given(text)
