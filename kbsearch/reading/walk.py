"""Decide which files under a folder are documentation."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pathspec import GitIgnoreSpec

from kbsearch.errors import InputError
from kbsearch.reading.entries import LeftOut, Unreadable, reason_for
from kbsearch.reading.gitignore import Ignores
from kbsearch.reading.registry import is_supported

MAX_DEPTH = 100

_DEPENDENCIES = ("node_modules", "site-packages", "__pycache__")
_SPHINX_EXTRAS = ("_sources", "_static", "_modules", "genindex.html", "py-modindex.html", "search.html")
_JEKYLL_EXTRAS = ("_includes", "_layouts", "_site", "_drafts", "_data")
# What a site holds besides its pages, by the file that gives its generator away.
_SITE_EXTRAS = {"searchindex.js": _SPHINX_EXTRAS, "_config.yml": _JEKYLL_EXTRAS}


class Selection:
    """Patterns in .gitignore syntax, relative to the source's folder."""

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        include, exclude = ([patterns] if isinstance(patterns, str) else patterns for patterns in (include, exclude))
        try:
            self._include = GitIgnoreSpec.from_lines(include) if include else None
            self._exclude = GitIgnoreSpec.from_lines(exclude) if exclude else None
        except ValueError as error:
            raise InputError(f"Bad include or exclude pattern: {error}. Use .gitignore syntax.") from None
        self._named = [part for pattern in include for part in pattern.split("/") if not part.startswith("*")]

    def names(self, name: str) -> bool:
        """Whether an include pattern asks for this by name. `*.md` alone lets in no hidden file or draft."""
        return any(fnmatchcase(name, part) for part in self._named)

    def excludes(self, path: str) -> bool:
        return bool(self._exclude and self._exclude.match_file(path))

    def rejects(self, path: str, *, is_folder: bool) -> bool:
        if self.excludes(f"{path}/" if is_folder else path):
            return True
        return bool(self._include and not is_folder and not self._include.match_file(path))


def walk(root: Path, under: str, selection: Selection) -> Iterator[str | LeftOut | Unreadable]:
    """The files to read, as POSIX paths from `root`, and what was passed over. `under` may itself be a file."""
    if os.path.isdir(root / under):  # noqa: PTH112 - Path.is_dir raises where it may not look.
        return _walk_folder(root, under, selection)
    return iter([LeftOut(under, "excluded") if selection.rejects(under, is_folder=False) else under])


def _walk_folder(root: Path, under: str, selection: Selection) -> Iterator[str | LeftOut | Unreadable]:
    start = root / under
    try:
        folders = [(start, f"{under}/" if under else "", Ignores.above(start, root))]
    except OSError as error:
        yield Unreadable(under or ".", reason_for(error), under)
        return
    visited = {start}
    while folders:
        folder, prefix, ignores = folders.pop()
        try:
            if prefix.count("/") > MAX_DEPTH:
                raise InputError(f"Folders are nested over {MAX_DEPTH} deep. Flatten or exclude them.")
            children = sorted(os.scandir(folder), key=lambda child: child.name)
            ignores = ignores.with_rules_of(folder)
        except (OSError, InputError) as error:
            yield Unreadable(prefix or ".", reason_for(error), prefix.rstrip("/"))
            continue
        extras = [name for child in children for name in _SITE_EXTRAS.get(child.name, ())]
        for child in children:
            path, is_folder = prefix + child.name, _is_folder(child)
            if selection.rejects(path, is_folder=is_folder):
                yield LeftOut(path, "excluded")
            elif not selection.names(child.name) and (reason := _unwanted(child, is_folder, root, ignores, extras)):
                yield LeftOut(path, reason)
            elif not is_folder:
                yield path if is_supported(child.name) else LeftOut(path, "unsupported type")
            elif (real := (folder / child.name).resolve()) not in visited:
                visited.add(real)
                folders.append((folder / child.name, f"{path}/", ignores.inside(child.name)))


def _is_folder(child: "os.DirEntry[str]") -> bool:
    try:
        return child.is_dir()
    except OSError:  # A link that loops. If it is wanted, reading it says so.
        return False


def _unwanted(
    child: "os.DirEntry[str]", is_folder: bool, root: Path, ignores: Ignores, extras: list[str]
) -> str | None:
    if child.name.startswith((".", "~$")):
        return "hidden"
    if child.name in _DEPENDENCIES:
        return "dependencies"
    if child.name in extras or child.name == "404.html":
        return "not a page of the site"
    if ignores.cover(child.name, is_folder=is_folder):
        return "ignored by .gitignore"
    if child.is_symlink():
        if not Path(os.path.realpath(child)).is_relative_to(root):
            return "link that leaves the folder"
        if is_folder:
            return "link to a folder"
    return None
