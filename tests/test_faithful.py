"""Text comes out as a reader sees it, in Markdown that a prompt can use."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbsearch import Document, InputError, chunk_document
from kbsearch.query.prose import as_prose
from kbsearch.reading import registry
from kbsearch.reading.formats.delimited import split_rows
from tests.pages import file_chunks, read


def text(content, format):
    return "\n\n".join(chunk.text for chunk in file_chunks(content, format))


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<main><p>Intro</p><article>Related</article></main>", "Intro\n\nRelated"),
        ("<main>Intro<article>Related</article></main>", "Intro\n\nRelated"),
        ("<main><div><a href=a>Menu</a></div><article>Text</article></main>", "Text"),
        ('<html xmlns="x"><head><script src="a.js"/></head><body><a id="a"/><p>Text</p></body></html>', "Text"),
        ("<main><button aria-expanded=false>Why?</button><p>Because<button>Copy</button></main>", "Why?\n\nBecause"),
        ("<aside>Kept</aside><nav>too</nav>", "Kept\n\ntoo"),
        ("<p><span class=a>timeout</span><span class=b>integer</span><a>One</a><a>Two</a>", "timeout integer One Two"),
        (
            "<p>Search<span class=badge>beta</span> un<b>believ</b>able <span>W</span><span>ord</span>",
            "Search beta unbelievable Word",
        ),
        ("<pre><span>max</span><span>Size</span></pre>", "```\nmaxSize\n```"),
        ("<p>10<sup>3</sup> on the 1<sup>st</sup> day<sup><a href=#n>2</a></sup>", "10^3 on the 1st day 2"),
        ("<table><tr><td><ul><li>a<li>b</ul><td><table><tr><td>c<td>d</table></table>", "| a b | c d |"),
        ("<ol start=3><li>a<ul><li>b<p>c</ul><li value=7>d<li></ol>e", "3. a\n   - b\n\n     c\n\n7. d\n\ne"),
        ("<div class=highlight-sh><div><pre>```\n# x</pre></div></div>", "````sh\n```\n# x\n````"),
        ("<p><img alt='A map'><img alt=a.png><code># x</code><p><code># x</code>", "![A map] # x\n\n\\# x"),
    ],
)
def test_html(markup, expected):
    assert text(markup, "html") == expected


@pytest.mark.parametrize(
    ("format", "markup", "expected"),
    [
        ("md", "cp <source> <a> <input> [x](y), DROP <table> <code>", "cp <source> <a> <input> x, DROP <table> <code>"),
        ("md", "Use {% raw %}{% load x %}{% endraw %}{% include a %}", "Use {% load x %}"),
        ("md", "é\n\n    {% if x %}\n\n- b\n\n    {% include c %}d", "é\n\n```\n{% if x %}\n```\n\n- b\n\n  d"),
        ("mdx", "A List<String> in <Tip>this</Tip>", "A List<String> in this"),
        ("md", "[[Page#x|label]], [[Page#x]] ![[a.png|300]] m[[0]] `[[a|b]]`", "label, Page > x m[[0]] [[a|b]]"),
        ("md", "> [!tip]- Title\n> Body", "Title\n\nBody"),
        ("md", "1. One\n2. Two\n\n- [x] Done", "1. One\n2. Two\n- [x] Done"),
        ("md", "A | B\n--|--\n`x|y` | b\n", "| A | B |\n| --- | --- |\n| x\\|y | b |"),
        (
            "md",
            "|A|\n|-|\n|a|more|\n\n```\n|A|\n|-|\n|a|b|\n```",
            "| A |  |\n| --- | --- |\n| a | more |\n\n```\n|A|\n|-|\n|a|b|\n```",
        ),
        ("rst", ".. code-block:: python\n\n   x\n\n.. image:: a.png\n   :alt: A map", "```python\nx\n```\n\n![A map]"),
    ],
)
def test_markup(format, markup, expected):
    assert text(markup, format) == expected


def test_a_chunk_that_starts_deep_in_a_list_is_no_code():
    markup = "- a\n  - b\n" + "".join(f"    - {'word ' * 9}{at}\n" for at in range(9))
    later = file_chunks(markup, "md", size=120)[1:]
    assert later
    assert all(line.startswith("- word") for chunk in later for line in chunk.text.splitlines())


@pytest.mark.parametrize(
    "table",
    [
        ".. list-table::\n\n   * - amber\n     - birch\n   * - cedar\n",
        "+-------+-------+\n| amber | birch |\n+-------+-------+\n| cedar |\n+-------+-------+\n",
        "===== =====\namber birch\ncedarwood x\n===== =====\n",
    ],
)
def test_a_ragged_rst_table_keeps_its_words(table):
    assert all(word in text(table, "rst") for word in ("amber", "birch", "cedar"))


def test_an_rst_heading_may_skip_a_level():
    markup = "A\n====\n\nB\n----\n\nC\n~~~~\n\nD\n====\n\nDeep one\n~~~~~~~~\n\nText\n"
    last = file_chunks(markup, "rst")[-1]
    assert (last.headings, last.url, last.text) == (["D", "Deep one"], "u#deep-one", "Text")


@pytest.mark.parametrize(
    ("format", "markup", "expected"),
    [
        ("html", "<main>a</main><aside>b</aside><button>c</button><footer>d</footer><script>e</script>", "a b c d"),
        ("markdown", "{% if vip %}a{% endif %} {{ site.b }} [[c|d]]", "{% if vip %}a{% endif %} {{ site.b }} [[c|d]]"),
        ("markdown", "<nav>a</nav>\n\nimport B from './b'\n\n<button>c</button>", "a import B from './b' c"),
    ],
)
def test_an_apps_document_is_indexed_whole(format, markup, expected):
    assert chunk_document(Document(id="a", text=markup, format=format))[0].text.split() == expected.split()


def test_docbook():
    bars = "<div class=navheader><table><tr><td>Prev</table></div><div class=toc><dl><dt>Contents</dl></div>"
    heading = "<div class=titlepage><div><div><h2 class=title>Boot</h2></div></div></div>"
    notes = "<div class=note><h3 class=title>Note</h3><p>a</p></div>"
    notes += "<div class=tip><table><tr><td rowspan=2><img alt=''><th>Tip<tr><td><p>b</table></div>"
    (chunk,) = file_chunks(f"<body>{bars}<div class=section id=boot>{heading}{notes}<p>c</div>", "html")
    assert (chunk.section_heading, chunk.url, chunk.text.split()) == ("Boot", "u#boot", "Note a Tip b c".split())
    index = "<body><div class=index><h1>Index</h1><div class=indexdiv><dl><dt>boot</dl></div></div>"
    assert read(index, "html").unlisted_as == "an index of other pages"


@pytest.mark.parametrize(
    ("format", "markup", "title"),
    [
        ("html", "<title>Billing</title><p>Intro<h1>Appendix</h1>", "Billing"),
        ("html", "<title>Billing | Site</title><p>Beta<h1>Billing</h1>", "Billing"),
        ("md", "Intro\n\n## Part\n\n# Appendix", "page"),
        ("md", "![Build status](a.svg)\n\n# Billing", "Billing"),
    ],
)
def test_a_heading_in_mid_page_is_no_title(format, markup, title):
    assert file_chunks(markup, format)[0].title == title


def test_what_a_pages_head_says_is_searched_and_linked(kb, write):
    head = '<meta name=description content="Amber things"><meta name=keywords content="birch, cedar">'
    folder = write({"a.html": f'{head}<link rel=canonical href="https://example.com/a"><h1 id=t>T</h1>Text'})
    kb.ingest(folder)
    assert [hit.url for word in ("amber", "cedar") for hit in kb.search(word).hits] == ["https://example.com/a#t"] * 2
    kb.ingest(folder, base_url="https://example.org")
    assert kb.get("a.html")[0].url == "https://example.org/a.html#t"


def test_a_documents_tags_are_searched_and_follow_an_update(kb):
    kb.save(Document(id="a", text="Text", metadata={"tags": ["amber"]}))
    assert kb.search("amber").total == 1
    kb.update("a", metadata={"tags": ["birch"]})
    assert [kb.search(word).total for word in ("amber", "birch")] == [0, 1]


def test_snippets_are_prose(kb):
    kb.save(Document(id="a", text="- Run ![the tool](a.png)\n\n```sh\nls | wc\n```\n\nA | B\n-|-\na\\|b | c\nd |"))
    assert kb.search("tool").hits[0].snippet == "Run the tool ls | wc A · B; a|b · c; d"


@given(st.lists(st.sampled_from(["word", "\n", "\n\n", "```", "- ", "| a | b |", "|-|-|", "1. ", " "]), max_size=20))
def test_prose_keeps_each_word_of_a_chunk(pieces):
    chunk_text = text("".join(pieces).replace("```word", "```"), "md")
    fenceless = "\n".join(line for line in chunk_text.split("\n") if not line.startswith("```"))
    assert as_prose(chunk_text).count("word") >= fenceless.count("word")


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('a\tb\n"open\t1\nc\t2', [["a", "b"], ['"open', "1"], ["c", "2"]]),
        ('a\tb\n"open\t1\n5"\t2', [["a", "b"], ['"open', "1"], ['5"', "2"]]),
        ('a\tb\n"Hi" she said\t1', [["a", "b"], ['"Hi" she said', "1"]]),
        ('a\tb\n"two\nlines"\t1', [["a", "b"], ["two\nlines", "1"]]),
        (f"a,b\n{'x' * 200_000},1", [["a", "b"], ["x" * 200_000, "1"]]),
    ],
    ids=["unclosed", "inches", "quotation", "quoted", "long"],
)
def test_cells(content, rows):
    limit = csv.field_size_limit()
    assert split_rows(content) == rows
    assert csv.field_size_limit() == limit


def test_a_quote_that_would_swallow_a_csv_is_named():
    with pytest.raises(InputError, match="never closed"):
        split_rows('a,b\n"x,y",1\n"open,2\nc,3')


def test_a_notebook():
    chunks = file_chunks((Path(__file__).parent / "samples/page.ipynb").read_bytes(), "ipynb")
    assert [(chunk.title, chunk.url, chunk.text) for chunk in chunks] == [
        ("Sales", "u#sales", "Load the data.\n\n```python\n# total\nprint(total)\n```\n\n```\n42\n```\n\nkey: value"),
        ("Sales", "u#sales-1", "Again."),
    ]
    with pytest.raises(InputError, match="not a notebook"):
        read("[]", "ipynb")


def test_a_plugin_reads_a_new_format_and_its_upgrade_reads_it_again(kb, write, monkeypatch, request):
    def install(version):
        plugin = {
            "notes_reader.py": "def read(data): return '# ' + data.decode()",
            "notes_reader-1.dist-info/METADATA": f"Name: notes-reader\nVersion: {version}",
            "notes_reader-1.dist-info/entry_points.txt": "[kbsearch.readers]\nnote = notes_reader:read\nbad = no:x",
        }
        monkeypatch.syspath_prepend(write(plugin, "site-packages"))
        registry._readers.cache_clear()

    request.addfinalizer(registry._readers.cache_clear)
    folder = write({"a.NOTE": "Title\ntext", "b.bad": "", "c.png": ""})
    install(1)
    report = kb.ingest(folder)
    assert [(chunk.title, chunk.text) for chunk in kb.get("a.NOTE")] == [("Title", "text")]
    assert "cannot be loaded" in report.failed[0].reason
    assert report.skipped_files == {"c.png": "unsupported type"}
    install(2)
    assert kb.ingest(folder).updated == 1
