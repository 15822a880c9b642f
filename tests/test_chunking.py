"""From markup to chunks, with no cluster."""

from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kbsearch import Document, InputError, chunk_document
from kbsearch.reading.pieces import MAX_UNSPLIT
from tests.pages import file_chunks, read


def chunks(text, size=1500, **fields):
    return chunk_document(Document(id="page", url="u", text=text, **fields), size=size)


def outline(text, **fields):
    return [(chunk.section_heading, chunk.url, chunk.text) for chunk in chunks(text, **fields)]


def test_chunks_follow_headings_and_link_to_them():
    text = "Intro\n# Guide\n## Set up!\nOne\n### Deep {#custom}\nTwo\n## Set up!\n## Old<a name='x.1'></a>\nThree"
    assert outline(text) == [
        ("", "u", "Intro"),
        ("Set up!", "u#set-up", "One"),
        ("Deep", "u#custom", "Two"),
        ("Set up!", "u#set-up-1", ""),
        ("Old", "u#x.1", "Three"),
    ]
    assert chunks(text)[2].search_terms == ["Guide", "Set up!", "Deep"]


@pytest.mark.parametrize("fence", ["~~~", "```"])
def test_a_comment_in_code_is_no_heading(fence):
    assert outline(f"# Setup\n{fence}sh\n# as root\nmake\n{fence}") == [
        ("Setup", "u#setup", "```sh\n# as root\nmake\n```")
    ]


def test_code_is_kept_whole_up_to_a_limit():
    code = "\n".join(f"    line({n})" for n in range(300))
    assert [chunk.text for chunk in chunks(f"Before\n```\n{code}\n```\nAfter")] == [
        "Before",
        f"```\n{code}\n```",
        "After",
    ]
    for chunk in chunks(f"```\n{code * 20}\n```"):
        assert len(chunk.text.removeprefix("```\n").removesuffix("\n```")) <= MAX_UNSPLIT
        assert chunk.text.count("```") == 2


@pytest.mark.parametrize("as_html", [False, True])
def test_each_piece_of_a_table_has_its_header(as_html):
    rows = [f"| plan{n} | {n} |" for n in range(30)]
    cells = "".join(f"<tr><td><p>plan{n}</p></td><td>{n}</td></tr>" for n in range(30))
    html = f"<table><tr><th>Plan</th><th>Price</th></tr>{cells}</table>"
    pieces = chunks(html if as_html else "\n".join(["Plan | Price", "--|--", *rows]), size=200)
    assert len(pieces) == 3
    assert all(piece.text.startswith("| Plan | Price |\n| --- | --- |\n") for piece in pieces)
    assert all(piece.search_terms == ["Plan", "Price"] for piece in pieces)
    assert [row for piece in pieces for row in piece.text.splitlines()[2:]] == rows


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: No\nversion: 2.10\norder: 3\ntags: [api]\n---",
        '+++\ntitle = "No"\nversion = "2.10"\norder = 3\ntags = ["api"]\n+++',
    ],
)
def test_front_matter(front_matter):
    (chunk,) = chunks(f"{front_matter}\nText")
    assert (chunk.title, chunk.text, chunk.search_terms) == ("No", "Text", ["No", "api"])
    assert read(f"{front_matter}\nText", "markdown").metadata == {"version": "2.10", "order": 3, "tags": ["api"]}


def test_a_page_may_open_with_a_rule():
    assert chunks("---\nSome words\n\n---\nMore")[0].text == "Some words\n\nMore"


LAUGHS = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{before}'] * 8)}]\n"
    for before, name in zip("abcdefghij", "bcdefghijk", strict=True)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ntitle: a: b\n---", "not valid"),
        ("---\na: " + "[" * 100_000 + "\n---", "nest"),
        (f"---\n{LAUGHS}---", "values"),
        ("<div>" * 100_000 + "x", "nested"),
        (">" * 100_000 + " x", "nested"),
    ],
    ids=["yaml", "deep yaml", "aliases", "deep html", "deep quotes"],
)
def test_bad_pages_are_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        chunks(text)


def texts(markup, format="markdown"):
    return [block.text for block in read(markup, format).blocks if hasattr(block, "text")]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("**Bold** [link](http://x) `a_b`\\. ![A map](i.png)", ["Bold link a_b. ![A map]"]),
        ("Use <region> and <script> here\n\nMore", ["Use <region> and <script> here", "More"]),
        ("One\n\n<!-- never closed\n\nTwo", ["One", "<!-- never closed Two"]),
        ("a <!-- note --> b\n\n<script>x()</script>", ["a b"]),
        ("## GET /users/{id}", ["GET /users/{id}"]),
        ("{% include a.html %}\nSee [x]({{site.url}}/a) {{ page.v }}\n{: .note}", ["See x"]),
        (
            "Write `{% if %}` or {{ name }}\n```\n{% raw %}{{ site.a }}{% endraw %}\n```",
            ["Write {% if %} or {{ name }}", "{{ site.a }}"],
        ),
        ("{% comment %}\nsecret\n{% endcomment %}\n{% highlight py %}\n# code\n{% endhighlight %}", ["# code"]),
        ('{{< note title="Mind" >}}\nThe **gap** [a]({{< ref "b" >}})\n{{< /note >}}', ["Mind The gap a"]),
        (":::tip[Good idea]\nDo *this*\n:::", ["Good idea", "Do this"]),
        (
            '!!! warning "Careful"\n    Very **hot**\n\n    === "Tab"\n        *x*\n\nAfter',
            ["Careful", "Very hot", "Tab", "x", "After"],
        ),
        ("```\n!!! note\n    kept\n```", ["!!! note\n    kept"]),
        ("> [!NOTE]\n> Quoted", ["Quoted"]),
        ('<details markdown="block">\n<summary>Open</summary>\n**In**\n</details>', ["Open", "In"]),
    ],
)
def test_markup_never_shows(markup, expected):
    assert texts(markup) == expected


def test_mdx():
    markup = """import { Tabs,
  TabItem } from '@theme/Tabs';
export const a = {
  b: 1 };

import taxes are high {/* hidden */}

<Tabs items={[{a: ">"}]}>
    <TabItem
      label="npm">
        Run **this** with `<Image />` <Badge text="x" />
        ```js
        import a from 'a';
          <Kept />
        ```
    </TabItem>
</Tabs>
"""
    assert texts(markup, "mdx") == [
        "import taxes are high",
        "npm",
        "Run this with <Image />",
        "import a from 'a';\n  <Kept />",
    ]


SITES = {
    "sphinx": """<div class="sphinxsidebar" role="navigation">Menu</div><div class="body" role="main">
        <section id="guide"><h1>Guide<a class="headerlink">¶</a></h1><section id="set-up">
        <span id="label"></span><h2>Set up<a class="headerlink">¶</a></h2><p>Run <code>it</code>.</p>
        </section></section></div><div class="footer">Copyright</div>""",
    "mkdocs": """<header>Site</header><main><nav>Menu</nav><article><h1 id="guide">Guide</h1>
        <h2 id="set-up">Set up<a class="headerlink">¶</a></h2>Run <b>it</b>.
        </article></main><footer>Copyright</footer>""",
    "docusaurus": """<nav>Menu</nav><main><article><nav>Crumbs</nav><header><h1>Guide</h1></header>
        <h2 id="set-up">Set up<a class="hash-link">&#8203;</a></h2><p>Run it.</p>
        <footer>Edit</footer></article></main>""",
    "plain": """<header>Site</header><aside>Menu</aside><H1>Guide</H1><a name="set-up"></a><h2>Set up</h2>
        <p>Run<br>it.<script>x()</script><footer>Copyright</footer>""",
}


@pytest.mark.parametrize("site", SITES)
def test_built_sites_lose_their_navigation(site):
    (chunk,) = file_chunks(f"<title>Guide | Site</title>{SITES[site]}", "html")
    assert (chunk.title, chunk.section_heading, chunk.url, chunk.text) == ("Guide", "Set up", "u#set-up", "Run it.")


def test_restructured_text():
    markup = """:orphan:

Guide
=====

.. toctree::
   :maxdepth: 2

   other

.. include:: /etc/passwd

Set up
------

See :ref:`the notes <notes>` and *more*.

.. py:function:: run(x)
   :async:

   Runs **it**.

.. code-block:: python
   :linenos:

   print(1)
"""
    assert texts(markup, "rst") == [
        "Guide",
        "Set up",
        "See the notes and more.",
        "run",
        "run(x)",
        "Runs it.",
        "print(1)",
    ]
    assert read(markup, "rst").blocks[1].anchor == "set-up"


WORD = st.text("abcdefgé路", min_size=1, max_size=12)
LINE = st.lists(WORD, min_size=1, max_size=60).map(" ".join)
BLOCK = st.one_of(
    LINE,
    LINE.map("- {}".format),
    LINE.map("> {}".format),
    st.tuples(st.integers(1, 6), WORD).map(lambda heading: f"{'#' * heading[0]} X{heading[1]}"),
)


@given(st.lists(BLOCK, max_size=20), st.integers(50, 400))
def test_no_word_is_lost_repeated_or_reordered(blocks, size):
    found = chunks("\n\n".join(blocks), size)
    words = [word for block in blocks if block[0] != "#" for word in block.split() if word != ">"]
    assert [word for chunk in found for word in chunk.text.split()] == words
    assert all(len(chunk.text) <= size for chunk in found)
    headings = {block.split()[1] for block in blocks if block[0] == "#"}
    assert {term for chunk in found for term in chunk.search_terms} == headings


TOKENS = [
    *'#`|<>{}%:!*-\n\n \t"',
    "```",
    "{%",
    "%}",
    "<table>",
    "<td>",
    "<h2>",
    "<A ",
    "!!! a",
    ":::",
    "word",
    ".. a::",
]


@given(
    st.lists(st.sampled_from(TOKENS), max_size=40).map("".join),
    st.sampled_from(["markdown", "mdx", "html", "text", "csv"]),
)
def test_line_ends_make_no_difference(markup, format):
    markup = f"x\n{markup}"
    assert read(markup.replace("\n", "\r\n"), format) == read(markup, format)


_PLAIN_LINES = ["a *b*", "- c", "  - d `e`", "1. f", "", "", "    g", "```", "> h", "# i", "| j | k |", "|-|-|", "l  "]
_HTML_LINES = ["[m](n)`o`", "![p](q)", '<a name="r"></a>', "<li>s<p>t</p>u</li>", "<td>v<br />w</td>", "<p>x</p>y"]


@given(st.lists(st.sampled_from(_PLAIN_LINES * 3 + _HTML_LINES), max_size=12))
@example(
    ["<table><tr><td>a</td><td>", "<table><tr><td>inner</td><td>cells</td></tr></table>", "</td></tr></table>", ""]
)
def test_the_shortcut_for_plain_markup_changes_no_chunk(lines):
    document = Document(id="page", text="\n".join(lines))
    with patch("kbsearch.reading.formats.html.is_plain", return_value=False):
        the_long_way = chunk_document(document)
    assert chunk_document(document) == the_long_way
