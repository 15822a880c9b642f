"""Make an app's own client safe in a process that was forked after the client had been used."""

import os
import threading
from typing import Any
from weakref import WeakKeyDictionary

from kbsearch.errors import InputError
from kbsearch.processes import PerProcess

# The process that last used each client's transport.
_USERS: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
_ONE_THREAD_AT_A_TIME = PerProcess(threading.Lock)


def drop_inherited_connections(transport: Any) -> None:
    """Close this process's copies of its parent's sockets. The parent keeps its own, and the client opens new ones."""
    if _USERS.setdefault(transport, os.getpid()) == os.getpid():
        return
    with _ONE_THREAD_AT_A_TIME.get():
        if _USERS[transport] != os.getpid():
            for node in _nodes_of(transport):
                _disconnect(node)
            _USERS[transport] = os.getpid()


def _nodes_of(transport: Any) -> list[Any]:
    if hasattr(transport, "node_pool"):  # elasticsearch
        return list(transport.node_pool.all())
    pool = transport.connection_pool  # opensearch-py, which has a simpler pool for one host
    return list(getattr(pool, "orig_connections", pool.connections))


def _disconnect(node: Any) -> None:
    if hasattr(node, "pool"):  # urllib3. A closed connection reconnects, though a closed pool would not.
        for connection in filter(None, node.pool.pool.queue if node.pool else ()):
            connection.close()
    elif hasattr(getattr(node, "session", None), "adapters"):  # requests
        node.session.close()
    else:  # An async client's sockets belong to its parent's event loop.
        raise InputError(
            "This client was used before the process forked, so it would share connections with other processes. "
            "Create the client after the fork, or pass the cluster's URL."
        )
