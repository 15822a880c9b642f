"""Visit one address, and say what its answer means."""

import codecs
import mimetypes
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from selectolax.lexbor import LexborHTMLParser

from kbsearch.crawling.fetching import AGENT, Answer, Fetcher, NoAnswerError
from kbsearch.crawling.guides import Guides
from kbsearch.crawling.scope import CrawlScope, normal_url
from kbsearch.errors import InputError
from kbsearch.reading.formats.html import canonical_link, parse_page
from kbsearch.reading.registry import reader_for
from kbsearch.reading.text import text_in
from kbsearch.reading.visibility import NOINDEX, forbids_following, forbids_indexing

_REDIRECTS = 5
_CONDITIONS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
# A page about forms has a password field too, but it has more to say.
_MOST_TEXT_OF_A_LOGIN = 1500
LOGIN_WALL = "The site asks for a login. Give one with --header, or exclude it."


class Verdict(Enum):
    READ = auto()
    UNCHANGED = auto()
    # The page asks to stay out of search.
    HIDDEN = auto()
    # It is no document.
    SKIPPED = auto()
    GONE = auto()
    # A permanent redirect, a passing one, and a canonical link.
    MOVED = auto()
    DIVERTED = auto()
    DUPLICATE = auto()
    FAILED = auto()


@dataclass
class Visit:
    url: str
    verdict: Verdict
    # The reason, or the address that it leads to.
    detail: str = ""
    body: bytes = b""
    # A name with the suffix of its type.
    read_as: str = ""
    links: list[str] = field(default_factory=list)
    # The headers that ask whether it has changed since.
    conditions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Visitor:
    scope: CrawlScope
    fetcher: Fetcher
    guides: Guides

    def visit(self, url: str, conditions: Mapping[str, str], *, obeys_canonical: bool) -> Visit:
        visit = self._followed(url, conditions, obeys_canonical)
        # `guide/` and `guide/index.html` are one page, but some servers know it by only one of them.
        other = url.removesuffix("index.html") if url.endswith("/index.html") else f"{url}index.html"
        if visit.verdict is Verdict.GONE and url.endswith(("/", "/index.html")) and self.guides.allows(other):
            again = self._followed(other, {}, obeys_canonical)
            return again if again.verdict is Verdict.READ else visit
        return visit

    def _followed(self, url: str, conditions: Mapping[str, str], obeys_canonical: bool) -> Visit:
        try:
            for _ in range(_REDIRECTS):
                answer = self.fetcher.get(url, conditions, partial(_name_for, url=url))
                if answer.status not in (301, 302, 303, 307, 308):
                    return self._judged(url, answer, bool(conditions), obeys_canonical)
                target = normal_url(answer.headers.get("location", ""), url) or ""
                if self.scope.id_of(target) != self.scope.id_of(url) or not self.guides.allows(target):
                    return Visit(url, Verdict.MOVED if answer.status in (301, 308) else Verdict.DIVERTED, target)
                url = target  # Another address of the same page, as `guide/` is of `guide/index.html`.
        except (NoAnswerError, InputError) as error:
            return Visit(url, Verdict.FAILED, str(error))
        return Visit(url, Verdict.FAILED, "It redirects in a circle. Mend it, or exclude it.")

    def _judged(self, url: str, answer: Answer, was_conditional: bool, obeys_canonical: bool) -> Visit:
        robots = _robots_header(answer)
        if answer.status == 304 and was_conditional:
            return Visit(url, Verdict.HIDDEN, NOINDEX) if forbids_indexing(robots) else Visit(url, Verdict.UNCHANGED)
        if answer.status in (404, 410):
            return Visit(url, Verdict.GONE, "not found")
        if answer.status != 200:
            reason = LOGIN_WALL if answer.status in (401, 403) else "Try again later, or exclude it."
            return Visit(url, Verdict.FAILED, f"It answers HTTP {answer.status}. {reason}")
        if not (name := _name_for(answer, url)):
            return Visit(url, Verdict.SKIPPED, "unsupported type")
        visit = Visit(url, Verdict.READ, body=_in_utf8(answer), read_as=name)
        visit.conditions = {ask: answer.headers[told] for told, ask in _CONDITIONS.items() if told in answer.headers}
        if name.endswith(".html"):
            self._look_into(visit, parse_page(text_in(visit.body)), robots, obeys_canonical)
        if visit.verdict is Verdict.READ and forbids_indexing(robots):
            # A header can change while the page's validators do not.
            visit.verdict, visit.detail, visit.conditions = Verdict.HIDDEN, NOINDEX, {}
        return visit

    def _look_into(self, visit: Visit, tree: LexborHTMLParser, robots: str, obeys_canonical: bool) -> None:
        def values(selector: str, attribute: str) -> list[str]:
            return [node.attributes.get(attribute) or "" for node in tree.css(selector)]

        if _is_a_login(tree):
            visit.verdict, visit.detail = Verdict.FAILED, LOGIN_WALL
            return
        base = normal_url("".join(values("base[href]", "href")[:1]), visit.url) or visit.url
        if not forbids_following(",".join([robots, *values('meta[name="robots" i]', "content")])):
            refreshes = values('meta[http-equiv="refresh" i][content*="url" i]', "content")
            links = values("a[href], area[href]", "href") + values("frame[src]", "src")
            links += [re.split(r"(?i)url *= *", to)[-1].strip("'\"") for to in refreshes]
            distinct = dict.fromkeys(link.partition("#")[0] for link in links)
            visit.links = [*filter(None, (normal_url(link, base) for link in distinct))]
        canonical = normal_url(canonical_link(tree) or visit.url, base) or visit.url
        if (canonical_id := self.scope.id_of(canonical)) == self.scope.id_of(visit.url):
            visit.url = canonical
        elif canonical_id and obeys_canonical:
            visit.verdict, visit.detail = Verdict.DUPLICATE, canonical


def _name_for(answer: Answer, url: str) -> str:
    """Empty if no reader serves it. Servers often know no type for a file, and then its own name tells."""
    if answer.media_type in ("text/html", "application/xhtml+xml"):
        return "page.html"
    names = (url.partition("?")[0].rpartition("/")[2], f"file{mimetypes.guess_extension(answer.media_type)}")
    return next((name for name in names if reader_for(name)), "")


def _robots_header(answer: Answer) -> str:
    """Without the rules that name another crawler."""
    rules, is_for_us = [], True
    for rule in answer.headers.get("x-robots-tag", "").lower().split(","):
        if (named := re.fullmatch(r"\s*([\w-]*bot[\w-]*|kbsearch)\s*:(.*)", rule)) is not None:
            is_for_us, rule = named[1] == AGENT, named[2]
        rules += [rule.strip()] * is_for_us
    return ",".join(rules)


def _in_utf8(answer: Answer) -> bytes:
    """A text's encoding may be named by its header alone."""
    named = re.search(r"(?i)^text/.*charset=\W*([\w-]+)", answer.headers.get("content-type", ""))
    with suppress(UnicodeDecodeError):
        return answer.body.decode().encode()
    with suppress(LookupError, UnicodeError):
        if named:  # Browsers read Latin-1 as Windows-1252.
            return answer.body.decode("cp1252" if codecs.lookup(named[1]).name == "iso8859-1" else named[1]).encode()
    return answer.body


def _is_a_login(tree: LexborHTMLParser) -> bool:
    if not tree.css_first("input[type=password]:not(nav *, header *, aside *, footer *, dialog *)"):
        return False
    texts = (node.text() for node in tree.css("p, pre, li:not(nav *, footer *), td"))
    return not tree.css_first("pre") and sum(map(len, texts)) < _MOST_TEXT_OF_A_LOGIN
