"""Ingest against a real engine, through a proxy that injects faults."""

import random
import subprocess
import sys
from contextlib import suppress
from itertools import product

import pytest

from kbsearch import AccessError, Document, EngineError, KbsearchError, UnavailableError
from kbsearch.indexing import bulk
from tests.proxy import DROP, error

THREE = [Document(id=doc_id, text=f"text {doc_id}") for doc_id in "abc"]
FULL_DISK = error(429, "cluster_block_exception", "disk usage exceeded flood-stage watermark")


def test_only_rejected_items_are_sent_again(proxied_kb, proxy):
    def busy_once(action):
        return len(proxy.bulks) == 1 and b"text b" in action and error(429)

    proxy.intercept = lambda call: call.is_bulk and proxy.reject_items(call, busy_once)
    report = proxied_kb.ingest(THREE)
    assert (report.added, report.failed, proxied_kb.info().documents) == (3, [], 3)
    assert [len(call.actions()) for call in proxy.bulks] == [3, 1]


@pytest.mark.parametrize("fault", [error(429), (502, b"<html>"), error(503), error(504), DROP], ids=str)
def test_passing_faults_are_waited_out(proxied_kb, proxy, fault):
    proxy.intercept = lambda call: call.is_bulk and len(proxy.bulks) <= 2 and fault
    assert proxied_kb.ingest(THREE).added == proxied_kb.info().documents == 3


def test_a_lasting_fault_is_an_error(proxied_kb, proxy):
    proxy.intercept = lambda call: call.is_bulk and error(503)
    with pytest.raises(UnavailableError, match="503"):
        proxied_kb.ingest(THREE)


def test_a_refused_document_is_reported_and_keeps_its_old_version(proxied_kb, proxy, records):
    kb = proxied_kb
    kb.ingest(THREE)
    refusal = error(400, "mapper_parsing_exception", "failed to parse")
    proxy.intercept = lambda call: (
        call.is_bulk and proxy.reject_items(call, lambda action: b"poison" in action and refusal)
    )
    report = kb.ingest([Document(id="a", text="new"), Document(id="b", text="# 1\nfine\n# 2\npoison")])
    (failure,) = report.failed
    assert (report.updated, failure.doc_id, "failed to parse" in failure.reason) == (1, "b", True)
    assert sorted(record["text"] for record in records(kb.name).values()) == ["new", "text b", "text c"]


def test_batches_are_split_when_too_large(proxied_kb, proxy):
    proxy.intercept = lambda call: len(call.body) > 50_000 and (413, b"")
    documents = [Document(id=str(n), text=f"```\n{'x ' * 5000}\n```") for n in range(20)]
    report = proxied_kb.ingest([*documents, Document(id="huge", text="x", metadata={"m": "y" * 60_000})])
    assert (report.added, [failure.doc_id for failure in report.failed]) == (20, ["huge"])


def test_requests_are_streamed_and_bounded(proxied_kb, proxy, monkeypatch):
    monkeypatch.setattr(bulk, "BATCH_BYTES", 50_000)

    def documents():
        yield from (Document(id=str(n), text="é" * 100) for n in range(1500))
        assert proxy.bulks

    assert proxied_kb.ingest(documents()).added == 1500
    assert 20_000 < max(len(call.body) for call in proxy.bulks) <= 50_000


@pytest.mark.parametrize(
    ("fault", "per_item", "raised", "cause"),
    [
        (FULL_DISK, True, EngineError, "disk usage"),
        (FULL_DISK, False, EngineError, "disk usage"),
        (error(401), False, AccessError, "refused the login"),
        (error(403, "security_exception", "no permissions for bulk"), True, AccessError, "no permissions"),
    ],
)
def test_hopeless_faults_stop_at_once(proxied_kb, proxy, fault, per_item, raised, cause):
    proxy.intercept = lambda call: call.is_bulk and (proxy.reject_items(call, lambda _: fault) if per_item else fault)
    with pytest.raises(raised, match=cause):
        proxied_kb.ingest(THREE)
    assert len(proxy.bulks) == 1


def test_a_real_write_block_is_named(kb, engine):
    engine("PUT", f"/{kb.create().index}/_settings", {"blocks.write": True})
    with pytest.raises(EngineError, match="blocks this request"):
        kb.ingest(THREE)


@pytest.mark.parametrize("missing", ["/", "_refresh"])
def test_amazon_serverless_is_refused_before_writing(proxied_kb, proxy, missing):
    proxy.intercept = lambda call: call.path.endswith(missing) and (404, b"")
    with pytest.raises(EngineError, match="no refresh API"):
        proxied_kb.ingest(iter(THREE))
    assert proxy.bulks == []


def test_a_drop_during_ingest_leaves_no_stray_index(kb, proxied_kb, proxy, engine):
    proxy.intercept = lambda call: call.is_bulk and kb.drop()
    with pytest.raises(KbsearchError, match="gone"):
        proxied_kb.ingest(THREE)
    assert engine("GET", f"/{kb.name}*/_alias") == {}


def change_files(folder, rng):
    for _ in range(4):
        existing = sorted(folder.rglob("*.md"))
        target = folder / rng.choice(["", "sub"]) / f"{rng.randrange(12)}.md"
        action = rng.choice(["write", "write", "move", "delete"]) if existing else "write"
        if action == "write":
            sections = (f"# Part {n}\nword{rng.randrange(3)}\n" for n in range(rng.randrange(5)))
            target.write_text("".join(sections))
        elif action == "move":
            rng.choice(existing).replace(target)
        else:
            rng.choice(existing).unlink()


def random_faults(proxy, rng):
    def intercept(call):
        chance = rng.random()
        if chance < 0.15:  # The engine did the work, but the answer is lost.
            proxy.forward(call)
            return DROP
        if call.is_bulk and chance < 0.6:
            return proxy.reject_items(call, lambda _: rng.choice([None, None, None, error(429), error(400)]))
        return error(503) if chance > 0.95 else None

    return lambda call: intercept(call) if call.method != "GET" else None


def ingest_and_kill(proxy, name, folder, rng):
    """Kill a real process at a random write, perhaps with only some of that write applied."""
    script = (
        "import sys, kbsearch.indexing.lock; kbsearch.indexing.lock.ABANDONED_SECONDS = 1;"
        "kbsearch.KnowledgeBase(*sys.argv[1:3]).ingest(sys.argv[3], prune=True, force=True)"
    )
    writes_left = [rng.randrange(4)]

    def intercept(call):
        if call.is_bulk or "_refresh" in call.path:
            writes_left[0] -= 1
            if writes_left[0] < 0:
                if call.is_bulk:
                    proxy.reject_items(call, lambda _: rng.choice([None, error(400)]))
                process.kill()
                return DROP
        return None

    proxy.intercept = intercept
    process = subprocess.Popen([sys.executable, "-c", script, name, proxy.url, str(folder)])
    process.wait()


@pytest.mark.parametrize("seed", range(3))
def test_after_any_history_a_sync_equals_a_fresh_ingest(kb, open_kb, proxied_kb, proxy, write, records, seed):
    rng = random.Random(seed)
    folder = write({"stays.md": "amber", "sub/0.md": ""})
    kb.ingest(folder)
    for step in range(8):
        change_files(folder, rng)
        before = {record["doc_id"] for record in records(kb.name).values()}
        if step % 2:
            ingest_and_kill(proxy, kb.name, folder, rng)
        else:
            proxy.intercept = random_faults(proxy, rng)
            with suppress(KbsearchError):
                proxied_kb.ingest(folder, prune=True, force=True)
        still_there = {doc_id for doc_id in before if (folder / doc_id).exists()}
        assert still_there <= {record["doc_id"] for record in records(kb.name).values()}
    assert not kb.ingest(folder, prune=True, force=True).failed
    fresh = open_kb("-fresh")
    fresh.ingest(folder)
    assert records(kb.name) == records(fresh.name)


def with_each_request_dropped(proxy, prepare, work):
    """Yields after each run. One request a run is lost: before the engine has it, or after it has done it."""
    prepare()
    proxy.calls.clear()
    work()
    for lost, reaches_the_engine in product(range(len(proxy.calls)), (False, True)):

        def intercept(call, lost=lost, reaches_the_engine=reaches_the_engine):
            if not any(call is other for other in proxy.calls[lost : lost + 1]):
                return None
            if reaches_the_engine:
                proxy.forward(call)
            return DROP

        prepare()
        proxy.calls.clear()
        proxy.intercept = intercept
        yield work()


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "later"])
def test_an_ingest_survives_a_dropped_connection_at_any_request(kb, proxied_kb, proxy, write, engine, is_first):
    def prepare():
        kb.create()
        if is_first:
            kb.drop()
        else:
            kb.ingest(write({"a.md": "old", "gone.md": "old"}))
            (write({}) / "gone.md").unlink()

    def work():
        return proxied_kb.ingest(write({"a.md": "new"}), prune=True)

    for report in with_each_request_dropped(proxy, prepare, work):
        assert (report.added + report.updated, report.removed, report.failed) == (1, not is_first, [])
        assert [hit["_source"]["text"] for hit in engine("GET", f"/{kb.name}/_search")["hits"]["hits"]] == ["new"]
        assert engine("GET", f"/{kb.name}-kb-state/_doc/locks")["_source"] == {}


def test_a_rebuild_survives_a_dropped_connection_at_any_request(kb, proxied_kb, proxy, engine):
    kb.ingest(THREE)
    live = [kb.rebuild().index]
    for info in with_each_request_dropped(proxy, lambda: live.append(kb.info().index), proxied_kb.rebuild):
        assert info.documents == 3
        assert set(engine("GET", f"/{kb.name}-kb-0*/_alias")) == {live[-1], info.index} != {info.index}


def test_a_search_survives_a_dropped_connection_at_any_request(kb, proxied_kb, proxy):
    kb.ingest(THREE)
    for results in with_each_request_dropped(proxy, lambda: None, lambda: proxied_kb.search("txet")):
        assert results.total == 3
