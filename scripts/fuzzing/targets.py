"""Each parser as a check that raises on a fault, with the pieces that its syntax is made of."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kbsearch import InputError, build_query
from kbsearch.models.settings import Settings
from kbsearch.query.conditions import parse_conditions
from kbsearch.query.filters import filter_clauses
from kbsearch.query.snippets import Highlighter
from kbsearch.query.terms import Kind, split_terms
from kbsearch.query.vocabulary import Vocabulary
from kbsearch.reading.chunker import chunk_page
from kbsearch.reading.formats.front_matter import salvage_front_matter
from kbsearch.reading.registry import reader_for
from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.text import normalize
from kbsearch.schema.metadata import terms_for, to_plain

_VOCABULARIES = [
    Vocabulary(Settings(language=name, synonyms=["tos, terms of service"])) for name in ("english", "turkish")
]


class Target(NamedTuple):
    check: Callable[[str], None]
    pieces: list[str]


def check_terms(text: str) -> None:
    assert all(term.parts or term.kind is Kind.OPERATOR for term in split_terms(text))
    for fields in (None, ["a", "b"]):
        json.dumps(build_query(text, fields=fields, prefix=True), ensure_ascii=False).encode()


def check_snippets(text: str) -> None:
    """The first line is the query, and all of the text is the page."""
    for vocabulary in _VOCABULARIES:
        terms = vocabulary.terms(split_terms(text.partition("\n")[0], prefix=len(text) % 2 == 0))
        snippet, marks = Highlighter(terms, vocabulary.language).snippet(text)
        edges = [0, *(edge for mark in marks for edge in mark), len(snippet)]
        assert edges == sorted(edges)
        assert all(start < end for start, end in marks)


def check_filters(text: str) -> None:
    with suppress(InputError):
        json.dumps(filter_clauses(parse_conditions(text.split("\n"))), allow_nan=False)


def check_front_matter(text: str) -> None:
    for page in (f"---\na: 1\n{text}\n---\nx", f"+++\n{text}\n+++\nx", f'{{"a": {text}}}\nx'):
        salvage_front_matter(page)
        check_page("md", page)


def check_page(format: str, text: str) -> None:
    with suppress(InputError):
        reader = reader_for(f"page.{format}")
        assert reader
        page = reader.parse(normalize(text))
        page.blocks = Anchors().given_to(page.blocks)
        page.metadata = to_plain(page.metadata)
        terms_for(page.metadata)
        for chunk in chunk_page(page, doc_id="page", url="page", size=200):
            chunk.model_dump_json()


def _pieces(words: str) -> list[str]:
    return [*words.split(), " ", "    ", "\n", "\n\n", "a", "1"]


_TYPED = _pieces(
    """s es 's n't - -- _ . / : @ , " « ’ + ++ # v1.2 aA A İ ß \u0301 路 ー カ の 한 tos
    ->> := $ 를 1,000 \u00ad ( ) | --- ``` ![ ]"""
)
_MARKDOWN = _pieces(
    """# ` `` ``` ~~~ > - * _ | [ ] ( ) ! < </ > /> { } {# {: {:toc} {% %} {{ }} {{< >}} {%comment%} {%endcomment%} %%
    {%highlight _url site. ::: !!! ??? === " ' markdown=" title=" <div <div> <p> <!-- --> </summary> [TOC] [^ \\ &
    data-search-exclude <b> <x> [[ ]] ![[ [! {%raw%} {%endraw%} <code> <table> <a> 1."""
)
_MDX = [*_MARKDOWN, *"<A <A> <A/> </A> import from export const {/* */} ='".split(), "<A ", "import ", " from "]

TARGETS = {
    "terms": Target(check_terms, _TYPED),
    "snippets": Target(check_snippets, _TYPED),
    "filters": Target(
        check_filters, _pieces("= > < >= <= != $path $source . - 2024-01-01 0000-01-01 T00:00 Z +23:59 ٣ ²")
    ),
    "front_matter": Target(
        check_front_matter,
        _pieces(
            r"""a: title: draft: tags: publishDate: params: head: - [ ] { } , : ? &a *a <<: | > " ' = . # \ud800 \x00
            !!set !!omap !!binary !!int !!timestamp 2999-01-01 T00:00:00 1e999 nan [a] [[a]] --- true"""
        ),
    ),
    "markdown": Target(partial(check_page, "md"), _MARKDOWN),
    "mdx": Target(partial(check_page, "mdx"), _MDX),
    "html": Target(
        partial(check_page, "html"),
        [
            *_pieces("""< > </ <!-- <p> <a> <b> <li> <dd> <td> <tr> <table> <div> </div> <div/> <h2> </h2> <pre> <br>
            <main> <article> <nav> <svg> <option> <frameset> <section> <span> </p> <template>
            <dl> </dl> <dt> <ol> <sup> <th> <code> a.b -x"""),
            *(
                "<p data-pagefind-ignore>",
                "<h2 data-search-exclude>",
                "<b id=",
                "<td colspan=9>",
                "<td rowspan=0>",
                "<img alt=a>",
                "<html xmlns=a>",
                "<dt id=a.b>",
                "<h2 id=a.b>",
                "<body data-search-exclude>",
            ),
        ],
    ),
    "csv": Target(partial(check_page, "csv"), [*_pieces(', ; | " "" sep='), "\t"]),
    "rst": Target(
        partial(check_page, "rst"),
        [
            *_pieces("- * ` `` _ __ | : :: :ref:` < > = ==== + +--+ @ / . \\ [1]_ #. :a:"),
            ".. ",
            ".. a:: ",
            ".. class:: ",
            ".. option:: ",
            ".. glossary::",
            ".. module::",
            ".. |a| replace:: ",
            "- ",
        ],
    ),
}
