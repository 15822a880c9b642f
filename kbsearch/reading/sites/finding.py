"""Tell which generator publishes a folder, and link to its files."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from kbsearch.errors import InputError
from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.sites.docusaurus import Docusaurus
from kbsearch.reading.sites.hugo import Hugo
from kbsearch.reading.sites.jekyll import Jekyll
from kbsearch.reading.sites.mkdocs import MkDocs
from kbsearch.reading.sites.obsidian import Obsidian
from kbsearch.reading.sites.site import NO_ADDRESS, FrontMatter, Site, Unpublished
from kbsearch.reading.sites.sphinx import Sphinx
from kbsearch.reading.sites.starlight import Starlight

# A vault comes last, since many sites are written in one.
GENERATORS: dict[str, type[Site]] = {
    kind.__name__.lower(): kind for kind in (MkDocs, Docusaurus, Hugo, Jekyll, Starlight, Sphinx, Obsidian)
}
NO_GENERATOR = "none"
_MOST_FOLDERS_UP = 8


def check_generator(name: str) -> None:
    if name and name not in (*GENERATORS, NO_GENERATOR):
        raise InputError(f"There is no rule for the generator {name!r}. Use {', '.join(GENERATORS)} or {NO_GENERATOR}.")


@dataclass(frozen=True)
class Publisher:
    """Of one folder. Files are named by their paths from it."""

    site: Site
    base_url: str = ""
    # The folder's path in the generator's project, and on its site.
    in_project: str = ""
    on_site: str = ""

    @property
    def has_generator(self) -> bool:
        return type(self.site) is not Site

    @property
    def _links_to_site(self) -> bool:
        return bool(self.base_url) and "{path}" not in self.base_url

    def anchors_for(self, file: str) -> Anchors:
        """A link to the file itself opens in a repository's viewer."""
        is_on_site = "{path}" not in self.base_url and self.site.holds(posixpath.join(self.in_project, file))
        return self.site.anchors if is_on_site else Site.anchors

    def is_outside_the_site(self, file: str) -> bool:
        """Such as a project's README, which a link to the site could not reach."""
        return self._links_to_site and not self.site.holds(posixpath.join(self.in_project, file))

    def link_to(self, file: str, front_matter: FrontMatter) -> str | Unpublished:
        """The file's own path, or under a base URL, the path that the generator gives it."""
        own, base = posixpath.join(self.in_project, file), self.base_url.rstrip("/") + "/"
        path = self.site.path_of(own, front_matter) if self.site.holds(own) else NO_ADDRESS
        if path == NO_ADDRESS or (isinstance(path, str) and not self._links_to_site):
            return quote(file) if self._links_to_site else (self.base_url or "{path}").replace("{path}", quote(file))
        if isinstance(path, Unpublished) or path.startswith(("http://", "https://")):
            return path
        path, folder = quote(path, safe="/+@"), quote(self.on_site, safe="/+@")
        if base.endswith(f"/{folder}"):
            return base.removesuffix(folder) + path
        is_root_of_site = base == self.site.url.rstrip("/") + "/"
        return base + (path if is_root_of_site else f"{path}/".removeprefix(folder)[:-1])


def publisher_of(root: Path, base_url: str | None, generator: str | None) -> Publisher:
    """`generator` is the caller's choice, if they made one."""
    kinds = [] if generator == NO_GENERATOR else [GENERATORS[generator]] if generator else [*GENERATORS.values()]
    for site in _projects_around(root, kinds):
        folder = "" if root == site.folder else root.relative_to(site.folder).as_posix()
        # A project's own folder is taken for the root of its site. A folder that it does not publish is none of its.
        if (on_site := site.path_of_folder(folder) if folder else "") is not None:
            return Publisher(site, base_url or "", folder, _as_folder(on_site))
    if not (generator and kinds):
        return Publisher(Site(root, None), base_url or "")
    # With no config, the folder is taken to hold the pages.
    site = kinds[0](root, None)
    return Publisher(
        site, base_url or "", site.usual_content, _as_folder(site.path_of_folder(site.usual_content) or "")
    )


def _projects_around(root: Path, kinds: list[type[Site]]) -> Iterator[Site]:
    for folder in (root, *root.parents)[:_MOST_FOLDERS_UP]:
        for kind in kinds:
            configs = (folder / name for name in kind.config_names)
            if config := next((path for path in configs if _exists(path) and kind.is_its_config(path)), None):
                yield kind(folder, config)
        if _exists(folder / ".git"):
            return


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises where it may not look.


def _as_folder(path: str) -> str:
    return f"{path.rstrip('/')}/" if path else ""
