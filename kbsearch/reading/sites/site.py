"""What every generator's rule has, and the rule for a folder that has no generator."""

import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeAlias

import yaml

from kbsearch.errors import InputError
from kbsearch.reading.formats.front_matter import load_toml
from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.text import text_in

FrontMatter: TypeAlias = Mapping[str, Any]
MARKDOWN = ("md", "markdown", "mdown", "mkd", "mdx")


class Unpublished(NamedTuple):
    reason: str


NOT_A_PAGE = Unpublished("not a page of the site")
# For a file that the generator does publish, but under a name made from its content.
NO_ADDRESS = Unpublished("no fixed address")


class Site:
    """A generator's project. Files are named by their POSIX paths from its folder."""

    # Any one of these, in the project's folder, gives the generator away.
    config_names: ClassVar[tuple[str, ...]] = ()
    # Where it looks for pages unless its config says otherwise.
    usual_content: ClassVar[str] = ""

    anchors = Anchors()
    # Where its config says that it is published.
    url = ""

    def __init__(self, folder: Path, config: Path | None) -> None:
        """With no config, `folder` is that of the pages."""
        self.folder = folder
        self._has_config = config is not None

    def on_disk(self, file: str) -> Path:
        return self.folder / (file if self._has_config else inside(self.usual_content, f"{file}/") or "")

    @classmethod
    def is_its_config(cls, config: Path) -> bool:
        """For names that other programs use too."""
        return True

    def holds(self, file: str) -> bool:
        """Whether this is where the generator looks for pages."""
        return True

    def path_of(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        """Where a file that it holds is published, from the root of the site. Not yet percent-encoded."""
        stem, suffix = split_suffix(file)
        if suffix not in MARKDOWN:
            return f"{stem}.html" if suffix == "rst" else file
        chosen = next((str(front_matter[key]) for key in ("permalink", "url", "slug") if front_matter.get(key)), "")
        if chosen.startswith(("/", "http://", "https://")):
            return chosen.lstrip("/")
        folder, name = posixpath.split(stem)
        is_index = name.lower() in ("index", "_index", "readme")
        # Jekyll publishes the collection `_guides` as `guides`.
        return posixpath.join(folder.removeprefix("_"), chosen or ("" if is_index else name))

    def path_of_folder(self, folder: str) -> str | None:
        """None if the generator publishes nothing from there."""
        index = posixpath.join(folder, "index.md")
        path = self.path_of(index, {}) if self.holds(index) else NOT_A_PAGE
        return None if isinstance(path, Unpublished) else path.removesuffix("index.html")


def split_suffix(file: str) -> tuple[str, str]:
    stem, suffix = posixpath.splitext(file)
    return stem, suffix[1:].lower()


def inside(folder: str, file: str) -> str | None:
    """The file's path from the folder, if it is in there."""
    start = posixpath.normpath(folder).strip("/") + "/"
    return file if start == "./" else file[len(start) :] if file.startswith(start) else None


def is_true(value: object, default: bool = False) -> bool:
    return default if value is None else str(value).lower() in ("true", "yes", "on")


def section(settings: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def config_text(config: Path | None) -> str:
    try:
        return text_in(config.read_bytes()) if config else ""
    except OSError as error:
        raise InputError(f"{config} cannot be read: {error.strerror}. Fix that, or give --generator none.") from None


def settings_in(config: Path | None) -> dict[str, Any]:
    """Of a YAML, JSON or TOML file. YAML's values are all text, and its tags are never run."""
    text = config_text(config)
    try:
        return section(load_toml(text) if config and config.suffix == ".toml" else yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{config} is not valid: {cause}. Fix it, or give --generator none.") from None
