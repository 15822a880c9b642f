"""Commands that manage knowledge bases."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

import kbsearch
from kbsearch.cli.options import (
    K1,
    AsJson,
    B,
    Boosts,
    ChunkSize,
    Embedder,
    Language,
    Local,
    Name,
    Pins,
    Replicas,
    Shards,
    Sortable,
    Synonyms,
    Url,
    Weights,
    cluster_for,
    embedder_for,
    given_settings,
    open_kb,
)
from kbsearch.cli.terminal import counted, note, progress, show, show_json, show_table
from kbsearch.errors import InputError

if TYPE_CHECKING:
    from kbsearch import Info

app = typer.Typer()


@app.command()
def create(
    name: Name,
    language: Language = None,
    synonyms: Synonyms = None,
    boosts: Boosts = None,
    k1: K1 = None,
    b: B = None,
    shards: Shards = None,
    replicas: Replicas = None,
    chunk_size: ChunkSize = None,
    sortable: Sortable = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Create a knowledge base. Ingest does too, with the defaults."""
    settings = given_settings(
        language=language,
        synonyms=synonyms,
        boosts=boosts,
        k1=k1,
        b=b,
        shards=shards,
        replicas=replicas,
        chunk_size=chunk_size,
        sortable=sortable,
    )
    _show_info(open_kb(name, url, local).create(embedder=embedder_for(embedder), **settings), as_json)


@app.command()
def configure(
    name: Name,
    synonyms: Synonyms = None,
    boosts: Boosts = None,
    weights: Weights = None,
    pins: Pins = None,
    fusion: Annotated[str | None, typer.Option(metavar="scores|ranks", help="What hybrid search fuses.")] = None,
    chunk_size: ChunkSize = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Change synonyms, boosts, weights, pins or fusion now, or the next ingest's chunk size."""
    settings = given_settings(
        synonyms=synonyms, boosts=boosts, weights=weights, pins=pins, fusion=fusion, chunk_size=chunk_size
    )
    _show_info(open_kb(name, url, local).configure(**settings), as_json)


@app.command("list")
def list_(url: Url = None, local: Local = False, as_json: AsJson = False) -> None:
    """List the knowledge bases on the cluster."""
    names = kbsearch.list_knowledge_bases(cluster_for(url, local))
    if as_json:
        show_json(names)
    elif names:
        show_table([[name] for name in names])
    else:
        note("There are no knowledge bases yet. Make one with `kbsearch ingest KB PATH`.")


@app.command()
def info(name: Name, url: Url = None, local: Local = False, as_json: AsJson = False) -> None:
    """Show a knowledge base's size, sources and settings."""
    _show_info(open_kb(name, url, local).info(), as_json)


@app.command()
def rebuild(
    name: Name,
    language: Language = None,
    k1: K1 = None,
    b: B = None,
    shards: Shards = None,
    replicas: Replicas = None,
    sortable: Sortable = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Move to a new index, with new settings and no downtime."""
    kb = open_kb(name, url, local)
    with progress() as report:
        rebuilt = kb.rebuild(
            progress=report,
            embedder=embedder_for(embedder),
            **given_settings(language=language, k1=k1, b=b, shards=shards, replicas=replicas, sortable=sortable),
        )
    _show_info(rebuilt, as_json)


@app.command()
def rollback(
    name: Name, embedder: Embedder = None, url: Url = None, local: Local = False, as_json: AsJson = False
) -> None:
    """Undo the last rebuild, keeping later writes."""
    kb = open_kb(name, url, local, embedder)
    with progress() as report:
        restored = kb.rollback(progress=report)
    _show_info(restored, as_json)


@app.command()
def drop(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Delete a knowledge base and all that is in it."""
    kb = open_kb(name, url, local)
    if not yes:
        try:
            agreed = typer.confirm(f"Delete {name!r} and its {counted(kb.info().documents, 'document')}?", err=True)
        except typer.Abort:
            note("")
            raise InputError("No answer came, so nothing was deleted. Give --yes to drop without asking.") from None
        if not agreed:
            note("Nothing was deleted.")
            sys.exit(1)
    kb.drop()
    if as_json:
        show_json({"dropped": name})
    else:
        show(f"Dropped {name}.")


@app.command()
def mapping(language: Language = None, k1: K1 = None, b: B = None) -> None:
    """Print the index template that `create` installs."""
    show_json(kbsearch.index_template(**given_settings(language=language, k1=k1, b=b)))


def _show_info(info: "Info", as_json: bool) -> None:
    if as_json:
        show_json(info)
        return
    settings = info.settings
    show_table(
        [
            ("name", info.name),
            ("index", f"{info.index} (format {info.format}) on {info.engine}"),
            ("documents", f"{info.documents:,}, in {counted(info.chunks, 'chunk')}"),
            ("sources", ", ".join(f"{source} ({count:,})" for source, count in info.sources.items()) or "none"),
            ("language", settings.language),
            ("BM25", f"k1 {settings.k1:g}, b {settings.b:g}"),
            ("boosts", ", ".join(f"{field} {boost:g}" for field, boost in settings.boosts.items())),
            ("synonyms", counted(len(settings.synonyms), "rule")),
            ("sortable", ", ".join(settings.sortable) or "none"),
            ("weights", f"{len(settings.weights)}, and pins for {len(settings.pins)} queries"),
            ("vectors", f"{model.name}, {model.dimensions} dimensions" if (model := settings.vectors) else "none"),
            ("chunk size", settings.chunk_size),
        ]
    )
