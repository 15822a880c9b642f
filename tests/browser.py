"""Fixtures for tests in real Chromium."""

import shutil
import socket
import subprocess
import tarfile
import threading
import uuid
from contextlib import contextmanager

import pytest
import uvicorn

from kbsearch import Chunk, Document, KnowledgeBase

HOSTILE = '<img src=x onerror="document.title=`owned`"><script>document.title="owned"</script>'
LONG = "\n\n".join(f"## Step {at}\n{'Filler words. ' * 30}" for at in range(12))


def documents(site):
    def page(name, text, **metadata):
        return Document(id=name, text=text, url=f"{site}/{name}/", metadata={"version": "2"} | metadata)

    return [
        page("webhooks", "# Webhooks\n😀 Receive events.\n## Webhook retries\nA webhook is sent again.", team="api"),
        page("limits", "# Limits\nWe receive up to the rate limit.", team="api"),
        page("billing", "# Billing\nYou receive an invoice.", team="finance"),
        page("old", "# Old webhooks\nReceive faxes.", team="legacy", version="1"),
        page("café", "# الدليل\nمرحبا receive بالعالم", team="web"),
        Document(id="notes.md", url="notes.md", text=f"# Notes\n{LONG}\n## Zebra\n```\nstripes\n```\n\nA|B\n-|-\nc|d"),
        Chunk(
            doc_id="evil", title=HOSTILE, text=f"hostile {HOSTILE}", url="javascript:alert(1)", metadata={"team": "<b>"}
        ),
        *(page(f"many{at}", f"# Many {at}\nPlenty.") for at in range(25)),
    ]


@pytest.fixture(scope="module")
def manual(kbsearch_url, request):
    """A knowledge base that the module's tests only read. Its links lead to the module's `site`."""
    kb = KnowledgeBase(f"test-{uuid.uuid4().hex}", kbsearch_url)
    kb.create()
    try:
        assert not kb.ingest(documents(request.getfixturevalue("site").url), source="docs", prune=True).failed
        yield kb
    finally:
        kb.drop()


@contextmanager
def running(app):
    """Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=program, args=["--disable-quic"]))
        browser.close()


@pytest.fixture
def open_tab(chromium):
    """Each tab fails its test if a script throws, or breaks the page's Content-Security-Policy."""
    contexts, faults = [], []

    def open_(url, **device):
        contexts.append(context := chromium.new_context(**device))
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        tab.searches = []
        tab.on("request", lambda request: "/api/" in request.url and tab.searches.append(request.url))
        tab.goto(url)
        return tab

    yield open_
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def violations(tmp_path_factory):
    """What axe-core finds in a tab."""
    if not shutil.which("npm"):
        pytest.skip("needs npm, to fetch axe-core")
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run(["npm", "pack", "--silent", "axe-core@4"], cwd=folder, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        axe = package.extractfile("package/axe.min.js").read().decode()

    def check(tab, within="html"):
        tab.evaluate(axe)
        found = tab.evaluate("within => axe.run(within)", within)
        assert found["passes"]
        return [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]]

    return check
