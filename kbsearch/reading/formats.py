"""Which reader serves which kind of file. Each is imported on first use, since most are slow to load."""

from importlib import import_module
from typing import Any

from kbsearch.errors import InputError, needs_extra
from kbsearch.reading.page import Page
from kbsearch.reading.text import decode, normalize

ROWS = "jsonl"

_FORMAT_BY_SUFFIX = {
    **dict.fromkeys(("md", "markdown", "mdown", "mkd"), "markdown"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("txt", "text"), "text"),
    **dict.fromkeys(("jsonl", "ndjson"), ROWS),
    **{suffix: suffix for suffix in ("mdx", "rst", "csv", "tsv", "xlsx", "docx", "pdf")},
}
_MODULES = {"mdx": "markdown", "markdown_file": "markdown", "csv": "tables", "tsv": "tables", "xlsx": "workbook"}
_BINARY = ("xlsx", "docx", "pdf")


def format_of(name: str) -> str | None:
    return _FORMAT_BY_SUFFIX.get(name.rpartition(".")[2].lower()) if "." in name else None


def suffixes() -> str:
    return " ".join(f".{suffix}" for suffix in _FORMAT_BY_SUFFIX)


def read_file(data: bytes, format: str) -> Page:
    if format not in _BINARY:
        return read_markup(decode(data), "markdown_file" if format == "markdown" else format)
    with needs_extra("documents", f"Reading {format.upper()}"):
        return _read(data, format)


def front_matter_of(data: bytes, format: str) -> dict[str, Any] | None:
    """As much of a file's metadata as can be read, or None if it has no place for any or is no text."""
    from kbsearch.reading.markdown import readable_metadata

    try:
        return readable_metadata(normalize(decode(data))) if format in ("markdown", "mdx") else None
    except InputError:
        return None


def read_markup(text: str, format: str) -> Page:
    return _read(normalize(text), format)


def _read(content: Any, format: str) -> Page:
    module = import_module(f"kbsearch.reading.{_MODULES.get(format, format)}")
    page: Page = getattr(module, f"read_{format}")(content)
    return page
