"""The options that commands share, and the choice of cluster."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kbsearch.cli.terminal import note, progress
from kbsearch.errors import InputError

if TYPE_CHECKING:
    from kbsearch import Cluster, KnowledgeBase

Name = Annotated[str, typer.Argument(metavar="KB", help="The knowledge base's name.")]
Url = Annotated[str | None, typer.Option(help="The cluster. Default: $KBSEARCH_URL, or else the local engine.")]
Local = Annotated[bool, typer.Option("--local", help="Use the local engine, whatever the environment says.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Source = Annotated[str | None, typer.Option(help="The source that the documents belong to.")]
Conditions = Annotated[
    list[str] | None,
    typer.Option(
        "--filter", metavar="KEY=VALUE", help="Metadata to match. Also !=, >=, >, <=, <, or a filter as JSON."
    ),
]
Folder = Annotated[str | None, typer.Option("--path", help="Only documents in this folder of their source.")]

Embedder = Annotated[
    str | None,
    typer.Option(
        envvar="KBSEARCH_EMBEDDER",
        help="'builtin', a model's folder or Hugging Face name, or a model at $KBSEARCH_EMBEDDER_URL.",
    ),
]
Mode = Annotated[
    str | None, typer.Option(metavar="keyword|hybrid|vector", help="Default: hybrid if there are vectors.")
]

Language = Annotated[str | None, typer.Option(help="For stemming and stop words. Default: english.")]
K1 = Annotated[float | None, typer.Option("--k1", help="BM25 term saturation. Default: 1.2.")]
B = Annotated[float | None, typer.Option("--b", help="BM25 length normalisation. Default: 0.75.")]
Shards = Annotated[int | None, typer.Option(help="Primary shards. Default: the cluster's.")]
Replicas = Annotated[int | None, typer.Option(help="Copies of each shard. Default: the cluster's.")]
Synonyms = Annotated[Path | None, typer.Option(help="A file of rules, one a line: 'a, b' or 'a => b'.")]
Boosts = Annotated[list[str] | None, typer.Option("--boost", metavar="FIELD=N", help="A field's weight.")]
Sortable = Annotated[list[str] | None, typer.Option(metavar="KEY", help="A metadata key to sort or weight by.")]
Weights = Annotated[str | None, typer.Option(metavar="JSON", help="""As in '[{"recency": "updated"}]'.""")]
Pins = Annotated[str | None, typer.Option(metavar="JSON", help="""As in '{"pricing": ["plans.md"]}'.""")]
ChunkSize = Annotated[int | None, typer.Option(help="Characters in a chunk. Default: 1500.")]


def means_local(url: str | None, local: bool) -> bool:
    from kbsearch import Cluster

    named = Cluster.from_env(url)
    return local or (named.url, named.cloud_id) == (None, None)


def cluster_for(url: str | None, local: bool) -> "Cluster":
    from kbsearch import Cluster

    if local and url is not None:
        raise InputError("--url and --local name two clusters. Give one.")
    if not means_local(url, local):
        return Cluster.from_env(url)
    # A missing secret must not look like a good sync.
    if not local and os.environ.get("CI", "").lower() not in ("", "0", "false"):
        raise InputError("CI is set, and no cluster is named. Set KBSEARCH_URL, or give --url or --local.")
    from kbsearch.local import start

    with progress() as report:
        engine = start(progress=report)
    note(f"Using the local engine at {engine.url}")
    return Cluster(engine.url)


def open_kb(name: str, url: str | None, local: bool, embedder: str | None = None) -> "KnowledgeBase":
    from kbsearch import KnowledgeBase
    from kbsearch.schema.names import check_name

    try:
        timeout = float(seconds) if (seconds := os.environ.get("KBSEARCH_TIMEOUT")) else None
    except ValueError:
        raise InputError("KBSEARCH_TIMEOUT is not a number. Give it in seconds.") from None
    return KnowledgeBase(check_name(name), cluster_for(url, local), embedder=embedder_for(embedder), timeout=timeout)


def given_filters(conditions: list[str] | None, source: str | None, path: str | None = None) -> dict[str, Any]:
    from kbsearch.query.conditions import parse_conditions

    places = {key: value for key, value in (("$source", source), ("$path", path)) if value is not None}
    typed = parse_conditions(conditions or [])
    return {"$and": [typed, places]} if typed and places else typed or places


def from_json_option(name: str, text: str) -> Any:
    from pydantic_core import from_json

    try:
        return from_json(text.encode(errors="surrogatepass"))
    except ValueError as error:
        raise InputError(f"--{name} is not valid JSON: {error}. Check its quotes.") from None


def embedder_for(model: str | None) -> Any:
    if not (model and (url := os.environ.get("KBSEARCH_EMBEDDER_URL"))):
        return model
    from kbsearch import OpenAIEmbedder

    return OpenAIEmbedder(model, url=url, api_key=os.environ.get("KBSEARCH_EMBEDDER_KEY"))


def given_settings(*, synonyms: Path | None = None, boosts: list[str] | None = None, **others: Any) -> Any:
    """The settings that were given, as the library takes them."""
    settings = {name: value for name, value in others.items() if value is not None}
    settings |= {name: from_json_option(name, settings[name]) for name in ("weights", "pins") if name in settings}
    if boosts:
        settings["boosts"] = dict(boost.partition("=")[::2] for boost in boosts)
    if synonyms:
        from kbsearch.reading.text import decode, normalize

        try:
            lines = normalize(decode(synonyms.read_bytes())).splitlines()
        except OSError as error:
            raise InputError(f"Cannot read {synonyms}: {error.strerror}. Check the path.") from None
        settings["synonyms"] = [rule for line in lines if (rule := line.strip()) and not rule.startswith("#")]
    return settings
