"""What a query finds, through `search` and through `build_query` on our template."""

import itertools
import string

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbsearch import Chunk, Document, build_query

WORDS = ["amber", "birch", "cedar", "dune", "elm", "fjord"]


@pytest.fixture(params=["search", "build_query"])
def find(request, kb, engine):
    def by_search(text):
        return [hit.doc_id for hit in kb.search(text, size=50, strict=True).hits]

    def by_query(text):
        hits = engine("POST", f"/{kb.name}/_search", {"query": build_query(text), "size": 50})["hits"]["hits"]
        return list(dict.fromkeys(hit["_source"]["doc_id"] for hit in hits))

    return by_search if request.param == "search" else by_query


@pytest.mark.parametrize(
    ("query", "finds", "does_not_find"),
    [
        ("recieve", ["receive"], ["remove"]),
        ("configuraton", ["configuration"], ["confirmation"]),
        ("deploymnet", ["deployment"], ["development"]),
        ("v2.11.162", ["receive v2.11.162", "Fixed in 2.11.162."], ["v2.11.163", "v2.11.1620", "v2.11.162.1"]),
        ("2.11.162", ["receive v2.11.162", "app-2.11.162.tar.gz"], ["v2.11.163", "12.11.162", "2 11 162"]),
        ("recieve v2.11.162", ["receive v2.11.162"], ["receive v2.11.163"]),
        ("E-4012", ["E-4012", "(e-4012)"], ["E-4013", "Plan E has 4012 seats", "Plan E 4012"]),
        ("max_result_window", ["index.max_result_window", "max_result_window=5"], ["max_result_windows_x"]),
        ("index.knn", ["index.knn", "index.knn.algo"], ["index knn", "index_knn", "index/knn"]),
        ("retry count", ["maxRetryCount", "max_retry_count"], ["retry"]),
        ("max_retry_count", ["Set max_retry_count"], ["max retry count", "max_retry_count_total"]),
        ("c++", ["C++ guide", "C/C++", "C++17"], ["C# guide", "C guide"]),
        ("c#", ["C# guide"], ["C++ guide", "C guide", "F# guide"]),
        ("c", ["C guide"], ["C++ guide", "C# guide"]),
        ("table", ["table", "tables"], ["cable"]),
        ("real-time alerts", ["real time alerts", "real-time alerts"], ["alerts in time"]),
        ("sendasync", ["HttpClient.SendAsync"], ["send"]),
        ("SendAsync", ["HttpClient.SendAsync"], ["send"]),
        ("http client", ["HttpClient.SendAsync"], ["client"]),
        ("sagemaker", ["SageMaker"], ["maker"]),
        ("ec2", ["Amazon EC2"], ["EC3"]),
        ('"api key" rotate', ["rotate the API key"], ["rotate the key to the api", "api key"]),
        ('"api key rotate', ["key to the api"], ["billing"]),
        ("(recieve)?", ["receive"], ["remove"]),
        ("user's guide", ["the user guide", "The user’s guide"], ["guide"]),
        ("resume", ["résumé"], ["assume"]),
        ("the who", ["The Who"], ["the band"]),
        ("how do I rotate the key", ["rotate a key"], ["how do I do the thing", "key"]),
        ("title:x OR *", ["title:x"], ["anything"]),
        ("路由", ["动态路由的配置"], ["路线和理由"]),
        ("コンポーネント", ["レイアウトコンポーネントを使う"], ["コンピューター"]),
        ("猫", ["黑猫警长"], ["黑狗"]),
    ],
)
def test_query_finds_and_does_not_find(store, find, query, finds, does_not_find):
    store(*finds, *does_not_find)
    assert sorted(find(query)) == [str(at) for at in range(len(finds))]


@pytest.mark.parametrize(
    ("query", "first", "others"),
    [
        ("upgrade to v2.11.162 fails", "Notes on v2.11.162", ["# Upgrade fails\nIf the upgrade to v2.11.163 fails"]),
        ("--force", "Run push with --force to overwrite it all", ["# Force\nforce force"]),
        ("java -version", "To check the runtime, type java -version", ["# Java version\nThe Java version"]),
        ("cache clear", "cache clear", ["cache caches cached clean"]),
        ("index.knn", "Turn on the setting index.knn for it", ["index.knn.algo index.knn.space"]),
        ("form", "A long page " * 50 + "form", ["# Farm\nfarm firm foam"]),
    ],
)
def test_query_ranks_first(store, find, query, first, others):
    store(first, *others)
    assert find(query)[0] == "0"


def test_rare_neighbour_never_beats_a_word_that_is_everywhere(store, find):
    store("# Clutter\nclutter clutter", *["a long page " * 30 + "cluster"] * 30)
    assert "0" not in find("cluster")[:30]


def test_terms_count_across_fields(store, find):
    store(Document(id="0", title="Webhooks", text="Each delivery is signed"), "webhooks", "delivery")
    assert find("webhooks deliveries") == ["0"]


def test_every_piece_of_a_table_is_found_by_its_column(kb, engine):
    rows = "\n".join(f"| plan{n} | {n * 100} requests in each minute of the day |" for n in range(200))
    kb.ingest([Document(id="limits", text=f"| Plan | Burst limit |\n|---|---|\n{rows}")])
    pieces = len(kb.get("limits"))
    assert pieces > 3
    assert len(kb.search("burst limit", per="chunk", size=50).hits) == pieces
    assert engine("POST", f"/{kb.name}/_count", {"query": build_query("burst limit")})["count"] == pieces


@pytest.mark.parametrize(("terms", "needed"), [(1, 1), (2, 2), (3, 1), (4, 2), (5, 2), (6, 3)])
def test_the_rule(kb, find, terms, needed):
    def page(count):  # Its words are spread over the fields.
        title, heading, *text = [*WORDS[:count], "", ""]
        return Chunk(doc_id=str(count), title=title, section_heading=heading, text=" ".join(text))

    kb.ingest(page(count) for count in range(terms + 1))
    assert find(" ".join(WORDS[:terms])) == [str(count) for count in range(terms, needed - 1, -1)]


def test_a_term_counts_once_however_many_fields_hold_it(store, find):
    store(Document(id="0", title="Amber", text="# Amber\namber"), "birch")
    assert find("amber birch") == []


def test_many_fuzzy_words_stay_under_the_clause_limit(store, find):
    words = ["abc" + "".join(pair) for pair in itertools.product(string.ascii_lowercase, repeat=2)]
    store(" ".join(words))
    assert find(" ".join(words[:40])) == find(" ".join(words)) == ["0"]


def test_awkward_tokens_are_indexed(kb, find):
    text = "007-ab12 C++/CLI fooBar_baz.v2 " + "x" * 40_000 + " " + "a." * 20_000 + " needle"
    assert not kb.ingest([Chunk(doc_id="0", text=text, search_terms=text.split())]).failed
    assert find("needle") == find("007-ab12") == find("fooBar_baz.v2") == find("c++") == ["0"]


SHARING_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
FRAGMENTS = st.sampled_from([*"\"-_./:@+#*\\'()[]{}~^! \0\ud800", "a", "Ab", "c", "1", "v2.1", "é", "路由", "ー", "😀"])


def test_no_text_makes_a_search_fail(store, find):
    store("a Ab v2.1 路由")

    @SHARING_FIXTURES
    @given(st.one_of(st.text(), st.lists(FRAGMENTS, max_size=30).map("".join)), st.sampled_from([1, 200]))
    def check(text, copies):
        assert find("x " + " ".join(f"{text}{n or ''}" for n in range(copies))) in ([], ["0"])

    check()


def test_an_identifier_finds_itself_in_any_surroundings(kb):
    """The engine's tokenizer and ours must agree on where an identifier begins and ends."""
    parts = st.sampled_from(["a", "api", "Key", "v2", "10", "3b", "max_size"])
    joined = st.tuples(
        parts, st.lists(st.tuples(st.sampled_from([*"-_./:@", "::", "://"]), parts), min_size=1, max_size=4)
    )
    identifiers = set()

    @settings(max_examples=80)
    @given(joined.map(lambda found: found[0] + "".join(itertools.chain(*found[1]))))
    def collect(identifier):
        identifiers.add(identifier)

    collect()
    frames = ["{}", "See {}.", "({}),", "'{}': x", "x={} y", "用{}吧"]
    kb.ingest(
        Chunk(doc_id=f"{text} {at}", text=frame.format(text)) for text in identifiers for at, frame in enumerate(frames)
    )
    for text in identifiers:
        found = {hit.doc_id for hit in kb.search(text, size=500).hits}
        assert found >= {f"{text} {at}" for at in range(len(frames))}
