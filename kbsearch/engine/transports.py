"""The three ways to reach a cluster: a URL, an `elasticsearch` client or an `opensearch-py` client.

Each returns a Reply for every HTTP status, and raises only when no answer came.
"""

from typing import Any, Protocol
from urllib.parse import unquote, urlencode

import urllib3
from pydantic_core import from_json, to_json

from kbsearch.engine.steps import Reply, Request
from kbsearch.errors import EngineError, InputError, UnavailableError


class Transport(Protocol):
    def send(self, request: Request) -> Reply: ...


def transport_for(cluster: object) -> Transport:
    if isinstance(cluster, str):
        return UrlTransport(cluster)
    # Told by name, so that neither client package is imported unless the app already has.
    classes = {kind.__name__ for kind in type(cluster).__mro__}
    if "Elasticsearch" in classes:
        return ElasticsearchTransport(cluster)
    if "OpenSearch" in classes:
        return OpenSearchTransport(cluster)
    raise InputError(
        f"Cannot reach a cluster through a {type(cluster).__name__}. "
        "Pass a URL, an Elasticsearch client or an OpenSearch client."
    )


class UrlTransport:
    def __init__(self, url: str) -> None:
        try:
            parts = urllib3.util.parse_url(url.strip())
        except ValueError:
            parts = urllib3.util.Url()
        # An @ past the host means that part of a password was read as the host.
        if parts.scheme not in ("http", "https") or not parts.host or "@" in parts._replace(auth=None).url:
            raise InputError(
                "The cluster URL is empty or not valid. Write it as https://user:password@host:9200, "
                "with any / ? # or @ in the password percent-encoded."
            )
        self._address = f"{parts.scheme}://{parts.netloc}{(parts.path or '').rstrip('/')}"
        self._headers = {"accept": "application/json"}
        if parts.auth:
            # make_headers encodes as Latin-1, and the engines expect UTF-8.
            self._headers |= urllib3.make_headers(basic_auth=unquote(parts.auth, encoding="latin-1"))
        self._http = urllib3.PoolManager(maxsize=32, retries=False)

    def send(self, request: Request) -> Reply:
        query = f"?{urlencode(request.params)}" if request.params else ""
        try:
            response = self._http.request(
                request.method,
                self._address + request.path + query,
                body=to_json(request.body) if isinstance(request.body, dict) else request.body,
                headers={**self._headers, "content-type": request.content_type},
                timeout=urllib3.Timeout(connect=5, read=request.timeout or 30),
            )
        except urllib3.exceptions.HTTPError as error:
            raise _unreachable(error, f"the cluster at {self._address}") from None
        try:
            return Reply(response.status, from_json(response.data))
        except ValueError:
            return Reply(response.status, None)


class ElasticsearchTransport:
    def __init__(self, client: Any) -> None:
        self._client = client

    def send(self, request: Request) -> Reply:
        from elasticsearch import ApiError, TransportError, UnsupportedProductError

        client = self._client.options(request_timeout=request.timeout) if request.timeout else self._client
        try:
            response = client.perform_request(
                request.method,
                request.path,
                params=request.params,
                headers={"accept": "application/json", "content-type": request.content_type},
                body=request.body,
            )
        except UnsupportedProductError:
            raise EngineError(
                "The elasticsearch client refuses this server, which is not Elasticsearch. "
                "Pass its URL or an opensearch-py client instead."
            ) from None
        except ApiError as error:
            return Reply(error.status_code, error.body)
        except TransportError as error:
            raise _unreachable(error) from None
        return Reply(response.meta.status, response.body)


class OpenSearchTransport:
    def __init__(self, client: Any) -> None:
        self._client = client

    def send(self, request: Request) -> Reply:
        from opensearchpy import SerializationError, TransportError

        try:
            body = self._client.transport.perform_request(
                request.method,
                request.path,
                params=dict(request.params),
                body=request.body,
                timeout=request.timeout,
                headers={"content-type": request.content_type},
            )
        except SerializationError:
            return Reply(200, None)
        except TransportError as error:
            if isinstance(error.status_code, int):
                return Reply(error.status_code, error.info)
            raise _unreachable(error) from None
        return Reply(200, body)


def _unreachable(error: BaseException, cluster: str = "the cluster") -> UnavailableError:
    # The innermost cause is the plain one ("Connection refused"), and holds no URL.
    while inner := error.__cause__ or error.__context__:
        error = inner
    cause = getattr(error, "strerror", None) or type(error).__name__
    return UnavailableError(f"Cannot reach {cluster}: {cause}. Check the URL and that it is running.")
