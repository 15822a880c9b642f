"""Tell which source a path belongs to. A wrong answer would overwrite another source, so doubt is an error."""

import filecmp
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kbsearch.errors import ConflictError
from kbsearch.indexing.origins import Origin
from kbsearch.reading.registry import holds_rows
from kbsearch.reading.walk import Selection, walk


@dataclass(frozen=True)
class PlaceInSource:
    """A path as `root / under`. Ids are paths from `root`."""

    source: str
    root: Path
    under: str
    is_folder: bool
    # The same folder as it was last read, here or elsewhere.
    origin: Origin | None = None

    @property
    def path(self) -> Path:
        return self.root / self.under

    @property
    def is_elsewhere(self) -> bool:
        return self.origin is not None and not self.origin.is_at(self.root)

    @property
    def is_copy(self) -> bool:
        """A folder that still exists has not moved."""
        return self.origin is not None and self.is_elsewhere and self.origin.is_still_there()


def locate(paths: Iterable[Path], source: str | None, known: Sequence[Origin]) -> list[PlaceInSource]:
    """`source` is the caller's choice, if they made one."""
    candidates = [origin for origin in reversed(known) if source in (None, origin.source)]
    places = []
    for path in paths:
        places.append(place := _locate(path, source, candidates))
        if place.origin is None:  # So that a later path cannot take the same name.
            files = {place.under: ""} if place.under else {}
            candidates.append(Origin(place.source, str(place.root), whole=place.is_folder, sample=files))
    return places


def require_harmless(place: PlaceInSource, selection: Selection) -> None:
    """A copy may stand in for a folder that is still there only if it would write exactly the same."""
    if place.origin and place.is_copy:
        roots = (Path(place.origin.root), place.root)
        theirs, ours = (
            [file for file in walk(root, place.under, selection) if isinstance(file, str)] for root in roots
        )
        if theirs != ours or filecmp.cmpfiles(*roots, ours, shallow=False)[0] != ours:
            raise taken_by(place.origin, place.path)


def taken_by(rival: Origin, path: Path) -> ConflictError:
    return ConflictError(
        f"The source {rival.source!r} came from another folder ({rival.root} on {rival.host}), and {path} would "
        f"overwrite it. Give this one its own name with --source, or replace it with --source {rival.source}."
    )


def _locate(path: Path, source: str | None, known: list[Origin]) -> PlaceInSource:
    is_folder = path.is_dir()
    own_root = path if is_folder else path.parent
    # Rows carry ids of their own, which may well clash with those of the file next to them.
    is_rows = not is_folder and holds_rows(path.name)
    name = source or (path.stem if is_rows else own_root.name or "root")

    def could_hold(origin: Origin, root: Path) -> bool:
        if origin.whole or root != own_root:
            return origin.whole
        if is_rows:
            return origin.source == name or path.name in origin.sample
        return origin.source == name or not all(map(holds_rows, origin.sample))

    for is_same in (Origin.is_at, lambda origin, root: _is_known_again(origin, root, was_given=root == path)):
        for root in (own_root, *own_root.parents):
            if matches := [origin for origin in known if could_hold(origin, root) and is_same(origin, root)]:
                origin = _only_one(matches, root, name)
                under = "" if root == path else path.relative_to(root).as_posix()
                return PlaceInSource(origin.source, root, under, is_folder, origin)
    if source is None and (rival := next((origin for origin in known if origin.source == name), None)):
        raise taken_by(rival, path)
    return PlaceInSource(name, own_root, "" if is_folder else path.name, is_folder)


def _is_known_again(origin: Origin, root: Path, *, was_given: bool) -> bool:
    """Under another name, a folder counts only if it was asked for itself and has left its old place."""
    could_be = Path(origin.root).name == root.name or (was_given and not origin.is_still_there())
    return could_be and origin.has_its_content_at(root)


def _only_one(matches: list[Origin], root: Path, name: str) -> Origin:
    matches = [origin for origin in matches if origin.root == str(root)] or matches
    sources = sorted({origin.source for origin in matches})
    if len(sources) == 1:
        return matches[0]
    if named := [origin for origin in matches if origin.source == name and origin.root == str(root)]:
        return named[0]
    raise ConflictError(f"{root} could be any of the sources {', '.join(sources)}. Say which with --source.")
