"""The library as an editor, a type checker and an operator see it."""

import importlib.metadata
import inspect
import logging
import pydoc
import socket

import jedi
import pydantic
import pytest

import kbsearch
import write_async
from kbsearch import AsyncKnowledgeBase, Document, InputError, KnowledgeBase, UnavailableError
from kbsearch.models.base import Model
from tests.clients import CLIENTS, client_for, knowledge_base_on


@pytest.mark.parametrize("module", write_async.MODULES)
def test_the_async_classes_are_up_to_date(module):
    assert (write_async.PACKAGE / f"async_{module}").read_text() == write_async.async_twin(module)


@pytest.mark.parametrize("twin", [KnowledgeBase, AsyncKnowledgeBase])
def test_an_editor_and_help_show_every_method(twin):
    for name, method in inspect.getmembers(twin, inspect.isfunction):
        if not name.startswith("_"):
            code = f"import kbsearch\nkbsearch.{twin.__name__}('a', 'b').{name}("
            (shown,) = jedi.Script(code, environment=jedi.InterpreterEnvironment()).get_signatures()
            named = {name for name in inspect.signature(method).parameters if name not in ("self", "options")}
            assert named <= {parameter.name for parameter in shown.params}
            assert shown.docstring(raw=True)
    assert "Generator" not in pydoc.render_doc(twin)


def test_every_field_is_described():
    for name in kbsearch.__all__:
        getattr(kbsearch, name)
    models = Model.__subclasses__() + kbsearch.Section.__subclasses__()
    assert len(models) > 15
    assert [(m, name) for m in models for name, field in m.model_fields.items() if not field.description] == []


def test_the_version(run_cli):
    assert kbsearch.__version__ == importlib.metadata.version("kbsearch")
    assert run_cli("--version").out == f"kbsearch {kbsearch.__version__}\n"


@pytest.mark.parametrize("version", [True, "3", 1.5, 2**63])
def test_a_version_is_an_integer_or_a_time(version):
    with pytest.raises(pydantic.ValidationError):
        Document(id=1, text="", version=version)


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_silent_server_ends_in_a_timeout(kind):
    silent = socket.create_server(("127.0.0.1", 0))
    with silent, client_for(kind, f"http://127.0.0.1:{silent.getsockname()[1]}") as client:
        kb = knowledge_base_on(kind, "docs", client, timeout=0.2)
        with pytest.raises(UnavailableError, match=r"did not answer in 0\.2 s"):
            kb.save(Document(id=1, text="x"))
    with pytest.raises(InputError, match="timeout"):
        KnowledgeBase("docs", "http://127.0.0.1:9", timeout=0)


def test_each_request_is_one_debug_line_with_no_secret(kb, proxy, caplog):
    logged_in = KnowledgeBase(kb.name, proxy.url.replace("//", "//user:hunter2@"))
    with caplog.at_level(logging.DEBUG, "kbsearch"):
        logged_in.ingest(iter([Document(id="hunter2", text="hunter2")]))
        assert logged_in.search("hunter2").took_ms > 0
    lines = [record.getMessage() for record in caplog.records if record.name.startswith("kbsearch")]
    assert len(lines) == len(proxy.calls)
    assert lines[-1].startswith(f"POST /{kb.name}/_msearch: 200 in ")
    assert "hunter2" not in "".join(lines)
