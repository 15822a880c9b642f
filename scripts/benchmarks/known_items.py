"""Short queries that a manual makes for itself: its titles, its link texts and its qualified names."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kbsearch.evaluation.judged import Judgements

SAMPLE = 300
NAMES = 200
_LINK = re.compile(r"(?<!!)\[([^\[\]\n]+)\]\((?:\{\{site.url\}\}\{\{site.baseurl\}\}|/en)/([^)#\s]*?)/?(?:#[^)]*)?\)")
_NAMES_NO_PAGE = re.compile(r"(?i)\b(?:here|this|more|see|read|learn|link|page|docs|documentation)\b")


def half_typed(query: str) -> str:
    """With its last word cut to 60% of its length, and to no fewer than three characters."""
    *before, last = query.split()
    return " ".join([*before, last[: max(3, round(0.6 * len(last)))]])


def titles(chunks: Iterable[dict[str, Any]]) -> Judgements:
    """Each finds the pages that have it."""
    return _sampled((chunk["title"], chunk["doc_id"]) for chunk in chunks if chunk["position"] == 0)


def link_texts(docs: Path) -> Judgements:
    """Each text of up to four words finds the pages that it links to."""
    files = sorted(path.relative_to(docs).as_posix() for path in docs.rglob("*.md*"))
    by_address = {re.sub(r"^_|(?:/index)?\.mdx?$", "", file): file for file in files}
    links = (
        (text.replace("`", "").replace("*", ""), address)
        for file in files
        for text, address in _LINK.findall((docs / file).read_text("utf-8"))
    )
    return _sampled(
        (text, page)
        for text, address in links
        if (page := by_address.get(address.removesuffix("/index")))
        and len(text.split()) <= 4
        and not _NAMES_NO_PAGE.search(text)
    )


def qualified_names(docs: Path) -> dict[str, str]:
    """The link to each one's definition, as Sphinx's own inventory of the library would list it."""
    links = {
        name: f"{path.relative_to(docs).as_posix()}#{name}"
        for path in sorted(docs.glob("library/*.html"))
        for name in re.findall(r'<dt class="sig sig-object py" id="(\w+(?:\.\w+)+)"', path.read_text("utf-8"))
    }
    return dict(random.Random(0).sample(sorted(links.items()), NAMES))


def _sampled(pairs: Iterable[tuple[str, str]]) -> Judgements:
    judged: Judgements = defaultdict(dict)
    for text, page in pairs:
        if re.search(r"\w", text):
            judged[text.strip()][page] = 1
    return dict(random.Random(0).sample(sorted(judged.items()), min(SAMPLE, len(judged))))
