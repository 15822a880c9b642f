"""The commands that print stored text."""

from typing import Annotated, Any, cast

import typer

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
from kbsearch.cli.searching import DASHES_ARE_TEXT, text_in
from kbsearch.cli.terminal import note, show, show_json
from kbsearch.errors import NotFoundError

app = typer.Typer()


@app.command()
def get(
    name: Name,
    doc_id: Annotated[str, typer.Argument(metavar="ID", help="The document's id. A file's is its path.")],
    source: Source = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Print a document as it is stored, in Markdown."""
    from kbsearch.query.passages import joined

    if not (chunks := open_kb(name, url, local).get(doc_id, source=source)):
        raise NotFoundError(f"There is no document {doc_id[:200]!r}. `kbsearch browse {name}` lists the ids.")
    if as_json:
        show_json(chunks)
        return
    _show_markdown(joined(chunks))


@app.command(context_settings=DASHES_ARE_TEXT)
def context(
    name: Name,
    words: Annotated[list[str], typer.Argument(metavar="QUESTION", help="What to find passages for.")],
    max_chars: Annotated[int, typer.Option(help="The most characters to print.")] = 6000,
    conditions: Conditions = None,
    source: Source = None,
    path: Folder = None,
    mode: Mode = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Print the best passages for a question, as numbered Markdown for a prompt."""
    text, filters = text_in(words), given_filters(conditions, source, path)
    found = open_kb(name, url, local, embedder).context(
        text, max_chars=max_chars, filters=filters, mode=cast("Any", mode)
    )
    if as_json:
        show_json(found)
    elif found.passages:
        _show_markdown(str(found))
    else:
        note("Nothing was found.")


def _show_markdown(text: str) -> None:
    for line in text.split("\n"):
        show(line.expandtabs(4))
