"""What a knowledge base remembers of its sources: their folders, and how they were last read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import InputError
from kbsearch.indexing.origins import Origin, repository_of, sample_of
from kbsearch.indexing.places import Place
from kbsearch.indexing.state import State
from kbsearch.reading.walk import Selection
from kbsearch.schema.values import as_list, as_text

_RECORD = "origins"
_ORIGINS_PER_SOURCE = 20


@dataclass(frozen=True)
class ReadingOptions:
    """None means "as last time"."""

    base_url: str | None = None
    include: Sequence[str] | None = None
    exclude: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.base_url, str | None):
            raise InputError(f"base_url is a {type(self.base_url).__name__}. Give it as text.")
        for name in ("include", "exclude"):  # As they are stored, so that they compare equal.
            if (patterns := getattr(self, name)) is not None:
                object.__setattr__(self, name, [pattern for pattern in map(as_text, as_list(patterns)) if pattern])

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.include or (), self.exclude or ())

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

    def origins_after(self, source: str, listings: Mapping[Place, Sequence[str]], *, prune: bool) -> list[Origin]:
        """The source's origins once these places have been read, the newest last. It reads files."""
        by_root: dict[Path, list[Place]] = {}
        for place in listings:
            by_root.setdefault(place.root, []).append(place)
        # Pruning by a whole folder leaves nothing of any other, which then has no claim to the source.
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
