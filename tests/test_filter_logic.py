"""Filters that combine conditions, against a plain Python evaluator."""

import json
import operator
import random

import pytest

from kbsearch import Document, InputError
from kbsearch.query.conditions import parse_conditions
from kbsearch.query.filters import MAX_NESTING, filter_clauses

KEYS = ["a", "ab", "a b", "owner"]
VALUES = [0, 1, 2.5, -3, "x", "y", "", True, False]


def values_of(metadata, key):
    held = metadata.get("owner") if key == "owner.name" else {"name": metadata.get(key)}
    value = held.get("name") if isinstance(held, dict) else None
    return [one for one in (value if isinstance(value, list) else [value]) if one is not None]


def holds(filters, metadata):
    def one(key, condition):
        if key == "$not":
            return not holds(condition, metadata)
        if key in ("$or", "$and"):
            return (any if key == "$or" else all)(holds(part, metadata) for part in condition)
        values = values_of(metadata, key)
        if isinstance(condition, list):
            return bool({*map(json.dumps, values)} & {*map(json.dumps, condition)})
        ((name, bound),) = condition.items()
        if name == "exists":
            return bool(values) == bound
        compare = getattr(operator, name.replace("te", "e"))
        return any(type(value) in (int, float) and compare(value, bound) for value in values)

    return all(one(*pair) for pair in filters.items())


def random_metadata(rng):
    metadata = {key: rng.choice([*VALUES, None, [], rng.sample(VALUES, 2)]) for key in rng.sample(KEYS, 3)}
    return metadata | ({"owner": {"name": rng.choice(VALUES)}} if rng.random() < 0.3 else {})


def random_filter(rng, depth):
    def pair():
        if depth and rng.random() < 0.6:
            parts = [random_filter(rng, depth - 1) for _ in range(rng.randint(1, 2))]
            return rng.choice([("$or", parts), ("$and", parts), ("$not", parts[0])])
        bound = {rng.choice(["gt", "gte", "lt", "lte"]): rng.randint(-3, 3)}
        conditions = [rng.sample(VALUES, rng.randrange(4)), {"exists": rng.random() < 0.5}, bound]
        return rng.choice([*KEYS, "owner.name"]), rng.choice(conditions)

    return dict(pair() for _ in range(rng.randint(1, 2)))


def test_random_filters_and_views_agree_with_python(kb, store):
    rng = random.Random(0)
    documents = {str(number): random_metadata(rng) for number in range(40)}
    store(*(Document(id=doc_id, text="amber", metadata=metadata) for doc_id, metadata in documents.items()))
    sizes = set()
    for _ in range(80):
        scope, own = random_filter(rng, 3), random_filter(rng, 2)
        allowed = {doc_id for doc_id, metadata in documents.items() if holds(scope, metadata)}
        assert {hit.doc_id for hit in kb.browse(filters=scope, size=50).hits} == allowed, scope
        found = kb.scoped(scope).search("amber", filters=parse_conditions([json.dumps(own)]), size=50)
        assert {hit.doc_id for hit in found.hits} == {key for key in allowed if holds(own, documents[key])}
        sizes.add(len(allowed))
    assert len(sizes) > 15


def nested(depth):
    filters = {"a": {"exists": False}}
    for level in range(depth):
        filters = {"$or": [filters, {"b": 1}], "c": {"exists": False}} if level % 2 else {"$not": filters, "$path": ""}
    return filters


def test_the_deepest_filter_runs_under_the_most_weights(kb, store):
    kb.create(sortable=["n"], weights=[{"number": "n"}] * 4 + [{"filter": nested(MAX_NESTING - 1), "factor": 2}])
    store("amber v2.1 light")
    view = kb.scoped(nested(MAX_NESTING))
    assert view.search("ambre v2.1 lig", prefix=True, filters=nested(MAX_NESTING), sections=2, explain=True).total == 1


@pytest.mark.parametrize(
    "filters",
    [
        nested(MAX_NESTING + 1),
        {"$or": {"a": 1}},
        {"$or": [{}]},
        {"$and": []},
        {"$not": {}},
        {"$not": [{"a": 1}]},
        {"a": {"exists": "yes"}},
        {"a": {"exists": True, "gt": 1}},
        {"$or": [{"a": 1, "b": 2}] * 51},
    ],
)
def test_a_doubtful_filter_is_refused(filters):
    with pytest.raises(InputError):
        filter_clauses(filters)


def test_on_the_command_line(kb, store, cli):
    store(*(Document(id=team or "none", text="amber", metadata={"team": team}) for team in ("x", "y", "z", None)))

    def listed(*conditions):
        arguments = [part for condition in conditions for part in ("--filter", condition)]
        return [hit["doc_id"] for hit in json.loads(cli("browse", kb.name, *arguments, "--json").out)["hits"]]

    assert listed("team!=x", "team != y") == ["none", "z"]
    assert listed("team!=x", '{"team": {"exists": true}}') == ["y", "z"]
    assert cli("update", kb.name, "z", "--metadata", '{"team": "x"}').out == "Updated z.\n"
    assert cli("remove", kb.name, "--filter", "team=x").out == "Removed 2 documents.\n"
    assert cli("remove", kb.name).code == 2
