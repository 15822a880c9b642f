"""The local engine, started for real in a folder of its own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from kbsearch import Document, KbsearchError, KnowledgeBase, local
from kbsearch.local import account, software

pytestmark = pytest.mark.slow


@pytest.fixture
def folder():
    """Not pytest's tmp_path, which the engine's user cannot enter when tests run as root."""
    parent = Path(tempfile.mkdtemp())
    parent.chmod(0o711)
    yield parent / "with space"
    local.stop(parent / "with space")
    shutil.rmtree(parent)


def test_two_starts_a_taken_port_a_crash_and_a_stop(folder):
    start = [
        sys.executable,
        "-c",
        "import sys, pathlib, kbsearch.local as l; print(l.start(pathlib.Path(sys.argv[1])).pid)",
    ]
    with ExitStack() as cleanup:
        for port in range(9250, 9256):
            with suppress(OSError):
                cleanup.enter_context(socket.create_server(("127.0.0.1", port)))
        racers = [subprocess.Popen([*start, folder], stdout=subprocess.PIPE, umask=0o077) for _ in range(2)]
        pids = {int(racer.communicate()[0]) for racer in racers}
    engine = local.status(folder)
    assert pids == {engine.pid}
    assert int(engine.url.rpartition(":")[2]) > 9255
    process = psutil.Process(engine.pid)
    assert process.uids().effective != 0
    assert {c.laddr.ip.removeprefix("::ffff:") for c in process.net_connections() if c.status == "LISTEN"} == {
        "127.0.0.1"
    }
    KnowledgeBase("docs", engine.url).ingest([Document(id="a", text="amber")])

    process.kill()
    while local.status(folder):
        pass
    # A process that only looks like ours, as one with a reused pid might.
    with subprocess.Popen(
        [sys.executable, "-c", "input()", *map(str, folder.iterdir())], stdin=subprocess.PIPE
    ) as other:
        assert not local.stop(folder)
        assert KnowledgeBase("docs", local.start(folder).url).search("amber").total == 1
        assert local.stop(folder)
        assert (local.status(folder), other.poll()) == (None, None)
        other.communicate(b"\n")


def test_an_interrupted_install_is_done_again(folder, monkeypatch):
    monkeypatch.setenv("KBSEARCH_HOME", str(folder))
    fetch = software._fetch

    async def fetch_then_fail(version, prefix, *arguments):
        await fetch(version, prefix, *arguments)
        software.Software(prefix).java.unlink()
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(software, "_fetch", fetch_then_fail)
        with pytest.raises(KbsearchError, match=r"No space left.*run the command again"):
            local.start()
    command = [sys.executable, "-m", "kbsearch", "list"]
    done = subprocess.run(command, env=os.environ | {"CI": ""}, capture_output=True, text=True, check=True)
    assert all(words in done.stderr for words in ("Installing OpenSearch", "Using the local engine"))
    assert local.status().folder == folder


@pytest.mark.skipif(not account.is_root(), reason="only root's engine runs as another user")
def test_a_folder_that_the_engine_cannot_enter_is_named(tmp_path):
    tmp_path.chmod(0o700)
    with pytest.raises(KbsearchError, match="cannot reach"):
        local.start(tmp_path)
