"""Turn what a cluster answers, or its silence, into an error that names the cause and the next step."""

import json
from typing import Any

from kbsearch.engine.steps import Json, Reply
from kbsearch.errors import AccessError, ConflictError, EngineError, KbsearchError, NotFoundError, UnavailableError

BUSY = (429, 502, 503, 504)
NO_REFRESH = (
    "The cluster has no refresh API, as on Amazon OpenSearch Serverless. Without it a document cannot be "
    "replaced safely. Use an Amazon OpenSearch Service domain instead."
)
EXPENSIVE_QUERIES = "search.allow_expensive_queries"


def error_type(body: Any) -> str:
    return str(_error(body).get("type", ""))


def error_reason(body: Any) -> str:
    error = _error(body)
    cause: Json = error.get("caused_by") or next(iter(error.get("root_cause", ())), {})
    reasons = dict.fromkeys(filter(None, (error.get("reason"), cause.get("reason"))))
    return " ".join(": ".join(reasons).split())[:400] or error_type(body)


def error_for(reply: Reply) -> KbsearchError:
    kind, reason = error_type(reply.body), error_reason(reply.body)
    cause = ": ".join(filter(None, (f"HTTP {reply.status}", reason)))
    if reply.status == 401:
        return AccessError("The cluster refused the login (HTTP 401). Check the password or key.")
    if kind == "cluster_block_exception" and reply.status != 503:
        return EngineError(f"The cluster blocks this request ({cause}). Free disk space or lift the block.")
    if reply.status == 403:
        if not kind and any(word in reason.lower() for word in ("security token", "signature")):
            return AccessError(f"AWS refused the login ({cause}). Renew the credentials; check the region and clock.")
        return AccessError(f"The cluster denied access ({cause}). Grant this user the permission.")
    if kind == "index_not_found_exception":
        return NotFoundError(f"The knowledge base is gone ({cause}). Create it, or ingest into it.")
    if reply.status == 410:
        return EngineError(f"This serverless cluster lacks an API ({cause}). Run this on a full cluster.")
    if reply.status in BUSY:
        return UnavailableError(f"The cluster is busy or unavailable ({cause}). Try again later.")
    if not _error(reply.body):
        return EngineError(f"The server's answer is not a search engine's ({cause}). Check the URL.")
    return _by_cluster_setup(reply) or EngineError(f"The cluster refused the request ({cause}). Its log may say more.")


def unreachable(error: BaseException, cluster: str = "the cluster") -> UnavailableError:
    # The innermost cause is the plain one ("Connection refused"), and holds no URL.
    while inner := error.__cause__ or error.__context__:
        error = inner
    cause = getattr(error, "strerror", None) or type(error).__name__
    return UnavailableError(f"Cannot reach {cluster}: {cause}. Check the URL and that it is running.")


def _by_cluster_setup(reply: Reply) -> KbsearchError | None:
    """The engines bury these causes at different depths."""
    said = json.dumps(reply.body)
    if EXPENSIVE_QUERIES in said:
        return EngineError(
            f"The cluster sets {EXPENSIVE_QUERIES} to false, which forbids prefix search, $path and range filters. "
            "Ask its operator to allow them, or search without them."
        )
    if "creates data streams only" in said:
        return ConflictError(
            "An index template keeps names like this one for data streams, as Elasticsearch does those that start "
            "with logs, metrics or synthetics. Choose a name that starts otherwise, such as docs-logs."
        )
    if "[index.knn]" in said:
        return EngineError("This OpenSearch has no k-NN plugin, which vectors need. Install it, or give no embedder.")
    return None


def _error(body: Any) -> Json:
    if not isinstance(body, dict):
        return {}
    if message := body.get("message") or body.get("Message"):
        # From the gateway of an AWS domain. Its later lines can quote the request, session token and all.
        return {"reason": str(message).partition("\n")[0].partition("The Canonical String")[0]}
    error = body.get("error", {})
    return error if isinstance(error, dict) else {"reason": str(error)}
