"""Tell which source a path belongs to.

A source is named after its folder. To tell a moved checkout from another folder of the same name,
each source remembers where it was last read and a sample of its files.
"""

import heapq
import socket
from dataclasses import dataclass, field
from pathlib import Path

from kbsearch.errors import ConflictError
from kbsearch.reading.formats import ROWS, format_of
from kbsearch.schema.records import digest

_SAMPLE_FILES = 32
_SAMPLE_BYTES = 65_536
_ORIGINS_PER_SOURCE = 20


@dataclass(frozen=True)
class Origin:
    source: str
    root: str
    host: str = field(default_factory=socket.gethostname)
    # False if only single files were ingested from the folder.
    whole: bool = True
    sample: dict[str, str] = field(default_factory=dict, hash=False)

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()


@dataclass(frozen=True)
class Place:
    """A path as `root / under`. Ids are paths from `root`."""

    source: str
    root: Path
    under: str
    is_folder: bool
    moved_from: Origin | None = None


def locate(path: Path, source: str | None, known: list[Origin]) -> Place:
    is_folder = path.is_dir()
    own_root = path if is_folder else path.parent
    candidates = [origin for origin in reversed(known) if source in (None, origin.source)]
    for root in (own_root, *own_root.parents):
        eligible = [origin for origin in candidates if origin.whole or root == own_root]
        here = next((o for o in eligible if o.is_local and o.root == str(root)), None)
        if origin := here or next((o for o in eligible if _has_moved(o, root, exact=root == path)), None):
            under = "" if root == path else path.relative_to(root).as_posix()
            return Place(origin.source, root, under, is_folder, None if here else origin)
    # Rows carry ids of their own, which may well clash with those of the file next to them.
    name = path.stem if not is_folder and format_of(path.name) == ROWS else own_root.name or "root"
    if source is None and (rival := next((o for o in candidates if o.source == name), None)):
        raise ConflictError(
            f"The source {name!r} came from another folder ({rival.root} on {rival.host}), and {path} would "
            f"overwrite it. Give this one its own name with --source, or replace it with --source {name}."
        )
    return Place(source or name, own_root, "" if is_folder else path.name, is_folder)


def remember(place: Place, files: list[str], known: list[Origin]) -> list[Origin]:
    """The known origins, with this place as the newest."""
    same = [o for o in known if o.source == place.source and o.root == str(place.root) and o.is_local]
    earlier = place.moved_from or next(iter(same), None)
    whole = not place.under or bool(earlier and earlier.whole)
    if place.under and earlier:
        files = [*earlier.sample, *files]
    # Picked by hash, so that the sample is spread over the folder and changes little between runs.
    picked = heapq.nsmallest(_SAMPLE_FILES, filter(str.isprintable, dict.fromkeys(files)), key=digest)
    sample = {file: found for file in picked if (found := _digest_of(place.root / file))}
    if earlier and not sample:
        sample = earlier.sample
    siblings = [o for o in known if o.source == place.source and o not in (*same, place.moved_from)]
    others = [o for o in known if o.source != place.source]
    return [
        *others,
        *siblings[-_ORIGINS_PER_SOURCE:],
        Origin(place.source, str(place.root), whole=whole, sample=sample),
    ]


def _has_moved(origin: Origin, root: Path, *, exact: bool) -> bool:
    vacated = origin.is_local and _is_gone(Path(origin.root))
    same_name = Path(origin.root).name == root.name
    if not (same_name or (vacated and exact)):
        return False
    now = {file: _digest_of(root / file) for file in origin.sample}
    most = len(origin.sample) / 2
    if sum(now[file] == found for file, found in origin.sample.items()) > most:
        return True
    # Every file may have been edited since, so the same names will do if nothing else can be meant.
    return same_name and (vacated or origin.root == str(root)) and sum(map(bool, now.values())) > most


def _is_gone(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:  # A folder that this user may not see is still there.
        return not isinstance(error, PermissionError)
    return False


def _digest_of(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return digest(file.read(_SAMPLE_BYTES).replace(b"\r\n", b"\n")[: _SAMPLE_BYTES // 2], size=4)
    except OSError:
        return None
