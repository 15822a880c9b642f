"""The manual's examples run, and it covers the public names and commands."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import kbsearch
from generators.embedding import files_in
from kbsearch.reading.sites.anchors import github_slug
from write_reference import references

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
TESTED_APART = ("django.md", "frameworks.md")
EXAMPLE = re.compile(r"^`{3,4}(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [name for name, text in PAGES.items() if EXAMPLE.search(text) and name not in TESTED_APART]
)
def test_examples(page, kb, cli, kbsearch_url, tmp_path, write, monkeypatch):
    if page == "tutorial.md":
        write({name: code for name, code in files_in(PAGES[page]).items() if name.startswith("docs/")}, ".")
    else:
        shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    text = PAGES[page].replace("handbook", kb.name).replace("http://localhost:9200", kbsearch_url)
    names = {}
    for language, code in EXAMPLE.findall(text):
        if language == "python":
            exec(code, names)
        for command, shown in re.findall(r"^\$ kbsearch (.*)\n((?:[^$\n].*\n|\n)*)", code, re.MULTILINE):
            result = cli(*shlex.split(command))
            assert result.code == 0, result.err
            assert not shown or shown == result.err + result.out
    for name in [name for name in names if name.startswith("test_")]:
        names[name](kb)


def test_the_readmes_matching_table(kb):
    table = PAGES["README.md"].partition("| Query | Finds | Not |")[2].partition("\n\n")[0]
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
    assert len(rows) > 5
    kb.create(synonyms=["throttled, rate limit"])
    kb.ingest(kbsearch.Chunk(doc_id=text, text=text) for text in {text for row in rows for text in row[1:] if text})
    for query, finds, other in rows:
        found = [hit.doc_id for hit in kb.search(query).hits]
        assert finds in found
        assert other not in found


def test_the_references_are_up_to_date():
    for name, text in references().items():
        assert PAGES[name] == text, "Run scripts/write_reference.py."


def test_the_api_reference_has_every_public_name():
    assert [name for name in kbsearch.__all__ if f"`{name}`" not in PAGES["api.md"]] == []


def test_the_readme_lists_every_page():
    assert [name for name in PAGES if f"(docs/{name})" not in PAGES["README.md"]] == ["README.md"]


def test_public_names():
    assert all(getattr(kbsearch, name).__name__ == name for name in kbsearch.__all__)
    twins = (kbsearch.KnowledgeBase, kbsearch.AsyncKnowledgeBase)
    assert len({frozenset(name for name in dir(twin) if not name.startswith("_")) for twin in twins}) == 1


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists()
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in map(github_slug, headings), f"{page.name} links to {file}#{anchor}"
