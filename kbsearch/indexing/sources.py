"""What a knowledge base remembers of its sources: their folders, and how they were last read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import InputError
from kbsearch.indexing.origins import Origin, repository_of, sample_of
from kbsearch.indexing.places import PlaceInSource
from kbsearch.indexing.state import State
from kbsearch.reading.files import FileReader
from kbsearch.reading.formats.html_content import Selectors
from kbsearch.reading.marking import Marker, marked
from kbsearch.reading.sites.finding import check_generator, publisher_of
from kbsearch.reading.walk import Selection
from kbsearch.schema.metadata import to_plain
from kbsearch.schema.values import as_list, as_text

_RECORD = "origins"
_ORIGINS_PER_SOURCE = 20


@dataclass(frozen=True)
class ReadingOptions:
    """None means "as last time"."""

    base_url: str | None = None
    include: Sequence[str] | None = None
    exclude: Sequence[str] | None = None
    metadata: Mapping[str, Any] | None = None
    generator: str | None = None
    content_selector: str | None = None
    exclude_selector: str | None = None

    def __post_init__(self) -> None:
        for name in ("base_url", "generator", "content_selector", "exclude_selector"):
            if not isinstance(text := getattr(self, name), str | None):
                raise InputError(f"{name} is a {type(text).__name__}. Give it as text.")
        for name in ("include", "exclude"):  # As they are stored, so that they compare equal.
            if (patterns := getattr(self, name)) is not None:
                object.__setattr__(self, name, [pattern for pattern in map(as_text, as_list(patterns)) if pattern])
        if self.metadata is not None:
            if not isinstance(self.metadata, Mapping):
                raise InputError("metadata must be a dict, such as {'version': '2.1'}.")
            object.__setattr__(self, "metadata", dict(sorted(to_plain(self.metadata).items())))
        object.__setattr__(self, "generator", self.generator and self.generator.lower())
        check_generator(self.generator or "")
        _ = self.selectors  # A bad one is refused before anything is written.

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.include or (), self.exclude or ())

    @cached_property
    def selectors(self) -> Selectors:
        return Selectors(self.content_selector or "", self.exclude_selector or "")

    def reader_of(self, root: Path) -> FileReader:
        """It reads the config of the folder's generator."""
        return FileReader(root, publisher_of(root, self.base_url, self.generator), self.selection, self.selectors)

    def given(self) -> Json:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Sources:
    origins: list[Origin]
    _options: Json

    @classmethod
    def read(cls, state: State) -> Flow["Sources"]:
        record = yield from state.read(_RECORD)
        repositories = record.get("repositories", {})
        origins = [
            Origin(**origin, repository=repositories.get(origin["source"], {}).get(origin["root"]))
            for origin in record.get("origins", ())
        ]
        return cls(origins, record.get("options", {}))

    def options_for(self, source: str, given: ReadingOptions) -> ReadingOptions:
        stored = self._options.get(source, {})
        return replace(ReadingOptions(*(stored.get(name) for name in asdict(given))), **given.given())

    def marker_for(self, source: str, given: ReadingOptions) -> Marker:
        before, now = (self.options_for(source, options).metadata or {} for options in (ReadingOptions(), given))
        return partial(marked, marks=dict(now), have_changed=now != before)

    def origins_after(
        self, source: str, listings: Mapping[PlaceInSource, Sequence[str]], *, prune: bool
    ) -> list[Origin]:
        """The source's origins once these places have been read, the newest last. It reads files."""
        by_root: dict[Path, list[PlaceInSource]] = {}
        for place in listings:
            by_root.setdefault(place.root, []).append(place)
        # After a whole folder has been pruned, no document of an earlier folder is left, so that one is forgotten.
        takes_over = prune and any(files and not place.under for place, files in listings.items())
        origins = [origin for origin in self.origins if origin.source == source and not takes_over]
        for root, places in by_root.items():
            earlier, in_full = places[0].origin, any(not place.under for place in places)
            files = [file for place in places for file in listings[place]]
            if not (files or earlier):
                continue
            sample = sample_of(root, files if in_full or not earlier else [*earlier.sample, *files])
            origin = Origin(
                source,
                str(root),
                whole=in_full or bool(earlier and earlier.whole),
                sample=sample or (earlier.sample if earlier else {}),
                repository=repository_of(root),
            )
            origins = [*(other for other in origins if other != earlier), origin]
        return origins[-_ORIGINS_PER_SOURCE:]


def remember(state: State, source: str, origins: Sequence[Origin], options: ReadingOptions) -> Flow[None]:
    """The caller holds the source's lock, so only the other sources' parts can change meanwhile."""

    def change(record: Json) -> None:
        # The first release reads no other keys in an origin, and may still be writing to this knowledge base.
        own = [{key: value for key, value in asdict(origin).items() if key != "repository"} for origin in origins]
        record["origins"] = [*(other for other in record.get("origins", ()) if other["source"] != source), *own]
        record.setdefault("repositories", {})[source] = {origin.root: origin.repository for origin in origins}
        stored = record.setdefault("options", {})
        stored[source] = stored.get(source, {}) | options.given()

    return state.update(_RECORD, change)
