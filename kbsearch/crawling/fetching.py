"""Fetch one address, within limits, and no faster than the site asks."""

import re
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import urllib3

from kbsearch.errors import InputError
from kbsearch.reading.files import MAX_FILE_BYTES
from kbsearch.web import pause_asked_for, pool_for

AGENT = "kbsearch"
MAX_PAGE_BYTES = 20 * 2**20
SILENCE_SECONDS = 20
REQUEST_SECONDS = 120
LONGEST_PAUSE_SECONDS = 120
_PAUSES_SECONDS = (0.5, 2.0)
_BUSY = (429, 500, 502, 503, 504)
_PIECE_BYTES = 64 * 2**10


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes = b""

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


class NoAnswerError(Exception):
    """It may well be there, but could not be fetched."""


class Fetcher:
    """Threads share one. It follows no redirect, so the headers reach only the addresses that it is given."""

    def __init__(self, origin: str, headers: Mapping[str, str]) -> None:
        for name, value in headers.items():
            if not (
                isinstance(name, str)
                and isinstance(value, str)
                and re.fullmatch(r"[\w-]+:[ -~]*", f"{name}:{value}", re.ASCII)
            ):
                raise InputError(
                    "A header must be a name and one line of ASCII text, as in 'Authorization: Bearer TOKEN'."
                )
        self._headers = {
            "user-agent": AGENT,
            **{name.lower(): headers[name] for name in headers},
            "accept-encoding": "gzip",
        }
        self._pool = pool_for(origin)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._next_at = 0.0
        # The least time between two requests.
        self.delay = 0.0

    def get(self, url: str, conditions: Mapping[str, str], wants_body: Callable[[Answer], object]) -> Answer:
        for usual_pause in (*_PAUSES_SECONDS, None):
            self._wait_for_turn()
            try:
                answer = self._once(url, conditions, wants_body)
            except urllib3.exceptions.SSLError:
                raise NoAnswerError("No secure connection could be made. Name its CA file in SSL_CERT_FILE.") from None
            except urllib3.exceptions.ReadTimeoutError:
                raise NoAnswerError(f"The site sent nothing for {SILENCE_SECONDS} seconds. Try again later.") from None
            except urllib3.exceptions.HTTPError:
                if usual_pause is None:
                    raise NoAnswerError("The site cannot be reached. Check its address and any proxy.") from None
                self._closed.wait(usual_pause)
                continue
            if answer.status not in _BUSY:
                break
            if (asked := pause_asked_for(answer.headers)) is None:
                self._closed.wait(usual_pause or 0)
            else:  # It holds for the whole site.
                with self._lock:
                    self._next_at = max(self._next_at, time.monotonic() + asked)
        return answer

    def close(self) -> None:
        self._closed.set()
        self._pool.clear()

    def _wait_for_turn(self) -> None:
        while True:
            with self._lock:
                if (wait := self._next_at - time.monotonic()) <= 0 and not self._closed.is_set():
                    self._next_at = time.monotonic() + self.delay
                    return
            if wait > LONGEST_PAUSE_SECONDS or self._closed.wait(wait):
                raise NoAnswerError(f"The site asks for a pause of {wait:,.0f} seconds. Try again after that.")

    def _once(self, url: str, conditions: Mapping[str, str], wants_body: Callable[[Answer], object]) -> Answer:
        deadline, headers = time.monotonic() + REQUEST_SECONDS, {**self._headers, **conditions}
        options: dict[str, Any] = {
            "redirect": False,
            "preload_content": False,
            "decode_content": False,
            "timeout": SILENCE_SECONDS,
        }
        response = self._pool.request("GET", url, headers=headers, enforce_content_length=True, **options)
        try:
            answer = Answer(response.status, response.headers)
            if answer.status == 200 and wants_body(answer):
                limit = MAX_PAGE_BYTES if "html" in answer.media_type else MAX_FILE_BYTES
                body = _read(response, limit, deadline)
                is_packed = "gzip" in response.headers.get("content-encoding", "").lower()
                return answer._replace(body=gunzipped(body, limit) if is_packed else body)
            if response.length_remaining == 0:
                response.drain_conn()
            return answer
        finally:
            response.close()  # A connection whose answer was read to its end is already back in the pool.
            response.release_conn()


def _read(response: "urllib3.BaseHTTPResponse", limit: int, deadline: float) -> bytes:
    # `read1` returns what has come, so a slow drip meets the deadline. urllib3 1 lacks it.
    read, body = getattr(response, "read1", response.read), bytearray()
    while piece := read(_PIECE_BYTES):
        body += piece
        if len(body) > limit:
            raise _too_large(limit)
        if time.monotonic() > deadline:
            raise NoAnswerError(f"It took over {REQUEST_SECONDS} seconds to download. Try again later, or exclude it.")
    return bytes(body)


def gunzipped(data: bytes, limit: int) -> bytes:
    """Done here, since older releases of urllib3 unpack with no limit."""
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        body = unpacker.decompress(data, limit + 1)
    except zlib.error:
        body = b""
    if len(body) > limit:
        raise _too_large(limit)
    if not unpacker.eof:
        raise NoAnswerError("Its compressed data is damaged or cut short. Try again later.")
    return body


def _too_large(limit: int) -> NoAnswerError:
    return NoAnswerError(f"It is over {limit // 2**20} MB. Split or exclude it.")
