"""A network's delay, for every client in this process that speaks HTTP through urllib3."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from urllib3.connection import HTTPConnection

ROUND_TRIP_MS = 20


@contextmanager
def delayed(milliseconds: float = ROUND_TRIP_MS) -> Iterator[list[str]]:
    """Each request waits that long before it is sent. Gives the list of their paths, which grows as they are made."""
    paths: list[str] = []
    send = HTTPConnection.request

    def request(connection: HTTPConnection, method: str, path: str, *arguments: Any, **options: Any) -> None:
        paths.append(path)
        time.sleep(milliseconds / 1000)
        send(connection, method, path, *arguments, **options)

    with patch.object(HTTPConnection, "request", request):
        yield paths
