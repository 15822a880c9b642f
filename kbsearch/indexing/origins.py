"""Where each source was last read, and the evidence by which its folder is known elsewhere."""

import heapq
import re
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from kbsearch.schema.records import digest

_SAMPLE_FILES = 32
_SAMPLE_BYTES = 65_536
_REMOTE = re.compile(r'^\[remote "origin"\]\n(?:[ \t].*\n){0,20}?[ \t]+url *= *(\S+)', re.MULTILINE)


@dataclass(frozen=True)
class Origin:
    """The folder that a source was last read from, and the evidence by which it is known again."""

    source: str
    root: str
    host: str = field(default_factory=lambda: socket.gethostname())
    # False if only single files were ingested from the folder.
    whole: bool = True
    # The digests of some of its files.
    sample: dict[str, str] = field(default_factory=dict, hash=False)
    repository: str | None = None

    def is_at(self, root: Path) -> bool:
        return self.root == str(root) and self.host == socket.gethostname()

    def is_still_there(self) -> bool:
        """Whether this machine has the folder. Nothing can be known of another's disk."""
        try:
            Path(self.root).stat()
        except OSError as error:
            if not isinstance(error, PermissionError):  # A folder that this user may not see is still there.
                return False
        return self.host == socket.gethostname()

    def has_its_content_at(self, root: Path) -> bool:
        """The same folder of the same Git repository or, where Git cannot tell, mostly the very same files."""
        if self.repository and (repository := repository_of(root)):
            return repository == self.repository
        return sum(_digest_of(root / file) == found for file, found in self.sample.items()) > len(self.sample) / 2


def sample_of(root: Path, files: Iterable[str]) -> dict[str, str]:
    # Picked by hash, so that the sample is spread over the folder and changes little between runs.
    picked = heapq.nsmallest(_SAMPLE_FILES, filter(str.isprintable, dict.fromkeys(files)), key=digest)
    return {file: found for file in picked if (found := _digest_of(root / file))}


def repository_of(folder: Path) -> str | None:
    """A digest of the folder's Git remote and of its path there, the same however it was cloned."""
    for top in (folder, *folder.parents):
        try:
            remote = _REMOTE.search((top / ".git/config").read_text("utf-8", "replace"))
        except FileNotFoundError:
            continue
        except OSError:  # In a submodule or a worktree, .git is a file.
            return None
        if not remote:
            return None
        # Without the scheme and the login, which in CI holds a new token for each job.
        address = remote[1].rpartition("://")[2].rpartition("@")[2].replace(":", "/").rstrip("/").removesuffix(".git")
        return digest(address.lower(), folder.relative_to(top).as_posix(), size=8)
    return None


def _digest_of(path: Path) -> str | None:
    """None for a blank file too, which any folder could have."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(_SAMPLE_BYTES).replace(b"\r\n", b"\n")[: _SAMPLE_BYTES // 2]
    except OSError:
        return None
    return digest(start, size=4) if start.strip() else None
