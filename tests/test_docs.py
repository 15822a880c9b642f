"""The manual's examples run, and it covers the public names and commands."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

import kbsearch
from kbsearch.cli import app

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
TESTED_APART = ("django.md", "frameworks.md")
EXAMPLE = re.compile(r"^`{3,4}(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [name for name, text in PAGES.items() if EXAMPLE.search(text) and name not in TESTED_APART]
)
def test_examples(page, kb, cli, kbsearch_url, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    text = PAGES[page].replace("handbook", kb.name).replace("http://localhost:9200", kbsearch_url)
    names = {}
    for language, code in EXAMPLE.findall(text):
        if language == "python":
            exec(code, names)
        for command in re.findall(r"^\$ kbsearch (.*)", code, re.MULTILINE):
            result = cli(*shlex.split(command))
            assert result.code == 0, result.err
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


def test_every_command_is_in_the_manual():
    manual = "".join(PAGES.values())
    for name, command in typer.main.get_command(app).commands.items():
        assert command.help
        assert f"kbsearch {name}" in manual


def test_public_names():
    assert all(getattr(kbsearch, name).__name__ == name for name in kbsearch.__all__)
    twins = (kbsearch.KnowledgeBase, kbsearch.AsyncKnowledgeBase)
    assert len({frozenset(name for name in dir(twin) if not name.startswith("_")) for twin in twins}) == 1


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (ROOT / ("" if name == "README.md" else "docs") / target).exists()
