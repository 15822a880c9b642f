"""Who runs the engine, and where its files live. OpenSearch refuses to run as root."""

import os
from pathlib import Path
from typing import Any

import platformdirs

from kbsearch.errors import KbsearchError


def is_root() -> bool:
    if os.name != "posix":
        raise KbsearchError("The local engine does not run on Windows. Use WSL, or name a cluster with --url.")
    return os.geteuid() == 0


def home() -> Path:
    """The folder for the engine's software and the default node."""
    if chosen := os.environ.get("KBSEARCH_HOME"):
        return Path(chosen).expanduser().resolve()
    # The engine's account cannot enter root's own home folder.
    return Path("/var/lib/kbsearch") if is_root() else platformdirs.user_data_path("kbsearch").resolve()


def engine_ids() -> tuple[int, int]:
    """The user and group that the engine runs as."""
    nobody = 65534
    return (nobody, nobody) if is_root() else (os.geteuid(), os.getegid())


def as_engine_user() -> dict[str, Any]:
    """Arguments that make `subprocess` run a program as that user."""
    user, group = engine_ids()
    return {"user": user, "group": group, "extra_groups": []} if is_root() else {}


def make_enterable(folder: Path) -> None:
    """Create a folder and its missing parents so that the engine can enter them, whatever the umask."""
    for path in (*reversed(folder.parents), folder):
        if not path.exists():
            path.mkdir(exist_ok=True)
            path.chmod(0o755)


def share(prefix: Path) -> None:
    """Let the engine's account read the software, whatever the umask was."""
    for folder, _, files in os.walk(prefix):
        for path in (Path(folder), *(Path(folder, name) for name in files)):
            if not path.is_symlink():
                path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
