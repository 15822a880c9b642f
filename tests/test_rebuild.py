import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbsearch import ConflictError, Document, EngineError
from kbsearch.indexing import inventory
from tests.proxy import error

PAGES = [Document(id=str(n), text=f"# Page {n}\nles chevaux\n# More\namber", metadata={"n": n}) for n in range(30)]


def indices(engine, kb):
    return sorted(index.removeprefix(kb.name) for index in engine("GET", f"/{kb.name}*/_alias"))


def test_rebuild_keeps_every_record_and_other_settings(kb, records, engine, monkeypatch):
    monkeypatch.setattr(inventory, "_RECORDS_A_PAGE", 7)
    kb.create(synonyms=["car, auto"])
    kb.ingest(PAGES)
    engine("PUT", f"/{kb.info().index}/_alias/{kb.name}-too")
    before = records(kb.name)
    settings = kb.rebuild(language="french", k1=2).settings
    assert (settings.language, settings.k1, settings.synonyms) == ("french", 2, ["car, auto"])
    assert records(kb.name) == before
    assert list(engine("GET", f"/{kb.name}-too/_alias")) == [kb.info().index]
    assert kb.search("le cheval", strict=True).total == 30
    assert kb.ingest(PAGES).unchanged == 30
    kb.rebuild()
    assert indices(engine, kb) == ["-kb-000002", "-kb-000003", "-kb-state"]


def test_searches_never_fail_meanwhile(kb):
    kb.ingest(PAGES)
    done = threading.Event()

    def search():
        totals = set()
        while not done.is_set():
            totals.add(len(kb.search("amber", size=50).hits))
        return totals

    with ThreadPoolExecutor(1) as pool:
        searching = pool.submit(search)
        try:
            kb.rebuild(k1=2)
            kb.rebuild(k1=1)
            kb.rollback()
        finally:
            done.set()
        assert searching.result() == {30}


def test_a_sync_begun_meanwhile_waits_and_is_kept(kb, proxied_kb, proxy):
    kb.ingest([Document(id="p", text="draft")])
    waiting, writes = threading.Event(), []
    with ThreadPoolExecutor(1) as pool:

        def edit_after_the_copy(call):
            if call.path.endswith("_aliases"):
                final = [Document(id="p", text="final")]
                writes.append(pool.submit(kb.ingest, iter(final), progress=lambda *_: waiting.set()))
                waiting.wait(10)

        proxy.intercept = edit_after_the_copy
        proxied_kb.rebuild()
        assert writes[0].result().updated == 1
    assert [chunk.text for chunk in kb.get("p")] == ["final"]


@pytest.mark.parametrize("lose_silently", [False, True])
def test_a_failed_rebuild_leaves_the_old_index_live(kb, proxied_kb, proxy, engine, lose_silently):
    kb.ingest(PAGES)
    refusal = (201, {"status": 201}) if lose_silently else error(500)
    proxy.intercept = lambda call: call.is_bulk and proxy.reject_items(call, lambda _: refusal)
    with pytest.raises(ConflictError if lose_silently else EngineError):
        proxied_kb.rebuild(k1=2)
    assert indices(engine, kb) == ["-kb-000001", "-kb-state"]
    assert kb.search("amber").total == kb.ingest(PAGES).unchanged == 30


def test_rollback_keeps_later_writes(kb, records):
    kb.ingest(PAGES)
    with pytest.raises(ConflictError, match="no earlier index"):
        kb.rollback()
    kb.rebuild(k1=2)
    kb.ingest([Document(id="0", text="edited"), Document(id="new", text="added")])
    kb.remove(["1"])
    before = records(kb.name)
    info = kb.rollback()
    assert (info.index, info.settings.k1) == (f"{kb.name}-kb-000001", 1.2)
    assert records(kb.name) == before
