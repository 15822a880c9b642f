"""Bring a source in step with a live site, downloading only what has changed."""

from collections.abc import Generator, Mapping
from urllib.parse import unquote

import urllib3

from kbsearch.crawling import memory
from kbsearch.crawling.crawl import Crawl, remembered_entry, visitor_for
from kbsearch.crawling.memory import KnownPage
from kbsearch.crawling.scope import CrawlScope
from kbsearch.crawling.visits import Verdict
from kbsearch.engine.steps import Flow, Json, compute
from kbsearch.errors import InputError
from kbsearch.indexing import inventory
from kbsearch.indexing.sources import ReadingOptions
from kbsearch.indexing.state import State
from kbsearch.indexing.sync import Sync
from kbsearch.progress import OnProgress
from kbsearch.reading.chunker import CHUNKER_VERSION
from kbsearch.reading.entries import Entry, Item
from kbsearch.reading.marking import Marker
from kbsearch.schema.records import digest, doc_key

# Dead links are asked for again in each crawl, since a page may appear there.
_MOST_DEAD_LINKS = 5000


class SiteSync:
    def __init__(self, url: str, headers: Mapping[str, str] | None) -> None:
        """It asks for robots.txt."""
        self.scope = CrawlScope.of(url)
        if not isinstance(headers, Mapping | None):
            raise InputError("headers must be a dict, such as {'Authorization': 'Bearer TOKEN'}.")
        login = urllib3.util.parse_url(url).auth
        own = urllib3.make_headers(basic_auth=unquote(login)) if login else {}
        self._visitor = visitor_for(self.scope, {**own, **(headers or {})})
        self.is_finished = False

    def require_something(self, name: str) -> None:
        """Raise if the site has no page, so that a mistyped address leaves no empty knowledge base."""
        scope, guides = self.scope, self._visitor.guides
        if any(map(scope.id_of, guides.listed_pages())):
            return
        cause = guides.failures.get(scope.start, "It lists no page under its own folder. Check its address.")
        if not scope.is_sitemap:
            visit = self._visitor.visit(scope.start, {}, obeys_canonical=False)
            if visit.verdict in (Verdict.READ, Verdict.HIDDEN) or scope.id_of(visit.detail):
                return
            cause = f"It redirects to {visit.detail.partition('?')[0]}. Ingest that, or give a login with --header."
            if visit.verdict in (Verdict.FAILED, Verdict.GONE, Verdict.SKIPPED):
                cause = (
                    visit.detail if visit.verdict is Verdict.FAILED else f"It is no page ({visit.detail}). Check it."
                )
        raise InputError(f"Nothing was read from {scope.start.partition('?')[0]}, so {name!r} was not created. {cause}")

    def run(
        self, sync: Sync, state: State, reading: ReadingOptions, mark: Marker, progress: OnProgress
    ) -> Flow[tuple[str, Json]]:
        """Returns the name and the content of the record that the next crawl needs."""
        name = f"crawl-{digest(sync.source)}"
        how = digest(repr(reading), str(CHUNKER_VERSION), self.scope.start)
        before = memory.unpacked((yield from state.read(name)), self.scope.root, how)
        rows = (yield from inventory.documents(sync.primary, "source", [sync.source])) if sync.primary else []
        yield from _forget_what_the_index_lacks(sync, before, mark)
        indexed = {row.doc_id for row in rows if row.file == row.doc_id}
        crawl = Crawl(self._visitor, reading.selection, reading.selectors, reading.base_url, before, indexed)
        items = _counted(crawl, progress)
        try:
            yield from sync.run(mark(items), lambda _: True)
        finally:
            yield from compute(items.close)
        self.is_finished = crawl.frontier.stopped_at is None
        pages = crawl.frontier.pages
        for page_id, reason in sync.report.skipped_files.items():
            if page_id in pages:
                pages[page_id].left_out_as = reason
        for page_id in [page_id for page_id, known in pages.items() if known.is_gone][_MOST_DEAD_LINKS:]:
            del pages[page_id]
        return name, memory.packed(pages, self.scope.root, how)


def _forget_what_the_index_lacks(sync: Sync, pages: dict[str, KnownPage], mark: Marker) -> Flow[None]:
    """An unchanged page must still be downloaded if it failed, was removed, or is now to be cut otherwise."""
    entries = mark(remembered_entry(i, known) for i, known in pages.items() if known.digest and not known.left_out_as)
    by_key = {doc_key(sync.source, entry.id): entry for entry in entries if isinstance(entry, Entry)}
    held = yield from sync.unchanged_among(by_key)
    for key in by_key.keys() - held:
        pages[by_key[key].id].conditions = {}


def _counted(crawl: Crawl, progress: OnProgress) -> Generator[Item, None, None]:
    for done, item in enumerate(crawl.items(), 1):
        progress("Crawling pages", min(done, len(crawl.frontier.pages)), len(crawl.frontier.pages))
        yield item
