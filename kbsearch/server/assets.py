"""The box and the page. Each is a few files of `web/`, joined when first asked for, so there is no build step."""

import json
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.resources import files

from fastapi import Request, Response

from kbsearch.schema.records import digest

_SHARED = ("elements.js", "requests.js", "results.js")
PAGE_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}
# Any site may load the box, even as a module. What it may then search is the routes' own matter.
BOX_HEADERS = {
    "access-control-allow-origin": "*",
    "cross-origin-resource-policy": "cross-origin",
    "cache-control": "public, max-age=3600",
}


def box_script() -> str:
    styles = f"const STYLES = {json.dumps(_joined('shared.css', 'box.css'))};\n"
    return _in_own_scope(styles + _joined(*_SHARED, "box_dialog.js", "box.js"))


def page_script() -> str:
    return _in_own_scope(_joined(*_SHARED, "page_why.js", "page.js"))


def page_styles() -> str:
    return _joined("shared.css", "page.css")


def page() -> str:
    return _joined("index.html")


def serving(make: Callable[[], str], kind: str, headers: dict[str, str]) -> Callable[[Request], Awaitable[Response]]:
    content = cache(make)

    async def serve(request: Request) -> Response:
        own = headers | {"etag": f'"{digest(content())}"', "x-content-type-options": "nosniff"}
        if request.headers.get("if-none-match") == own["etag"]:
            return Response(status_code=304, headers=own)
        return Response(content(), media_type=f"text/{kind}", headers=own)

    return serve


def _joined(*names: str) -> str:
    return "\n".join((files("kbsearch.server") / "web" / name).read_text("utf-8") for name in names)


def _in_own_scope(script: str) -> str:
    return f'(() => {{\n"use strict";\n{script}}})();\n'
