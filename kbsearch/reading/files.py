"""Turn files into entries."""

import posixpath
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kbsearch.errors import InputError
from kbsearch.models.content import Chunk
from kbsearch.reading import jsonl
from kbsearch.reading.chunker import chunk_page
from kbsearch.reading.entries import Entry, Item, LeftOut, Unreadable, reason_for
from kbsearch.reading.formats import ROWS, format_of, front_matter_of, read_file, suffixes
from kbsearch.reading.links import link_to
from kbsearch.reading.visibility import hidden_as, may_expire
from kbsearch.reading.walk import Selection
from kbsearch.schema.metadata import to_plain
from kbsearch.schema.records import digest

MAX_FILE_BYTES = 100 * 2**20


@dataclass(frozen=True)
class FileReader:
    root: Path
    base_url: str | None
    selection: Selection

    def items(self, file: str) -> Iterator[Item]:
        """`file` is a POSIX path from the root."""
        path = self.root / file
        try:
            format = _checked_format(path, file)
            if format == ROWS:
                yield from jsonl.entries_in(path, file)
                return
            data = path.read_bytes()
        except (OSError, InputError) as error:
            yield Unreadable(file, reason_for(error), file)
            return
        asked_for = self.selection.names(path.name)
        # Time alone can hide a page, and must then change its fingerprint.
        expired = may_expire(data) and hidden_as(front_matter_of(data, format) or {})
        fingerprint = digest(data, self.base_url or "", f"{asked_for}{expired or ''}")
        chunks = partial(_chunks, file, format, data, self.base_url, asked_for)
        yield Entry(file, fingerprint, len(data), chunks, partial(_metadata, format, data), file)


def _metadata(format: str, data: bytes) -> list[dict[str, Any]] | None:
    fields = front_matter_of(data, format)
    return None if fields is None else [fields]


def _chunks(
    file: str, format: str, data: bytes, base_url: str | None, asked_for: bool, size: int
) -> list[Chunk] | LeftOut:
    page = read_file(data, format)
    if page.unlisted_as and not asked_for:
        return LeftOut(file, page.unlisted_as)
    names = [name for name in posixpath.splitext(file)[0].split("/") if name.lower() not in ("index", "_index")]
    page.keywords += names
    page.metadata = to_plain(page.metadata)
    url = link_to(file, format, base_url, page.metadata)
    title = re.sub(r"[-_]+", " ", names[-1]).strip() if names else "index"
    return chunk_page(page, doc_id=file, url=url, size=size, fallback_title=title)


def _checked_format(path: Path, file: str) -> str:
    if not (format := format_of(path.name)):
        raise InputError(f"Its type is not supported. Convert it to one of: {suffixes()}")
    if re.search("[\ud800-\udfff]", file):
        raise InputError("Its name is not valid UTF-8. Rename it.")
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("It is not a regular file. Exclude it.")
    if status.st_size > MAX_FILE_BYTES and format != ROWS:
        raise InputError(f"It is over {MAX_FILE_BYTES // 2**20} MB. Split or exclude it.")
    return format
