"""Which source a path belongs to, and what a source remembers."""

import shutil
import socket

import pytest

from kbsearch import ConflictError, Document, InputError

PAGES = {"index.md": "# Home\nwelcome", "faq.md": "# FAQ\none", "guides/install.md": "# Install\npip"}
REWRITTEN = dict.fromkeys(PAGES, "Something else")


def counts(report):
    return report.added, report.updated, report.unchanged, report.removed


def row(text, doc_id=1):
    return f'{{"id": {doc_id}, "text": "{text}"}}\n'


def git(remote):
    return {".git/config": f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {remote}\n'}


@pytest.fixture
def change_machine(monkeypatch):
    return lambda name="another-runner": monkeypatch.setattr(socket, "gethostname", lambda: name)


@pytest.fixture
def assert_refused(kb, records):
    def check(path, **options):
        before = records(kb.name)
        with pytest.raises(ConflictError, match="--source"):
            kb.ingest(path, prune=True, **options)
        assert records(kb.name) == before

    return check


def test_two_folders_of_one_name_never_overwrite_each_other(kb, write, assert_refused):
    first, second = write({"index.md": "first"}, "a/docs"), write({"index.md": "second"}, "b/docs")
    kb.ingest(first)
    assert_refused(second)
    assert_refused(second / "index.md")
    kb.ingest(second, source="other")
    assert kb.ingest(second).sources == ["other"]
    assert [kb.get("index.md", source=source)[0].text for source in ("docs", "other")] == ["first", "second"]
    for ambiguous in (lambda: kb.get("index.md"), lambda: kb.remove(["index.md"])):
        with pytest.raises(InputError, match="docs, other"):
            ambiguous()
    assert (kb.remove(["index.md", "absent"], source="other"), kb.info().sources) == (1, {"docs": 1})


def test_two_folders_of_one_name_are_refused_in_one_call_too(kb, write, engine):
    with pytest.raises(ConflictError, match="--source"):
        kb.ingest([write(PAGES, "a/docs"), write(PAGES, "b/docs")])
    assert engine("GET", f"/{kb.name}*/_alias") == {}


def test_a_folder_that_still_exists_has_not_moved(kb, write, assert_refused):
    shared = PAGES | {"terms.md": "Terms", "licence.md": "Licence"}
    kb.ingest(older := write(shared | {"old.md": "Only in version 1"}, "v1/docs"))
    newer = write(shared | {"faq.md": "# FAQ\ntwo"}, "v2/docs")
    assert_refused(newer)
    assert_refused(newer / "faq.md")
    assert kb.ingest(newer, source="docs", prune=True).removed == 1
    assert_refused(older)


def test_an_exact_copy_syncs_only_while_it_is_exact(kb, write, assert_refused):
    kb.ingest(write(PAGES, "v1/docs"))
    copy = write(PAGES, "v2/docs")
    assert counts(kb.ingest(copy, prune=True)) == (0, 0, 3, 0)
    assert_refused(copy, base_url="https://example.com/v2")
    assert_refused(write({"faq.md": "edited"}, "v2/docs"))


@pytest.mark.parametrize("other", [REWRITTEN, REWRITTEN | {"a.md": "", "b.md": "", "c.md": "", "d.md": ""}])
def test_file_names_and_blank_files_are_no_evidence(kb, write, assert_refused, change_machine, other):
    kb.ingest(first := write(other | PAGES, "a/docs"))
    shutil.rmtree(first)
    assert_refused(write(other, "b/docs"))
    change_machine()
    assert_refused(write(other, "a/docs"))


@pytest.mark.parametrize("target", ["b/docs", "renamed"])
def test_a_moved_checkout_makes_no_duplicates(kb, write, tmp_path, target):
    kb.ingest(write(PAGES))
    shutil.move(tmp_path / "docs", tmp_path / target)
    report = kb.ingest(write({"faq.md": "edited"}, target))
    assert (counts(report), kb.info().sources) == ((0, 1, 2, 0), {"docs": 3})
    assert "last read at" in report.notes[0]


def test_one_file_keeps_its_id_on_any_machine(kb, write, change_machine):
    kb.ingest(write(PAGES))
    change_machine()
    folder = write(PAGES | {"guides/install.md": "edited"}, "ci/docs")
    assert counts(kb.ingest(folder / "guides/install.md")) == (0, 1, 0, 0)
    assert kb.get("guides/install.md")[0].text == "edited"


def test_a_fresh_clone_syncs_however_much_was_edited(kb, write, change_machine, engine):
    write(git("git@example.com:team/manual.git"), "laptop")
    kb.ingest(write(PAGES, "laptop/docs"))
    change_machine()
    write(git("https://ci:hunter2@example.com/team/manual"), "job")
    assert counts(kb.ingest(write(REWRITTEN, "job/docs"), prune=True)) == (0, 3, 0, 0)
    assert "hunter2" not in str(engine("GET", f"/{kb.name}-kb-state/_doc/origins"))


def test_two_versions_in_one_repository_stay_apart_on_any_machine(kb, write, change_machine, assert_refused):
    write(git("git@example.com:team/manual.git"), "job")
    kb.ingest(write(PAGES, "job/v1/docs"))
    change_machine()
    assert_refused(write(PAGES | {"faq.md": "two"}, "job/v2/docs"))


def test_a_folder_that_feeds_two_sources_must_be_told_which(kb, write, assert_refused):
    kb.ingest(folder := write(PAGES), source="top", include=["/*.md"])
    kb.ingest(folder, source="guides", include=["guides/"])
    assert_refused(folder)


def test_each_json_lines_file_is_a_source(kb, write):
    exports = write({"faq.jsonl": row("answer"), "blog.jsonl": row("post"), "notes.md": "x"}, "exports")
    for name in ("faq.jsonl", "blog.jsonl", "notes.md"):
        assert counts(kb.ingest(exports / name)) == (1, 0, 0, 0)
    assert kb.info().sources == {"faq": 1, "blog": 1, "exports": 1}
    write({"faq.jsonl": row("edited")}, "exports")
    assert counts(kb.ingest(exports / "faq.jsonl", prune=True)) == (0, 1, 0, 0)
    assert [kb.get("1", source=source)[0].text for source in ("faq", "blog")] == ["edited", "post"]


def test_a_row_never_replaces_another_files_row(kb, write):
    kb.ingest(write({"faq.jsonl": row("answer")}, "exports"))
    exports = write({"blog.jsonl": row("post") + row("news", 2)}, "exports")
    report = kb.ingest(exports / "blog.jsonl")
    assert (report.added, [failure.doc_id for failure in report.failed]) == (1, ["1"])
    assert kb.get("1")[0].text == "answer"
    (exports / "faq.jsonl").unlink()
    assert kb.ingest(exports).updated == 1


def test_a_row_never_replaces_an_apps_document(kb, write):
    kb.ingest([Document(id="1", text="saved")], source="faq")
    assert "--source" in kb.ingest(write({"faq.jsonl": row("answer")}) / "faq.jsonl").failed[0].reason
    assert kb.get("1")[0].text == "saved"


def test_a_source_remembers_how_it_is_read(kb, write, open_kb):
    folder = write(PAGES | {"secret/plan.md": "x", "notes.txt": "x"})
    kb.ingest(folder, base_url="https://example.com", include=["*.md"], exclude=["secret/"])
    kb.ingest(folder, base_url="https://wrong.example.com", dry_run=True)
    write({"faq.md": "edited"})
    assert counts(open_kb().ingest(folder)) == (0, 1, 2, 0)
    assert kb.get("faq.md")[0].url == "https://example.com/faq"
    assert kb.ingest(folder / "secret/plan.md").skipped_files == {"secret/plan.md": "excluded"}
    assert counts(kb.ingest(folder, exclude=[])) == (1, 0, 3, 0)
    kb.ingest(folder, base_url="")
    assert kb.get("faq.md")[0].url == "faq.md"


def test_the_command_remembers_too(kb, write, cli):
    folder = write(PAGES)
    cli("ingest", kb.name, folder, "--exclude", "faq.md")
    assert "Skipped 1, excluded: faq.md" in cli("ingest", kb.name, folder).out
    assert "1 added" in cli("ingest", kb.name, folder, "--exclude", "").out
