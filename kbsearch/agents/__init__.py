"""The MCP server, through which coding agents and chat apps search and read."""

from kbsearch.errors import needs_extra

with needs_extra("mcp", "The MCP server"):
    from kbsearch.agents.server import http_app, mcp_server

__all__ = ["http_app", "mcp_server"]
