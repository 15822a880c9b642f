"""The fixtures. Nothing is imported or started until a test asks for one."""

import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import kbsearch
from kbsearch.errors import KbsearchError, NotFoundError, needs_extra

if TYPE_CHECKING:
    from kbsearch import KnowledgeBase

_CHOICES = {
    "url": "a cluster to test against",
    "image": "an Elasticsearch or OpenSearch image to start",
    "local": "the version of a throwaway local OpenSearch to start",
}
# Where the first process to need an engine describes it, for xdist's other workers and its controller.
_RECORD = pytest.StashKey[Path]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kbsearch")
    for name, meaning in _CHOICES.items():
        group.addoption(f"--kbsearch-{name}", help=f"{meaning} (or KBSEARCH_TEST_{name.upper()})")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "kbsearch(**settings): create the test's knowledge_base with these settings")
    own = Path(tempfile.gettempdir(), f"kbsearch-test-{uuid.uuid4().hex}.json")
    config.stash[_RECORD] = Path(getattr(config, "workerinput", {}).get("kbsearch_record", own))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["kbsearch_record"] = str(node.config.stash[_RECORD])


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if described := _read_record(config).get("description"):
        terminalreporter.write_line(f"kbsearch: tested on {described}")


def pytest_unconfigure(config: pytest.Config) -> None:
    if _RECORD in config.stash and not hasattr(config, "workerinput") and (record := _read_record(config)):
        from kbsearch.testing.engines import stop_engine

        stop_engine(record)
        config.stash[_RECORD].unlink()
        Path(f"{config.stash[_RECORD]}.lock").unlink(missing_ok=True)


def _read_record(config: pytest.Config) -> dict[str, str]:
    path = config.stash[_RECORD]
    return dict(json.loads(path.read_text())) if path.exists() else {}


@pytest.fixture(scope="session")
def kbsearch_url(pytestconfig: pytest.Config) -> str:
    """The URL of the run's engine. KBSEARCH_URL is never used, as it may be production."""
    chosen = {name: pytestconfig.getoption(f"kbsearch_{name}") for name in _CHOICES}
    if not any(chosen.values()):
        chosen = {name: os.environ.get(f"KBSEARCH_TEST_{name.upper()}") for name in _CHOICES}
    with needs_extra("testing", "The kbsearch fixtures"):
        from filelock import FileLock

        from kbsearch.testing.engines import start_engine
    path = pytestconfig.stash[_RECORD]
    with FileLock(f"{path}.lock"):
        if not path.exists():
            try:
                record = start_engine(**chosen)
            except KbsearchError as error:  # Recorded, so that no other worker waits to fail the same way.
                record = {"error": str(error)}
            path.write_text(json.dumps(record))
    record = _read_record(pytestconfig)
    if "error" in record:
        pytest.fail(record["error"], pytrace=False)
    return str(chosen["url"] or record["url"])


@pytest.fixture
def kbsearch_name(kbsearch_url: str) -> Iterator[str]:
    """An unused name. Whatever the test creates under it is dropped afterwards."""
    name = f"test-{uuid.uuid4().hex[:16]}"
    yield name
    with suppress(NotFoundError):
        kbsearch.KnowledgeBase(name, kbsearch_url).drop()


@pytest.fixture
def knowledge_base(kbsearch_name: str, kbsearch_url: str, request: pytest.FixtureRequest) -> "KnowledgeBase":
    """A new, empty knowledge base."""
    marker = request.node.get_closest_marker("kbsearch")
    kb = kbsearch.KnowledgeBase(kbsearch_name, kbsearch_url)
    kb.create(**(marker.kwargs if marker else {}))
    return kb
