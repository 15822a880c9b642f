"""Passages for a prompt, and reranking by the caller's function."""

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from kbsearch import Chunk, Context, Document, EngineError, InputError, chunk_document
from kbsearch.query.passages import cut, joined
from kbsearch.server import create_app

GUIDE = "# Tokens\n" + "\n".join(
    f"## {name}\n{text}"
    for name, text in (
        ("Making", "Press the button."),
        ("Errors", "A refused token has expired."),
        ("Limits", "Ten a day."),
        ("Storage", "In a vault."),
        ("History", "Once no token was needed."),
    )
)


def test_neighbours_are_merged_in_reading_order_and_cited(kb):
    kb.ingest([Document(id="tokens", text=GUIDE, url="https://example.com/t"), Document(id="b", text="Refused mail")])
    found = kb.context("refused", filters={"$path": "tokens"})
    assert str(found) == (
        "[1] Tokens > Making\nhttps://example.com/t#errors\n\n"
        "Press the button.\n\n## Errors\n\nA refused token has expired.\n\n## Limits\n\nTen a day."
    )
    assert [passage.positions for passage in found.passages] == [[0, 1, 2]]
    assert "\n\n[2] " in str(kb.context("refused"))
    assert str(kb.context("zzzz")) == ""


@pytest.mark.parametrize("max_chars", [200, 500, 2000])
def test_it_keeps_to_its_budget_and_repeats_nothing(kb, store, max_chars):
    store(*(f"amber {at % 9} " + "filler " * 20 for at in range(30)))
    found = kb.context("amber", max_chars=max_chars)
    assert max_chars - 200 < len(str(found)) <= max_chars or len(found.passages) == 9
    assert len({passage.text for passage in found.passages}) == len(found.passages) > 0


def test_a_best_chunk_that_is_too_long_is_cut_with_its_fence_closed(kb, store):
    store("```\n" + "amber line\n" * 200 + "```")
    text = str(kb.context("amber", max_chars=200))
    assert len(text) <= 200
    assert text.endswith("…\n```")
    with pytest.raises(InputError, match="max_chars"):
        kb.context("amber", max_chars=10)


def test_a_view_shows_no_neighbour_from_outside_it(kb):
    kb.ingest([Chunk(doc_id="a", text=text, metadata={"public": text == "amber"}) for text in ("amber", "secret")])
    assert "secret" in str(kb.context("amber"))
    assert "secret" not in str(kb.scoped({"public": True}).context("amber"))


def test_the_cli_and_http_give_the_same(kb, store, cli, kbsearch_url):
    store(GUIDE)
    expected = kb.context("refused", max_chars=300)
    assert cli("context", kb.name, "refused", "--max-chars", 300).out == f"{expected}\n"
    http = TestClient(create_app(kbsearch_url), base_url="http://127.0.0.1")
    answer = http.get(f"/api/kb/{kb.name}/context?q=refused&max_chars=300").json()
    assert Context.model_validate(answer) == expected
    assert answer["markdown"] == str(expected)


def test_a_tables_pieces_are_joined_under_one_header():
    table = "| A | B |\n| --- | --- |\n" + "\n".join(f"| row{at} | {at} |" for at in range(30))
    assert joined(chunk_document(Document(id="a", text=table), size=100)) == table


@given(st.lists(st.sampled_from(["word ", "\n", "\n```\n", "\n````py\n", "x" * 30])).map("".join), st.integers(1, 80))
def test_a_cut_text_fits(text, size):
    assert len(cut(text, size)) <= size


def by_length(query, texts):
    return map(len, texts)


def test_a_reranker_orders_the_best_hits_on_every_page(kb, store):
    store(*("amber" + " filler" * at for at in range(35)))
    ids = [hit.doc_id for at in (0, 20) for hit in kb.search("amber", offset=at, size=20, rerank=by_length).hits]
    assert ids == [*map(str, (*range(29, -1, -1), *range(30, 35)))]
    assert kb.search("amber", size=1, rerank=by_length).hits[0].rerank_score == len("amber") + 29 * len(" filler")
    assert kb.context("amber", max_chars=300, rerank=by_length).passages[0].doc_id == "29"


def test_a_reranker_cannot_put_a_look_alike_identifier_first(kb, store):
    store("release notes for v2.11.162", "much longer release notes for v2.11.163")
    assert [hit.doc_id for hit in kb.search("release notes v2.11.162", rerank=by_length).hits] == ["0", "1"]


@pytest.mark.parametrize("rerank", [lambda query, texts: [], lambda query, texts: ["x"], lambda query, texts: 1 / 0])
def test_a_broken_reranker_is_named(kb, store, rerank):
    store("amber")
    with pytest.raises(EngineError, match="reranker"):
        kb.search("amber", rerank=rerank)
