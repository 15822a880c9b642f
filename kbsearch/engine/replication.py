"""Read an index as a writer must: with every write that has been refreshed.

Under OpenSearch's segment replication, a refresh reaches only the primary shards. The replicas copy
the new segments some time later.
"""

import time
from dataclasses import dataclass

from kbsearch.engine import calls
from kbsearch.engine.refusals import error_reason
from kbsearch.engine.steps import Flow, Json, Pause, Request

_CATCH_UP_SECONDS = 30
_AGREE_SECONDS = 5


@dataclass(frozen=True)
class Primary:
    """An index as its primary shards have it. Writers read from those, since a replica may lag."""

    index: str
    replicas_lag: bool = False
    is_sharded: bool = True

    def search(self, body: Json) -> Flow[Json]:
        # Elasticsearch has neither the lag nor this preference.
        return calls.search(self.index, body, {"preference": "_primary"} if self.replicas_lag else {})

    def refresh(self) -> Flow[None]:
        """Make every acknowledged write visible to `search`."""
        return calls.refresh(self.index)

    def publish(self) -> Flow[None]:
        """Refresh, and wait until readers see the same. A replica that is stuck is not waited for for ever."""
        yield from self.refresh()
        began, pause, has_lagged = time.monotonic(), 0.01, False
        while self.replicas_lag and (waited := time.monotonic() - began) < _CATCH_UP_SECONDS:
            has_lagged |= (is_ahead := (yield from self._is_ahead()))
            # The engine counts a replica as behind only a moment after the refresh, and a lag that has just ended may
            # be that of an earlier one. So the copies must agree too. Their counts of deleted documents may never do,
            # and are compared only until a lag has been seen.
            measures = ["count"] if has_lagged else ["count", "deleted"]
            if not is_ahead and (waited > _AGREE_SECONDS or not (yield from self._copies_differ(measures))):
                return
            yield Pause(pause := min(pause * 1.5, 1))

    def _copies_differ(self, measures: list[str]) -> Flow[bool]:
        request = Request("GET", f"/{self.index}/_stats/docs", params={"level": "shards"})
        indices = (yield from calls.call(request, allow=[403])).body.get("indices", {})
        shards = (copies for index in indices.values() for copies in index["shards"].values())
        return any(len({copy["docs"][key] for copy in copies}) > 1 for copies in shards for key in measures)

    def _is_ahead(self) -> Flow[bool]:
        request = Request("GET", f"/_cat/segment_replication/{self.index}", params={"format": "json"})
        replicas = (yield from calls.call(request, allow=[200, 403])).body
        return isinstance(replicas, list) and any(int(replica["checkpoints_behind"]) for replica in replicas)


def primary_of(index: str) -> Flow[Primary]:
    reply = yield from calls.call(
        Request("GET", f"/{index}/_settings/index.replication.type,index.number_of_shards"), allow=[403]
    )
    if reply.status == 403:  # A writer needs no right to read settings. Only OpenSearch words its refusal so.
        return Primary(index, replicas_lag="no permissions for" in error_reason(reply.body))
    settings: Json = next((found["settings"].get("index", {}) for found in reply.body.values()), {})
    return Primary(
        index, settings.get("replication", {}).get("type") == "SEGMENT", settings.get("number_of_shards") != "1"
    )
