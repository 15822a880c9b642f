"""A real OpenSearch on this machine, installed from conda-forge on first use."""

from kbsearch.errors import needs_extra

with needs_extra("local", "The local engine"):
    from kbsearch.local.node import DEFAULT_VERSION, LocalEngine, start, status, stop

__all__ = ["DEFAULT_VERSION", "LocalEngine", "start", "status", "stop"]
