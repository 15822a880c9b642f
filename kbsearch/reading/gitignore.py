"""What Git ignores. Paths are built from names, so that no system's separator can hide a match."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec


class _Rules(NamedTuple):
    patterns: GitIgnoreSpec
    # From the rules' own folder to the current one.
    path: str
    # Git ignores letter case where the disk does, as on Windows and macOS.
    ignores_case: bool


@dataclass(frozen=True)
class Ignores:
    """The rules that hold in one folder, the nearest last."""

    _rules: tuple[_Rules, ...] = ()

    @classmethod
    def above(cls, start: Path, root: Path) -> "Ignores":
        """Those that `start` inherits from its repository or, if it is in none, from `root`."""
        top = next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), root)
        ignores, folder = cls()._with_file(top / ".git/info/exclude"), top
        for name in start.relative_to(top).parts:
            ignores, folder = ignores.with_rules_of(folder).inside(name), folder / name
        return ignores

    def with_rules_of(self, folder: Path) -> "Ignores":
        return self._with_file(folder / ".gitignore")

    def inside(self, name: str) -> "Ignores":
        """An ignored folder is entered only when asked for, as a built site often is. Then all of it is meant."""
        if self.cover(name, is_folder=True):
            return Ignores()
        return Ignores(tuple(rules._replace(path=f"{rules.path}{name}/") for rules in self._rules))

    def cover(self, name: str, *, is_folder: bool) -> bool:
        for rules in reversed(self._rules):
            path = rules.path + name + "/" * is_folder
            if (verdict := rules.patterns.check_file(path.lower() if rules.ignores_case else path).include) is not None:
                return verdict
        return False

    def _with_file(self, file: Path) -> "Ignores":
        if not file.is_file():
            return self
        text, ignores_case = file.read_text("utf-8-sig", "replace"), file.with_name(file.name.upper()).exists()
        lines = filter(_is_pattern, (text.lower() if ignores_case else text).splitlines())
        return Ignores((*self._rules, _Rules(GitIgnoreSpec.from_lines(lines), "", ignores_case)))


def _is_pattern(line: str) -> bool:
    """Git passes over a pattern that it cannot parse."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True
