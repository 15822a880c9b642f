"""Random histories of every kind of write, with faults and kills, end as a simple model says."""

import json
import os
import random
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from kbsearch import KbsearchError, NotFoundError, chunk_document
from kbsearch.indexing import commit
from tests import history_worker
from tests.history_worker import document, perform
from tests.proxy import DROP, Proxy, error

SEEDS = range(int(os.environ.get("KBSEARCH_TEST_HISTORIES", 1)))
IDS = "abc"


def contents(records, source):
    """Every record of each document, so that a leftover or a missing one shows."""
    found = defaultdict(list)
    for record in sorted(records.values(), key=lambda record: record["position"]):
        if record["source"] == source:
            found[record["doc_id"]].append((record["text"], record["metadata"]))
    return dict(found)


def chunks_of(number, *keys):
    chunks = chunk_document(document("any", number, is_versioned=False))
    return [(chunk.text, chunk.metadata | dict.fromkeys(keys, True)) for chunk in chunks]


def with_faults(proxy, rng, rate):
    def intercept(call):
        if rng.random() > rate:
            return None
        if "_bulk" in call.path and rng.random() < 0.5:
            return proxy.reject_items(call, lambda _: rng.choice([None, None, None, error(429), error(400)]))
        if rng.random() < 0.5:  # The engine does the work, but the answer is lost.
            proxy.forward(call)
        return rng.choice([DROP, error(503)])

    return intercept


@pytest.mark.parametrize("seed", SEEDS)
def test_writes_one_after_another(kb, proxied_kb, proxy, records, monkeypatch, seed):
    monkeypatch.setattr(commit, "SLOW_SECONDS", 0.2)
    rng, model = random.Random(seed), {}
    kb.create()
    kb.rebuild()
    for number in range(40):
        doc_id = rng.choice(IDS)
        (kind,) = rng.choices(["save", "update", "remove", "sync", "rebuild", "rollback"], [10, 5, 3, 3, 1, 1])
        arguments = [doc_id, number]
        if kind == "save":
            model[doc_id] = (number,)
        elif kind == "remove":
            model.pop(doc_id, None)
        elif kind == "sync":
            arguments = [rows := dict.fromkeys(rng.sample(IDS, 2), number)]
            model = dict.fromkeys(rows, (number,))
        elif kind == "update" and doc_id in model:
            arguments = [doc_id, f"key {number}"]
            model[doc_id] += (f"key {number}",)
        elif kind == "update":
            continue
        proxy.intercept = with_faults(proxy, rng, rate=0.25)
        try:
            perform(proxied_kb, kind, "plain", *arguments)
        except KbsearchError:
            try:
                perform(kb, kind, "plain", *arguments)
            except NotFoundError:  # New metadata could not be written, so the document left search.
                del model[doc_id]
        assert contents(records(kb.name), "plain") == {key: chunks_of(*held) for key, held in model.items()}


def work_through(name, engine_url, steps, rng):
    """In processes that are killed now and then. Each goes on from the first step that was not acknowledged."""
    kills = 2
    with Proxy(engine_url) as proxy:
        faults = with_faults(proxy, rng, rate=0.04)
        while steps:
            last_call = len(proxy.calls) + rng.randrange(5, 60) if (kills := kills - 1) >= 0 else None
            command = [sys.executable, history_worker.__file__, name, proxy.url, json.dumps(steps)]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:

                def intercept(call, last_call=last_call, worker=worker):
                    if len(proxy.calls) == last_call:
                        worker.kill()
                    return faults(call)

                proxy.intercept = intercept
                steps = steps[len(worker.stdout.readlines()) :]
            assert worker.returncode <= 0


@pytest.mark.parametrize("seed", SEEDS)
def test_writes_from_several_processes_at_once(kb, kbsearch_url, records, seed):
    rng, numbers = random.Random(seed), count(1)
    kb.save(document("shared", 0, is_versioned=False), source="updated")
    kb.save(document("pruned", 0, is_versioned=False), source="versioned")
    versioned = [
        [rng.choice(["save", "save", "remove"]), "versioned", rng.choice(IDS), next(numbers)] for _ in range(30)
    ]
    racing = [["save", "racing", "a", next(numbers)] for _ in range(12)]
    # An update that is refused takes its document out of search, so these run here, with no faults.
    keys = [f"key {number}" for number in range(9)]
    steps = versioned + racing
    rng.shuffle(steps)
    stale_sync = ["sync", "versioned", dict.fromkeys(IDS, 0)]
    queues = [steps[0::3], steps[1::3], steps[2::3], [stale_sync, ["rebuild"], stale_sync, ["rollback"], ["rebuild"]]]
    with ThreadPoolExecutor(7) as pool:
        work = [
            pool.submit(work_through, kb.name, kbsearch_url, queue, random.Random(rng.random())) for queue in queues
        ]
        work += [pool.submit(perform, kb, "update", "updated", "shared", key) for key in keys]
    for done in work:
        done.result()

    found = records(kb.name)
    newest = dict.fromkeys(IDS, ("save", 0)) | {doc_id: (kind, number) for kind, _, doc_id, number in versioned}
    expected = {doc_id: chunks_of(number) for doc_id, (kind, number) in newest.items() if kind == "save"}
    assert contents(found, "versioned") == expected
    assert contents(found, "racing") in [{"a": chunks_of(step[-1])} for step in racing]
    assert contents(found, "updated") == {"shared": chunks_of(0, *keys)}
