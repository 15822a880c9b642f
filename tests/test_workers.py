"""Parsing in other processes changes nothing but the speed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

from kbsearch.indexing import workers
from kbsearch.reading.entries import Entry

AT_ONCE = {"START_AFTER_SECONDS": -1, "_TASK_BYTES": 20}
ENTRIES = [Entry(str(number), "", 7, list, list) for number in range(20)]
SCRIPT_WITH_NO_GUARD = f"""
import sys
from kbsearch import KnowledgeBase
from kbsearch.indexing import workers

vars(workers).update({AT_ONCE})
workers.usable_cores = lambda: 2
print("started", flush=True)
report = KnowledgeBase(*sys.argv[1:3]).ingest(sys.argv[3])
print(report.added, len(report.failed))
"""


@pytest.fixture
def eager(monkeypatch):
    for name, value in AT_ONCE.items():
        monkeypatch.setattr(workers, name, value)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    start = workers.Workers._start
    monkeypatch.setattr(workers.Workers, "_start", lambda self: start(self) or (self._pool and self._ready.result()))


def id_and_process(entry):
    print("A library's chatter", flush=True)
    return entry.id, os.getpid()


def die_unless_in(parent, entry):
    return os._exit(1) if os.getpid() != parent else id_and_process(entry)


def parsed_by(parse):
    pool = workers.Workers(parse)
    try:
        ids, processes = zip(*pool.map(ENTRIES), strict=True)
    finally:
        pool.close()
    assert list(ids) == [entry.id for entry in ENTRIES]
    return set(processes)


def test_a_small_job_starts_no_process():
    assert parsed_by(id_and_process) == {os.getpid()}


def test_workers_keep_the_order_and_end_with_the_job(eager):
    others = parsed_by(id_and_process) - {os.getpid()}
    assert others
    assert not any(map(psutil.pid_exists, others))


def test_a_worker_that_dies_loses_nothing(eager):
    assert os.getpid() in parsed_by(partial(die_unless_in, os.getpid()))


def test_a_machine_that_allows_no_workers_does_without(eager, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    assert parsed_by(id_and_process) == {os.getpid()}


def test_workers_write_the_same_records(kb, write, records, request):
    pages = {f"{number}.md": f"---\ntags: [t{number}]\n---\n# Page\n## A\n{number}" for number in range(30)}
    folder = write(pages | {"x.md": "---\ndraft: true\n---", "y.md": "\0", "z.jsonl": '{"id": "row", "text": "a"}'})
    alone = kb.ingest(folder), records(kb.name)
    kb.drop()
    request.getfixturevalue("eager")
    assert (kb.ingest(folder), records(kb.name)) == alone
    assert (alone[0].added, len(alone[0].failed), alone[0].skipped) == (31, 1, {"draft": 1})


@pytest.fixture
def script(kb, kbsearch_url, write, tmp_path):
    folder = write({f"{number}.rst": "Title\n=====\n\n" + "Some *text*.\n\n" * 300 for number in range(60)})
    (tmp_path / "script.py").write_text(SCRIPT_WITH_NO_GUARD)
    command = [sys.executable, tmp_path / "script.py", kb.name, kbsearch_url, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while not psutil.Process(process.pid).children():
            assert process.poll() is None, "No worker was started."
            time.sleep(0.001)
        yield process


def test_a_script_needs_no_main_guard(script):
    assert script.communicate() == ("started\n60 0\n", "")


@pytest.mark.parametrize("seconds_after_their_start", [0, 0.5])
def test_workers_end_silently_with_a_killed_run(script, seconds_after_their_start):
    time.sleep(seconds_after_their_start)
    children = psutil.Process(script.pid).children()
    script.send_signal(signal.SIGKILL)
    assert script.communicate(timeout=60) == ("started\n", "")
    with suppress(psutil.NoSuchProcess):
        while any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children):
            time.sleep(0.02)  # The test's time limit fails it if one stays.
