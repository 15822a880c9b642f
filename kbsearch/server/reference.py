"""The page at `/docs`, written from the OpenAPI schema. FastAPI's own needs scripts from another site."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>kbsearch API</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<link rel="stylesheet" href="page.css"><body><article class="reference" role="main"><h1>kbsearch API</h1>
<p>The same is in <a class="link" href="openapi.json">openapi.json</a>.</p>"""


def reference_page(openapi: dict[str, Any]) -> str:
    return _HEAD + "".join(_parts(openapi)) + "</article>"


def _parts(openapi: dict[str, Any]) -> Iterator[str]:
    for path, methods in openapi["paths"].items():
        route = methods["get"]
        yield f"<h2>GET {escape(path)}</h2><p>{escape(route['description'])}</p>"
        parameters = [(each["name"], each["schema"] | each) for each in route.get("parameters", ())]
        yield _table(("Parameter", "Type", "Meaning"), ((n, _type_of(p), p["description"]) for n, p in parameters))
        yield _table(("Status", "Body", "Meaning"), (_answer(*pair) for pair in sorted(route["responses"].items())))
    for name, model in openapi["components"]["schemas"].items():
        yield f"<h2>{escape(name)}</h2><p>{escape(model.get('description', ''))}</p>"
        fields = model["properties"].items()
        yield _table(("Field", "Type", "Meaning"), ((n, _type_of(f), f.get("description", "")) for n, f in fields))


def _answer(status: str, response: dict[str, Any]) -> tuple[str, ...]:
    return status, _type_of(response["content"]["application/json"]["schema"]), response["description"]


def _type_of(schema: dict[str, Any]) -> str:
    if options := schema.get("anyOf"):
        return " or ".join(map(_type_of, options))
    kind = " or ".join(schema.get("enum", ())) or schema.get("$ref", "").rpartition("/")[2] or schema.get("type", "any")
    if kind == "array":
        return f"list of {_type_of(schema.get('items') or schema['prefixItems'][0])}"
    return kind if schema.get("default") in (None, "") else f"{kind}, {str(schema['default']).lower()} by default"


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rows)
    return body and "<table><tr>" + "".join(f"<th>{name}" for name in header) + f"{body}</table>"
