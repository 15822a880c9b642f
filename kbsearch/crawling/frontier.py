"""The addresses that a crawl has yet to visit, and the limits that end it."""

import heapq
import mimetypes
import re
import time
from collections.abc import Callable
from itertools import count

from kbsearch.crawling.memory import KnownPage
from kbsearch.crawling.scope import CrawlScope
from kbsearch.reading.entries import LeftOut
from kbsearch.reading.registry import reader_for
from kbsearch.reading.walk import Selection

MAX_PAGES = 50_000
MAX_DEPTH = 100
MAX_BYTES = 20 * 2**30
MAX_SECONDS = 4 * 3600
MAX_FAILURES_IN_A_ROW = 20
_FORBIDDEN = "forbidden by robots.txt"
_NOT_A_PAGE = re.compile(
    r"(?:^|/)(?:_sources/|_static/|_modules/|cdn-cgi/|(?:genindex[\w-]*|py-modindex|search|404)\.html)"
)
# A link that signs out would end the login that the crawl was given.
_SIGNS_OUT = re.compile(r"(?i)(?:^|[/=])(?:log|sign)[-_]?(?:out|off)(?:$|\.php|[?&])")


class Frontier:
    """The addresses that a crawl has met, and the queue of those that it has not visited."""

    def __init__(
        self, scope: CrawlScope, selection: Selection, allows: Callable[[str], bool], before: dict[str, KnownPage]
    ) -> None:
        # Every page that was found, by id.
        self.pages: dict[str, KnownPage] = {}
        self.passed_over: list[LeftOut] = []
        # The page at which a limit was met, and which limit.
        self.stopped_at: tuple[str, str] | None = None
        self._scope, self._selection, self._allows, self._before = scope, selection, allows, before
        self._met: set[str] = set()
        self._queue: list[tuple[int, int, str]] = []
        self._order = count()
        self._taken = self._bytes = self._failures_in_a_row = 0
        self._deadline = time.monotonic() + MAX_SECONDS

    def add(self, url: str, depth: int) -> None:
        if (page_id := self._scope.id_of(url)) is None or page_id in self._met:
            return
        self._met.add(page_id)
        if reason := self._unwanted(page_id, url):
            self.passed_over.append(LeftOut(page_id, reason))
            if reason == _FORBIDDEN:  # robots.txt may change while the page that links here does not.
                self.pages[page_id] = KnownPage(url, depth, is_gone=True)
        elif len(self.pages) < 2 * MAX_PAGES:  # Past that, the crawl cannot finish anyway.
            known = self.pages[page_id] = self._before.get(page_id) or KnownPage(url, depth)
            known.url, known.depth = url, min(known.depth, depth)
            self.again(page_id)

    def again(self, page_id: str) -> None:
        heapq.heappush(self._queue, (self.pages[page_id].depth, next(self._order), page_id))

    def take(self) -> str | None:
        """The nearest page to the start. None if there is none for now, or a limit has been met."""
        if self._queue and (limit := self._limit_met(self._queue[0][0])):
            self.stopped_at = (self._queue[0][2], limit)
        if self.stopped_at or not self._queue:
            return None
        self._taken += 1
        return heapq.heappop(self._queue)[2]

    def count(self, size: int, *, failed: bool) -> None:
        self._bytes += size
        self._failures_in_a_row = self._failures_in_a_row + 1 if failed else 0

    def _limit_met(self, depth: int) -> str | None:
        endless = "Links like this one may never end, as a calendar's do. Leave them out with --exclude."
        smaller = "Ingest it in parts, each by its own path."
        limits = {
            f"it is over {MAX_DEPTH} links from the start. {endless}": depth > MAX_DEPTH,
            f"the site has over {MAX_PAGES:,} addresses. {endless}": self._taken >= MAX_PAGES,
            f"it has downloaded {MAX_BYTES // 2**30} GB. {smaller}": self._bytes > MAX_BYTES,
            f"it has run for {MAX_SECONDS // 3600} hours. {smaller}": time.monotonic() > self._deadline,
            f"{MAX_FAILURES_IN_A_ROW} pages in a row failed. Try again later.": self._failures_in_a_row
            >= MAX_FAILURES_IN_A_ROW,
        }
        return next((limit for limit, is_met in limits.items() if is_met), None)

    def _unwanted(self, page_id: str, url: str) -> str | None:
        name = page_id.partition("?")[0].rpartition("/")[2]
        kind = mimetypes.guess_type(name)[0] or ""
        if self._selection.excludes(page_id):
            return "excluded"
        if (_NOT_A_PAGE.search(page_id) or _SIGNS_OUT.search(page_id)) and not self._selection.names(name):
            return "not a page of the site"
        # A page's own name may end like a file's, as `next.js` does. Only these kinds are never worth a look.
        if not reader_for(name) and re.match(r"image/|video/|audio/|font/|application/(?:zip|x-tar|octet)", kind):
            return "unsupported type"
        return None if self._allows(url) else _FORBIDDEN
