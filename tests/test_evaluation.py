import math

import pytest

from kbsearch import Chunk, InputError
from kbsearch.evaluation.judged import load_judgements

JUDGED = {"api key": {"a.md": 1, "b.md": 1}, "café, thé": {"c.md": 1}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("set.csv", 'query,expected\napi key,a.md\napi key,b.md\n"café, thé",c.md\n'),
        (
            "set.CSV",
            "My set;\r\n\r\n Query ;Expected\r\napi key;a.md | b.md\r\n;\r\ncafé, thé;c.md\r\n".encode("utf-16"),
        ),
        (
            "set.jsonl",
            '{"query": "api key", "expected": ["a.md", "b.md"]}\n\n{"Query": "café, thé", "expected": "c.md"}',
        ),
    ],
)
def test_simple_sets(write, name, content):
    assert load_judgements(write({name: content}) / name) == JUDGED


def test_beir_layout(write):
    queries = '{"_id": "1", "text": "api key"}\n{"_id": "2", "text": "unjudged"}'
    folder = write({"queries.jsonl": queries, "qrels/test.tsv": "query-id\tcorpus-id\tscore\n1\ta;b\t2\n1\tc\t0\n"})
    assert load_judgements(folder) == {"api key": {"a;b": 2, "c": 0}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2", "header"),
        ("query,expected\nx,", "has no 'expected'"),
        ("query,expected\na, b,c.md", "more cells"),
        ("query,expected\n", "no query"),
    ],
)
def test_bad_sets_name_the_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        load_judgements(write({"set.csv": content}) / "set.csv")


def test_measures(kb, store):
    store("amber amber", "amber and more words", "birch")
    result = kb.evaluate({"birch": ["2"], "amber": ["1", "lost"], "zircon": ["0"]})
    second_of_two = (1 / math.log2(3)) / (1 + 1 / math.log2(3))
    assert (result.ndcg, result.mrr, result.recall) == pytest.approx(((1 + second_of_two) / 3, 0.5, 0.5))
    assert result.zero_hit_rate == pytest.approx(1 / 3)
    assert [(worst.query, worst.found) for worst in result.worst] == [("zircon", []), ("amber", ["0", "1"])]
    assert result.unknown_ids == ["lost"]


@pytest.fixture
def long_pages_are_right(kb):
    """Each word has a short page and a long one. Only less length normalisation puts the long one first."""
    words = [f"topic{n}" for n in range(12)]
    kb.ingest(Chunk(doc_id=f"short {word}", text=word) for word in words)
    kb.ingest(Chunk(doc_id=f"long {word}", text=f"{word} {word} " + "filler " * 100) for word in words)
    return words


def test_tune_finds_a_real_gain_and_applies_it_only_on_request(kb, engine, long_pages_are_right):
    judged = {word: [f"long {word}"] for word in long_pages_are_right}
    before = kb.info()
    result = kb.tune(judged)
    assert (result.ndcg_held_out, result.is_noise, result.applied) == (1, False, False)
    assert result.ndcg_before == pytest.approx(1 / math.log2(3))
    assert kb.info() == before
    assert len(engine("GET", f"/{kb.name}*/_alias")) == 2
    assert kb.tune(judged, apply=True).applied
    assert kb.evaluate(judged).ndcg == 1


def test_tune_says_when_a_gain_is_noise(kb, long_pages_are_right):
    judged = {word: [f"{'long' if at < 7 else 'short'} {word}"] for at, word in enumerate(long_pages_are_right)}
    result = kb.tune(judged, apply=True)
    assert (result.is_noise, result.applied, kb.info().settings.b) == (True, False, 0.75)
    with pytest.raises(InputError, match="at least 10"):
        kb.tune({"topic1": ["x"]})
