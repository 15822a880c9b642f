"""Where a cluster is and how to log in to it."""

import os
from dataclasses import dataclass, field, fields


@dataclass(frozen=True)
class Cluster:
    """For when a bare URL is not enough. `url` may list several hosts, with commas between them."""

    url: str | None = field(default=None, repr=False)  # It may hold a password.
    cloud_id: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    # Signs requests for Amazon OpenSearch Service, with the usual AWS credentials.
    aws_region: str | None = None

    @classmethod
    def from_env(cls, url: str | None = None) -> "Cluster":
        """Each field from KBSEARCH_<FIELD>. A `url` given here replaces the environment's address."""
        values = {item.name: os.environ.get(f"KBSEARCH_{item.name.upper()}") for item in fields(cls)}
        return cls(**(values if url is None else {**values, "url": url, "cloud_id": None}))
