"""What the embedding service's client and the crawler share."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import urllib3


def pause_asked_for(headers: Mapping[str, str]) -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * seconds)
    with suppress(KeyError, urllib3.exceptions.InvalidHeader):
        return urllib3.Retry().parse_retry_after(headers["retry-after"])  # It may be a date.
    return None


def pool_for(url: str) -> urllib3.PoolManager:
    """Goes through the proxy that the environment names, as other HTTP clients do."""
    from urllib.request import getproxies, proxy_bypass

    options: dict[str, Any] = {"retries": False, "timeout": 60, "maxsize": 32}
    target = urllib3.util.parse_url(url)
    address = getproxies().get(target.scheme or "")
    if not address or proxy_bypass(target.netloc or ""):
        return urllib3.PoolManager(**options)
    proxy = urllib3.util.parse_url(address if "://" in address else f"http://{address}")
    login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth)) if proxy.auth else None
    return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login, **options)
