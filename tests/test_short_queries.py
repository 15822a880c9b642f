"""One to three words, as readers type them."""

import pytest

from kbsearch import Chunk, Document

FILLER = [f"# Filler {number}\nSome other words" for number in range(8)]


def ids(results):
    return [hit.doc_id for hit in results.hits]


@pytest.mark.parametrize(
    ("query", "first", "others"),
    [
        ("hot keys", "# Hotkeys\nPress them", ["# Hot reloading\nIt is hot, and keeps your keys"]),
        ("plug in", "# Plugin\nWrite one", ["plus"]),
        ("ratelimit", "Raise the rate limit", ["rate of tax"]),
        ("wifi", "Join the Wi-Fi", ["wife", "wiki"]),
        ("wi-fi", "Join the WiFi", ["wife"]),
        ("nodejs", "Install Node.js", ["nodes"]),
        ("for loop", "# for loop\nRepeat it", ["# while loop\nA loop for a loop, or any loop"]),
        ("IT policy", "# IT policy\nLaptops", ["# Travel policy\nThis policy is a policy"]),
        ("NOT NULL", "# NOT NULL\nA constraint", ["# NULL\nNULL is NULL"]),
        ("->>", "Use data->>'a'.", ["Use data->'a'"]),
        (":=", "Assign with :=.", ["Compare with ==", "Note: x = 1"]),
        ("?.", "Write a?.b for that", ["Is it so? Yes."]),
        (":= operator", "The walrus operator is :=", ["An operator"]),
        ("%", "# `%`\nThe remainder", ["50% of it"]),
        ("$ref", "A schema may hold $ref to reuse another one", ["# Ref\nref ref"]),
        ("@Override", "Mark the method with @Override to be safe", ["# Override\noverride"]),
        ("organization", "# Organization\nIts members", ["# Organ\nAn organ", "# Organic\norganic organs"]),
        ("organization", "Invite them to your organization", ["An organ, and an organ"]),
        ("index", "List all indices", ["indent"]),
        ("hyphenation", "Soft hy\u00adphen\u00adation", []),
        ("hy\u00adphenation", "hyphenation", []),
        ("E-4012", "Error E\u20114012", ["Error E\u20114013"]),
        ("E\u20114012", "Error E-4012", ["Error E-4013"]),
        ("カタログ", "ｶﾀﾛｸﾞを見る", []),
        ("ｶﾀﾛｸﾞ", "カタログを見る", []),
        ("ＥＲＲ-４０１２", "ERR-4012", []),
        ("1000000", "Up to 1,000,000 rows", ["Up to 1,000 rows"]),
        ("1,000,000", "Up to 1000000 rows", ["Up to 1000 rows"]),
        ("API", "API를 호출합니다", []),
        ("API를", "Call the API", []),
        ("문서를", "문서가 있습니다", []),
    ],
)
def test_query_ranks_first(kb, store, query, first, others):
    store(first, *others, *FILLER)
    assert ids(kb.search(query))[:1] == ["0"]


@pytest.mark.parametrize("query", ["cafe", "café", "ガイド", "한글"])
def test_decomposed_text_is_found_and_kept_as_given(kb, query):
    text = "cafe\u0301 カ\u3099イト\u3099 \u1112\u1161\u11ab\u1100\u1173\u11af"
    kb.ingest([Chunk(doc_id="a", text=text)])
    (hit,) = kb.search(query).hits
    assert hit.text == kb.get("a")[0].text == text
    assert hit.highlights


def test_a_quoted_word_is_not_stemmed(kb, store):
    store("Windows", "a window")
    assert ids(kb.search('"Windows"')) == ["0"]


def test_an_operator_that_is_nowhere_is_named_and_costs_no_hit(kb, store):
    store("Settings and billing")
    assert kb.search("<=>").missing_terms == ["<=>"]
    assert ids(kb.search("Settings -> billing")) == ["0"]


def test_a_synonym_counts_for_each_word_that_it_replaces(kb, store):
    kb.create(synonyms=["short cuts, hotkeys"])
    store("# Hotkeys\nPress them", "# Short stories\nWith cuts", *FILLER)
    assert ids(kb.search("short cuts"))[0] == "0"


def test_a_misspelling_in_the_docs_finds_the_right_spelling_too(kb, store):
    store("recieve", *["receive events"] * 200)
    results = kb.search("recieve events")
    assert (results.total, results.corrections) == (200, {"recieve": "receive"})
    assert ids(kb.search("recieve"))[0] == "0"


@pytest.mark.parametrize("rare", ["# Clutter\nTidy up", "clutter\n\n" + "## Part\nclutter\n" * 5])
def test_a_rare_word_is_no_misspelling_in_a_title_or_if_it_recurs(kb, store, rare):
    store(rare, *["cluster"] * 200)
    results = kb.search("clutter")
    assert (ids(results), results.corrections) == (["0"], {})


def test_a_filter_never_turns_a_right_word_into_another(kb):
    kb.ingest(Document(id=team, text=text, metadata={"team": team}) for team, text in [("a", "rules"), ("b", "roles")])
    results = kb.search("roles", filters={"team": "a"})
    assert (results.hits, results.corrections, results.missing_terms) == ([], {}, [])
    assert kb.scoped({"team": "a"}).search("roles").corrections == {"roles": "rules"}


def test_scores_follow_the_order_with_no_large_constants(kb, store):
    store("Notes on v2.11.162", "# Upgrade fails\nThe upgrade to the release fails", "upgrade")
    hits = kb.search("upgrade release v2.11.162 fails").hits
    assert [hit.doc_id for hit in hits] == ["0", "1", "2"]
    assert 100 > hits[0].score > hits[1].score > hits[2].score


def test_paging_goes_through_the_tiers(kb):
    kb.ingest(Chunk(doc_id=str(n), text=f"amber birch {'x ' * (n % 9)}{'ERR-4012' * (n < 130)}") for n in range(260))
    pages = [kb.search("amber birch ERR-4012", size=40, offset=start).hits for start in range(0, 280, 40)]
    hits = [hit for page in pages for hit in page]
    assert [int(hit.doc_id) < 130 for hit in hits] == [True] * 130 + [False] * 130
    assert hits == kb.search("amber birch ERR-4012", size=300).hits


def test_in_a_pasted_question_an_identifier_is_a_strong_weight(kb, store):
    question = "how can one rotate signing keys across several regions without downtime during busy hours"
    store(f"# Rotate signing keys\n{question}", "Changelog of 3.5", f"{question} in 3.5", *FILLER)
    assert ids(kb.search(f"{question} in 3.5")) == ["2", "0", "1"]


def test_a_corrected_name_still_finds_its_words_apart(kb, store):
    store("Label data with Ground Truth", "The GroundTruth API")
    assert sorted(ids(kb.search("GrzundTruth"))) == ["0", "1"]
