"""Clusters that are set up otherwise than the test engine. A proxy gives the refusals that it cannot."""

import json
import re
from pathlib import Path

import pytest
import urllib3

from kbsearch import AccessError, ConflictError, Document, EngineError, KnowledgeBase
from kbsearch.engine.driver import run
from kbsearch.engine.identity import identify
from kbsearch.engine.transports import transport_for
from nodes import cluster_of
from tests.embedders import TopicEmbedder
from tests.proxy import Proxy, error

PAGE = [Document(id="a", text="receive a webhook")]
FORBIDDEN = error(403, "security_exception", "action [cluster:monitor/main] is unauthorized for API key")


@pytest.mark.parametrize("as_elasticsearch", [False, True])
def test_the_engine_is_known_with_a_key_for_one_index(kbsearch_url, kbsearch_name, on_elasticsearch, as_elasticsearch):
    with Proxy(kbsearch_url, as_elasticsearch=as_elasticsearch) as proxy:
        proxy.intercept = lambda call: not call.path.startswith(f"/{kbsearch_name}") and FORBIDDEN
        found = run(identify(kbsearch_name), transport_for(proxy.url))
    assert found.is_elasticsearch == (as_elasticsearch or on_elasticsearch)


def test_the_manual_grants_what_opensearch_checks_on_the_whole_cluster(proxied_kb, proxy):
    checked = {"_msearch", "_mget", "_mtermvectors", "_bulk", "_aliases", "_reindex"}
    granted = {"cluster_composite_ops_ro": {"_msearch", "_mget", "_mtermvectors"}, "cluster_composite_ops": checked}
    manual = (Path(__file__).parent.parent / "docs/clusters.md").read_text()
    ((reader, writer),) = re.findall(r"as cluster permissions \| `(\w+)` \| `(\w+)`", manual)
    for group, work in (
        (writer, lambda kb: (kb.ingest(PAGE), kb.rebuild())),
        (reader, lambda kb: kb.search("recieve")),
    ):
        proxy.calls.clear()
        work(proxied_kb)
        assert {api for api in checked for call in proxy.calls if api in call.path} <= granted[group]


def test_stop_words_are_the_engines_with_rights_on_one_index(proxied_kb, proxy):
    proxy.intercept = lambda call: not call.path.startswith(f"/{proxied_kb.name}") and FORBIDDEN
    proxied_kb.create(language="german")
    proxied_kb.ingest([Document(id="time", text="Die Zeit der Server"), Document(id="other", text="Der Server")])
    assert [hit.doc_id for hit in proxied_kb.search("die Zeit der Server").hits] == ["time"]


def test_vectors_work_where_source_excludes_is_forbidden(proxied_kb, proxy):
    refusal = error(
        400, "mapper_parsing_exception", "Failed to parse mapping: Parameter [excludes] is not allowed in source"
    )
    proxy.intercept = lambda call: call.method == "PUT" and b'"excludes"' in call.body and refusal
    proxied_kb.create(embedder=TopicEmbedder())
    proxied_kb.ingest([Document(id="limits", text="rate limit"), Document(id="bills", text="invoice")])
    proxied_kb.rebuild()
    assert proxied_kb.search("throttled").hits[0].doc_id == "limits"


def test_typos_are_corrected_where_suggesters_are_refused(proxied_kb, proxy):
    _, refusal = error(400, "security_exception", "Suggest isn't supported if document level security is enabled")

    def refuse_suggesters(call):
        if b'"suggest"' not in call.body:
            return None
        answers = zip(call.body.splitlines()[1::2], json.loads(proxy.forward(call)[1])["responses"], strict=True)
        return 200, {"responses": [refusal if b'"suggest"' in body else answer for body, answer in answers]}

    proxied_kb.ingest(PAGE)
    proxy.intercept = refuse_suggesters
    results = proxied_kb.search("recieve webhuk zzyzx")
    assert results.corrections == {"recieve": "receive", "webhuk": "webhook"}
    assert results.missing_terms == ["zzyzx"]


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (403, {"message": "The security token included in the request is expired"}, "Renew the credentials"),
        (403, {"message": "The request signature does not match.\n\nx-amz-security-token:hunter2"}, "Renew"),
        (403, {"Message": "User: reader is not authorized to perform: es:ESHttpGet"}, "es:ESHttpGet.*Grant"),
    ],
)
def test_what_aws_says_is_passed_on(proxied_kb, proxy, status, body, advice):
    proxy.intercept = lambda call: (status, body)
    with pytest.raises(AccessError, match=advice) as refused:
        proxied_kb.info()
    assert "hunter2" not in str(refused.value)


def test_a_name_that_is_kept_for_data_streams_says_so(kb, engine):
    engine("PUT", f"/_index_template/{kb.name}", {"index_patterns": [f"{kb.name}-*-*"], "data_stream": {}})
    try:
        with pytest.raises(ConflictError, match="Choose a name"):
            kb.create()
    finally:
        engine("DELETE", f"/_index_template/{kb.name}")


@pytest.fixture(scope="module")
def two_nodes():
    with cluster_of(2, **{"cluster.indices.replication.strategy": "SEGMENT"}) as (_, urls):
        yield urls


@pytest.mark.slow
def test_nothing_is_left_behind_under_segment_replication(two_nodes):
    kb = KnowledgeBase("docs", two_nodes[0])
    kb.create()
    assert urllib3.request("GET", f"{two_nodes[0]}/_cluster/health?wait_for_status=green").status == 200
    for number in range(50):
        kb.ingest([Document(id=str(number), text=f"# A\nword{number}\n# B\nx")])
        assert kb.search(f"word{number}").total == 1
        assert kb.remove([str(number)]) == 1
        assert kb.search(f"word{number}").total == 0
    assert kb.info().chunks == 0
    for number in range(6):
        kb.ingest([Document(id=str(number), text="amber")])
        assert kb.rebuild().documents == number + 1


@pytest.mark.slow
def test_a_ban_on_expensive_queries_is_named(two_nodes):
    kb = KnowledgeBase("strict", two_nodes[0])
    kb.ingest(PAGE)
    ban = {"persistent": {"search.allow_expensive_queries": False}}
    assert urllib3.request("PUT", f"{two_nodes[0]}/_cluster/settings", json=ban).status == 200
    assert kb.search("webhoo").corrections == {"webhoo": "webhook"}
    assert kb.search("recieve", filters={"$source": "default"}).total == 1
    for filters in ({"$path": "guides"}, {"year": {"gt": 1}}):
        with pytest.raises(EngineError, match=r"search\.allow_expensive_queries to false"):
            kb.search("receive", filters=filters)
    with pytest.raises(EngineError, match=r"search\.allow_expensive_queries to false"):
        kb.suggest("rece")
