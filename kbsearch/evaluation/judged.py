"""Read judged queries: the BEIR layout, or a simple CSV or JSON Lines file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from kbsearch.errors import InputError
from kbsearch.models.evaluation import Judged
from kbsearch.reading import jsonl
from kbsearch.reading.formats.delimited import split_rows
from kbsearch.reading.paths import existing_paths
from kbsearch.reading.registry import holds_rows
from kbsearch.reading.text import decode, normalize

# For each query, the grade of each expected document.
Judgements: TypeAlias = dict[str, dict[str, int]]
_Row: TypeAlias = dict[str, Any]

_QUERY = ("query", "question", "queryid")
_EXPECTED = ("expected", "expecteddocuments", "docid", "docids", "relevant", "corpusid")
_GRADE = ("grade", "score")


def load_judgements(judged: Judged) -> Judgements:
    if isinstance(judged, Mapping):
        return _gather([{"query": query, "expected": expected} for query, expected in judged.items()])
    (path,) = existing_paths([judged])
    try:
        return _gather(_beir_rows(path) if path.is_dir() else _rows(path))
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. "
            "Give a CSV or JSON Lines file, or a folder with queries.jsonl and qrels/test.tsv."
        ) from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _beir_rows(folder: Path) -> list[_Row]:
    texts = {str(_field(row, ("id",))): _field(row, ("text",)) for row in _rows(folder / "queries.jsonl")}
    splits = [folder / "qrels" / f"{split}.tsv" for split in ("test", "dev", "train")]
    rows = _rows(next(filter(Path.exists, splits), splits[0]))
    if unknown := [row for row in rows if _field(row, _QUERY) not in texts]:
        raise InputError(f"qrels names the query {_field(unknown[0], _QUERY)!r}. Add it to queries.jsonl.")
    return [
        {"query": texts[_field(row, _QUERY)], "expected": [_field(row, _EXPECTED)], "grade": _grade(row)}
        for row in rows
    ]


def _grade(row: _Row) -> Any:
    return next((row[name] for name in _GRADE if row.get(name, "") != ""), 1)


def _rows(path: Path) -> list[_Row]:
    if holds_rows(path.name):
        return list(_json_rows(path))
    rows = [[cell.strip() for cell in row] for row in split_rows(normalize(decode(path.read_bytes())))]
    for at, row in enumerate(rows):
        names = [_plain(cell) for cell in row]
        if set(names) & set(_QUERY) and set(names) & set(_EXPECTED):
            body = [cells for cells in rows[at + 1 :] if any(cells)]
            if wide := next((cells for cells in body if any(cells[len(names) :])), None):
                raise InputError(f"The row that starts {wide[0]!r} has more cells than the header. Quote its text.")
            return [dict(zip(names, cells, strict=False)) for cells in body]
    raise InputError("No header row was found. Name the columns 'query' and 'expected'.")


def _json_rows(path: Path) -> Iterator[_Row]:
    for line in jsonl.lines_in(path):
        try:
            yield {_plain(key): value for key, value in jsonl.parse_row(line).items()}
        except InputError as error:
            raise InputError(f"Line {line.number}: {error}") from None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _field(row: _Row, names: tuple[str, ...]) -> Any:
    value = next((row[name] for name in names if name in row), None)
    if value is None or not str(value).strip():
        raise InputError(f"The row {str(row)[:100]} has no {names[0]!r}. Fill it in, or remove the row.")
    return value


def _gather(rows: list[_Row]) -> Judgements:
    judgements: Judgements = defaultdict(dict)
    for row in rows:
        query, expected = str(_field(row, _QUERY)), _field(row, _EXPECTED)
        if isinstance(expected, str | int):
            expected = [doc_id.strip() for doc_id in re.split(r"[;|]", str(expected)) if doc_id.strip()]
        try:
            grades = expected if isinstance(expected, Mapping) else dict.fromkeys(expected, _grade(row))
            judgements[query] |= {str(doc_id): int(grade) for doc_id, grade in grades.items()}
        except (TypeError, ValueError):
            raise InputError(f"The query {query!r} has bad ids or grades. Give ids, and whole numbers.") from None
    # As in trec_eval, a query with nothing to find is not scored.
    useful = {query: grades for query, grades in judgements.items() if any(grade > 0 for grade in grades.values())}
    if not useful:
        raise InputError("There is no query with an expected document. Add some.")
    return useful
