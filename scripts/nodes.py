"""A throwaway OpenSearch cluster of several nodes, on loopback."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import urllib3

from kbsearch import local
from kbsearch.local.launch import launch
from kbsearch.local.software import ensure_installed
from kbsearch.progress import no_progress


@contextmanager
def cluster_of(count: int, **settings: object) -> Iterator[tuple[list["subprocess.Popen[bytes]"], list[str]]]:
    """The nodes' processes and URLs. Each index has one replica."""
    software = ensure_installed(local.DEFAULT_VERSION, no_progress)
    ports = _free_ports(2 * count)
    http_ports, transport_ports = ports[:count], ports[count:]
    shared = {
        "discovery.type": "zen",
        "discovery.seed_hosts": ",".join(f"127.0.0.1:{port}" for port in transport_ports),
        "cluster.initial_cluster_manager_nodes": ",".join(f"node{number}" for number in range(count)),
        "cluster.default_number_of_replicas": 1,
        **settings,
    }
    with ExitStack() as cleanup:
        nodes = []
        for number, (http_port, transport_port) in enumerate(zip(http_ports, transport_ports, strict=True)):
            folder = Path(tempfile.mkdtemp(prefix="kbsearch-node-"))
            folder.chmod(0o711)
            cleanup.callback(shutil.rmtree, folder)
            own = {"node.name": f"node{number}", "http.port": http_port, "transport.port": transport_port}
            nodes.append(node := cleanup.enter_context(launch(software, local.DEFAULT_VERSION, folder, shared | own)))
            cleanup.callback(node.kill)
        urls = [f"http://127.0.0.1:{port}" for port in http_ports]
        wait_until_green(urls)
        yield nodes, urls


def wait_until_green(urls: list[str]) -> None:
    deadline = time.monotonic() + 180
    health = f"_cluster/health?wait_for_nodes={len(urls)}&wait_for_status=green"
    while time.monotonic() < deadline:
        with suppress(urllib3.exceptions.HTTPError), urllib3.PoolManager(retries=False) as http:
            if all(http.request("GET", f"{url}/{health}").status == 200 for url in urls):
                return
        time.sleep(1)
    raise TimeoutError("The cluster did not form.")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
