"""Keeping a source in step: what is written, what is removed, and what is left alone."""

import pytest

from kbsearch import Chunk, ConflictError, Document, InputError
from kbsearch.engine.refusals import EXPENSIVE_QUERIES
from kbsearch.indexing import bulk, heads, inventory
from tests.proxy import error

PAGES = {"index.md": "# Home\nwelcome", "faq.md": "# FAQ\none\n# More\ntwo", "guides/install.md": "# Install\npip"}


def counts(report):
    return report.added, report.updated, report.unchanged, report.removed


def test_only_changes_are_written(proxied_kb, proxy, write, monkeypatch, records):
    monkeypatch.setattr(bulk, "BATCH_ACTIONS", 1)
    kb, folder = proxied_kb, write(PAGES)
    assert counts(kb.ingest(folder)) == (3, 0, 0, 0)
    proxy.calls.clear()
    assert counts(kb.ingest(folder)) == (0, 0, 3, 0)
    assert proxy.bulks == []
    write({"faq.md": "# FAQ\nshorter"})
    assert counts(kb.ingest(folder)) == (0, 1, 2, 0)
    assert [chunk.text for chunk in kb.get("faq.md")] == ["shorter"]
    assert len(records(kb.name)) == 3


def test_metadata_links_and_chunk_size_count_as_changes(kb, write):
    kb.ingest([Document(id="a", text="word " * 100)])
    assert kb.ingest([Document(id="a", text="word " * 100, metadata={"v": 2})]).updated == 1
    kb.configure(chunk_size=100)
    assert kb.ingest([Document(id="a", text="word " * 100, metadata={"v": 2})]).updated == 1
    assert len(kb.get("a")) == 5
    kb.ingest(write(PAGES))
    assert kb.ingest(write(PAGES), base_url="https://example.com").updated == 3


def test_a_document_never_leaves_search_while_it_changes(kb, proxied_kb, proxy, engine, monkeypatch):
    monkeypatch.setattr(bulk, "BATCH_ACTIONS", 1)
    kb.ingest([Document(id="a", text="# 1\namber\n# 2\nx\n# 3\ny")])
    seen = []

    def look(call):
        engine("POST", f"/{kb.name}/_refresh")
        seen.append((kb.search("amber").total, len(kb.get("a"))))

    proxy.intercept = look
    proxied_kb.ingest([Document(id="a", text="# 1\nz\n# 2\namber")])
    assert set(seen) == {(1, 3), (1, 2)}


def test_chunks_replace_their_document_whole_in_any_order(kb):
    kb.ingest(Chunk(doc_id=doc_id, text=text) for doc_id, text in [("a", "1"), ("b", "2"), ("a", "3")])
    assert [chunk.text for chunk in kb.get("a")] == ["1", "3"]
    assert counts(kb.ingest([Chunk(doc_id="a", text="4")])) == (0, 1, 0, 0)
    assert [chunk.text for chunk in kb.get("a")] == ["4"]
    assert kb.ingest(kb.get("a"), source="copy").added == 1


def test_long_and_duplicate_ids(kb):
    ids = ["é" * 300 + "a", "é" * 300 + "b", "x" * 9000, "é" * 300 + "a"]
    report = kb.ingest(Document(id=doc_id, text=f"amber {at}") for at, doc_id in enumerate(ids))
    assert sorted(hit.doc_id for hit in kb.search("amber").hits) == ids[:2]
    assert sorted(failure.reason.split(";")[0][:18] for failure in report.failed) == [
        "The id is over 8,0",
        "This id came twice",
    ]


def test_nothing_is_removed_without_prune(kb, write):
    folder = write(PAGES)
    kb.ingest(folder)
    (folder / "faq.md").unlink()
    report = kb.ingest(folder)
    assert (report.gone, report.removed, kb.info().documents) == (["faq.md"], 0, 3)
    assert (kb.ingest(folder, prune=True).removed, kb.info().documents) == (1, 2)


def test_pruning_stays_within_the_source_and_the_path(kb, write):
    folder = write(PAGES | {"guides/old.md": "", "guides-2/a.md": ""})
    kb.ingest([folder, write({"a.md": ""}, "wiki")])
    kb.ingest([Document(id="pushed", text="")], source="docs")
    for gone in ("faq.md", "guides/old.md", "guides-2/a.md"):
        (folder / gone).unlink()
    assert counts(kb.ingest(folder / "index.md", prune=True)) == (0, 0, 1, 0)
    assert kb.ingest(folder / "guides", prune=True).gone == ["guides/old.md"]
    assert kb.ingest(folder, prune=True).gone == ["faq.md", "guides-2/a.md"]
    assert kb.info().sources == {"docs": 3, "wiki": 1}


def test_pruning_keeps_what_failed_to_read(kb, write):
    folder = write(PAGES | {"rows.jsonl": '{"id": "1", "text": "a"}\n{"id": "2", "text": "b"}'})
    kb.ingest(folder)
    write({"faq.md": b"\0\1\2", "index.md": "---\na: b: c\n---", "rows.jsonl": '{"id": "1", "text": "a"}\n{"id": "2'})
    report = kb.ingest(folder, prune=True)
    assert (len(report.failed), report.removed, kb.info().documents) == (3, 0, 5)


@pytest.mark.parametrize(("before", "after", "doubt"), [(2, 0, "no documents were found"), (11, 5, "over half")])
def test_suspicious_pruning_needs_force(kb, before, after, doubt):
    documents = [Document(id=str(n), text="") for n in range(before)]
    kb.ingest(documents, source="db")
    with pytest.raises(ConflictError, match=doubt):
        kb.ingest(documents[:after], source="db", prune=True)
    assert kb.info().documents == before
    assert kb.ingest(documents[:after], source="db", prune=True, force=True).removed == before - after


def test_pruning_an_iterable_needs_a_source_and_a_clean_end(kb):
    def rows():
        yield Document(id="a", text="new")
        yield Chunk(doc_id="b", text="half")
        raise OSError("the database went away")

    kb.ingest([Document(id=doc_id, text="old") for doc_id in "abc"], source="db")
    with pytest.raises(InputError, match="source="):
        kb.ingest(rows(), prune=True)
    with pytest.raises(OSError, match="went away"):
        kb.ingest(rows(), source="db", prune=True)
    assert [chunk.text for doc_id in "bc" for chunk in kb.get(doc_id)] == ["old", "old"]
    assert kb.get("a")[0].text == "new"
    assert kb.info().documents == 3


def test_a_dry_run_shows_the_plan_and_writes_nothing(kb, write, records, engine):
    folder = write(PAGES)
    assert kb.ingest(folder, dry_run=True).added == 3
    assert engine("GET", f"/{kb.name}*/_alias") == {}
    kb.ingest(folder)
    before = records(kb.name)
    (folder / "faq.md").rename(folder / "new.md")
    write({"index.md": "changed"})
    plan = kb.ingest(folder, prune=True, dry_run=True).plan
    assert {change.doc_id: change.action for change in plan} == {
        "faq.md": "remove",
        "index.md": "update",
        "new.md": "add",
    }
    assert records(kb.name) == before


def test_sync_sees_past_ten_thousand_chunks(kb, monkeypatch):
    monkeypatch.setattr(inventory, "_PAGE", 700)
    monkeypatch.setattr(heads, "_HEADS_A_READ", 700)

    def chunks(documents, text):
        return (Chunk(doc_id=str(n), text=text) for n in range(documents) for _ in range(5))

    kb.ingest(chunks(2010, "old"), source="db")
    assert counts(kb.ingest(chunks(1100, "new"), source="db", prune=True)) == (0, 1100, 0, 910)
    assert (kb.info().chunks, kb.search("old").total) == (5500, 0)


def test_paths_may_come_from_a_generator(kb, write):
    folder = write(PAGES)
    assert kb.ingest(folder.glob("*.md")).added == 2
    assert kb.ingest(folder.glob("*.md"), prune=True).unchanged == 2
    assert kb.info().sources == {"docs": 2}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ([Document(id="a", text="x")], {"source": 42}, "cannot name a source"),
        ([Document(id="a", text="x")], {"prune": True}, "source="),
        ([{"id": "a"}], {}, "Cannot ingest a dict"),
        ([".", Document(id="a", text="x")], {}, "is no path"),
        (".", {"base_url": 5}, "base_url"),
    ],
)
def test_a_refused_ingest_leaves_nothing(kb, engine, content, options, cause):
    with pytest.raises(InputError, match=cause):
        kb.ingest(content, **options)
    assert engine("GET", f"/{kb.name}*/_alias") == {}


@pytest.mark.parametrize("files", [{}, {"logo.png": "x"}, {"rows.jsonl": "\n"}])
def test_an_ingest_that_finds_nothing_leaves_nothing(kb, write, engine, files):
    with pytest.raises(InputError, match="No documents were found"):
        kb.ingest(write(files))
    assert "was not created" in kb.ingest(write(files).glob("*.md")).notes[0]
    assert engine("GET", f"/{kb.name}*/_alias") == {}


@pytest.mark.parametrize("allows_ranges", [True, False])
def test_a_large_source_is_pruned_whole_and_alone(kb, proxied_kb, proxy, monkeypatch, allows_ranges):
    refusal = error(400, reason=f"[range] queries cannot be executed when '{EXPENSIVE_QUERIES}' is set to false.")
    proxy.intercept = lambda call: refusal if b'"range"' in call.body and not allows_ranges else None
    monkeypatch.setattr(inventory, "_PAGE", 3)
    documents = [Document(id=at, text="amber") for at in range(60)]
    for source in ("ours", "theirs"):
        kb.ingest(documents, source=source)
    assert proxied_kb.ingest(documents[25:], source="ours", prune=True).removed == 25
    assert kb.info().sources == {"ours": 35, "theirs": 60}
