"""Where a cluster is and how to log in to it."""

import os
from dataclasses import dataclass, field, fields
from typing import Any, Protocol, TypeAlias


@dataclass(frozen=True)
class Cluster:
    """Where a cluster is and how to log in to it, for when a bare URL is not enough."""

    url: str | None = field(default=None, repr=False)
    """It may hold `user:password@`, a path prefix, and several hosts with commas between them."""
    cloud_id: str | None = None
    """For Elastic Cloud, in place of a URL."""
    username: str | None = None
    """For basic authentication."""
    password: str | None = field(default=None, repr=False)
    """For basic authentication."""
    api_key: str | None = field(default=None, repr=False)
    """Encoded, or as `id:key`."""
    ca_file: str | None = None
    """The certificate of the CA that signed the cluster's."""
    aws_region: str | None = None
    """Signs requests for Amazon OpenSearch Service, with the usual AWS credentials."""

    @classmethod
    def from_env(cls, url: str | None = None) -> "Cluster":
        """Read each field from `KBSEARCH_<FIELD>`. A `url` given here replaces the environment's address."""
        values = {item.name: os.environ.get(f"KBSEARCH_{item.name.upper()}") for item in fields(cls)}
        return cls(**(values if url is None else {**values, "url": url, "cloud_id": None}))


class SearchClient(Protocol):
    """A client from the `elasticsearch` or `opensearch-py` package, blocking or async."""

    @property
    def transport(self) -> Any: ...

    @property
    def msearch(self) -> Any: ...


ClusterLike: TypeAlias = str | Cluster | SearchClient
