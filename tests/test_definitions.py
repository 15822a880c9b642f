"""An API entry, an option or a glossary term is a section, and its name finds it first."""

import pytest

from kbsearch import Chunk, Document
from tests.pages import file_chunks

SPHINX = """<h1>Paths</h1><section id="module-pathlib"><h2><code>pathlib</code> — Paths</h2><p>Before.</p>
<dl class="py class"><dt class="sig" id="pathlib.Path">class <span class="sig-name">Path</span>(x)</dt>
<dd><p>A path.</p>
  <dl><dt id="pathlib.Path.read_text"><span class="sig-name">read_text</span>()<a class="headerlink">¶</a></dt>
  <dt>read_text(encoding)</dt><dd><p>Reads.</p></dd></dl>
  <p>More on paths.</p></dd></dl>
<p>After.</p></section>"""


def chunks(text, format):
    return file_chunks(text, format)


def test_a_definition_is_a_section_and_the_text_goes_on_after_it():
    assert [(chunk.url, chunk.headings[2:], chunk.defines, chunk.text) for chunk in chunks(SPHINX, "html")] == [
        ("u#module-pathlib", [], ["pathlib"], "Before."),
        ("u#pathlib.Path", ["pathlib.Path"], ["pathlib.Path"], "class Path(x)\n\nA path."),
        (
            "u#pathlib.Path.read_text",
            ["pathlib.Path", "pathlib.Path.read_text"],
            ["pathlib.Path.read_text"],
            "read_text()\n\nread_text(encoding)\n\nReads.",
        ),
        ("u#pathlib.Path", ["pathlib.Path"], [], "More on paths."),
        ("u#module-pathlib", [], [], "After."),
    ]


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("html", '<dl><dt id="c.PyDict_Keys">PyObject *PyDict_Keys(p)<dd>x</dl>', {"c.PyDict_Keys": ["PyDict_Keys"]}),
        ("html", '<dl><dt id="cmdoption-m"><span class="sig-name">-m</span> name<dd>x</dl>', {"cmdoption-m": ["-m"]}),
        ("html", '<dl><dt id="term-named-tuple">named tuple<dd>x</dl>', {"term-named-tuple": ["named tuple"]}),
        ("html", '<dl><dt class="label" id="id1">1<dd>A footnote<dt>No anchor<dd>x</dl>', {}),
        ("html", '<dl><dt id="ientry-1">work_mem<dt id="x"><a href="a.html">Elsewhere</a></dl>', {}),
        (
            "html",
            '<h2 id="shop.cart.total" class="doc doc-heading"><code class="doc-symbol"></code>total</h2><p>x',
            {"shop.cart.total": ["shop.cart.total"]},
        ),
        (
            "html",
            '<dl><dt id="GUC-WORK-MEM"><span class="term"><code>work_mem</code> (integer)</span><dd>x</dl>',
            {"GUC-WORK-MEM": ["work_mem"]},
        ),
        (
            "html",
            '<dl><dt><a id="opt-f"></a><span><code class="option">-f</code>, <code>--force</code></span><dd>x</dl>',
            {"opt-f": ["-f", "--force"]},
        ),
        (
            "html",
            '<table><tr><td><p class="func_signature"><a id="id-1"></a><code>lpad</code> ( text )</p><p>Pads</table>',
            {"id-1": ["lpad"]},
        ),
        (
            "markdown",
            "## `client.get(url)`\nx\n## `--force <n>`\nx",
            {"clientgeturl": ["client.get"], "--force-n": ["--force"]},
        ),
        ("markdown", "## createSlice()\nx\n## `<Image />`\nx", {"createslice": ["createSlice"], "image-": ["Image"]}),
        ("markdown", "## `package.json` scripts\nx\n## Set up\nx\n## Using `x`\nx", {}),
        (
            "rst",
            ".. module:: shop\n\n.. class:: Cart(x)\n\n   A cart.\n\n   .. py:method:: total()\n"
            "      :async:\n\n      Sums.\n\n"
            ".. function:: buy(cart)\n\n  Buys.\n\n.. c:function:: int *Shop_Open(void)\n",
            {
                "shop.Cart": ["shop.Cart"],
                "shop.Cart.total": ["shop.Cart.total"],
                "shop.buy": ["shop.buy"],
                "c.Shop_Open": ["Shop_Open"],
            },
        ),
        (
            "rst",
            ".. option:: -f, --force\n\n   x\n\n.. envvar:: SHOP_HOME\n\n"
            ".. glossary::\n   :sorted:\n\n   line item\n      x\n",
            {"cmdoption-f": ["-f", "--force"], "envvar-SHOP_HOME": ["SHOP_HOME"], "term-line-item": ["line item"]},
        ),
    ],
)
def test_what_is_defined_and_where(format, text, expected):
    assert {chunk.url.removeprefix("u#"): chunk.defines for chunk in chunks(text, format) if chunk.defines} == expected


@pytest.mark.parametrize("prefix", [False, True])
@pytest.mark.parametrize("query", ["pathlib.Path.read_text", "Path.read_text", "read_text", "read_text()", "READ_TEXT"])
def test_a_name_and_each_tail_find_the_definition_first(kb, query, prefix):
    mention = "# Reading text\n## With read_text\n" + "Call pathlib.Path.read_text to read text. " * 5
    kb.ingest([Document(id="ref", text=SPHINX, format="html", url="u"), Document(id="guide", text=mention)])
    assert [hit.url for hit in kb.search(query, prefix=prefix).hits] == ["u#pathlib.Path.read_text", None]


def test_a_full_name_goes_before_a_tail_and_the_case_typed_before_another(kb):
    names = ["len", "shop.Cart.len", "ast.Pow", "math.pow"]
    kb.ingest(Chunk(doc_id=name, text=name.rpartition(".")[2], defines=[name]) for name in names)
    assert [kb.search(query).hits[0].doc_id for query in ("len", "Pow", "pow")] == ["len", "ast.Pow", "math.pow"]


def test_a_callers_own_chunk_is_found_by_what_it_defines(kb):
    kb.ingest([Chunk(doc_id="a", text="Adds it all up.", defines=["shop.total"])])
    assert kb.search("shop.total").total == 1
