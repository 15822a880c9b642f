"""What an author has hidden stays out of search."""

import io
import os
from datetime import datetime, timezone
from types import SimpleNamespace

import docx
import openpyxl
import pytest
from docx.enum.style import WD_STYLE_TYPE

from kbsearch.reading import visibility
from kbsearch.reading.walk import Selection, walk
from tests.pages import read

HIDING = {
    "noindex: true": "marked noindex",
    "robots: noindex, nofollow": "marked noindex",
    "robots: [none]": "marked noindex",
    "head: [[meta, {name: robots, content: noindex}]]": "marked noindex",
    "search: {exclude: true}": "excluded from search",
    "search: false": "excluded from search",
    "search_exclude: yes": "excluded from search",
    "params: {searchHidden: true}": "excluded from search",
    "pagefind: false": "excluded from search",
    "unlisted: true": "unlisted",
    "publish: false": "draft",
    "date created: today\nDraft: 'true'": "draft",
    "publishDate: 2999-01-01": "not published yet",
    "pubDate: 2999-01-01 10:00:00 +0200": "not published yet",
    "expiryDate: 2001-01-01T00:00:00Z": "expired",
    "_build: {render: never}": "not rendered",
    "build:\n  render: link": "not rendered",
}
HIDDEN_FILES = {
    **{f"{at}.md": (f"---\n{fields}\n---\nsecret", reason) for at, (fields, reason) in enumerate(HIDING.items())},
    "toml.md": ("+++\npublishDate = 2999-01-01T00:00:00Z\n+++\nsecret", "not published yet"),
    "json.md": ('{\n  "title": "Plans",\n  "draft": true\n}\nsecret', "draft"),
    "head.mdx": ('<head>\n<meta name="robots" content="noindex" />\n</head>\n\nsecret', "marked noindex"),
    "none.html": ('<meta name="ROBOTS" content="none"><p>secret', "marked noindex"),
    "body.html": ("<body data-pagefind-ignore><p>secret", "excluded from search"),
    "main.html": ("<p>Menu</p><main data-search-exclude><p>secret</main>", "excluded from search"),
    "sphinx.rst": (":nosearch:\n\nsecret", "excluded from search"),
}


def words(data, format):
    blocks = read(data if isinstance(data, bytes) else data.encode(), format).blocks
    return " ".join(block.text for block in blocks)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_a_hidden_page_is_skipped_with_its_reason(kb, write):
    report = kb.ingest(write({name: text for name, (text, _) in HIDDEN_FILES.items()}))
    assert report.skipped_files == {name: reason for name, (_, reason) in HIDDEN_FILES.items()}
    assert kb.info().documents == 0


@pytest.mark.parametrize(
    "fields",
    [
        "noindex: false",
        "robots: 'index, max-image-preview: none'",
        "search: {boost: 2, exclude: false}",
        "publishDate: 2001-01-01",
        "published: 2001-01-01",
        "publishDate: soon",
        "expiryDate: 2999-01-01",
        "build: {render: always}",
        "example: {draft: true}",
    ],
)
def test_a_page_that_is_not_hidden_is_read(fields):
    assert read(f"---\n{fields}\n---\nx".encode(), "markdown").unlisted_as is None


def test_json_front_matter_is_metadata():
    page = read(b'{\n"title": "Plans", "team": "ops"\n}\nText', "markdown")
    assert (page.title, page.metadata, page.blocks[0].text) == ("Plans", {"team": "ops"}, "Text")


def test_a_page_that_is_hidden_later_leaves_search_without_pruning(kb, write):
    kb.ingest(write({"a.md": "secret", "b.md": "x"}))
    folder = write({"a.md": "---\ndraft: true\n---\nsecret"})
    assert [(change.doc_id, change.action) for change in kb.ingest(folder, dry_run=True).plan] == [("a.md", "remove")]
    assert kb.ingest(folder).removed == 1
    assert kb.search("secret").total == 0


def test_a_page_expires_though_its_file_is_unchanged(kb, write, monkeypatch):
    folder = write({"offer.md": "---\nexpiryDate: 2999-01-01\n---\namber"})
    assert kb.ingest(folder).added == 1
    monkeypatch.setattr(
        visibility, "datetime", SimpleNamespace(now=lambda _: datetime(3000, 1, 1, tzinfo=timezone.utc))
    )
    assert kb.ingest(folder).skipped == {"expired": 1}
    assert kb.search("amber").total == 0


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("markdown", "one %% secret %%two"),
        ("markdown", "one%%secret%% two"),
        ("markdown", "one\n\n%%\nsecret\n\n# secret\n```\nsecret %%\n```\n%%\n\ntwo"),
        ("markdown", "one two\n\n%%\nsecret to the end"),
        ("markdown", "one\n{% comment %}\nsecret\n```\nsecret\n```\nsecret\n{% endcomment %}\ntwo"),
        ("markdown", "one {{% comment %}} secret {{% /comment %}} two"),
        ("mdx", "one\n\n{/* secret\n```\nsecret\n```\n*/}\n\ntwo"),
        ("markdown", "one\n\nsecret\n{ data-search-exclude }\n\ntwo"),
        ("markdown", "one\n## secret {: data-search-exclude }\nsecret\n### secret\nsecret\n## two"),
        ("markdown", "one\n\n<div data-pagefind-ignore>\n\nsecret\n\n</div>\n\ntwo"),
        ("html", '<main>one <span data-pagefind-ignore="all">secret</span><p data-search-exclude>secret</p>two</main>'),
        ("html", "<main>one<article data-pagefind-ignore>secret</article>two</main>"),
        ("html", "<p>one</p><h2 data-search-exclude>secret</h2><p>secret</p><h2>two</h2>"),
        ("html", '<details><summary>one</summary></details><div role="tabpanel" hidden>two</div>'),
    ],
)
def test_hidden_parts_are_left_out_and_closed_ones_are_not(format, text):
    assert words(text, format) == "one two"


@pytest.mark.parametrize(
    "text",
    [
        "Write `%%` and then `%%`, or `{ data-search-exclude }`",
        "for %%i in (a) do echo %%i",
        "%%time is one magic\n\n%%timeit is another",
        "Write %% for a percent sign.\n\nAgain, that is %% in a format.",
        "From 5%% to 9%% of it",
        "```\n%% one\nmermaid\n%% two\n```",
    ],
)
def test_other_uses_of_those_marks_are_text(text):
    assert words(text, "markdown").split() == text.replace("`", "").split()


def test_hidden_word_text():
    document = docx.Document()
    hiding = document.styles.add_style("Teacher", WD_STYLE_TYPE.PARAGRAPH)
    hiding.font.hidden = True
    document.styles.add_style("Answer", WD_STYLE_TYPE.PARAGRAPH).base_style = hiding
    document.styles.add_style("Aside", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    paragraph = document.add_paragraph("one ")
    paragraph.add_run("secret").font.hidden = True
    paragraph.add_run("secret", "Aside")
    document.add_paragraph("secret", "Answer").add_run("two").font.hidden = False
    assert words(saved(document), "docx") == "one two"


def test_hidden_excel_rows_columns_and_sheets():
    book = openpyxl.Workbook()
    for row in (["Plan", "secret", "secret", "Price"], ["secret"] * 4, [], ["Pro", "secret", "secret", 9]):
        book.active.append(row)
    book.active.row_dimensions[2].hidden = True
    book.active.column_dimensions.group("B", "C", hidden=True)
    for state in ("hidden", "veryHidden"):
        book.create_sheet(state).append(["secret"])
        book[state].sheet_state = state
    assert read(saved(book), "xlsx").blocks[2:] == [(["Plan", "Price"], [["Pro", "9"]], set())]


class WindowsEntry:
    def __init__(self, entry):
        self._entry, self.path = entry, "\\".join(os.path.split(entry.path))

    def __getattr__(self, name):
        return getattr(self._entry, name)


def test_gitignore_holds_where_paths_have_backslashes(write, monkeypatch):
    folder = write({".gitignore": "/private.md\n", "private.md": "", "public.md": ""})
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: map(WindowsEntry, scandir(path)))
    assert [found for found in walk(folder, "", Selection()) if isinstance(found, str)] == ["public.md"]


def test_gitignore_holds_in_any_case_where_the_disk_ignores_case(write):
    folder = write({".gitignore": "Private.md\n", "PRIVATE.md": "", ".git/info/exclude": "mine.md", "mine.md": ""})
    assert [found for found in walk(folder, "", Selection()) if isinstance(found, str)] == ["PRIVATE.md"]
    (folder / ".GITIGNORE").symlink_to(".gitignore")
    assert [found for found in walk(folder, "", Selection()) if isinstance(found, str)] == []
