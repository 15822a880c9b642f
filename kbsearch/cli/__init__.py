"""The `kbsearch` command. Commands import what they need when they run, so that each starts quickly."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from kbsearch import __version__
from kbsearch.cli import evaluating, ingesting, local, managing, reading, searching, serving
from kbsearch.cli.terminal import note, show
from kbsearch.errors import InputError, KbsearchError

app = typer.Typer(
    help="Search for documentation and knowledge bases, on Elasticsearch and OpenSearch.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (ingesting, searching, reading, managing, evaluating, serving):
    app.add_typer(commands.app)
app.add_typer(local.app, name="local")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        show(f"kbsearch {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    atexit.register(gc.freeze)  # The collection at exit would take a tenth of a short command's time.
    try:
        app(arguments, prog_name="kbsearch")
    except KbsearchError as error:
        note(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
