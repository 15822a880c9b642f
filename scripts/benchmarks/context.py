"""How often a question's judged page is in its context, beside LangChain's retriever with the same model and budget."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from langchain_community.vectorstores import OpenSearchVectorSearch
from langchain_core.embeddings import Embeddings
from opensearchpy import OpenSearch, helpers

from kbsearch import KnowledgeBase
from kbsearch.embedding.onnx import OnnxEmbedder
from kbsearch.evaluation.judged import load_judgements
from kbsearch.schema.vectors import unpack

BUDGET = 6000


def misses(kb: KnowledgeBase, folder: Path, url: str) -> tuple[int, int, int]:
    """The number of questions, kbsearch's misses, and LangChain's."""
    judged, ours, theirs = load_judgements(folder), 0, 0
    with _langchain_beside(kb, url) as retriever:
        for question, relevant in judged.items():
            ours += relevant.keys().isdisjoint(p.doc_id for p in kb.context(question, max_chars=BUDGET).passages)
            theirs += relevant.keys().isdisjoint(_within_budget(retriever.invoke(question)))
    return len(judged), ours, theirs


def _within_budget(documents: list[Any]) -> Iterator[str]:
    """It takes each that still fits, as kbsearch does, and is not charged for titles and links."""
    room = BUDGET
    for document in documents:
        if len(document.page_content) <= room:
            room -= len(document.page_content)
            yield document.metadata["doc_id"]


class _SameModel(Embeddings):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        self._embed = OnnxEmbedder()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._embed(texts)

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


@contextmanager
def _langchain_beside(kb: KnowledgeBase, url: str) -> Iterator[Any]:
    """With kbsearch's chunks and their vectors, and as many hits as the budget can hold."""
    client, index = OpenSearch(url), f"{kb.name}-langchain"
    chunks = [hit["_source"] for hit in helpers.scan(client, index=kb.name)]
    try:
        store = OpenSearchVectorSearch(url, index, _SameModel(), engine="lucene", bulk_size=len(chunks))
        vectors = [(chunk["text"], [*unpack(chunk["vector_bytes"])]) for chunk in chunks]
        store.add_embeddings(vectors, [{"doc_id": chunk["doc_id"]} for chunk in chunks], engine="lucene")
        yield store.as_retriever(search_kwargs={"k": 65})
    finally:
        client.indices.delete(index=index, ignore_unavailable=True)
