"""Turn what the caller gave into a source's items."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

from kbsearch.errors import InputError
from kbsearch.indexing.places import PlaceInSource
from kbsearch.indexing.sources import ReadingOptions
from kbsearch.models.content import Chunk, Document
from kbsearch.progress import OnProgress
from kbsearch.reading.entries import Item, LeftOut, Unreadable, entries_of, require_document
from kbsearch.reading.paths import existing_paths, is_url

Listing: TypeAlias = list[str | LeftOut | Unreadable]


class Content:
    """Paths or documents. Only the first item tells which, and drawing it may run the caller's code."""

    def __init__(self, given: Any) -> None:
        given = [given] if isinstance(given, str | os.PathLike) else given
        if not isinstance(given, Iterable) or isinstance(given, Mapping | bytes) or hasattr(given, "model_dump"):
            raise InputError(f"Cannot ingest a {type(given).__name__}. Give paths, or a list of Documents or Chunks.")
        self._given: Any = given
        self.is_lazy = not isinstance(given, Sequence)

    @cached_property
    def _started(self) -> tuple[list[Any], Iterator[Any]]:
        rest = iter(self._given)
        return [*islice(rest, 1)], rest

    @property
    def is_empty(self) -> bool:
        return not self._started[0]

    @cached_property
    def paths(self) -> list[Path]:
        """Empty if the content is documents."""
        first, rest = self._started
        return existing_paths(chain(first, rest)) if first and isinstance(first[0], str | os.PathLike) else []

    @property
    def site(self) -> str | None:
        """The address, if the content is a live site."""
        return self._given[0] if not self.is_lazy and len(self._given) == 1 and is_url(self._given[0]) else None

    def is_list_of_documents(self, *, at_most: int) -> bool:
        is_short = not self.is_lazy and 0 < len(self._given) <= at_most
        return is_short and all(isinstance(item, Document | Chunk) for item in self._given)

    def require_documents(self) -> None:
        for first in self._started[0]:
            require_document(first)

    def documents(self, progress: OnProgress) -> Iterator[Item]:
        for done, item in enumerate(entries_of(chain(*self._started)), 1):
            progress("Indexing documents", done, None)
            yield item


def read_files(
    listings: Mapping[PlaceInSource, Listing], options: ReadingOptions, progress: OnProgress
) -> Iterator[Item]:
    total = sum(isinstance(found, str) for listing in listings.values() for found in listing)
    done = 0
    for place, listing in listings.items():
        reader = options.reader_of(place.root)
        listing.reverse()
        while listing:  # Emptied as it is read, since it can be most of the memory.
            if not isinstance(found := listing.pop(), str):
                yield found
                continue
            for item in reader.items(found):
                progress("Indexing files", done, total)
                yield item
            done += 1
    progress("Indexing files", done, total)
