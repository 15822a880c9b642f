"""Links lead to where each generator publishes a page."""

import shutil

import pytest

import check_links
from generators.building import COMMANDS
from generators.projects import PROJECTS
from kbsearch import Document, InputError
from kbsearch.indexing.sources import ReadingOptions
from kbsearch.reading.entries import Chunked

SITE = "https://example.com"


@pytest.mark.slow
@pytest.mark.parametrize("project", PROJECTS)
def test_every_link_is_in_the_real_build(project, tmp_path):
    if not shutil.which(program := COMMANDS[project.partition("-")[0]][0][0]):
        pytest.skip(f"{program} is not installed")
    total, faults = check_links.check(project, tmp_path, None)
    assert total > 20
    assert faults == []


def link(root, file, base_url=SITE, **options):
    (entry,) = ReadingOptions(base_url, **options).reader_of(root).items(file)
    read = entry.chunks(1500) if hasattr(entry, "chunks") else entry
    return read.chunks[-1].url if isinstance(read, Chunked) else read.reason


HUGO = {"hugo.toml": f'baseURL = "{SITE}"'}
DOCUSAURUS = {"docusaurus.config.ts": f"export default {{url: '{SITE}', baseUrl: '/'}}"}


@pytest.mark.parametrize(
    ("config", "folder", "fields", "base_url", "expected"),
    [
        ({"mkdocs.yml": ""}, "docs", "", SITE, "/A%20b/#cafe"),
        ({"mkdocs.yml": ""}, "docs/sub", "", f"{SITE}/sub", "/sub/A%20b/#cafe"),
        ({"mkdocs.yml": ""}, "notes", "", SITE, "/A%20b#caf%C3%A9"),
        ({"mkdocs.yml": "", "clone/.git/HEAD": ""}, "clone/docs", "", SITE, "/A%20b#caf%C3%A9"),
        ({"mkdocs.yml": ""}, "docs", "", SITE + "/blob/{path}", "/blob/A%20b.md#caf%C3%A9"),
        (HUGO, "content/Guides", "url: legacy/old", f"{SITE}/guides", "/legacy/old/#caf%C3%A9"),
        (DOCUSAURUS, "docs", "", SITE, "/docs/A%20b#caf%C3%A9"),
        (DOCUSAURUS, "docs", "", f"{SITE}/docs/", "/docs/A%20b#caf%C3%A9"),
        (DOCUSAURUS, "docs", "slug: /", f"{SITE}/manual", "/manual/#caf%C3%A9"),
        ({".obsidian/app.json": "{}"}, "My notes", "", f"{SITE}/My+notes", "/My+notes/A+b#Caf%C3%A9"),
        ({".obsidian/app.json": "{}"}, "Sync", "permalink: sync/setup", f"{SITE}/Sync", "/sync/setup#Caf%C3%A9"),
    ],
)
def test_the_generator_is_found_above_a_folder_that_it_publishes(write, config, folder, fields, base_url, expected):
    project = write(config | {f"{folder}/A b.md": f"---\n{fields}\n---\n## Café\nText"}, "project")
    assert link(project / folder, "A b.md", base_url) == SITE + expected


@pytest.mark.parametrize(
    ("generator", "file", "expected"),
    [
        ("MkDocs", "a/b.md", "a/b/"),
        ("docusaurus", "01-a/02-b.md", "a/b"),
        ("hugo", "A/b.fr.md", "fr/a/b/"),
        ("jekyll", "_posts/2024-01-02-hello.md", "2024/01/02/hello.html"),
        ("starlight", "A/b.md", "a/b/"),
        ("sphinx", "a/b.md", "a/b.html"),
        ("obsidian", "a/b c.md", "a/b+c"),
    ],
)
def test_a_generator_can_be_named_where_there_is_no_config(write, generator, file, expected):
    assert link(write({file: "Text"}), file, generator=generator) == f"{SITE}/{expected}"


def test_a_bad_config_or_name_says_what_to_do(write):
    folder = write({"mkdocs.yml": "a: [", "docs/a.md": "Text"}, "project") / "docs"
    with pytest.raises(InputError, match="--generator none"):
        link(folder, "a.md")
    assert link(folder, "a.md", generator="none") == f"{SITE}/a"
    with pytest.raises(InputError, match="mkdocs, docusaurus"):
        ReadingOptions(generator="gatsby")


def test_a_change_of_config_moves_links_and_withdraws_pages(kb, write):
    project = write({"mkdocs.yml": "", "README.md": "Text", "docs/a.md": "Text", "docs/b.md": "Text"}, "project")
    assert kb.ingest(project, base_url=SITE).skipped_files["README.md"] == "not a page of the site"
    write({"mkdocs.yml": "use_directory_urls: false\nexclude_docs: b.md"}, "project")
    assert kb.ingest(project).skipped_files["docs/b.md"] == "excluded by the site's config"
    assert [hit.url for hit in kb.browse().hits] == [f"{SITE}/a.html"]


def test_selectors_choose_the_content_and_are_remembered(kb, write, cli):
    page = "<body><p>Menu<div class=text>One <i class=ad>Buy</i><div class=text>Two</div></div><p class=text>Three"
    folder = write({"a.html": page, "b.html": "<body>Other"})
    assert cli("ingest", kb.name, folder, "--content-selector", ".text", "--exclude-selector", ".ad").code == 1
    report = kb.ingest(folder)
    assert report.unchanged == 1
    assert [failure.doc_id for failure in report.failed] == ["b.html"]
    assert kb.ingest(folder, content_selector=".mistyped", prune=True).removed == 0
    assert kb.get("a.html")[0].text.split() == ["One", "Two", "Three"]
    assert "not a CSS selector" in cli("ingest", kb.name, folder, "--content-selector", "a[").err


def test_a_sources_metadata_marks_every_page_and_no_page_can_widen_it(kb, write, cli):
    folder = write({"a.md": "---\norg: {id: b}\nteam: x\n---\nText", "rows.jsonl": '{"id": "r", "text": "Text"}'})
    assert cli("ingest", kb.name, folder, "--metadata", "version=2.10", "--metadata", "org.id=a").code == 0
    assert kb.ingest(folder).unchanged == 2
    assert kb.get("a.md")[0].metadata == {"team": "x", "org.id": "a", "version": "2.10"}
    assert kb.browse(filters={"version": "2.10"}).total == 2
    kb.ingest([Document(id="d", text="Text")], metadata={"version": "3"})
    assert kb.get("d")[0].metadata == {"version": "3"}
    assert "KEY=VALUE" in cli("ingest", kb.name, folder, "--metadata", "version").err


def test_a_page_that_fails_stays_only_while_its_sources_metadata_does(kb, write):
    kb.ingest(folder := write({"a.txt": "Text"}), metadata={"public": True})
    write({"a.txt": b"\0"})
    assert kb.ingest(folder).failed
    assert kb.get("a.txt")
    assert kb.ingest(folder, metadata={"public": False}).failed
    assert kb.get("a.txt") == []
