"""Creating, finding and dropping knowledge bases, and leaving everything else alone."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kbsearch import (
    ConflictError,
    Document,
    InputError,
    KnowledgeBase,
    NotFoundError,
    index_template,
    list_knowledge_bases,
)
from kbsearch.schema.formats import FORMAT

PAGE = [Document(id="a", text="amber")]


def test_life_cycle(kb, engine, kbsearch_url):
    info = kb.create(k1=0.9, b=0.4)
    assert list(engine("GET", f"/{kb.name}/_alias")) == [info.index] == [f"{kb.name}-kb-000001"]
    similarity = engine("GET", f"/{kb.name}/_settings")[info.index]["settings"]["index"]["similarity"]
    assert similarity["kb_bm25"] == {"type": "BM25", "k1": "0.9", "b": "0.4"}
    kb.ingest([Document(id="a", text="# A\nx\n# B\ny")])
    seen_by_another = KnowledgeBase(kb.name, kbsearch_url).info()
    assert (seen_by_another.settings.k1, seen_by_another.format) == (0.9, FORMAT)
    assert (seen_by_another.documents, seen_by_another.chunks, seen_by_another.sources) == (1, 2, {"default": 1})
    assert [name for name in list_knowledge_bases(kbsearch_url) if name.startswith(kb.name)] == [kb.name]
    kb.drop()
    assert engine("GET", f"/{kb.name}*/_alias") == {}
    with pytest.raises(NotFoundError, match="kbsearch list"):
        kb.search("amber")


def test_create_can_be_repeated_but_not_contradicted(kb):
    with ThreadPoolExecutor(4) as pool:
        assert len({info.index for info in pool.map(lambda _: kb.create(k1=2), range(4))}) == 1
    with pytest.raises(ConflictError, match="another k1"):
        kb.create(k1=1)
    with pytest.raises(InputError, match="rebuild"):
        kb.configure(k1=1)


@pytest.mark.parametrize("options", [{"k1": -1}, {"b": 2}, {"boosts": {"body": 1}}, {"language": "elvish"}, {"kl": 1}])
def test_bad_settings_create_nothing(kb, engine, options):
    with pytest.raises(InputError):
        kb.create(**options)
    assert engine("GET", f"/{kb.name}*/_alias") == {}


@pytest.mark.parametrize("name", ["*", "_all", "a,b", "../x", "", "Docs", "-a", "a b", "a\n", "a-kb-000001", "a" * 300])
def test_illegal_names(name):
    with pytest.raises(InputError, match="not a legal"):
        KnowledgeBase(name, "http://127.0.0.1:9")


@pytest.mark.parametrize("as_alias", [False, True])
def test_a_foreign_index_is_never_touched(kb, engine, records, kbsearch_url, as_alias):
    index = f"{kb.name}-theirs" if as_alias else kb.name
    engine("PUT", f"/{index}", {"aliases": {kb.name: {}} if as_alias else {}})
    engine("PUT", f"/{index}/_doc/1", {"doc_id": "a"})
    for act in (kb.create, kb.drop, kb.rebuild, kb.configure, lambda: kb.ingest(PAGE), lambda: kb.remove(["a"])):
        with pytest.raises(ConflictError, match="did not make"):
            act()
    assert records(index) == {"1": {"doc_id": "a"}}
    assert list(engine("GET", f"/{kb.name}*/_alias")) == [index]
    assert kb.name not in list_knowledge_bases(kbsearch_url)


def test_foreign_indices_with_our_names_are_never_touched(kb, engine):
    kb.create()
    theirs = {f"{kb.name}-kb-state", f"{kb.name}-kb-000002"}
    engine("DELETE", f"/{kb.name}-kb-state")
    for index in theirs:
        engine("PUT", f"/{index}")
    with pytest.raises(ConflictError, match="not made by kbsearch"):
        kb.ingest(PAGE)
    kb.drop()
    assert set(engine("GET", f"/{kb.name}*/_alias")) == theirs


def test_an_index_made_from_our_template_is_ours(kb, engine, kbsearch_url):
    template = json.loads((Path(__file__).parent.parent / "mappings/chunks.json").read_text())
    engine("PUT", f"/_index_template/{kb.name}", template | {"index_patterns": [kb.name]})
    engine("PUT", f"/{kb.name}")
    engine("DELETE", f"/_index_template/{kb.name}")
    assert kb.ingest(PAGE).added == 1
    assert kb.search("ambre").hits[0].doc_id == "a"
    assert kb.name in list_knowledge_bases(kbsearch_url)
    kb.drop()
    assert engine("GET", f"/{kb.name}*/_alias") == {}


def test_the_printed_template_is_what_is_installed(kb, engine):
    index = kb.create().index
    engine("PUT", f"/{kb.name}-printed", index_template()["template"])
    ours, printed = (engine("GET", f"/{name}")[name] for name in (index, f"{kb.name}-printed"))
    assert ours["mappings"] == printed["mappings"]
    assert ours["settings"]["index"]["analysis"] == printed["settings"]["index"]["analysis"]
    assert "number_of" not in json.dumps(index_template())  # Serverless refuses shard and replica counts.


def test_a_newer_format_is_refused_by_name(kb, engine):
    engine("PUT", f"/{kb.create().index}/_mapping", {"_meta": {"kbsearch": {"format": 99}}})
    with pytest.raises(ConflictError, match=r"format 99.*Upgrade"):
        kb.ingest(PAGE)
    engine("DELETE", f"/{kb.name}-kb-000001")
