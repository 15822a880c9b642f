"""Clients, URLs and logins."""

import asyncio
import base64
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import trustme
import urllib3
from cryptography import x509

import kbsearch
from kbsearch import AsyncKnowledgeBase, Cluster, Document, EngineError, InputError, KnowledgeBase, UnavailableError
from kbsearch.engine.http import HttpTransport
from tests.clients import CLIENTS, client_for, knowledge_base_on
from tests.proxy import Proxy, error

PAGE = [Document(id="a", text="receive")]
NOBODY_HOME = "http://127.0.0.1:9"


@pytest.mark.parametrize("kind", CLIENTS)
def test_every_client_ingests_and_searches(open_kb, kb, kind):
    kb = open_kb(kind=kind)
    assert kb.ingest(PAGE).added == 1
    assert [hit.doc_id for hit in kb.search("recieve").hits] == ["a"]
    kb.drop()
    with pytest.raises(kbsearch.NotFoundError):
        kb.info()


@pytest.mark.parametrize("kind", CLIENTS)
def test_every_client_raises_our_errors(open_kb, proxy, kind):
    proxy.intercept = lambda call: error(401)
    with pytest.raises(kbsearch.AccessError):
        open_kb(url=proxy.url, kind=kind).info()
    with client_for(kind, NOBODY_HOME) as client, pytest.raises(UnavailableError, match="Cannot reach"):
        knowledge_base_on(kind, "docs", client).info()


def test_the_wrong_kind_of_client_is_named(proxy):
    with client_for("async-opensearch", NOBODY_HOME) as client, pytest.raises(InputError, match="AsyncKnowledgeBase"):
        KnowledgeBase("docs", client)
    with pytest.raises(InputError, match="NoneType"):
        KnowledgeBase("docs", None)
    proxy.intercept = lambda call: (200, {})
    with client_for("elasticsearch", proxy.url) as client, pytest.raises(EngineError, match="not Elasticsearch"):
        KnowledgeBase("docs", client).info()


def test_client_9_works_with_server_8(kbsearch_url, kbsearch_name):
    refusal = error(400, "media_type_header_exception")
    with Proxy(kbsearch_url, as_elasticsearch=True) as proxy, client_for("elasticsearch", proxy.url) as client:
        proxy.intercept = lambda call: "compatible-with=9" in call.headers["accept"] and refusal
        assert KnowledgeBase(kbsearch_name, client).ingest(PAGE).added == 1


def test_one_instance_serves_many_threads(kb):
    kb.create(synonyms=["get, receive"])

    def work(n):
        kb.ingest([Document(id=str(n), text=f"receive word{n}")], source=f"source{n % 3}")
        return [hit.doc_id for hit in kb.search(f"get word{n}").hits]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(16))) == [[str(n)] for n in range(16)]


def test_async_keeps_blocking_work_off_the_loop(kbsearch_url, kbsearch_name):
    threads = set()

    def blocking_rows():
        for n in range(2500):
            threads.add(threading.current_thread())
            yield Document(id=str(n), text="x")

    async def async_rows():
        await asyncio.sleep(0)
        yield PAGE[0]

    async def main():
        kb = AsyncKnowledgeBase(kbsearch_name, kbsearch_url)
        reports = await asyncio.gather(kb.ingest(blocking_rows(), source="a"), kb.ingest(async_rows(), source="b"))
        return [report.added for report in reports]

    assert asyncio.run(main()) == [2500, 1]
    assert len(threads) == 1
    assert threading.current_thread() not in threads


def test_a_cancelled_ingest_releases_its_lock(kbsearch_url, kbsearch_name, engine):
    async def main():
        started = asyncio.Event()

        async def rows():
            yield PAGE[0]
            started.set()
            await asyncio.Event().wait()

        task = asyncio.create_task(AsyncKnowledgeBase(kbsearch_name, kbsearch_url).ingest(rows()))
        await started.wait()
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert engine("GET", f"/{kbsearch_name}-kb-state/_doc/locks")["_source"] == {}


def first_call(proxy, cluster):
    proxy.intercept = lambda call: (200, {})
    kbsearch.list_knowledge_bases(cluster)
    return proxy.calls[0]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("userinfo", "environment", "header"),
    [
        ("me:p%40ss%2Cé@", {}, f"Basic {encoded('me:p@ss,é')}"),
        ("me@", {"KBSEARCH_PASSWORD": "secret"}, f"Basic {encoded('me:secret')}"),
        ("", {"KBSEARCH_API_KEY": "c2VjcmV0\n"}, "ApiKey c2VjcmV0"),
        ("", {"KBSEARCH_API_KEY": "id:secret"}, f"ApiKey {encoded('id:secret')}"),
    ],
)
def test_logins(proxy, monkeypatch, userinfo, environment, header):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    cluster = Cluster.from_env(proxy.url.replace("//", f"//{userinfo}"))
    assert first_call(proxy, cluster).headers["authorization"] == header
    assert repr(cluster) == repr(Cluster())


def test_a_bare_url_takes_no_secrets_from_the_environment(proxy, monkeypatch):
    monkeypatch.setenv("KBSEARCH_API_KEY", "secret")
    assert "authorization" not in first_call(proxy, proxy.url).headers


def test_aws_signature_covers_the_request_as_sent(proxy, monkeypatch):
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    monkeypatch.delenv("AWS_SESSION_TOKEN", raising=False)
    call = first_call(proxy, Cluster(proxy.url, aws_region="eu-west-1"))
    assert "/eu-west-1/es/aws4_request" in call.headers["authorization"]
    signed = {name: value for name, value in call.headers.items() if name.startswith("x-amz-") or name == "host"}
    received = AWSRequest(call.method, proxy.url + call.path, headers=signed)
    received.context["timestamp"] = signed["x-amz-date"]
    signer = SigV4Auth(Credentials("id", "secret"), "es", "eu-west-1")
    expected = signer.signature(signer.string_to_sign(received, signer.canonical_request(received)), received)
    assert call.headers["authorization"].endswith(f"Signature={expected}")


def test_cloud_id_names_the_host():
    cloud_id = f"mine:{encoded('eu-west-1.aws.found.io:9243$abc$kibana')}"
    assert [host.origin for host in HttpTransport(Cluster(cloud_id=cloud_id))._hosts] == [
        "https://abc.eu-west-1.aws.found.io:9243"
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"cloud_id": "x"},
        {"username": "me"},
        {"username": "me", "password": "a", "api_key": "b"},
        {"ca_file": "no/such.pem"},
    ],
)
def test_bad_connection_options(options):
    with pytest.raises(InputError):
        KnowledgeBase("docs", Cluster(NOBODY_HOME, **options))


def test_several_hosts_and_a_path_prefix(proxy):
    assert first_call(proxy, f"{NOBODY_HOME}/es, {proxy.url}/es/").path.startswith("/es/*/_mapping")


def test_certificates_are_verified(kbsearch_url, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Proxy(kbsearch_url, tls=context) as proxy:
        with pytest.raises(EngineError, match="KBSEARCH_CA_FILE"):
            first_call(proxy, proxy.url)
        assert first_call(proxy, Cluster(proxy.url, ca_file=str(tmp_path / "ca.pem")))


def test_a_named_ca_need_not_pass_the_strict_checks(kbsearch_url, tmp_path, monkeypatch):
    """As Elasticsearch made them until 2025, with no key usage, under the defaults of Python 3.13."""
    add_extension = x509.CertificateBuilder.add_extension
    monkeypatch.setattr(
        x509.CertificateBuilder,
        "add_extension",
        lambda self, kind, critical: self if isinstance(kind, x509.KeyUsage) else add_extension(self, kind, critical),
    )
    python_3_13 = SimpleNamespace(**vars(sys) | {"version_info": (3, 13)})
    monkeypatch.setattr(urllib3.util.ssl_, "sys", python_3_13)
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    with Proxy(kbsearch_url, tls=context) as proxy:
        assert first_call(proxy, Cluster(proxy.url, ca_file=str(tmp_path / "ca.pem")))
        with pytest.raises(EngineError, match=r"other\.pem' is the CA that signed"):
            first_call(proxy, Cluster(proxy.url, ca_file=str(tmp_path / "other.pem")))
        with pytest.raises(EngineError, match="mismatch"):
            first_call(proxy, Cluster(proxy.url.replace("127.0.0.1", "localhost"), ca_file=str(tmp_path / "ca.pem")))


def test_rights_on_its_own_indices_are_enough(proxied_kb, proxy):
    kb, forbidden = proxied_kb, error(403, "security_exception")
    proxy.intercept = lambda call: not call.path.startswith((f"/{kb.name}", "/_aliases")) and forbidden
    kb.create(language="french")
    kb.ingest(PAGE)
    kb.rebuild()
    assert kb.search("les receive").total == 1
    kb.drop()


def test_the_library_is_quiet_and_imports_no_client(kbsearch_url, kbsearch_name):
    script = """
import sys, kbsearch
kb = kbsearch.KnowledgeBase(*sys.argv[1:])
kb.create(), kb.search("x")
assert not {"elasticsearch", "opensearchpy", "pyromark", "bs4", "typer", "rich"} & set(sys.modules)
kb.ingest([kbsearch.Document(id="a", text="x")])
"""
    done = subprocess.run([sys.executable, "-c", script, kbsearch_name, kbsearch_url], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
