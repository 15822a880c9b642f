"""Write the API and CLI references from the code. A test fails when they are out of date."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
import typer

import kbsearch
from kbsearch.cli import app

DOCS = Path(__file__).parent.parent / "docs"

_PARTS = {
    "Knowledge bases": "KnowledgeBase KnowledgeBaseView",
    "Functions": "build_query index_template chunk_document list_knowledge_bases",
    "What you give": "Document Chunk Cluster OpenAIEmbedder models.settings.Settings",
    "What a search returns": "SearchResults Hit Section models.results.ScorePart Suggestion Context Passage",
    "Reports": "IngestReport models.reports.Failure models.reports.Change Info Evaluation "
    "models.evaluation.QueryScore Tuning",
    "Errors": "KbsearchError InputError NotFoundError ConflictError EngineError UnavailableError AccessError",
    "Serving": "server.create_app server.search_router agents.mcp_server agents.http_app",
}
_ALIASES = """models.cluster.ClusterLike operations.Content embedding.vectorizer.Embedder retrieval.request.Facets
    query.filters.Filters models.content.Id models.evaluation.Judged models.results.Mode progress.OnProgress
    retrieval.reranking.Reranker query.builder.Require"""
_API_INTRO = """# API reference

`scripts/write_reference.py` writes this page from the docstrings. Import a name from `kbsearch`, unless its heading
gives a module. `AsyncKnowledgeBase` and `AsyncKnowledgeBaseView` have the same methods as the classes below, and you
await each one but `scoped`. Where a method takes `**options`, those are the fields of `Settings`."""
_CLI_INTRO = """# CLI reference

`scripts/write_reference.py` writes this page from each command's `--help`. Commands print results to stdout and
progress to stderr. They exit with 0 when they are done, with 1 when they fail in whole or in part, and with 2 on wrong
usage. With `--json`, a command prints the same model that the library returns."""


def references() -> dict[str, str]:
    """Each page's text, by its file name."""
    package = griffe.load("kbsearch", search_paths=[Path(kbsearch.__file__).parent.parent], docstring_parser="google")
    api = [_API_INTRO]
    for part, names in _PARTS.items():
        api.append(f"## {part}")
        for name in names.split():
            api += [f"### `{f'kbsearch.{name}' if '.' in name else name}`", *_described(package[name])]
    aliases = [[f"`{package[name].name}`", f"`{package[name].value}`"] for name in _ALIASES.split()]
    api += ["## Types", _table(["Name", "Stands for"], aliases)]
    cli = [_CLI_INTRO, *_commands(typer.main.get_command(app), "kbsearch")]
    return {"api.md": "\n\n".join(api) + "\n", "cli.md": "\n\n".join(cli) + "\n"}


def _described(thing: Any) -> Iterator[str]:
    fields = [field for field in _documented(thing) if field.is_attribute]
    if thing.is_function or ("__init__" in thing.members and not fields):
        yield from _signature(thing)
    for section in thing.docstring.parse(warnings=False) if thing.docstring else ():
        if isinstance(section, griffe.DocstringSectionParameters):
            yield _table(["Parameter", "Meaning"], [[f"`{one.name}`", one.description] for one in section.value])
        else:
            yield section.value
    if not thing.is_class:
        return
    if bases := [f"`{base}`" for base in thing.bases if str(base) != "Model"]:
        yield f"It extends {' and '.join(bases)}."
    if fields:
        rows = [[f"`{field.name}`", f"`{_plain(field.annotation)}`", field.docstring.value] for field in fields]
        yield _table(["Field", "Type", "Meaning"], rows)
    for method in (member for member in _documented(thing) if member.is_function):
        yield from (f"#### `{thing.name}.{method.name}`", *_described(method))


def _documented(thing: Any) -> list[Any]:
    return [member for name, member in thing.members.items() if not name.startswith("_") and member.docstring]


def _plain(annotation: Any) -> str:
    """Without the validators that `Annotated` adds."""
    if isinstance(annotation, griffe.ExprBinOp):
        return f"{_plain(annotation.left)} | {_plain(annotation.right)}"
    if not isinstance(annotation, griffe.ExprSubscript):
        return {"StrictInt": "int", "StoredId": "Id", "Link": "str | None"}.get(str(annotation), str(annotation))
    inner = [*map(_plain, getattr(annotation.slice, "elements", [annotation.slice]))]
    return inner[0] if str(annotation.left) == "Annotated" else f"{annotation.left}[{', '.join(inner)}]"


def _signature(thing: Any) -> Iterator[str]:
    parts: list[str] = []
    for one in (one for one in thing.parameters if one.name not in ("self", "cls")):
        if one.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        stars = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}.get(one.kind, "")
        parts.append(
            f"{stars}{one.name}: {one.annotation}" + (f" = {one.default}" if one.default and not stars else "")
        )
    listed = ", ".join(parts)
    listed = listed if len(listed) < 70 else "".join(f"\n    {part}," for part in parts) + "\n"
    yield f"```text\n{thing.name}({listed}){f' -> {thing.returns}' if thing.is_function else ''}\n```"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = ("| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in rows)
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])


def _commands(command: Any, name: str) -> Iterator[str]:
    context = typer.Context(command, info_name=name, terminal_width=110)
    yield f"## `{name}`\n\n```text\n{command.get_help(context)}\n```"
    for verb, child in getattr(command, "commands", {}).items():
        yield from _commands(child, f"{name} {verb}")


if __name__ == "__main__":
    for file, text in references().items():
        (DOCS / file).write_text(text)
