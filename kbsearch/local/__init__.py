"""A real OpenSearch on this machine, installed from conda-forge on first use."""

from kbsearch.errors import needs_extra

with needs_extra("local", "The local engine"):
    from kbsearch.local.node import LocalEngine, start, status, stop

__all__ = ["LocalEngine", "start", "status", "stop"]
