"""The query builder, with no cluster."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbsearch import InputError, build_query
from kbsearch.query.terms import Kind, split_terms


def multi_matches(query):
    if isinstance(query, dict):
        yield from [query["multi_match"]] if "multi_match" in query else multi_matches(list(query.values()))
    elif isinstance(query, list):
        for item in query:
            yield from multi_matches(item)


def fuzzy_words(text, **options):
    return [match["query"] for match in multi_matches(build_query(text, **options)) if "fuzziness" in match]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("key", "100%"), ("the api key", "100%"), ("key keys Key", "100%"), ("rotate api key", "50%"), ("to be", "100%")],
)
def test_rule_is_literal(text, expected):
    assert build_query(text)["bool"]["must"][0]["bool"]["minimum_should_match"] == expected


def test_any_needs_one_term():
    assert build_query("api key", require="any")["bool"]["must"][0]["bool"]["minimum_should_match"] == 1


@pytest.mark.parametrize("fields", [None, {"headline": 2, "body": 1}])
def test_fuzziness_is_decided_token_by_token(fields):
    text = "(recieve), v2.11.162 ERR-4012 ec2 max_size a/path user@host real-time --force timeuot."
    assert fuzzy_words(text, fields=fields) == ["recieve", "timeuot"]


def test_fields_take_boosts_in_either_form():
    assert build_query("key", fields=["headline^2", "body"]) == build_query("key", fields={"headline": 2, "body": 1})
    assert next(multi_matches(build_query("key", fields={"headline": 2})))["fields"] == ["headline^2"]


@pytest.mark.parametrize(
    "options", [{"fields": {}}, {"fields": ["*"]}, {"fields": {"a": -1}}, {"require": "all"}, {"language": "elvish"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        build_query("key", **options)


@pytest.mark.parametrize("text", [None, 42, b"key", ["key"]])
def test_a_query_must_be_text(text):
    with pytest.raises(InputError, match="as text"):
        build_query(text)


def test_a_word_on_a_broad_stop_list_still_ranks():
    query = build_query("Zeit Server", language="german")["bool"]
    assert "Zeit" not in {match["query"] for match in multi_matches(query["must"])}
    assert {match["query"] for match in multi_matches(query["should"])} == {"Zeit"}


@pytest.mark.parametrize("text", ["", "  ", "?!", '""'])
def test_text_with_no_terms_matches_nothing(text):
    assert build_query(text) == {"match_none": {}}


def test_a_late_identifier_survives_a_long_text():
    words = " ".join(f"{first}{second}word" for first in "abcdefghij" for second in "klmnopqrst")
    assert "ERR-4012" in [match["query"] for match in multi_matches(build_query(f"{words} ERR-4012"))]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("maxRetryCount SageMaker", [("maxRetryCount", Kind.NAME), ("SageMaker", Kind.WORD)]),
        ("l'image doesn't load", [("image", Kind.WORD), ("load", Kind.WORD)]),
        ('“api key” 5" disk', [("api key", Kind.QUOTATION), ("5", Kind.NAME), ("disk", Kind.WORD)]),
        ("动态路由", [("动态", Kind.CJK), ("路由", Kind.CJK)]),
        ("हिन्दी", [("हिन्दी", Kind.WORD)]),
    ],
)
def test_terms(text, terms):
    assert [(term.text, term.kind) for term in split_terms(text)] == terms


@given(st.text(), st.integers(1, 300), st.integers(0, 16))
def test_any_text_gives_json_within_the_clause_limit(text, copies, field_count):
    text = " ".join(f"{text}{'abcdefg'[n % 7]}{'hijklmnopqr'[n % 11]}x" for n in range(copies))
    query = build_query(text, fields=[f"f{n}" for n in range(field_count)] or None)
    assert json.loads(json.dumps(query).encode()) == query
    assert sum(len(match["fields"]) * match.get("max_expansions", 1) for match in multi_matches(query)) <= 1024
