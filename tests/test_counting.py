"""Totals, legs, facets and rarity where an index is large, lopsided or sharded."""

import random

import pytest

from kbsearch import Chunk
from tests.embedders import TopicEmbedder


def test_one_long_document_does_not_hide_the_others(kb):
    book = [Chunk(doc_id="book", text="amber")] * 10_500
    kb.ingest(book)
    kb.ingest(Chunk(doc_id=str(n), text="amber and more") for n in range(300))
    assert kb.search("amber").total == 301
    assert kb.search("amber", per="chunk").total == 10_800


@pytest.mark.parametrize("mode", ["vector", "hybrid"])
def test_each_leg_goes_by_documents(kb, mode):
    kb.create(embedder=TopicEmbedder(), fusion="ranks")
    book = [Chunk(doc_id="book", text="rate limit")] * 150
    kb.ingest(book + [Chunk(doc_id=str(n), text=f"rate limit{' invoice' * (n + 1)}") for n in range(30)])
    hits = kb.search("rate limit", mode=mode).hits
    assert [hit.vector_rank for hit in hits] == list(range(1, 11))
    assert [hit.score for hit in hits] == pytest.approx([1 / (3 + rank) for rank in range(1, 11)])


def test_facet_values_are_picked_by_documents(kb):
    book = [Chunk(doc_id="book", text="amber", metadata={"tag": [f"topic{n}" for n in range(150)]})] * 20
    kb.ingest(book + [Chunk(doc_id=str(n), text="amber", metadata={"tag": "howto"}) for n in range(5)])
    values = kb.search("amber", facets=["tag"]).facets["tag"]
    assert next(iter(values.items())) == ("howto", 5)
    assert len(values) == 100


def test_rare_is_a_share_of_the_whole_index(kb):
    kb.ingest(
        [
            *[Chunk(doc_id="holder", text="ec2x " + "filler " * 50)] * 150,
            *[Chunk(doc_id="filler", text="other")] * 20_000,
            Chunk(doc_id="wordy", title="Restart instance", text="restart instance"),
        ]
    )
    assert [hit.doc_id for hit in kb.search("restart ec2x instance").hits] == ["holder", "wordy"]


def test_several_shards_rank_as_one_does(kb, open_kb):
    rng = random.Random(0)
    words = [f"{first}{second}word" for first in "abcde" for second in "fghi"]
    chunks = [Chunk(doc_id=str(n), text=" ".join(rng.choices(words, k=rng.randrange(3, 30)))) for n in range(60)]
    sharded = open_kb("-sharded")
    sharded.create(shards=5)
    for either in (kb, sharded):
        either.ingest(chunks)
    for query in (" ".join(rng.sample(words, 3)) for _ in range(10)):
        alone, spread = (either.search(query, explain=True).hits for either in (kb, sharded))
        assert [hit.score for hit in spread] == pytest.approx([hit.score for hit in alone], rel=1e-4)
        for hit in spread:
            assert sum(part.contribution for part in hit.explanation) == pytest.approx(hit.score, rel=1e-3)
