"""What a site tells crawlers: its robots.txt and its sitemaps."""

from collections.abc import Iterator
from xml.etree import ElementTree

from protego import Protego

from kbsearch.crawling.fetching import AGENT, Answer, Fetcher, NoAnswerError, gunzipped
from kbsearch.crawling.scope import CrawlScope, normal_url

MAX_SITEMAPS = 1000
# Those of the two standards.
_SITEMAP_BYTES = 50 * 2**20
_ROBOTS_BYTES = 500 * 2**10
_REDIRECTS = 5


class Guides:
    """What a site's robots.txt and sitemaps tell a crawler."""

    def __init__(self, scope: CrawlScope, fetcher: Fetcher) -> None:
        """Raises NoAnswerError if robots.txt cannot be told, since RFC 9309 then forbids the whole site."""
        self._scope, self._fetcher = scope, fetcher
        answer = self._get(f"{scope.origin}/robots.txt")
        if answer.status >= 500 or answer.status == 429:
            raise NoAnswerError(f"Its robots.txt answers HTTP {answer.status}. Try again later.")
        self._robots = Protego.parse(answer.body[:_ROBOTS_BYTES].decode("utf-8-sig", "replace"))
        fetcher.delay = self._robots.crawl_delay(AGENT) or 0.0
        # Why each sitemap that should be there could not be read, by its address.
        self.failures: dict[str, str] = {}

    def allows(self, url: str) -> bool:
        return self._robots.can_fetch(url, AGENT)

    def listed_pages(self) -> Iterator[str]:
        scope = self._scope
        named = [scope.start] if scope.is_sitemap else [*filter(None, map(normal_url, self._robots.sitemaps))]
        guessed = [] if scope.is_sitemap else [f"{scope.root}sitemap.xml", f"{scope.origin}/sitemap.xml"]
        sitemaps = [*dict.fromkeys(named + guessed)]
        for at, sitemap in enumerate(sitemaps):  # An index of sitemaps adds to the list.
            if at == MAX_SITEMAPS:
                self.failures[sitemap] = f"The site has over {MAX_SITEMAPS:,} sitemaps. Give the address of one."
                return
            try:
                is_index, links = self._read(sitemap) if scope.is_on_origin(sitemap) else (False, [])
            except NoAnswerError as error:
                self.failures |= {sitemap: str(error)}
            else:
                if is_index:
                    sitemaps += [link for link in links[:MAX_SITEMAPS] if link not in sitemaps]
                else:
                    yield from links

    def _read(self, sitemap: str) -> tuple[bool, list[str]]:
        answer = self._get(sitemap)
        if answer.status >= 500:
            raise NoAnswerError(
                f"The sitemap answers HTTP {answer.status}, so new pages may be missing. Try again later."
            )
        data = gunzipped(answer.body, _SITEMAP_BYTES) if answer.body.startswith(b"\x1f\x8b") else answer.body
        try:
            root = ElementTree.fromstring(data.lstrip())
        except (ElementTree.ParseError, LookupError, ValueError):  # Many sites answer every address with a page.
            if sitemap == self._scope.start:
                raise NoAnswerError(
                    f"It is no sitemap (HTTP {answer.status}). Check its address and any login."
                ) from None
            return False, []
        links = (normal_url(place.text or "", sitemap) for place in root.iterfind("*/{*}loc"))
        return root.tag.endswith("sitemapindex"), [*filter(None, links)]

    def _get(self, url: str) -> Answer:
        for _ in range(_REDIRECTS):
            answer = self._fetcher.get(url, {}, lambda _: True)
            target = normal_url(answer.headers.get("location", ""), url) if 300 < answer.status < 400 else None
            if not (target and self._scope.is_on_origin(url := target)):
                break
        return answer
