"""The operations that are no methods of a knowledge base."""

from contextlib import closing

from kbsearch import catalog
from kbsearch.engine.steps import Flow, T
from kbsearch.models.cluster import ClusterLike
from kbsearch.models.reports import Overview
from kbsearch.retrieval.overview import overview
from kbsearch.retrieval.scope import SearchScope
from kbsearch.runners import Runner


def list_knowledge_bases(cluster: ClusterLike) -> list[str]:
    """Return the names of the knowledge bases on a cluster."""
    return _run(catalog.list_names(), cluster)


def ping(cluster: ClusterLike) -> None:
    """Raise unless the cluster answers."""
    _run(catalog.ping(), cluster)


def overview_of(name: str, cluster: ClusterLike) -> Overview:
    """Return what a search page should offer for this knowledge base."""
    return _run(catalog.IndexTracker(name).reading(lambda index: overview(index, SearchScope(name))), cluster)


def _run(flow: Flow[T], cluster: ClusterLike) -> T:
    with closing((runner := Runner(cluster, None)).transport):
        return runner.run(flow)
