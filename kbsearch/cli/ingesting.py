"""Commands that keep a knowledge base in step with its files."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kbsearch.cli.options import (
    AsJson,
    Conditions,
    Embedder,
    Local,
    Name,
    Source,
    Url,
    from_json_option,
    given_filters,
    open_kb,
)
from kbsearch.cli.terminal import counted, note, progress, show, show_json, show_table
from kbsearch.errors import InputError

if TYPE_CHECKING:
    from kbsearch import IngestReport

app = typer.Typer()

Version = Annotated[int | None, typer.Option(help="The change's version. A document with a newer one is left alone.")]
_NAMES_SHOWN = 5


@app.command()
def ingest(
    name: Name,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Folders and files, or one site's address.")],
    source: Source = None,
    prune: Annotated[bool, typer.Option("--prune", help="Remove documents that are gone.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Prune even most or all of a source.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and write nothing.")] = False,
    base_url: Annotated[str | None, typer.Option(help="Where the folder is published, for links.")] = None,
    include: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Read only these files.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Leave out these files.")] = None,
    metadata: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Add this to every page.")] = None,
    generator: Annotated[str | None, typer.Option(metavar="NAME", help="Link as this site generator does.")] = None,
    content_selector: Annotated[str | None, typer.Option(metavar="CSS", help="The content of HTML pages.")] = None,
    exclude_selector: Annotated[str | None, typer.Option(metavar="CSS", help="What to leave out of them.")] = None,
    header: Annotated[
        list[str] | None, typer.Option(metavar="'NAME: VALUE'", help="A site's login. Default: $KBSEARCH_SITE_HEADER.")
    ] = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Index folders and files, or a live site. Only what changed is written."""
    from kbsearch.reading.paths import existing_paths, is_url

    found = paths if len(paths) == 1 and is_url(paths[0]) else existing_paths(paths)
    marks, headers = _marks_in(metadata), _headers_in(header or os.environ.get("KBSEARCH_SITE_HEADER", "").splitlines())
    kb = open_kb(name, url, local, embedder)
    with progress() as on_progress:
        report = kb.ingest(
            found,
            source=source,
            prune=prune,
            force=force,
            dry_run=dry_run,
            base_url=base_url,
            include=include,
            exclude=exclude,
            metadata=marks,
            generator=generator,
            content_selector=content_selector,
            exclude_selector=exclude_selector,
            headers=headers,
            progress=on_progress,
        )
    for line in (*report.notes, *(f"Failed: {failure.doc_id}: {failure.reason}" for failure in report.failed)):
        note(line)
    if as_json:
        show_json(report)
    else:
        _show_report(report, dry_run=dry_run, pruned=prune)
    if report.failed:
        sys.exit(1)


@app.command()
def update(
    name: Name,
    doc_id: Annotated[str, typer.Argument(metavar="ID", help="The document's id. A file's is its path.")],
    metadata: Annotated[str, typer.Option(metavar="JSON", help="""The keys to change, as in '{"public": false}'.""")],
    source: Source = None,
    version: Version = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Change some of a document's metadata. A null removes its key."""
    changes = from_json_option("metadata", metadata)
    updated = open_kb(name, url, local).update(doc_id, metadata=changes, source=source, version=version)
    if as_json:
        show_json({"updated": updated})
    else:
        show(f"Updated {doc_id}." if updated else f"A newer version of {doc_id} is there, so nothing changed.")


@app.command()
def remove(
    name: Name,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Document ids. A file's is its path.")
    ] = None,
    conditions: Conditions = None,
    source: Source = None,
    version: Version = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Remove documents by id, or all that match some filters."""
    filters = given_filters(conditions, None) if conditions else None
    removed = open_kb(name, url, local).remove(ids or None, filters=filters, source=source, version=version)
    if as_json:
        show_json({"removed": removed})
    else:
        show(f"Removed {counted(removed, 'document')}.")
    if ids and version is None and (missing := len(set(ids)) - removed):
        note(f"{counted(missing, 'id')} matched no document. `kbsearch browse` shows ids as stored.")
        sys.exit(1)


def _marks_in(pairs: list[str] | None) -> dict[str, Any] | None:
    """Values stay text, so 2.10 is not 2.1. A repeated key lists its values."""
    values: dict[str, list[str]] = {}
    for key, is_pair, value in (pair.partition("=") for pair in pairs or () if pair):
        if not (key.strip() and is_pair):
            raise InputError(f"Bad --metadata {key + is_pair + value!r}. Write KEY=VALUE, as in version=2.1.")
        values.setdefault(key.strip(), []).append(value.strip())
    return {key: own if len(own) > 1 else own[0] for key, own in values.items()} if pairs else None


def _headers_in(lines: list[str]) -> dict[str, str]:
    if not all(":" in line for line in lines):  # It is not repeated, since it may be a secret.
        raise InputError("A header has no colon. Write it as 'Authorization: Bearer TOKEN'.")
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}


def _show_report(report: "IngestReport", *, dry_run: bool, pruned: bool) -> None:
    show_table([(change.action, change.doc_id) for change in report.plan])
    counts = report.model_dump(include={"added", "updated", "unchanged", "removed"}) | {"failed": len(report.failed)}
    show(("Dry run: " if dry_run else "") + ", ".join(f"{count:,} {what}" for what, count in counts.items()))
    if report.superseded:
        show(f"Left alone, since a later write was there: {counted(report.superseded, 'document')}")
    for reason, count in report.skipped.items():
        files = [file for file, why in report.skipped_files.items() if why == reason]
        show(f"Skipped {count:,}, {reason}: {_some(files)}")
    if report.gone and not pruned:
        gone = counted(len(report.gone), "document")
        show(f"Gone from the source: {gone} ({_some(report.gone)}). --prune removes them.")
    if not any(counts.values()) and not report.superseded:
        note("No documents were found. Check the path and the file types.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
