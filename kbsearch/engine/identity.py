"""Which engine answers, and whether kbsearch can write to it."""

from dataclasses import dataclass

from kbsearch.engine.calls import call
from kbsearch.engine.refusals import NO_REFRESH
from kbsearch.engine.steps import Flow, Request
from kbsearch.errors import EngineError


@dataclass(frozen=True)
class Engine:
    is_elasticsearch: bool
    # Empty if the user may not ask, or the offering has none.
    version: str = ""

    def __str__(self) -> str:
        return f"{'Elasticsearch' if self.is_elasticsearch else 'OpenSearch'} {self.version}".strip()


def identify(name: str) -> Flow[Engine]:
    """`name` is a knowledge base that the user has rights on. It need not exist."""
    reply = yield from call(Request("GET", "/"), allow=[403, 404, 405])
    if reply.status == 404:
        raise EngineError(f"{NO_REFRESH} If it is neither, check the URL's path.")
    version = reply.body.get("version", {}) if reply.status == 200 else {}
    if version.get("build_flavor") == "serverless":
        return Engine(is_elasticsearch=True, version="serverless")
    if version:
        return Engine("build_flavor" in version, version.get("number", ""))
    # The root is closed to this user. Elasticsearch names itself in a header, but never on a refusal.
    params = {"ignore_unavailable": "true", "filter_path": "none"}
    allowed = yield from call(Request("GET", f"/{name}/_mapping", params=params), allow=[404])
    return Engine(allowed.from_elasticsearch)
