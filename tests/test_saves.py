"""Writes that take no lock: what they cost, and in which order they take effect."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from itertools import permutations

import pytest

from kbsearch import Document, EngineError, InputError, KnowledgeBase, NotFoundError
from kbsearch.indexing import commit, fence
from tests.embedders import TopicEmbedder
from tests.proxy import error

UNREADABLE = "---\na: b: c\n---"


def article(text, *, id="a", version=None, **metadata):
    return Document(id=id, text=text, version=version, metadata=metadata)


def texts(kb):
    return {hit.doc_id: hit.text for hit in kb.browse(size=100).hits}


def once(when, act):
    """An interceptor that acts before the first call that fits, and lets every call through."""
    pending = [act]

    def intercept(call):
        if pending and when(call):
            pending.pop()()

    return intercept


def test_a_hurried_save_takes_three_requests_and_is_soon_found(kb, proxied_kb, proxy):
    proxied_kb.create()
    kb.ingest(iter([article("synced", id="b")]))
    for document in (article("first"), article("second"), article("third"), article("saved", id="b")):
        proxy.calls.clear()
        assert proxied_kb.save(document, wait=False)
        assert len(proxy.calls) <= 3
        assert not any("refresh" in call.path or "locks" in call.path for call in proxy.calls)
    deadline = time.monotonic() + 20  # The refresh interval of format 1 was 30 seconds.
    while texts(kb) != {"a": "third", "b": "saved"}:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert kb.info().chunks == 2


def test_an_ingest_of_a_few_takes_no_lock_and_sees_a_save_that_is_not_yet_visible(kb, proxied_kb, proxy):
    kb.save(article("old"))
    kb.save(article("new"), wait=False)
    assert proxied_kb.ingest([article("old")]).updated == 1
    assert texts(kb) == {"a": "old"}
    assert not any("locks" in call.path for call in proxy.calls)
    assert sum("_refresh" in call.path for call in proxy.calls) == 1


def test_the_newest_version_wins_in_every_order(kb):
    kb.create()
    steps = {
        1: lambda id: kb.save(article("one", id=id, version=1)),
        2: lambda id: kb.remove([id], version=2),
        3: lambda id: kb.save(article("three", id=id, version=3)),
    }
    for order in (*permutations([1, 2, 3]), *permutations([1, 2])):
        for step in order:
            steps[step](doc_id := str(order))
        assert [chunk.text for chunk in kb.get(doc_id)] == (["three"] if 3 in order else [])


def test_versions_may_be_times_and_a_removal_wins_a_tie(kb):
    noon = datetime(2026, 1, 1, 12, tzinfo=timezone.utc)
    assert kb.save(article("new", version=noon))
    assert not kb.save(article("old", version=datetime(2026, 1, 1, 13, tzinfo=timezone(timedelta(hours=2)))))
    assert kb.remove(["a"], version=noon - timedelta(microseconds=1)) == 0
    assert kb.remove(["a"], version=noon) == 1
    assert not kb.save(article("new", version=noon))
    assert texts(kb) == {}


def test_a_version_outlasts_writes_without_one_and_a_rebuild(kb):
    kb.save(article("five", version=5))
    kb.save(article("none"))
    kb.remove(["a"])
    kb.rebuild()
    assert kb.ingest([article("four", version=4)], dry_run=True).superseded == 1
    assert kb.ingest(iter([article("four", version=4)])).superseded == 1
    assert kb.save(article("five", version=5))


def test_a_save_that_fails_raises_and_keeps_the_old_version_unless_its_metadata_changed(kb, proxied_kb, proxy):
    kb.save(article("old", version=1, public=True))
    proxy.intercept = lambda call: call.is_bulk and proxy.reject_items(call, lambda a: b"poison" in a and error(400))
    with pytest.raises(EngineError, match="'a' was not saved"):
        proxied_kb.save(article("# 1\nfine\n# 2\npoison", version=2, public=True))
    assert (texts(kb), kb.info().chunks) == ({"a": "old"}, 1)
    with pytest.raises(InputError, match="out of search"):
        kb.save(article(UNREADABLE, version=4, public=False))
    assert not kb.save(article("late", version=3, public=True))
    assert texts(kb) == {}


def test_a_save_that_is_overtaken_before_its_chunks_arrive_leaves_none(kb, proxied_kb, proxy):
    kb.create()
    proxy.intercept = once(lambda call: call.is_bulk, lambda: kb.save(article("private", version=2)))
    proxied_kb.save(article("public", version=1))
    assert (texts(kb), kb.info().chunks) == ({"a": "private"}, 1)


def test_a_save_that_stalls_until_the_engine_has_forgotten_its_deletion_cleans_up(
    kb, proxied_kb, proxy, engine, monkeypatch
):
    monkeypatch.setattr(commit, "SLOW_SECONDS", 0)
    engine("PUT", f"/{kb.create().index}/_settings", {"gc_deletes": "0s"})
    proxy.intercept = once(lambda call: call.is_bulk, lambda: (kb.save(article("private", version=2)), time.sleep(0.5)))
    assert not proxied_kb.save(article("public", version=1))
    assert (texts(kb), kb.info().chunks) == ({"a": "private"}, 1)


@pytest.mark.parametrize("state_shards", [1, 3])
def test_a_sync_leaves_alone_what_was_written_after_it_began(kb, open_kb, engine, state_shards):
    mark = {"_meta": {"kbsearch_state": {"format": 1}}, "enabled": False}
    engine("PUT", f"/{kb.name}-kb-state", {"settings": {"number_of_shards": state_shards}, "mappings": mark})
    for doc_id in ("saved", "updated", "removed", "untouched", "gone", "gone but saved"):
        kb.save(article("old", id=doc_id), source="db")
    app = open_kb(kind="url")

    def rows():
        for doc_id in ("saved", "new", "gone but saved"):
            app.save(article("saved", id=doc_id), source="db")
        app.update("updated", metadata={"public": False})
        app.remove(["removed"])
        yield from (article("synced", id=doc_id) for doc_id in ("saved", "updated", "removed", "untouched"))

    report = kb.ingest(rows(), source="db", prune=True)
    assert (report.updated, report.superseded, report.gone) == (1, 3, ["gone"])
    saved = dict.fromkeys(("saved", "new", "gone but saved"), "saved")
    assert texts(kb) == saved | {"updated": "old", "untouched": "synced"}


@pytest.mark.parametrize("moment", ["_bulk", "_block"])
def test_writes_during_the_copy_of_a_rebuild_do_not_wait_and_are_kept(kb, proxied_kb, proxy, moment):
    kb.ingest([article("old", id=doc_id) for doc_id in "abc"])

    def write():
        kb.save(article("new"), wait=False)
        kb.update("b", metadata={"public": False})
        kb.remove(["c"])

    proxy.intercept = once(lambda call: moment in call.path, write)
    assert proxied_kb.rebuild().chunks == 2
    assert texts(kb) == {"a": "new", "b": "old"}
    assert kb.get("b")[0].metadata == {"public": False}


def test_a_save_that_meets_the_end_of_a_rebuild_waits_for_it(kb, proxied_kb, proxy, monkeypatch):
    kb.save(article("old"))
    waits, wait = [], fence._wait_until_down
    monkeypatch.setattr(fence, "_wait_until_down", lambda *given: waits.append(given) or wait(*given))
    with ThreadPoolExecutor(1) as pool:
        saves = []

        def save():
            saves.append(pool.submit(kb.save, article("new")))
            while not (waits or saves[0].done()):
                time.sleep(0.01)

        proxy.intercept = once(lambda call: call.path.endswith("_aliases"), save)
        proxied_kb.rebuild()
        assert saves[0].result()
    assert waits
    assert (texts(kb), kb.info().chunks) == ({"a": "new"}, 1)


@pytest.mark.parametrize("write", [lambda kb: kb.save(article("new")), lambda kb: kb.ingest(iter([article("new")]))])
def test_the_block_of_a_rebuild_that_died_is_lifted(kb, proxied_kb, proxy, write):
    kb.save(article("old"))
    proxy.intercept = lambda _: any("_block" in call.path for call in proxy.calls[:-1]) and error(500)
    with pytest.raises(EngineError):
        proxied_kb.rebuild()
    write(kb)
    assert texts(kb) == {"a": "new"}


def test_a_hurried_writer_notices_that_its_knowledge_base_was_dropped(kb, open_kb, engine):
    kb.save(article("old", version=9), wait=False)
    open_kb().drop()
    assert kb.save(article("new", version=1), wait=False)
    engine("POST", f"/{kb.name}/_refresh")
    assert texts(kb) == {"a": "new"}


def test_saves_go_on_after_the_state_index_is_lost(kb, engine):
    for text in ("one", "two", "three"):
        kb.save(article(text))
    engine("DELETE", f"/{kb.name}-kb-state")
    kb.save(article("four"))
    assert (texts(kb), kb.info().chunks) == ({"a": "four"}, 1)


def test_update_merges_metadata_and_embeds_nothing(kb, kbsearch_url):
    embedder = TopicEmbedder()
    KnowledgeBase(kb.name, kbsearch_url, embedder=embedder).save(article("# A\nbill\n# B\nx", id=17, a=1, b=2, c=3))
    before = kb.get(17)
    assert kb.update(17, metadata={"b": None, "c": {"d": 4}})  # This instance has no embedder.
    assert kb.get(17) == [chunk.model_copy(update={"metadata": {"a": 1, "c": {"d": 4}}}) for chunk in before]
    found = KnowledgeBase(kb.name, kbsearch_url, embedder=embedder).search("invoice", filters={"c.d": 4})
    assert found.hits[0].vector_rank == 1
    assert kb.info().chunks == 2


def test_update_takes_a_version_and_needs_a_document(kb):
    kb.save(article("text", version=5, public=True))
    assert not kb.update("a", metadata={"public": "stale"}, version=4)
    assert kb.update("a", metadata={"public": False}, version=6)
    assert not kb.save(article("text", version=5, public=True))
    for source in (None, "default"):
        with pytest.raises(NotFoundError, match="no document 'b'"):
            kb.update("b", metadata={"public": False}, source=source)


def test_an_update_never_reverts_a_save_that_came_between(kb, proxied_kb, proxy):
    kb.save(article("old", a=1))
    proxy.intercept = once(lambda call: "_bulk" in call.path, lambda: kb.save(article("new", b=2)))
    proxied_kb.update("a", metadata={"c": 3})
    assert [(chunk.text, chunk.metadata) for chunk in kb.get("a")] == [("new", {"b": 2, "c": 3})]


def test_remove_by_filter(kb):
    key = uuid.uuid4()
    for source in ("acme", "zenith"):
        kb.save(article("x", id=key, archived=True), source=source, wait=False)
        kb.save(article("x", id=2), source=source, wait=False)
    assert kb.remove(filters={"archived": True}, source="zenith") == 1
    assert kb.remove([key]) == 1
    assert kb.remove(filters={"$source": "acme"}) == 1
    assert kb.info().sources == {"zenith": 1}


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda kb: kb.remove(), "either"),
        (lambda kb: kb.remove(filters={}), "empty filter"),
        (lambda kb: kb.remove(filters={"$and": []}), "list of filters"),
        (lambda kb: kb.remove(filters={"$or": [{}]}), "empty filter"),
        (lambda kb: kb.remove(["a"], version="3"), "version"),
        (lambda kb: kb.remove(["unknown"], version=3), "Name the source"),
        (lambda kb: kb.update("a", metadata={"x": 1}), "several sources"),
        (lambda kb: kb.update("a", metadata={}), "keys to change"),
        (lambda kb: kb.save([article("x")]), "one Document"),
    ],
)
def test_a_doubtful_write_is_refused(kb, act, cause):
    for source in ("acme", "zenith"):
        kb.save(article("x"), source=source)
    with pytest.raises(InputError, match=cause):
        act(kb)
    assert kb.info().documents == 2


def test_a_sync_sends_small_requests_only_while_saves_are_going_on(kb, proxied_kb, proxy):
    def largest_request(edition):
        proxy.calls.clear()
        proxied_kb.ingest(article(f"{edition} " + "word " * 200, id=str(at)) for at in range(300))
        return max(len(call.body) for call in proxy.bulks)

    assert largest_request("quiet") > 300_000
    kb.save(article("saved"))
    assert largest_request("busy") < 100_000
