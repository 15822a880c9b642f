"""Decide which files under a folder are documentation."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeAlias

from pathspec import GitIgnoreSpec

from kbsearch.errors import InputError
from kbsearch.reading.entries import LeftOut, Unreadable, reason_for
from kbsearch.reading.formats import format_of

MAX_DEPTH = 100

_Ignores: TypeAlias = list[tuple[str, GitIgnoreSpec]]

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

    def rejects(self, path: str, *, is_folder: bool) -> bool:
        if self._exclude and self._exclude.match_file(f"{path}/" if is_folder else path):
            return True
        return bool(self._include and not is_folder and not self._include.match_file(path))


def walk(root: Path, under: str, selection: Selection) -> Iterator[str | LeftOut | Unreadable]:
    """The files to read, as POSIX paths from `root`, and what was passed over."""
    start = root / under
    try:
        folders = [(str(start), f"{under}/" if under else "", _inherited_ignores(root, start))]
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
            ignores = ignores + _ignores_in(Path(folder))
        except (OSError, InputError) as error:
            yield Unreadable(prefix or ".", reason_for(error), prefix.rstrip("/"))
            continue
        extras = [name for child in children for name in _SITE_EXTRAS.get(child.name, ())]
        for child in children:
            path, is_folder = prefix + child.name, _is_folder(child)
            if selection.rejects(path, is_folder=is_folder):
                yield LeftOut("excluded")
            elif not selection.names(child.name) and (reason := _unwanted(child, is_folder, root, ignores, extras)):
                yield LeftOut(reason)
            elif not is_folder:
                yield path if format_of(child.name) else LeftOut("unsupported type")
            elif (real := Path(child).resolve()) not in visited:
                visited.add(real)
                folders.append((child.path, f"{path}/", _within(child.path, ignores)))


def _is_folder(child: "os.DirEntry[str]") -> bool:
    try:
        return child.is_dir()
    except OSError:  # A link that loops. If it is wanted, reading it says so.
        return False


def _unwanted(
    child: "os.DirEntry[str]", is_folder: bool, root: Path, ignores: _Ignores, extras: list[str]
) -> str | None:
    if child.name.startswith((".", "~$")):
        return "hidden"
    if child.name in _DEPENDENCIES:
        return "dependencies"
    if child.name in extras or child.name == "404.html":
        return "not a page of the site"
    if _is_ignored(child.path + "/" * is_folder, ignores):
        return "ignored by .gitignore"
    if child.is_symlink():
        if not Path(os.path.realpath(child)).is_relative_to(root):
            return "link that leaves the folder"
        if is_folder:
            return "link to a folder"
    return None


def _ignores_in(folder: Path) -> _Ignores:
    if not (rules := folder / ".gitignore").is_file():
        return []
    lines = rules.read_text("utf-8-sig", "replace").splitlines()
    return [(f"{folder}/", GitIgnoreSpec.from_lines(line for line in lines if _is_pattern(line)))]


def _is_pattern(line: str) -> bool:
    """Git passes over a pattern that it cannot parse."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _inherited_ignores(root: Path, start: Path) -> _Ignores:
    top = next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), root)
    above = [folder for folder in reversed(start.parents) if folder.is_relative_to(top)]
    ignores = [rules for folder in above for rules in _ignores_in(folder)]
    return _within(str(start), ignores)


def _within(folder: str, ignores: _Ignores) -> _Ignores:
    """An ignored folder is entered only when asked for, as a built site often is. Then all of it is meant."""
    return [] if _is_ignored(f"{folder}/", ignores) else ignores


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    verdicts = (rules.check_file(path.removeprefix(folder)).include for folder, rules in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)
