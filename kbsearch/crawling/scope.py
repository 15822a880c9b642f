"""Which addresses a crawl may visit, and the id of the page at each."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urljoin

import urllib3

from kbsearch.errors import InputError
from kbsearch.reading.registry import is_supported, suffix_of

MAX_URL = 2000
_PAGE_SUFFIXES = ("xml", "gz", "php", "asp", "aspx", "jsp")
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|highlight)=")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def normal_url(link: str, base: str = "") -> str | None:
    """One spelling for each address, with no login, fragment or tracking. None if it is no web address."""
    try:
        url = urllib3.util.parse_url(urljoin(base, link.strip()).partition("#")[0])
    except ValueError:
        return None
    if url.scheme not in _DEFAULT_PORTS or not url.host:
        return None
    query = "&".join(part for part in (url.query or "").split("&") if part and not _TRACKING.match(part))
    port = None if url.port == _DEFAULT_PORTS[url.scheme] else url.port
    return url._replace(auth=None, port=port, path=url.path or "/", query=query or None).url


@dataclass(frozen=True)
class CrawlScope:
    start: str
    origin: str
    # The folder that the crawl stays under. It ends in a slash.
    root: str

    @classmethod
    def of(cls, given: str) -> "CrawlScope":
        start = normal_url(given)
        if start is None:
            raise InputError(
                "The site's address is not valid. Write it as https://host/path/, and give a login as a header."
            )
        url = urllib3.util.parse_url(start)
        origin, (folder, _, name) = f"{url.scheme}://{url.netloc}", (url.path or "/").rpartition("/")
        is_page = not name or is_supported(name) or suffix_of(name) in _PAGE_SUFFIXES
        return cls(start, origin, f"{origin}{folder}/" if is_page else f"{origin}{url.path}/")

    @property
    def name(self) -> str:
        return unquote(self.root.partition("://")[2].rstrip("/"))

    @property
    def is_sitemap(self) -> bool:
        return self.start.partition("?")[0].endswith((".xml", ".xml.gz"))

    def is_on_origin(self, url: str) -> bool:
        return url.startswith(f"{self.origin}/")

    def id_of(self, url: str) -> str | None:
        """Its path from the root, as the built site's file would have. None if it is out of scope."""
        address, mark, query = url.partition("?")
        if (
            not (self.is_on_origin(url) and unquote(f"{address}/").startswith(root := unquote(self.root)))
            or len(url) > MAX_URL
        ):
            return None
        path = unquote(address)[len(root) :]
        # Some servers decode these, and would then leave the folder.
        if ".." in re.split(r"[/\\;]", path):
            return None
        return path + "index.html" * (path[-1:] in "/") + mark + query
