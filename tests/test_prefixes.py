"""A last word that is still being typed."""

import pytest

from kbsearch import Document, InputError, build_query


def ids(results):
    return [hit.doc_id for hit in results.hits]


def marked(text, highlights):
    return [text[start:end] for start, end in highlights]


@pytest.fixture(params=["search", "build_query"])
def find(request, kb, engine):
    def by_query(text):
        hits = engine("POST", f"/{kb.name}/_search", {"query": build_query(text, prefix=True)})["hits"]["hits"]
        return [hit["_source"]["doc_id"] for hit in hits]

    return by_query if request.param == "build_query" else lambda text: ids(kb.search(text, prefix=True))


@pytest.mark.parametrize(
    ("typed", "finds", "does_not_find"),
    [
        ("s", "subprocess", "process"),
        ("subproc", "subprocess", "subtract"),
        ("pagina", "pagination", "painter"),
        ("configurati", "Configuration", "confirmation"),
        ("reciprocal ra", "reciprocal rank fusion", "reciprocal tariffs"),
        ("json.du", "json.dumps(x)", "json.loads(x)"),
        ("os.path.joi", "os.path.join", "shlex.join or os.path.split"),
        ("json.", "json.dumps(x)", "yaml.dump(x)"),
        ("createAsync", "createAsyncThunk", "createSlice"),
        ("max_res", "index.max_result_window", "max results"),
        ("ERR-40", "ERR-4012", "ERR-5012"),
        ("v2.11.16", "2.11.162", "v2.11.262"),
        ("v2.11.162", "v2.11.162", "v2.11.163"),
        ("--forc", "push --force", "push --format"),
        ("real-ti", "real-time alerts", "real money"),
        ("resu", "résumé", "assume"),
        ("pasw", "password", "parse"),
        ("subprco", "subprocess", "subtract"),
        ("for", "format", "other"),
    ],
)
def test_an_unfinished_word_finds(store, find, typed, finds, does_not_find):
    store(finds, does_not_find)
    assert find(typed) == ["0"]


@pytest.mark.parametrize(
    ("typed", "whole", "longer"),
    [("config", "config", "configuration"), ("ec2", "ec2", "ec2x"), ("v2.11.16", "v2.11.16", "v2.11.162")],
)
def test_a_whole_word_ranks_above_its_completions(store, find, typed, whole, longer):
    store(f"See {whole} for more of this", f"See {longer}", *["filler"] * 5)
    assert find(typed) == ["0", "1"]


def test_every_completion_matches_however_many_there_are(kb, store):
    store(*(f"web{first}{second}" for first in "abcdefghij" for second in "klmnopqrst"))
    assert kb.search("web", prefix=True).total == 100


def test_only_the_last_word_is_unfinished_and_only_until_a_space(kb, store):
    store("web server", "webhook server", "server web", "server webhook")
    assert sorted(ids(kb.search("web server", prefix=True))) == ["0", "2"]
    assert sorted(ids(kb.search("server web ", prefix=True))) == ["0", "2"]
    assert sorted(ids(kb.search('"server web"', prefix=True))) == ["2"]


def test_an_unfinished_stop_word_costs_no_hit(kb, store):
    store("reset the theme", "reset it")
    assert ids(kb.search("reset the", prefix=True)) == ["0", "1"]


def test_a_word_that_the_index_lacks_is_completed_before_it_is_corrected(kb, store):
    store("reciprocal", *["recipe"] * 30)
    results = kb.search("recipr")
    assert (ids(results), results.corrections, results.missing_terms) == (["0"], {}, [])


@pytest.mark.parametrize(
    ("typed", "meant", "near"), [("subproc", "subprocess", "sumprod"), ("pagina", "pagination", "pain")]
)
def test_a_start_is_not_taken_for_a_typo(kb, store, typed, meant, near):
    store(meant, near)
    assert ids(kb.search(typed)) == ids(kb.search(typed, prefix=True)) == ["0"]


def test_an_identifier_is_completed_only_on_request(kb, store):
    store("v2.11.162")
    assert kb.search("v2.11.16").missing_terms == ["v2.11.16"]


def test_a_mended_start_is_reported_as_a_word(kb, store):
    store("Reset your password", "passwords")
    results = kb.search("pasw", prefix=True)
    assert (results.total, results.corrections) == (2, {"pasw": "password"})


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("subproc", ["subprocess"]), ("json.du", ["json.dumps"]), ("2.11", ["v2.11"]), ("pasw", ["password"])],
)
def test_highlights_follow(kb, store, typed, expected):
    store("Run a subprocess with json.dumps and a password since v2.11")
    (hit,) = kb.search(typed, prefix=True).hits
    assert marked(hit.snippet, hit.highlights) == expected


def test_prefixes_stay_inside_a_view(kb):
    texts = {"a": "# Payment\nparcel", "b": "# Payroll\npassword"}
    kb.ingest(Document(id=tenant, text=text, metadata={"tenant": tenant}) for tenant, text in texts.items())
    view = kb.scoped({"tenant": "a"})
    assert ids(view.search("p", prefix=True)) == ["a"]
    for typed in ("passw", "pasw"):
        results = view.search(typed, prefix=True)
        assert (results.hits, results.corrections, results.missing_terms) == ([], {}, [typed])
    assert [found.text for found in view.suggest("payro")] == []


@pytest.mark.parametrize("typed", ["reset my pass", "pasw", "reste your pass", "resetting pass"])
def test_suggest_forgives_what_search_does(kb, store, typed):
    store("# Reset your password\nx", "# Reset the router\nx")
    assert [found.text for found in kb.suggest(typed)] == ["Reset your password"]


def test_suggest_puts_the_title_that_starts_so_first(kb, store):
    store(*(f"# Retry webhook {number}\nx" for number in range(80)), "# Webhooks\nx")
    assert kb.suggest("web")[0].text == "Webhooks"


def test_sections_are_a_pages_best_and_distinct(kb):
    text = f"# Timeouts\nIntro\n## Client\n### Read timeout\n{'A timeout ends it. ' * 120}\n## Server\nNo timeout"
    kb.ingest([Document(id="a", text=text, url="u"), Document(id="b", text="# Other\ntimeout\n## Else\nx")])
    first, second = kb.search("read timeo", prefix=True, sections=3).hits[0], kb.search("timeout", sections=3).hits
    assert (first.headings, first.position) == (["Timeouts", "Client", "Read timeout"], first.sections[0].position)
    assert marked(first.title, first.title_highlights) == ["Timeouts"]
    assert marked(first.section_heading, first.heading_highlights) == ["Read", "timeout"]
    assert [section.url for section in second[0].sections] == ["u#timeouts", "u#read-timeout", "u#server"]
    assert [section.section_heading for section in second[1].sections] == ["Other"]
    assert [len(kb.search("timeout", sections=count).hits[0].sections) for count in (0, 1, 2)] == [0, 1, 2]


@pytest.mark.parametrize("options", [{"sections": 11}, {"sections": -1}, {"sections": 2, "per": "chunk"}])
def test_bad_sections_are_refused(kb, options):
    with pytest.raises(InputError, match="sections"):
        kb.search("x", **options)


def test_the_command_takes_both(kb, store, cli):
    store("# Webhooks\nx\n## Signing a webhook\ny")
    assert "› Signing a webhook" in cli("search", kb.name, "webh", "--prefix", "--sections", "2").out
    assert '"prefix"' in cli("query", "webh", "--prefix").out
