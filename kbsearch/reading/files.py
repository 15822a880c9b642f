"""Turn files, from a folder or from a site, into entries."""

import posixpath
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kbsearch.errors import InputError
from kbsearch.reading import jsonl
from kbsearch.reading.chunker import chunk_page
from kbsearch.reading.entries import Chunked, Entry, Item, LeftOut, Unreadable, reason_for
from kbsearch.reading.formats.html_content import Selectors
from kbsearch.reading.formats.markdown import metadata_in
from kbsearch.reading.registry import Reader, holds_rows, is_supported, reader_for, suffixes
from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.sites.finding import Publisher
from kbsearch.reading.sites.site import NOT_A_PAGE, Unpublished
from kbsearch.reading.visibility import hidden_as, may_expire
from kbsearch.reading.walk import Selection
from kbsearch.schema.metadata import to_plain
from kbsearch.schema.records import digest

MAX_FILE_BYTES = 100 * 2**20


@dataclass(frozen=True)
class File:
    """All that its chunks depend on."""

    path: str
    data: bytes
    reader: Reader
    url: str
    anchors: Anchors = Anchors()  # noqa: RUF009 - It is frozen.
    # Whether `url` is only the file's path, so that the page's canonical link is better.
    is_unplaced: bool = False
    # Whether it was asked for by name, and so is read even if it asks to be left out.
    is_named: bool = False

    def entry(self) -> Entry:
        # Time alone can hide a page, and must then change its fingerprint.
        expired = may_expire(self.data) and hidden_as(self.reader.front_matter(self.data) or {})
        how = f"{self.is_named}{expired or ''}{self.reader.version}{self.anchors.name}"
        return Entry(
            self.path, digest(self.data, self.url, how), len(self.data), self._chunks, self._metadata, self.path
        )

    def _metadata(self) -> list[dict[str, Any]] | None:
        fields = self.reader.front_matter(self.data)
        return None if fields is None else [metadata_in(fields)]

    def _chunks(self, size: int) -> Chunked | LeftOut:
        page = self.reader.read(self.data)
        if page.unlisted_as and not self.is_named:
            return LeftOut(self.path, page.unlisted_as)
        names = [
            name for name in posixpath.splitext(self.path)[0].split("/") if name.lower() not in ("index", "_index")
        ]
        page.keywords += names
        page.metadata = to_plain(page.metadata)
        page.blocks = self.anchors.given_to(page.blocks) if page.is_slugged else page.blocks
        canonical = page.canonical_url or ""
        url = canonical if self.is_unplaced and canonical.startswith(("http://", "https://")) else self.url
        title = re.sub(r"[-_]+", " ", names[-1]).strip() if names else "index"
        return Chunked(chunk_page(page, doc_id=self.path, url=url, size=size, fallback_title=title), page.missing)


@dataclass(frozen=True)
class FileReader:
    root: Path
    publisher: Publisher
    selection: Selection
    selectors: Selectors | None = None

    def items(self, file: str) -> Iterator[Item]:
        """`file` is a POSIX path from the root."""
        path = self.root / file
        try:
            _check(path, file)
            if self.publisher.is_outside_the_site(file) and not self.selection.names(path.name):
                yield LeftOut(file, NOT_A_PAGE.reason)
            elif reader := reader_for(path.name, self.selectors):
                yield self._entry(file, path.read_bytes(), reader)
            else:
                yield from jsonl.entries_in(path, file)
        except (OSError, ValueError) as error:
            yield Unreadable(file, reason_for(error), file)

    def _entry(self, file: str, data: bytes, reader: Reader) -> Entry:
        publisher, is_named = self.publisher, self.selection.names(posixpath.basename(file))
        needs_fields = (publisher.has_generator or publisher.base_url) and _may_have_front_matter(data)
        link = publisher.link_to(file, (needs_fields and reader.front_matter(data)) or {})
        if isinstance(link, Unpublished):
            if not is_named:
                return left_out_entry(file, link.reason)
            link = quote(file)
        return File(file, data, reader, link, publisher.anchors_for(file), not publisher.base_url, is_named).entry()


def left_out_entry(file: str, reason: str) -> Entry:
    """Unlike a file that is only passed over, it takes the page out of the index at once."""
    return Entry(file, digest(reason), 0, partial(_left_out, file, reason), list, file)


def _left_out(file: str, reason: str, size: int) -> LeftOut:
    return LeftOut(file, reason)


def _may_have_front_matter(data: bytes) -> bool:
    """Spares most files a decoding. The bytes before it may be a byte-order mark, and UTF-16's zeros."""
    return data[:1000].lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] in b"-+{"


def _check(path: Path, file: str) -> None:
    if not is_supported(path.name):
        raise InputError(f"Its type is not supported. Convert it to one of: {' '.join(suffixes())}")
    if re.search("[\ud800-\udfff]", file):
        raise InputError("Its name is not valid UTF-8. Rename it.")
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("It is not a regular file. Exclude it.")
    if status.st_size > MAX_FILE_BYTES and not holds_rows(path.name):
        raise InputError(f"It is over {MAX_FILE_BYTES // 2**20} MB. Split or exclude it.")
