"""Send a request through an app's own client, and read what it returns or raises.

Sync and async clients take the same calls, so `start` returns a response or an awaitable of one.
"""

from typing import Any, Protocol

from kbsearch.engine.inheritance import drop_inherited_connections
from kbsearch.engine.refusals import error_type, unreachable
from kbsearch.engine.steps import Reply, Request, decode
from kbsearch.errors import EngineError


class Client(Protocol):
    def start(self, request: Request) -> Any: ...

    def reply_to(self, response: Any) -> Reply: ...

    def reply_to_error(self, error: Exception) -> Reply | None:
        """None if the request should be sent again. Raises if no answer came."""


class ElasticsearchClient:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._speaks_to_version_8 = False

    def start(self, request: Request) -> Any:
        drop_inherited_connections(self._client.transport)
        client = self._client.options(request_timeout=request.timeout) if request.timeout else self._client
        headers = {"accept": "application/json", "content-type": request.content_type}
        if self._speaks_to_version_8:  # The client would otherwise name its own version, which server 8 refuses.
            headers = {
                name: f"{kind.replace('/', '/vnd.elasticsearch+')}; compatible-with=8" for name, kind in headers.items()
            }
        if request.body is None:
            del headers["content-type"]
        return client.perform_request(
            request.method, request.path, params=request.params, headers=headers, body=request.body
        )

    def reply_to(self, response: Any) -> Reply:
        return Reply(response.meta.status, response.body, from_elasticsearch=True)

    def reply_to_error(self, error: Exception) -> Reply | None:
        from elasticsearch import ApiError, TransportError, UnsupportedProductError

        if isinstance(error, UnsupportedProductError):
            raise EngineError(
                "The elasticsearch client refuses this server, which is not Elasticsearch. "
                "Pass its URL or an opensearch-py client instead."
            ) from None
        if not isinstance(error, ApiError):
            raise unreachable(error) if isinstance(error, TransportError) else error from None
        if error_type(error.body) == "media_type_header_exception":
            self._speaks_to_version_8 = True
            return None
        return Reply(error.status_code, error.body, from_elasticsearch=True)


class OpenSearchClient:
    def __init__(self, client: Any) -> None:
        self._client = client

    def start(self, request: Request) -> Any:
        drop_inherited_connections(self._client.transport)
        params: dict[str, Any] = dict(request.params)
        if request.timeout:
            params["request_timeout"] = request.timeout
        return self._client.transport.perform_request(
            request.method,
            request.path,
            params=params,
            body=request.body,
            headers={"content-type": request.content_type},
        )

    def reply_to(self, response: Any) -> Reply:
        return Reply(200, response)

    def reply_to_error(self, error: Exception) -> Reply:
        from opensearchpy import SerializationError, TransportError

        if isinstance(error, SerializationError):
            return Reply(200, None)
        if not isinstance(error, TransportError):
            raise error
        if not isinstance(error.status_code, int):
            raise unreachable(error) from None
        # Before 2.4, the async client leaves the body unparsed.
        return Reply(error.status_code, error.info or decode(error.error))
