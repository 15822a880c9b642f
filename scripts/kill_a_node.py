"""Ingest into a local three-node cluster, kill one node meanwhile, and check that nothing is lost."""

import sys
from collections.abc import Iterator

from kbsearch import Document, KnowledgeBase
from nodes import cluster_of, wait_until_green

DOCUMENTS = 20_000
CHUNKS_EACH = 3


def documents(version: str) -> Iterator[Document]:
    for number in range(DOCUMENTS):
        yield Document(id=str(number), text=f"# Part\n{version} page{number} {'filler ' * 40}\n" * CHUNKS_EACH)


def main() -> None:
    with cluster_of(3) as (nodes, urls):
        kb = KnowledgeBase("docs", ",".join(urls))
        kb.create(shards=3, replicas=1)
        kb.ingest(documents("old"))
        wait_until_green(urls)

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
