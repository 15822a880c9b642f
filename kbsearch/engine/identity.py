"""Which engine answers, and whether kbsearch can write to it."""

from dataclasses import dataclass

from kbsearch.engine.calls import NO_REFRESH, call
from kbsearch.engine.steps import Flow, Request
from kbsearch.errors import EngineError


@dataclass(frozen=True)
class Engine:
    is_elasticsearch: bool
    # Empty if the user may not ask, or the offering has none.
    version: str = ""

    def __str__(self) -> str:
        return f"{'Elasticsearch' if self.is_elasticsearch else 'OpenSearch'} {self.version}".strip()


def identify() -> Flow[Engine]:
    # Where the root is closed, as to a user with rights on their own indices only, the product header tells.
    reply = yield from call(Request("GET", "/"), allow=[403, 404, 405])
    if reply.status == 404:
        raise EngineError(f"{NO_REFRESH} If it is neither, check the URL's path.")
    version = reply.body.get("version", {}) if reply.status == 200 else {}
    if version.get("build_flavor") == "serverless":
        return Engine(is_elasticsearch=True, version="serverless")
    is_elasticsearch = "build_flavor" in version if version else reply.from_elasticsearch
    return Engine(is_elasticsearch, version.get("number", ""))
