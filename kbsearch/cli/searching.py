"""Commands that search, or print the query that would."""

import re
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import kbsearch
from kbsearch.cli.options import (
    AsJson,
    Conditions,
    Embedder,
    Folder,
    Local,
    Mode,
    Name,
    Source,
    Url,
    given_filters,
    open_kb,
)
from kbsearch.cli.terminal import counted, note, safe, show, show_json, show_table
from kbsearch.errors import InputError

if TYPE_CHECKING:
    from kbsearch import Hit, SearchResults, Section

app = typer.Typer()

Words = Annotated[list[str], typer.Argument(metavar="TEXT", help="What to search for.")]
Facets = Annotated[
    list[str] | None, typer.Option("--facet", metavar="KEY", help="Count by this key, $source or $path.")
]
Sort = Annotated[list[str] | None, typer.Option(metavar="[-]KEY", help="Order by this sortable key. A dash reverses.")]
Prefix = Annotated[bool, typer.Option("--prefix", help="The last word may be unfinished.")]
# So that `--force` can be searched for.
DASHES_ARE_TEXT = {"ignore_unknown_options": True}


@app.command(context_settings=DASHES_ARE_TEXT)
def search(
    name: Name,
    words: Words,
    prefix: Prefix = False,
    sections: Annotated[int, typer.Option(help="Show so many of each page's best sections.")] = 0,
    size: Annotated[int, typer.Option(help="How many hits to show.")] = 10,
    offset: Annotated[int, typer.Option(help="How many hits to pass over.")] = 0,
    conditions: Conditions = None,
    source: Source = None,
    path: Folder = None,
    sort: Sort = None,
    facets: Facets = None,
    strict: Annotated[bool, typer.Option("--strict", help="Leave out partial hits.")] = False,
    chunks: Annotated[bool, typer.Option("--chunks", help="Every matching chunk, not one a document.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show how each score adds up.")] = False,
    correct: Annotated[bool, typer.Option(help="Correct typos.")] = True,
    mode: Mode = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Search a knowledge base."""
    text, filters = text_in(words), given_filters(conditions, source, path)
    results = open_kb(name, url, local, embedder).search(
        text,
        prefix=prefix,
        sections=sections,
        size=size,
        offset=offset,
        filters=filters,
        sort=sort,
        facets=facets or (),
        strict=strict,
        mode=cast("Any", mode),
        per="chunk" if chunks else "document",
        explain=explain,
        correct=correct,
    )
    if as_json:
        show_json(results)
    else:
        _show_results(results, offset, "chunk" if chunks else "document")


@app.command()
def browse(
    name: Name,
    conditions: Conditions = None,
    source: Source = None,
    path: Folder = None,
    sort: Sort = None,
    facets: Facets = None,
    size: Annotated[int, typer.Option(help="How many documents to list.")] = 20,
    cursor: Annotated[str | None, typer.Option(help="Go on from the page that gave this.")] = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """List documents, with no query."""
    filters = given_filters(conditions, source, path)
    results = open_kb(name, url, local).browse(
        filters=filters, sort=sort, facets=facets or (), size=size, cursor=cursor
    )
    if as_json:
        show_json(results)
        return
    show_table([(hit.source, hit.doc_id, hit.title) for hit in results.hits])
    _show_counts(results, "document")
    if results.cursor:
        note(f"For more, add --cursor {results.cursor}")


@app.command(context_settings=DASHES_ARE_TEXT)
def suggest(name: Name, words: Words, url: Url = None, local: Local = False, as_json: AsJson = False) -> None:
    """Complete text to titles and headings."""
    text = text_in(words)
    suggestions = open_kb(name, url, local).suggest(text)
    if as_json:
        show_json(suggestions)
    else:
        show_table([(found.text, found.url or found.doc_id) for found in suggestions])


@app.command(context_settings=DASHES_ARE_TEXT)
def query(
    words: Words,
    fields: Annotated[
        list[str] | None, typer.Option("--field", metavar="NAME[^BOOST]", help="A field of your own index.")
    ] = None,
    require_any: Annotated[bool, typer.Option("--any", help="Need only one term.")] = False,
    prefix: Prefix = False,
    languages: Annotated[list[str] | None, typer.Option("--language", help="The fields'. Default: english.")] = None,
    nested: Annotated[list[str] | None, typer.Option(metavar="PATH", help="A path that is mapped as nested.")] = None,
) -> None:
    """Print the query for some text."""
    options: Any = {"require": "any" if require_any else "rule", "language": languages or "english"}
    show_json(kbsearch.build_query(text_in(words), fields=fields, prefix=prefix, nested=nested or (), **options))


def text_in(words: list[str]) -> str:
    from kbsearch.query.terms import require_text

    if len(words) > 1 and (option := next((word for word in words if re.fullmatch(r"--\S+", word)), None)):
        raise InputError(f"There is no option {option}. To search for it, put the whole text in quotes.")
    return require_text(" ".join(words).strip())


def _show_results(results: "SearchResults", offset: int, unit: str) -> None:
    for typed, meant in results.corrections.items():
        note(f"Searched for {meant!r} instead of {typed!r}.")
    if results.missing_terms:
        note(f"Not found anywhere: {', '.join(results.missing_terms)}")
    for rank, hit in enumerate(results.hits, offset + 1):
        _show_hit(rank, hit, with_legs=results.mode == "hybrid")
    _show_counts(results, unit)


def _show_counts(results: "SearchResults", unit: str) -> None:
    for key, counts in results.facets.items():
        show(f"{key}: " + ", ".join(f"{value} ({count:,})" for value, count in counts.items()))
    show(f"{'About ' if results.approximate else ''}{counted(results.total, unit)}" if results.total else "No hits")


def _show_hit(rank: int, hit: "Hit", *, with_legs: bool) -> None:
    heading = " › ".join(filter(None, dict.fromkeys((hit.title or hit.doc_id, hit.section_heading))))
    show(f"{rank:2}. {heading}{' (partial match)' if hit.partial else ' (pinned)' * hit.pinned}", bold=True)
    legs = f"  (keyword {hit.keyword_rank or '-'}, vector {hit.vector_rank or '-'})" if with_legs else ""
    show(f"    {hit.url or hit.doc_id}{legs}", fg="blue")
    _show_snippet(hit, indent=4)
    for section in hit.sections[1:]:
        show(f"    › {section.section_heading or hit.title}", bold=True)
        show(f"      {section.url or hit.doc_id}", fg="blue")
        _show_snippet(section, indent=6)
    if hit.explanation is not None:
        rows = [
            (
                part.term,
                part.field or (f"×{part.factor:.3g}" if part.factor else ""),
                _number(part.frequency, "g"),
                _number(part.idf),
                _number(part.contribution),
            )
            for part in hit.explanation
        ]
        header = ("term", "field", "frequency", "IDF", "contribution")
        show_table([header, *rows, ("score", "", "", "", _number(hit.score))], indent=6)
    show()


def _show_snippet(section: "Section", *, indent: int) -> None:
    parts = section.snippet_parts()
    styled = (typer.style(safe(text), fg="yellow", bold=True) if match else safe(text) for text, match in parts)
    typer.echo(" " * indent + "".join(styled))


def _number(value: float | None, form: str = ".4f") -> str:
    return "" if value is None else format(round(value, 4), form)
