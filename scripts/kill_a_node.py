"""Ingest into a local three-node cluster, kill one node meanwhile, and check that nothing is lost."""

import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import urllib3

from kbsearch import Document, KnowledgeBase, local
from kbsearch.local.launch import launch
from kbsearch.local.software import ensure_installed
from kbsearch.progress import no_progress

DOCUMENTS = 20_000
CHUNKS_EACH = 3


def free_ports(count: int) -> list[int]:
    with ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def documents(version: str) -> Iterator[Document]:
    for number in range(DOCUMENTS):
        yield Document(id=str(number), text=f"# Part\n{version} page{number} {'filler ' * 40}\n" * CHUNKS_EACH)


def wait_until_green(url: str) -> None:
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(urllib3.exceptions.HTTPError):
            health = f"{url}/_cluster/health?wait_for_nodes=3&wait_for_status=green"
            if urllib3.PoolManager(retries=False).request("GET", health).status == 200:
                return
        time.sleep(1)
    sys.exit("The cluster did not form.")


def main() -> None:
    software = ensure_installed(local.DEFAULT_VERSION, no_progress)
    ports = free_ports(6)
    http_ports, transport_ports = ports[:3], ports[3:]
    with ExitStack() as cleanup:
        nodes = []
        for number in range(3):
            folder = Path(tempfile.mkdtemp(prefix="kbsearch-node-"))
            folder.chmod(0o711)
            cleanup.callback(shutil.rmtree, folder)
            cleanup.callback(local.stop, folder)
            settings = {
                "node.name": f"node{number}",
                "discovery.type": "zen",
                "discovery.seed_hosts": ",".join(f"127.0.0.1:{port}" for port in transport_ports),
                "cluster.initial_cluster_manager_nodes": "node0,node1,node2",
                "cluster.default_number_of_replicas": 1,
                "http.port": http_ports[number],
                "transport.port": transport_ports[number],
            }
            nodes.append(launch(software, local.DEFAULT_VERSION, folder, settings))
        urls = [f"http://127.0.0.1:{port}" for port in http_ports]
        wait_until_green(urls[0])
        kb = KnowledgeBase("docs", ",".join(urls))
        kb.create(shards=3, replicas=1)
        kb.ingest(documents("old"))
        wait_until_green(urls[0])

        def kill_halfway(stage: str, done: int, total: int | None) -> None:
            if done == DOCUMENTS // 2:
                print("Killing the node that the ingest is talking to.")
                nodes[0].kill()

        report = kb.ingest(documents("new"), progress=kill_halfway)
        info, stale = kb.info(), kb.search("old").total
        print(f"{report.updated:,} updated, {len(report.failed)} failed, {info.chunks:,} chunks, {stale} stale")
        whole = kb.ingest(documents("new"), dry_run=True).unchanged
        if (report.updated, whole, info.chunks, stale) != (DOCUMENTS, DOCUMENTS, DOCUMENTS * CHUNKS_EACH, 0):
            sys.exit("Something was lost.")
        print("Nothing was lost.")


if __name__ == "__main__":
    main()
