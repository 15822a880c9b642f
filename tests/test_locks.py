"""One sync at a time writes to a source, for as long as it lives."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbsearch import ConflictError, Document
from kbsearch.indexing import intake, lock

SUSPENDED_RUN = """
import os, signal, sys, kbsearch
from kbsearch.indexing import lock

lock.ABANDONED_SECONDS = 0.5

def rows():
    print("locked", flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
    yield kbsearch.Document(id="a", text="stalled")

kbsearch.KnowledgeBase(*sys.argv[1:]).ingest(rows())
"""


def test_two_runs_at_once_take_turns(kb, records):
    def run(version):
        return kb.ingest(Document(id=str(n), text=f"# A\n{version}\n" * version) for n in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert sum(report.added for report in pool.map(run, [1, 2, 3, 4])) == 20
    (version,) = {record["text"] for record in records(kb.name).values()}
    assert len(records(kb.name)) == 20 * int(version)


def test_a_run_that_would_wait_too_long_is_refused(kb, open_kb, monkeypatch):
    monkeypatch.setattr(lock, "WAIT_SECONDS", 0.1)

    def rows():
        rival = open_kb(kind="url")
        with pytest.raises(ConflictError, match="Another run"):
            rival.ingest(iter([Document(id="a", text="rival")]))
        assert rival.ingest([Document(id="a", text="other source")], source="wiki").added == 1
        yield Document(id="a", text="first")

    kb.create()
    kb.ingest(rows())
    assert kb.get("a", source="default")[0].text == "first"


def test_a_slow_run_keeps_its_lock(kb, open_kb, monkeypatch):
    shortened = {"ABANDONED_SECONDS": 1.5, "RENEW_SECONDS": 0.05, "WAIT_SECONDS": 3}
    for name, seconds in shortened.items():
        monkeypatch.setattr(lock, name, seconds)

    def rows():
        yield Document(id="a", text="slow")
        with pytest.raises(ConflictError, match="still writing"):
            open_kb(kind="url").ingest(iter([Document(id="a", text="rival")]))
        yield Document(id="b", text="slow")

    assert kb.ingest(rows()).added == 2


def test_a_slow_runs_documents_can_be_searched_before_it_ends(kb, open_kb, monkeypatch):
    monkeypatch.setattr(intake, "_BATCH_SECONDS", 0.05)

    def rows():
        yield Document(id="0", text="amber")
        for number in (1, 2):
            time.sleep(0.1)
            yield Document(id=str(number), text="amber")
            assert open_kb(kind="url").search("amber").total == number + 1

    assert kb.ingest(rows()).added == 3


def test_a_suspended_run_loses_its_lock_and_writes_no_more(kb, kbsearch_url, monkeypatch):
    monkeypatch.setattr(lock, "ABANDONED_SECONDS", 0.5)
    kb.create()
    command = [sys.executable, "-c", SUSPENDED_RUN, kb.name, kbsearch_url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as suspended:
        try:
            suspended.stdout.readline()
            kb.ingest(iter([Document(id="a", text="rival")]))
        finally:
            suspended.send_signal(signal.SIGCONT)
        assert "another took over" in suspended.communicate()[1]
    assert [chunk.text for chunk in kb.get("a")] == ["rival"]
