"""Crawl a site, and turn what it answers into the items of a sync."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from urllib.parse import quote

from kbsearch.crawling.fetching import Fetcher, NoAnswerError
from kbsearch.crawling.frontier import Frontier
from kbsearch.crawling.guides import Guides
from kbsearch.crawling.memory import KnownPage
from kbsearch.crawling.scope import CrawlScope
from kbsearch.crawling.visits import Verdict, Visit, Visitor
from kbsearch.errors import InputError
from kbsearch.reading.entries import Entry, Item, LeftOut, Unreadable
from kbsearch.reading.files import File, left_out_entry
from kbsearch.reading.formats.html_content import Selectors
from kbsearch.reading.registry import reader_for, suffix_of
from kbsearch.reading.walk import Selection

AT_ONCE = 4
_LEADS_ELSEWHERE = {Verdict.MOVED: "redirect", Verdict.DIVERTED: "redirect", Verdict.DUPLICATE: "not canonical"}


class Crawl:
    """A page that the index has is either read, or fails and so is kept, or is passed over and so is gone."""

    def __init__(
        self,
        visitor: Visitor,
        selection: Selection,
        selectors: Selectors,
        base_url: str | None,
        before: dict[str, KnownPage],
        indexed: set[str],
    ) -> None:
        self._visitor, self._scope, self._indexed = visitor, visitor.scope, indexed
        self._selection, self._selectors, self._base_url, self._before = selection, selectors, base_url, before
        self.frontier = Frontier(visitor.scope, selection, visitor.guides.allows, before)
        self._verdicts: dict[str, Verdict] = {}
        # The pages that lead elsewhere. They are settled last, by what was found there.
        self._leads: dict[str, Visit] = {}
        self._standing_in: set[str] = set()

    def items(self) -> Iterator[Item]:
        scope, frontier, guides = self._scope, self.frontier, self._visitor.guides
        for url in [*([] if scope.is_sitemap else [scope.start]), *guides.listed_pages()]:
            frontier.add(url, 0)
        for known in self._before.values():
            frontier.add(known.url, known.depth)
        with ThreadPoolExecutor(AT_ONCE, "kbsearch-crawl") as threads:
            try:
                yield from self._visit_all(threads)
                # Nothing links to these now, but only the site's own answer can tell that they are gone.
                for page_id in self._indexed:
                    path, mark, query = page_id.partition("?")
                    frontier.add(scope.root + quote(path.removesuffix("index.html")) + mark + query, 0)
                yield from self._visit_all(threads)
                for page_id, lead in self._leads.items():
                    if lead.verdict is Verdict.DUPLICATE and self._end_of(page_id) in (None, Verdict.GONE):
                        self._standing_in.add(page_id)  # Its canonical link is dead, or leads back to it.
                        frontier.again(page_id)
                yield from self._visit_all(threads)
            finally:
                self._visitor.fetcher.close()
        yield from (self._settled(page_id, lead) for page_id, lead in self._leads.items())
        yield from frontier.passed_over
        yield from (Unreadable(url, reason) for url, reason in guides.failures.items())
        if frontier.stopped_at:
            page_id, limit = frontier.stopped_at
            yield Unreadable(page_id, f"The crawl stopped here, and nothing was pruned, since {limit}")

    def _visit_all(self, threads: ThreadPoolExecutor) -> Iterator[Item]:
        """Answers are taken in order, so that the same site always gives the same result."""
        under_way: deque[tuple[str, Future[Visit]]] = deque()
        while True:
            while len(under_way) < 2 * AT_ONCE and (page_id := self.frontier.take()):
                known, obeys = self.frontier.pages[page_id], page_id not in self._standing_in
                conditions = known.conditions if obeys else {}
                under_way.append(
                    (page_id, threads.submit(self._visitor.visit, known.url, conditions, obeys_canonical=obeys))
                )
            if not under_way:
                return
            page_id, visit = under_way.popleft()
            if item := self._item_for(page_id, visit.result()):
                yield item

    def _item_for(self, page_id: str, visit: Visit) -> Item | None:
        known = self.frontier.pages[page_id]
        self.frontier.count(len(visit.body), failed=visit.verdict is Verdict.FAILED and "HTTP 40" not in visit.detail)
        if visit.verdict is Verdict.UNCHANGED and known.canonical:
            visit = Visit(visit.url, Verdict.DUPLICATE, known.canonical)
        elif visit.verdict not in (Verdict.UNCHANGED, Verdict.FAILED):
            canonical = visit.detail if visit.verdict is Verdict.DUPLICATE else ""
            known = KnownPage(
                visit.url, known.depth, visit.conditions, canonical=canonical, is_gone=visit.verdict is Verdict.GONE
            )
            self.frontier.pages[page_id] = known
        self._verdicts[page_id] = visit.verdict
        self._leads.pop(page_id, None)
        for link in filter(partial(self._is_worth_following, visit.url), visit.links):
            self.frontier.add(link, known.depth + 1)
        if visit.verdict in _LEADS_ELSEWHERE:
            self._leads[page_id] = visit
            self.frontier.add(visit.detail, known.depth + 1)
            return None
        if visit.verdict is Verdict.FAILED:
            return Unreadable(page_id, visit.detail, page_id)
        if visit.verdict in (Verdict.GONE, Verdict.SKIPPED) or self._selection.rejects(page_id, is_folder=False):
            known.left_out_as = visit.detail or "excluded"
            return LeftOut(page_id, known.left_out_as)
        return self._entry(page_id, known, visit)

    def _entry(self, page_id: str, known: KnownPage, visit: Visit) -> Entry:
        if reason := visit.detail or known.left_out_as:
            return left_out_entry(page_id, reason)
        if visit.verdict is Verdict.UNCHANGED:
            return remembered_entry(page_id, known)
        reader = reader_for(visit.read_as, self._selectors)
        assert reader
        url = f"{self._base_url.rstrip('/')}/{visit.url[len(self._scope.root) :]}" if self._base_url else visit.url
        entry = File(
            page_id, visit.body, reader, url, is_named=self._selection.names(page_id.rpartition("/")[2])
        ).entry()
        known.digest = entry.digest
        return entry

    def _is_worth_following(self, page: str, link: str) -> bool:
        if link == f"{page.rstrip('/').removesuffix('.html')}.md":  # Many sites offer each page as Markdown too.
            return False
        # A sitemap that was asked for names all the pages, but often not the files that they link to.
        return not self._scope.is_sitemap or suffix_of(link) in ("pdf", "docx", "xlsx", "pptx")

    def _end_of(self, page_id: str | None) -> Verdict | None:
        """What was found where a page leads. None if that is out of reach, or in a circle."""
        passed = set()
        while page_id in self._leads and page_id not in passed and page_id not in self._standing_in:
            passed.add(page_id)
            page_id = self._scope.id_of(self._leads[page_id].detail)
        if page_id in passed:
            return None
        return Verdict.READ if page_id in self._standing_in else self._verdicts.get(page_id or "")

    def _settled(self, page_id: str, lead: Visit) -> Item:
        """A login wall is a redirect too. So a page has moved only if it says "for good", and leads to a real page."""
        is_sure = lead.verdict is not Verdict.DIVERTED and self._end_of(page_id) not in (None, Verdict.FAILED)
        is_start = page_id == self._scope.id_of(self._scope.start) and self._end_of(page_id) is None
        if is_start or (page_id in self._indexed and not is_sure):
            advice = "Give a login with --header, ingest that address, or exclude it."
            return Unreadable(
                page_id, f"It redirects to {lead.detail.partition('?')[0] or 'nowhere'}. {advice}", page_id
            )
        return LeftOut(page_id, _LEADS_ELSEWHERE[lead.verdict])


def visitor_for(scope: CrawlScope, headers: Mapping[str, str]) -> Visitor:
    fetcher = Fetcher(scope.origin, headers)
    try:
        guides = Guides(scope, fetcher)
    except NoAnswerError as error:
        raise InputError(f"Nothing was read from {scope.origin}. {error}") from None
    if not scope.is_sitemap and not guides.allows(scope.start):
        raise InputError(
            f"Its robots.txt forbids {scope.root}. Allow the user agent kbsearch there, or ingest the files."
        )
    return Visitor(scope, fetcher, guides)


def remembered_entry(page_id: str, known: KnownPage) -> Entry:
    """For a page that the index has as the site does, and so will not be parsed."""
    return Entry(page_id, known.digest, 0, _changed_meanwhile, _unknown, page_id)


def _changed_meanwhile(size: int) -> LeftOut:
    raise InputError("Another writer changed it during the crawl. Run the crawl again.")


def _unknown() -> None:
    return None
