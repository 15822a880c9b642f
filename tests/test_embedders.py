"""Embedding services and ONNX models, as they really come."""

import json
import shutil
import ssl
import time
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import trustme

from kbsearch import AccessError, InputError, OpenAIEmbedder, UnavailableError
from kbsearch.embedding.model_files import DEFAULT_MODEL, ModelFiles
from kbsearch.embedding.onnx import OnnxEmbedder
from tests.proxy import Proxy

ONE_VECTOR = (200, {"data": [{"index": 0, "embedding": [1.0]}]})


@pytest.fixture
def service():
    with Proxy("http://127.0.0.1:9") as service:
        service.intercept = lambda call: ONE_VECTOR
        yield service


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (taken := []).append)
    return taken


def test_the_first_index_may_be_left_out(service):
    service.intercept = lambda call: (200, {"data": [{"index": 1, "embedding": [2.0]}, {"embedding": [1.0]}]})
    assert OpenAIEmbedder("small", url=service.url)(["a", "b"]) == [[1.0], [2.0]]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after-ms": "2500", "retry-after": "3"}, 2.5), ({"Retry-After": "1.5"}, 1.5), ({"Retry-After": "?"}, 0.5)],
)
def test_a_busy_service_is_waited_for_as_long_as_it_asks(service, pauses, headers, seconds):
    service.intercept = lambda call: ONE_VECTOR if pauses else (429, {}, headers)
    assert OpenAIEmbedder("small", url=service.url)(["a"]) == [[1.0]]
    assert pauses == [seconds]


def test_a_limit_by_the_minute_is_outlasted_and_one_by_the_day_is_not(service, pauses):
    service.intercept = lambda call: ONE_VECTOR if sum(pauses) > 60 else (429, {})
    assert OpenAIEmbedder("small", url=service.url)(["a"]) == [[1.0]]
    service.intercept = lambda call: (429, {}, {"Retry-After": "86400"})
    with pytest.raises(UnavailableError, match="quota"):
        OpenAIEmbedder("small", url=service.url)(["a"])
    assert 86400 not in pauses


def test_a_bad_certificate_is_named():
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with Proxy("http://127.0.0.1:9", tls=context) as service, pytest.raises(AccessError, match="certificate"):
        OpenAIEmbedder("small", url=service.url)(["a"])


def test_the_environments_proxy_is_used(service, monkeypatch, pauses):
    for name in ("no_proxy", "NO_PROXY", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", service.url.replace("//", "//me:secret@"))
    service.intercept = lambda call: (502, b"")
    with pytest.raises(UnavailableError, match="proxy"):
        OpenAIEmbedder("small", url="https://127.0.0.1:9/v1", api_key="key")(["a"])
    tunnel = service.calls[0]
    assert (tunnel.method, tunnel.path) == ("CONNECT", "127.0.0.1:9")
    assert tunnel.headers["proxy-authorization"] == "Basic bWU6c2VjcmV0"
    assert "authorization" not in tunnel.headers


@pytest.fixture
def model_with(write):
    """The built-in model in a folder, with these further files."""

    def load(files):
        folder = write({name: json.dumps(content) for name, content in files.items()}, "model")
        for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
            shutil.copy(ModelFiles(DEFAULT_MODEL).find(name), folder / Path(name).name)
        return OnnxEmbedder(folder)

    return load


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda states: states[0]),
        ({"pooling_mode_cls_token": True}, lambda states: states[0]),
        ({"pooling_mode": "lasttoken"}, lambda states: states[-1]),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, lambda states: states[-1]),
        ({"pooling_mode": ["max", "mean"]}, lambda states: np.concatenate([states.max(0), states.mean(0)])),
    ],
)
def test_a_models_pooling_is_honoured(model_with, config, pool):
    model = model_with({"1_Pooling/config.json": config})
    ids = np.array([model._tokenizer.encode("rate limit").ids])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    assert model(["rate limit"])[0] == pytest.approx(pool(model._session.run(None, inputs)[0][0]), abs=1e-5)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"2_Dense/config.json": {"out_features": 8}}, "Dense"),
        ({"modules.json": [{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]}, "Dense"),
        ({"1_Pooling/config.json": {"pooling_mode": "attention"}}, "attention"),
    ],
)
def test_a_model_that_cannot_be_honoured_is_refused(model_with, files, cause):
    with pytest.raises(InputError, match=cause):
        model_with(files)


def test_tensors_beside_the_graph_are_fetched(monkeypatch):
    fetched = []

    def download(model, name, *, local_files_only, **_):
        if local_files_only or name not in ("onnx/model.onnx", "onnx/model.onnx_data"):
            raise FileNotFoundError(name)
        fetched.append(name)
        return f"/hub/{name}"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert ModelFiles("someone/large").weights() == Path("/hub/onnx/model.onnx")
    assert fetched == ["onnx/model.onnx", "onnx/model.onnx_data"]


@pytest.mark.parametrize(
    ("model", "prefix"),
    [("intfloat/e5-small-v2", "query: "), ("multilingual-e5-large", "query: "), ("text-embedding-3-small", "")],
)
def test_a_models_usual_prefix_is_known_by_its_name(model, prefix):
    assert OpenAIEmbedder(model, url="http://127.0.0.1:9").query_prefix == prefix
