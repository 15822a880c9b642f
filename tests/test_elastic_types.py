"""Every kind of request body, checked against the types that Elastic generates from its specification."""

import inspect
import json
import re

import pytest

import elasticsearch
from kbsearch import Document, build_query, index_template
from kbsearch.engine import knn

dsl = pytest.importorskip("elasticsearch.dsl", reason="older clients ship no types")
types = pytest.importorskip("elasticsearch.dsl.types")
CLIENT = elasticsearch.Elasticsearch("http://127.0.0.1:9")

ENDPOINTS = {
    r"POST /\S+/_search": CLIENT.search,
    r"POST /\S+/_msearch": CLIENT.msearch,
    r"POST /\S+/_bulk": CLIENT.bulk,
    r"POST /\S+/_refresh": CLIENT.indices.refresh,
    r"POST /_aliases": CLIENT.indices.update_aliases,
    r"POST /\S+/_analyze": CLIENT.indices.analyze,
    r"PUT /\S+/_mapping": CLIENT.indices.put_mapping,
    r"PUT /\S+/_doc/\w+": CLIENT.index,
    r"POST /\S+/_mget": CLIENT.mget,
    r"PUT /\S+/_alias/\S+": CLIENT.indices.put_alias,
    r"PUT /\S+/_block/write": CLIENT.indices.add_block,
    r"PUT /[^/]+": CLIENT.indices.create,
}
TYPE_OF_FIELD_QUERY = {"term": types.TermQuery, "match_bool_prefix": types.MatchBoolPrefixQuery}


def check_keys(keys, accepted_by):
    accepted = {name.strip("_") for name in inspect.signature(accepted_by).parameters}
    assert {key.strip("_") for key in keys} <= accepted


def listed(value):
    return value if isinstance(value, list) else [value]


def check_query(query):
    ((kind, body),) = query.items()
    known = dsl.query.Query.get_dsl_class(kind)
    if "_field" in inspect.signature(known).parameters:
        (options,) = body.values()
        if kind in TYPE_OF_FIELD_QUERY and isinstance(options, dict):
            check_keys(options, TYPE_OF_FIELD_QUERY[kind])
        return
    check_keys(body, known)
    for name, definition in known._param_defs.items():
        if definition["type"] == "query":
            for inner in listed(body.get(name, [])):
                check_query(inner)


def check_aggregations(aggregations):
    for aggregation in aggregations.values():
        (kind,) = aggregation.keys() - {"aggs"}
        if kind == "filter":
            check_query(aggregation[kind])
        else:
            check_keys(aggregation[kind], dsl.aggs.Agg.get_dsl_class(kind))
        check_aggregations(aggregation.get("aggs", {}))


def check_search(body):
    check_keys(body, CLIENT.search)
    check_query(body.get("query", {"match_all": {}}))
    check_aggregations(body.get("aggs", {}))
    check_keys(body.get("collapse", {}), types.FieldCollapse)
    for step in body.get("rescore", ()):
        check_query(step["query"]["rescore_query"])


def check_fields(fields):
    for field in fields.values():
        check_keys(field.keys() - {"type"}, dsl.field.Field.get_dsl_class(field["type"]))
        check_fields(field.get("fields", {}))


def check_call(call):
    path, _, parameters = call.path.partition("?")
    (endpoint,) = (method for pattern, method in ENDPOINTS.items() if re.fullmatch(pattern, f"{call.method} {path}"))
    check_keys(re.findall(r"(\w+)=", parameters), endpoint)
    if path.endswith("_msearch"):
        for line in call.body.splitlines()[1::2]:
            check_search(json.loads(line))
    elif path.endswith("_search"):
        check_search(json.loads(call.body))
    elif call.body and "_bulk" not in path and "_doc" not in path:
        check_keys(json.loads(call.body), endpoint)
    return endpoint.__qualname__


def test_the_checks_can_fail():
    with pytest.raises(AssertionError):
        check_search({"query": {"bool": {"must": [{"multi_match": {"query": "a", "fuzzyness": 1}}]}}})


def test_template_and_built_queries():
    check_keys(index_template(), CLIENT.indices.put_index_template)
    check_fields(index_template()["template"]["mappings"]["properties"])
    for fields in (None, ["a"]):
        check_query(build_query('recieve v2.1 --force "a b" real-time ec2', fields=fields))


def test_vectors():
    check_fields({"vector": knn.field_mapping(True, 3)})
    body = knn.search_body(True, [1, 0, 0], 5, [{"match_all": {}}])
    check_search(body)
    check_keys(body["knn"], dsl.query.Knn)


def test_every_flow(proxied_kb, proxy):
    kb = proxied_kb
    kb.create(language="french", sortable=["n"], weights=[{"number": "n"}, {"recency": "n"}], pins={"amber": [1]})
    kb.ingest(
        [Document(id=str(n), text="# A\nreceive v2.1\n# B\namber", metadata={"n": n}) for n in range(120)], source="a"
    )
    kb.search(
        'recieve v2.1 "b c" other', facets=["n"], filters={"n": {"gt": -1}, "$path": ""}, offset=110, explain=True
    )
    kb.search("receive amber")
    kb.search("amber recie", prefix=True, sections=2)
    kb.search("amber", explain=True)
    kb.search("amber", sort="-n")
    kb.browse(cursor=kb.browse().cursor, facets=["$path"])
    kb.update(1, metadata={"n": 5})
    kb.suggest("a")
    kb.get("1")
    kb.remove(["1"])
    kb.configure(synonyms=["car, auto"])
    kb.rebuild()
    checked = {check_call(call) for call in proxy.calls if call.method in ("POST", "PUT")}
    assert checked == {endpoint.__qualname__ for endpoint in ENDPOINTS.values()}
