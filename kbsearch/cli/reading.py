"""The command that prints a stored document."""

from typing import Annotated

import typer

from kbsearch.cli.options import AsJson, Local, Name, Source, Url, open_kb
from kbsearch.cli.terminal import show, show_json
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
    if not (chunks := open_kb(name, url, local).get(doc_id, source=source)):
        raise NotFoundError(f"There is no document {doc_id[:200]!r}. `kbsearch browse {name}` lists the ids.")
    if as_json:
        show_json(chunks)
        return
    blocks, shown = [], list[str]()
    for chunk in chunks:
        trail = [*filter(None, dict.fromkeys([chunk.title, *chunk.headings, chunk.section_heading]))]
        blocks += [f"{'#' * min(at, 6)} {text}" for at, text in enumerate(trail, 1) if trail[:at] != shown[:at]]
        blocks += [chunk.text] if chunk.text else []
        shown = trail
    for line in "\n\n".join(blocks).split("\n"):
        show(line.expandtabs(4))
