import json
import os
import random
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import urllib3
from hypothesis import settings

from kbsearch import Document
from kbsearch.cli import main
from kbsearch.engine import calls
from tests.clients import CLIENTS, client_for, is_elasticsearch, knowledge_base_on
from tests.proxy import Proxy

pytest_plugins = ["pytester", "tests.browser"]
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--client", choices=CLIENTS, default="url", help="how the `kb` fixture reaches the engine")


def pytest_collection_modifyitems(items):
    for item in items:
        if "open_kb" in item.fixturenames:
            item.add_marker("client")


@pytest.fixture(autouse=True)
def _no_cluster_from_the_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("KBSEARCH_") and not name.startswith(("KBSEARCH_TEST_", "KBSEARCH_HOME")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def on_elasticsearch(kbsearch_url):
    return is_elasticsearch(kbsearch_url)


@pytest.fixture
def open_kb(kbsearch_url, kbsearch_name, on_elasticsearch, pytestconfig):
    """Opens the test's knowledge base, or a sibling of it, through the client chosen for this run."""
    with ExitStack() as cleanup:

        def open_(suffix="", *, url=kbsearch_url, kind=None):
            kind = kind or pytestconfig.getoption("client")
            client = cleanup.enter_context(client_for(kind, url, pose=url != kbsearch_url or not on_elasticsearch))
            return knowledge_base_on(kind, kbsearch_name + suffix, client)

        yield open_


@pytest.fixture
def kb(open_kb, engine):
    """Not created yet. Indices whose names start with its name are deleted afterwards."""
    kb = open_kb()
    yield kb
    for index in engine("GET", f"/{kb.name}*/_alias"):
        engine("DELETE", f"/{index}")


@pytest.fixture(scope="session")
def engine(kbsearch_url):
    """Talks to the engine with no kbsearch in between."""
    pool = urllib3.PoolManager()

    def send(method, path, body=None):
        data = None if body is None else json.dumps(body)
        response = pool.request(method, kbsearch_url + path, body=data, headers={"content-type": "application/json"})
        assert response.status < 300, response.data
        return json.loads(response.data)

    return send


@pytest.fixture
def records(engine):
    """Everything that an index holds."""

    def read(name):
        engine("POST", f"/{name}/_refresh")
        return {hit["_id"]: hit["_source"] for hit in engine("GET", f"/{name}/_search?size=10000")["hits"]["hits"]}

    return read


@pytest.fixture
def store(kb, request):
    """Indexes texts under the ids "0", "1" and so on. They are shuffled, so no order passes by luck."""

    def ingest(*texts):
        documents = [t if isinstance(t, Document) else Document(id=str(at), text=t) for at, t in enumerate(texts)]
        random.Random(request.node.name).shuffle(documents)
        assert not kb.ingest(documents).failed

    return ingest


@pytest.fixture
def proxy(kbsearch_url, monkeypatch):
    monkeypatch.setattr(calls, "_BACKOFF_SECONDS", (0.01, 0.01, 0.01))
    with Proxy(kbsearch_url) as proxy:
        yield proxy


@pytest.fixture
def proxied_kb(open_kb, proxy, kb):
    return open_kb(url=proxy.url)


@pytest.fixture
def write(tmp_path):
    """Writes files under a folder of tmp_path, and returns the folder."""

    def write_files(files, folder="docs"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / folder

    return write_files


@pytest.fixture
def run_cli(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return SimpleNamespace(code=ended.value.code, **capsys.readouterr()._asdict())

    return run


@pytest.fixture
def cli(run_cli, kbsearch_url, monkeypatch):
    monkeypatch.setenv("KBSEARCH_URL", kbsearch_url)
    return run_cli
