"""Build a project with each real site generator, and check kbsearch's links against it. Run it with .venv's Python."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from generators.building import build
from generators.projects import PROJECTS, SITE, page
from kbsearch.indexing.sources import ReadingOptions
from kbsearch.reading.entries import Chunked, Entry
from kbsearch.reading.walk import walk

# Each page ends with this and its own name, by which a link is seen to reach that very page.
_MARK = "markof"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=[*PROJECTS], help=", ".join(PROJECTS))
    parser.add_argument("--pages", type=Path, help="a folder of real Markdown to add to each project")
    arguments, is_right = parser.parse_args(), True
    for name in arguments.projects:
        with tempfile.TemporaryDirectory() as folder:
            total, faults = check(name, Path(folder), arguments.pages)
        print(f"{name}: {total - len(faults):,} of {total:,} are right", *faults[:20], sep="\n  ")
        is_right &= len(faults) <= (total / 100 if arguments.pages else 0)
    sys.exit(not is_right)


def check(name: str, folder: Path, more_pages: Path | None) -> tuple[int, list[str]]:
    """Counts each link, and each page that is left out."""
    project = PROJECTS[name]
    files = dict(project.files)
    for path in more_pages.rglob("*.md") if more_pages else ():
        assert more_pages
        text, place = path.read_text("utf-8"), project.content or ("docs" if name == "docusaurus" else ".")
        files[f"{place}/real/{path.relative_to(more_pages)}"] = text if text.startswith("---") else page(text)
    for file, text in files.items():
        (path := folder / file).parent.mkdir(parents=True, exist_ok=True)
        is_page = path.suffix in (".md", ".mdx", ".rst")
        path.write_text(f"{text}\n\n{_mark_of(path)}\n" if is_page else text, "utf-8")
    with tempfile.TemporaryDirectory() as scratch:  # Or the built pages would be read too.
        site = Path(shutil.move(build(name.partition("-")[0], folder), scratch))
        return _compared(dict(_links_in(folder / project.content, SITE)), site, folder)


def _compared(expected: dict[Path, set[str]], site: Path, folder: Path) -> tuple[int, list[str]]:
    published = "".join(path.read_text("utf-8") for path in site.rglob("*.html"))
    faults = [
        f"{path.relative_to(folder)} is left out"
        for path, links in expected.items()
        if not links and _mark_of(path) in published
    ]
    faults += [link for path, links in expected.items() for link in links if not _leads_to(link, path, site)]
    return sum(len(links) or 1 for links in expected.values()), faults


def _links_in(root: Path, base_url: str) -> Iterator[tuple[Path, set[str]]]:
    options = ReadingOptions(base_url)
    reader = options.reader_of(root)
    for file in (file for file in walk(root, "", options.selection) if isinstance(file, str)):
        for item in reader.items(file):
            read = item.chunks(1500) if isinstance(item, Entry) else None
            yield root / file, {chunk.url or "" for chunk in read.chunks} if isinstance(read, Chunked) else set()


def _leads_to(link: str, source: Path, site: Path) -> bool:
    url = urlsplit(link)
    path = site / unquote(url.path).lstrip("/")
    built = next((file for file in (path, path / "index.html", Path(f"{path}.html")) if file.is_file()), None)
    text, anchors = _read(built) if built else ("", set())
    return _mark_of(source) in text and (not url.fragment or unquote(url.fragment) in anchors)


@cache
def _read(built: Path) -> tuple[str, set[str | None]]:
    tree = LexborHTMLParser(text := built.read_text("utf-8"))
    return text, {node.attributes.get(name) for name in ("id", "name") for node in tree.css(f"[{name}]")}


def _mark_of(path: Path) -> str:
    return f"{_MARK}{abs(hash(path))}x"


if __name__ == "__main__":
    main()
