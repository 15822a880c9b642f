"""Commands for the local engine."""

from typing import TYPE_CHECKING

import typer

from kbsearch.cli.options import AsJson
from kbsearch.cli.terminal import progress, show, show_json

if TYPE_CHECKING:
    from kbsearch.local import LocalEngine

app = typer.Typer(help="Start, stop or look at the local engine.", no_args_is_help=True)


@app.command()
def start(as_json: AsJson = False) -> None:
    """Start the engine, installing it if need be."""
    from kbsearch import local

    with progress() as report:
        engine = local.start(progress=report)
    _show_engine(engine, as_json)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the engine is running, and where."""
    from kbsearch import local

    _show_engine(local.status(), as_json)


@app.command()
def stop() -> None:
    """Stop the engine. Its data is kept."""
    from kbsearch import local

    show("Stopped the local engine." if local.stop() else "The local engine is not running.")


def _show_engine(engine: "LocalEngine | None", as_json: bool) -> None:
    if as_json:
        show_json(engine)
    elif engine:
        show(f"The local engine is running at {engine.url} (process {engine.pid}, data in {engine.folder}).")
    else:
        show("The local engine is not running. `kbsearch local start` starts it.")
