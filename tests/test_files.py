"""Which files are read, and files as people really save them."""

import io
import os
import zipfile

import docx
import openpyxl
import pytest

from kbsearch import InputError
from kbsearch.reading import files
from kbsearch.reading.formats import office
from tests.office_files import pdf

FRENCH = "Le café était déjà très fréquenté, où l'été dernier à Noël"
SAMPLES = {
    "md": f"---\ntitle: Été\n---\n# Café\n\n{FRENCH}\n\n```\na\nb\n```\n",
    "html": f"<h1>Café</h1>\n<p>{FRENCH}</p>\n<pre>a\nb</pre>",
    "txt": f"{FRENCH}\nsuite\n\nFin\n",
    "rst": f"Café\n====\n\n{FRENCH}\n",
    "csv": f'Nom,Texte\nCafé,"{FRENCH}"\nThé,Fin\n',
    "jsonl": f'{{"id": "page", "text": "{FRENCH}"}}\n',
}


def content(kb, doc_id, source):
    chunks = kb.get(doc_id, source=source)
    assert chunks
    return [(chunk.title, chunk.section_heading, chunk.text) for chunk in chunks]


def indexed(records, kb):
    return sorted({record["doc_id"] for record in records(kb.name).values()})


@pytest.mark.parametrize("suffix", SAMPLES)
def test_encodings_line_ends_and_letter_case(kb, write, suffix):
    text = SAMPLES[suffix]
    variants = [
        (suffix, text.encode()),
        (suffix.upper(), text.replace("\n", "\r\n").encode("utf-8-sig")),
        (suffix, text.replace("\n", "\r").encode("utf-16")),
        (suffix, f"\n{text}\n\n".encode("cp1252")),
    ]
    found = []
    for at, (ending, data) in enumerate(variants):
        assert not kb.ingest(write({f"page.{ending}": data}, f"v{at}")).failed
        found.append(content(kb, "page" if suffix == "jsonl" else f"page.{ending}", f"v{at}"))
    assert FRENCH in found[0][0][2]
    assert found == [found[0]] * len(variants)


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Secret").append(["hidden", "cells"])
    book["Secret"].sheet_state = "hidden"
    book.save(file)
    return file.getvalue()


def test_tables(kb, write):
    tables = {
        "clean.csv": 'Plan,Burst limit\nFree,10\n"Pro, big",20\n',
        "semicolons.csv": "Our limits, 2024;\n;\nPlan;Burst limit\n\nFree;10\nPro, big;20\n;\n",
        "declared.csv": "sep=|\nPlan|Burst limit|\nFree|10|\nPro, big|20|\n",
        "tabs.tsv": "Plan\tBurst limit\nFree\t10\nPro, big\t20",
        "book.xlsx": workbook(
            ["Our limits"], [], [None, "Plan", "Burst limit"], [None, "Free", 10], [None, "Pro, big", 20]
        ),
    }
    assert kb.ingest(write(tables)).added == len(tables)
    for name in tables:
        (chunk,) = kb.get(name)
        assert chunk.text == "| Plan | Burst limit |\n| --- | --- |\n| Free | 10 |\n| Pro, big | 20 |"
        assert chunk.title == name.partition(".")[0]
        assert "Burst limit" in chunk.search_terms


def test_docx(kb, write):
    document, file = docx.Document(), io.BytesIO()
    document.add_heading("Handbook", 0)
    document.add_heading("Leave", 2)
    document.add_paragraph("Ask first.")
    for cell, text in zip(document.add_table(2, 2)._cells, ["Kind", "Days", "Annual", "25"], strict=True):
        cell.text = text
    document.save(file)
    kb.ingest(write({"a.docx": file.getvalue()}))
    assert content(kb, "a.docx", None) == [
        ("Handbook", "Leave", "Ask first.\n\n| Kind | Days |\n| --- | --- |\n| Annual | 25 |")
    ]


def test_pdf(kb, write):
    report = kb.ingest(write({"my manual.pdf": pdf("amber", "", "birch"), "scan.pdf": pdf("")}))
    assert [(chunk.text, chunk.url) for chunk in kb.get("my manual.pdf")] == [
        ("amber", "my%20manual.pdf#page=1"),
        ("birch", "my%20manual.pdf#page=3"),
    ]
    assert [(failure.doc_id, "no text" in failure.reason) for failure in report.failed] == [("scan.pdf", True)]


def test_json_lines(kb, write):
    good = '{"_id": 7, "Title": "Seven", "text": "a", "team": "x", "metadata": {"n": 1}}'
    rows = "\n".join([good, "", "{oops", "[1]", '{"text": "b"}', '{"id": 7, "text": "c"}'])
    report = kb.ingest(write({"rows.jsonl": rows}))
    assert sorted(failure.doc_id for failure in report.failed) == ["7", "rows.jsonl:3", "rows.jsonl:4", "rows.jsonl:5"]
    assert [(chunk.title, chunk.text, chunk.metadata) for chunk in kb.get("7")] == [
        ("Seven", "a", {"team": "x", "n": 1})
    ]


def test_one_bad_file_does_not_stop_the_others(kb, write, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 5000)
    monkeypatch.setattr(office, "MAX_UNPACKED_BYTES", 5000)
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 10_000)
    bad = {
        "big.md": "x" * 6000,
        "binary.md": b"\x89PNG\0\0\0\1",
        "bomb.docx": bomb.getvalue(),
        "cut.pdf": "%PDF",
        "old.xlsx": "x",
    }
    folder = write({**bad, "good.md": "fine", "empty.md": ""})
    os.mkfifo(folder / "pipe.md")
    (folder / "dangling.md").symlink_to("nowhere.md")
    report = kb.ingest(folder)
    assert report.added == 2
    reasons = {failure.doc_id: failure.reason for failure in report.failed}
    assert reasons.keys() == {*bad, "pipe.md", "dangling.md"}
    assert "is over" in reasons["big.md"]
    assert "unpacks to over" in reasons["bomb.docx"]


TREE = {
    "a.md": "x",
    "logo.png": "x",
    ".env.md": "x",
    ".github/b.md": "x",
    "node_modules/p/c.md": "x",
    ".gitignore": "*.tmp.md\nbuild/\n",
    "build/d.md": "x",
    "sub/.gitignore": "!keep.tmp.md\n",
    "sub/keep.tmp.md": "x",
    "sub/e.tmp.md": "x",
    "draft.md": "---\ndraft: true\n---\nx",
    "site/searchindex.js": "x",
    "site/_sources/f.rst.txt": "x",
    "site/old.html": '<meta http-equiv="refresh" content="0; url=new.html">',
}


def test_what_is_left_out_by_default(kb, write, records):
    folder = write(TREE)
    (folder / "secret.md").symlink_to(write({"secret.md": "x"}, "elsewhere") / "secret.md")
    (folder / "loop").symlink_to(folder)
    assert kb.ingest(folder).skipped == {
        "dependencies": 1,
        "draft": 1,
        "hidden": 4,
        "ignored by .gitignore": 2,
        "link that leaves the folder": 1,
        "link to a folder": 1,
        "not a page of the site": 1,
        "redirect": 1,
        "unsupported type": 2,
    }
    assert indexed(records, kb) == ["a.md", "sub/keep.tmp.md"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"exclude": ["sub/"]}, ["a.md"]),
        ({"include": ["*.md"]}, ["a.md", "sub/keep.tmp.md"]),
        ({"include": [".github/**", "draft.md", "build/"]}, [".github/b.md", "build/d.md", "draft.md"]),
    ],
)
def test_include_and_exclude(kb, write, records, options, expected):
    kb.ingest(write(TREE), **options)
    assert indexed(records, kb) == expected


def test_the_repositorys_ignore_file_counts_unless_it_ignores_the_whole_folder(kb, write, records):
    repo = write(
        {
            ".git/HEAD": "",
            ".gitignore": "private.md\nsite/\n",
            "docs/a.md": "",
            "docs/private.md": "",
            "site/b.html": "",
        }
    )
    kb.ingest([repo / "docs", repo / "site"])
    assert indexed(records, kb) == ["a.md", "b.html"]


@pytest.mark.parametrize(
    ("file", "text", "base_url", "link"),
    [
        ("guide/set up.md", "# Go", None, "guide/set%20up.md#go"),
        ("guide/install.md", "# Go", "https://example.com/docs/", "https://example.com/docs/guide/install#go"),
        ("_guide/index.md", "x", "https://example.com", "https://example.com/guide/"),
        ("a.md", "---\npermalink: /moved/\n---", "https://example.com", "https://example.com/moved/"),
        ("a.rst", "x", "https://example.com", "https://example.com/a.html"),
        ("guide/a.md", "# Go", "https://example.com/blob/{path}", "https://example.com/blob/guide/a.md#go"),
    ],
)
def test_links(kb, write, file, text, base_url, link):
    kb.ingest(write({file: text}), base_url=base_url)
    assert kb.get(file)[0].url == link


@pytest.mark.parametrize("content", ["no/such/path", "", 5, [{"id": "a"}]])
def test_bad_content_is_refused(kb, content):
    with pytest.raises(InputError):
        kb.ingest(content)
