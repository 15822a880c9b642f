"""Who may read a document is decided by its metadata alone, and a view learns nothing of the rest."""

import enum
import json
import uuid
from collections import UserString
from decimal import Decimal

import pytest

from kbsearch import Chunk, Document, InputError, chunk_document
from kbsearch.query.conditions import parse_conditions
from tests.embedders import TopicEmbedder
from tests.proxy import error

TOO_DEEP = "<div>" * 600 + "x"
KEY = uuid.UUID(int=7)


class Plan(enum.Enum):
    PRO = "pro"


class Rows:
    """Like a database query: it can be iterated, and is no list."""

    def __iter__(self):
        return iter(["ops", "dev"])


def visible(kb, **filters):
    return sorted(hit.doc_id for hit in kb.scoped(filters).search("amber").hits)


def of_tenant(tenant, texts):
    return [Document(id=f"{tenant}{at}", text=text, metadata={"tenant": tenant}) for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    "front_matter", ["---\npublic: true\norg.id: b\n---", '+++\npublic = true\n"org.id" = "b"\n+++']
)
def test_a_body_cannot_set_its_own_metadata(kb, write, front_matter):
    given = {"org": {"id": "a"}}
    document = Document(id="saved", text=f"{front_matter}\namber", metadata=given)
    kb.ingest([document])
    kb.ingest(write({"rows.jsonl": json.dumps({"id": "row", "text": document.text, **given})}))
    assert visible(kb, public=True) == visible(kb, **{"org.id": "b"}) == []
    assert visible(kb, **{"org.id": "a"}) == ["row", "saved"]
    assert chunk_document(document)[0].metadata == given


@pytest.mark.parametrize(
    "private",
    [
        Document(id="a", text=TOO_DEEP, metadata={"public": False}),
        Document(id="a", text="---\na: b: c\n---"),
        Document(id="a", text="amber", metadata={"public": False, "owner": object()}),
        Chunk(doc_id="a", text="amber", metadata={"public": False, "owner": object()}),
    ],
)
def test_a_document_that_fails_does_not_stay_under_its_old_metadata(kb, private):
    kb.ingest([Document(id="a", text="amber", metadata={"public": True})])
    assert [change.action for change in kb.ingest([private], dry_run=True).plan] == ["remove"]
    (failure,) = kb.ingest([private]).failed
    assert "out of search" in failure.reason
    assert visible(kb, public=True) == []


def test_a_document_that_fails_with_the_same_metadata_stays(kb, write):
    metadata = {"public": True, "n": 1.5, "none": None, "tags": []}
    kb.ingest([Document(id="a", text="amber", metadata=metadata)])
    kb.ingest(write({"b.md": "---\ntitle: B\npublic: true\n---\namber"}))
    assert kb.ingest([Document(id="a", text=TOO_DEEP, metadata=metadata)]).failed
    assert kb.ingest(write({"b.md": "---\ntitle: B: a typo\npublic: true\n---\namber"}), prune=True).failed
    assert visible(kb, public=True) == ["a", "b.md"]


@pytest.mark.parametrize(
    ("name", "public", "private"),
    [
        ("a.md", "---\npublic: true\n---\namber", f"---\npublic: false\n---\n{TOO_DEEP}"),
        ("a.md", "---\npublic: true\n---\namber", "---\ntitle: a: b\npublic: false\n---\namber"),
        ("a.md", "---\npublic: true\n---\namber", "---\ntitle: a: b\npublic: true\ndraft: true\n---\namber"),
        ("a.jsonl", '{"id": 1, "text": "amber", "public": true}', '{"id": 1, "text": null, "public": false}'),
    ],
)
def test_nor_does_a_file_or_a_row(kb, write, name, public, private):
    kb.ingest(write({name: public}))
    assert visible(kb, public=True)
    assert kb.ingest(write({name: private})).failed
    assert visible(kb, public=True) == []


def test_nor_does_one_that_the_cluster_or_the_embedder_refuses(proxied_kb, proxy):
    kb, embedder = proxied_kb, TopicEmbedder()
    kb.create(embedder=embedder)
    kb.ingest(Document(id=doc_id, text="amber", metadata={"public": True}) for doc_id in "ab")
    embedder.fails_on = "too long"
    proxy.intercept = lambda call: call.is_bulk and proxy.reject_items(call, lambda a: b"poison" in a and error(400))
    private = [
        Document(id=id_, text=text, metadata={"public": False}) for id_, text in [("a", "poison"), ("b", "too long")]
    ]
    assert len(kb.ingest(private).failed) == 2
    assert visible(kb, public=True) == []


def test_iterables_are_lists_and_uuids_and_enums_are_values(kb):
    metadata = {"groups": Rows(), "keys": {"x": 1}.keys(), "lazy": iter([1]), "key": KEY, "plan": Plan.PRO}
    kb.ingest(
        [Document(id=str(KEY), text="amber", metadata=metadata | {"name": UserString("ab"), "price": Decimal(5)})]
    )
    expected = {"groups": ["ops", "dev"], "keys": ["x"], "lazy": [1], "key": str(KEY), "plan": "pro"}
    assert kb.get(KEY)[0].metadata == expected | {"name": "ab", "price": "5"}
    for filters in (
        {"groups": Rows()},
        {"groups": {"ops": 1}.keys()},
        {"groups": (group for group in ["dev"])},
        {"key": KEY, "plan": [Plan.PRO], "name": UserString("ab")},
        {"price": {"gt": Decimal("4.5"), "lt": 10**25}},
    ):
        assert visible(kb, **filters) == [str(KEY)]
    assert kb.remove([KEY]) == 1


def used_up():
    list(generator := (group for group in ["ops"]))
    return generator


@pytest.mark.parametrize("value", [object(), [object()], b"ops", int, len, 10**5000, used_up()], ids=type)
def test_any_other_object_is_refused(kb, value):
    assert len(kb.ingest([Document(id="a", text="amber", metadata={"team": value})]).failed) == 1
    for key in ("team", "$source", "$path"):
        with pytest.raises(InputError):
            kb.search("amber", filters={key: value})


@pytest.mark.parametrize(
    "filters", [{"$sorce": "wiki"}, {"n": {"gt": 10**400}}, {"n": float("nan")}, {"n": {"lt": float("nan")}}]
)
def test_a_filter_that_could_only_match_nothing_is_refused(kb, filters):
    with pytest.raises(InputError):
        kb.scoped(filters)


@pytest.mark.parametrize("conditions", [["team!==x"], ["team ~= x"], ["{team"], ["team==x"], [" =x"], ["n>=5", "n>=1"]])
def test_an_operator_that_does_not_exist_is_refused(conditions):
    with pytest.raises(InputError):
        parse_conditions(conditions)


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_a_views_scores_and_explanations_do_not_move_with_other_tenants(kb, mode):
    kb.create(embedder=TopicEmbedder())
    kb.ingest(of_tenant("a", ["takeover probe ERR-4012", "probe"]))

    def seen():
        return kb.scoped({"tenant": "a"}).search("takeover probe ERR-4012", explain=True, mode=mode)

    before = seen()
    kb.ingest(of_tenant("b", ["takeover of a rival"] * 37))
    assert seen() == before
    for hit in before.hits:
        assert sum(part.contribution for part in hit.explanation) == pytest.approx(hit.score)
    assert ("takeov", "text", 1) in [(part.term, part.field, part.frequency) for part in before.hits[0].explanation]


@pytest.mark.parametrize(
    ("mine", "theirs", "meant"),
    [
        (
            ["cart"],
            [" ".join(f"car{letter} {letter}arx ca{letter}x" for letter in "bcdefghjklmnopqsuvwyz")] * 3,
            "cart",
        ),
        (["cart"] * 130 + ["card"] * 110, ["card"] * 300, "cart"),
    ],
    ids=["many near words", "a commoner word"],
)
def test_a_views_correction_does_not_depend_on_other_tenants(kb, mine, theirs, meant):
    theirs = [text.replace("carx", "") for text in theirs]
    kb.ingest(of_tenant("a", mine) + of_tenant("b", theirs))
    assert kb.scoped({"tenant": "a"}).search("carx").corrections == {"carx": meant}


@pytest.mark.parametrize("url", ["javascript:alert(1)", " JaVa\tscript:alert(1)", "data:text/html,x"])
def test_a_link_that_would_run_code_is_never_returned(kb, url):
    kb.ingest([Document(id="a", title="Amber", text="x", url=url)])
    assert kb.search("amber").hits[0].url is None
    assert kb.suggest("amb")[0].url is None
