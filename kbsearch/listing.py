"""The one operation that is on a cluster, and not on a knowledge base."""

from contextlib import closing

from kbsearch import catalog
from kbsearch.models.cluster import ClusterLike
from kbsearch.runners import Runner


def list_knowledge_bases(cluster: ClusterLike) -> list[str]:
    """Return the names of the knowledge bases on a cluster."""
    with closing((runner := Runner(cluster, None)).transport):
        return runner.run(catalog.list_names())
