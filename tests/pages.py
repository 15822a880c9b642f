"""Read a file's content with no folder and no cluster."""

from kbsearch.reading.files import File
from kbsearch.reading.registry import reader_for

_SUFFIXES = {"markdown": "md"}


def read(content, format):
    data = content if isinstance(content, bytes) else content.encode()
    return reader_for(f"page.{_SUFFIXES.get(format, format)}").read(data)


def file_chunks(content, format, size=1500):
    name = f"page.{_SUFFIXES.get(format, format)}"
    data = content if isinstance(content, bytes) else content.encode()
    return File(name, data, reader_for(name), "u").entry().chunks(size).chunks
