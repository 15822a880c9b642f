"""Search over HTTP: a whole app, or a router for yours. Both only read."""

from kbsearch.errors import needs_extra

with needs_extra("serve", "The HTTP service"):
    from kbsearch.server.app import create_app
    from kbsearch.server.router import search_router

__all__ = ["create_app", "search_router"]
