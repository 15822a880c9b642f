"""Small files that would take minutes or gigabytes. None is timed: one that hangs meets the test's time limit."""

import io
import json

import openpyxl
import pytest

from kbsearch import Chunk, Document, InputError, chunk_document
from kbsearch.reading import jsonl
from kbsearch.reading.formats import xlsx
from tests.pages import read

pytestmark = pytest.mark.timeout(120, func_only=True)


def doubling(first, line, count=40):
    return first + "".join(line.format(name=f"n{at + 1}", before=f"n{at}") for at in range(count))


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("mdx", '<Icon name="x" /> ' * 300 + "amber"),
        ("markdown", "# Title {#" + "a" * 500_000 + "\n\namber"),
        ("markdown", "!!! a" + " " * 100_000 + "?\n\namber"),
        ("markdown", "<a " + 'markdown="' * 200_000 + "\n\namber"),
        ("markdown", "%% a " * 100_000 + "\n\namber"),
        ("rst", "a-" * 200_000 + "\n\namber"),
        ("rst", "*a " * 200_000 + "\n\namber"),
    ],
    ids=["tags", "anchor", "admonition", "attribute", "comments", "hyphens", "stars"],
)
def test_awkward_text_is_read(format, text):
    assert "amber" in read(text, format).blocks[-1].text


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        ("markdown", f"---\na: &a {'x' * 10_000}\nb: &b [{'*a,' * 300}]\nc: [{'*b,' * 300}]\n---", "characters"),
        (
            "markdown",
            doubling("---\nn0: &n0 {k: 1}\n", "{name}: &{name} {{<<: [*{before}, *{before}]}}\n") + "---",
            "values",
        ),
        ("markdown", "---\ndraft: &a [*a]\n---", "inside what it names"),
        ("markdown", f"+++\n{'a.' * 100_000}a = 1\n+++", "dots"),
        (
            "rst",
            doubling("|n40|\n\n.. |n0| replace:: x\n", ".. |{name}| replace:: |{before}| |{before}|\n"),
            "substitutions",
        ),
        ("rst", "|a|\n\n.. |a| replace:: |b| |b|\n.. |b| replace:: |a| |a|\n", "circle"),
    ],
    ids=["long aliases", "merges", "alias loop", "dotted keys", "substitutions", "substitution loop"],
)
def test_text_that_multiplies_is_refused(format, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, format)


def test_ordinary_aliases_and_substitutions_are_read():
    assert read("---\na: &a {k: 1}\nb: {<<: *a}\n---", "markdown").metadata["b"] == {"k": 1}
    assert read("Use |Name|.\n\n.. |name| replace:: *kb*", "rst").blocks[0].text == "Use kb."


def test_metadata_is_not_copied_without_bound(kb):
    html = "<h2>Part</h2><p>Some words of it.</p>" * 1500
    pages = [
        Document(id="a", text=html, format="html", metadata={"html": html}),
        Document(id="b", text=html, format="html"),
    ]
    report = kb.ingest(pages)
    assert (report.added, [failure.doc_id for failure in report.failed]) == (1, ["a"])
    assert "out of the metadata" in report.failed[0].reason


@pytest.mark.parametrize(
    "fields",
    [
        {"text": f"---\ntags: {json.dumps([f'tag{n}' for n in range(9000)])}\n---\n" + "# A\nx\n" * 5000},
        {"text": "# A\nx\n" * 5000, "url": "u" * 50_000},
        {"text": "# A\nx\n" * 50, "metadata": {"k" * 900: list(range(5000))}},
    ],
    ids=["tags", "link", "long key"],
)
def test_nor_is_anything_else(fields):
    with pytest.raises(InputError, match="each of its many chunks"):
        chunk_document(Document(id="a", **fields))


def test_a_long_access_list_is_ordinary():
    groups = [f"group-{n:04}" for n in range(1000)]
    assert len(chunk_document(Document(id="a", text="# A\nSome words.\n" * 200, metadata={"groups": groups}))) == 200


def test_a_workbook_that_repeats_one_text_is_refused(monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_CHARACTERS", 50_000)
    book = openpyxl.Workbook()
    book.active.append(["x" * 30_000] * 2)
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="characters"):
        read(file.getvalue(), "xlsx")


def test_a_snippet_of_one_endless_word(kb):
    kb.ingest(Chunk(doc_id=str(n), title="ab", text="aAb" * 100_000) for n in range(10))
    assert len(kb.search("ab").hits) == 10


@pytest.mark.parametrize("others", ["café", "plain"])
def test_a_row_that_is_not_utf8_fails_alone(kb, write, others):
    rows = [f'{{"id": "{others}{n}", "text": "{others}"}}\n'.encode() for n in range(3)]
    kb.ingest(write({"rows.jsonl": b"".join(rows)}))
    rows[1] = rows[1].replace(b'"}', b'\xff"}')
    report = kb.ingest(write({"rows.jsonl": b"".join(rows)}), prune=True)
    assert (report.unchanged, report.removed, [failure.doc_id for failure in report.failed]) == (2, 0, ["rows.jsonl:2"])
    assert [hit.text for hit in kb.search(others).hits] == [others] * 3


def test_a_damaged_byte_does_not_garble_its_page():
    assert read("Le café était déjà ".encode() + b"\xff", "text").blocks[0].text == "Le café était déjà \ufffd"


def test_utf16_rows_are_read_at_any_size(write, monkeypatch):
    monkeypatch.setattr(jsonl, "_BLOCK_BYTES", 10)
    folder = write({"rows.jsonl": "".join(f'{{"id": "é{n}", "text": ""}}\r\n' for n in range(5)).encode("utf-16")})
    assert [entry.id for entry in jsonl.entries_in(folder / "rows.jsonl", "rows.jsonl")] == [f"é{n}" for n in range(5)]
