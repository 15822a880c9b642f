"""Read a Jupyter notebook: its Markdown, its code, and the start of each output that is text."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from kbsearch.errors import InputError
from kbsearch.reading.formats import markdown
from kbsearch.reading.formats.html import read_fragment
from kbsearch.reading.page import Block, Code, Page
from kbsearch.reading.text import normalize

# Past this, an output is a log or a data dump.
MAX_OUTPUT = 2000
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
# What Python prints for a figure, or for any other object that has no text.
_MERE_OBJECT = re.compile(r"\[?<[^\n]*>\]?")


def read_notebook(text: str) -> Page:
    try:
        notebook = from_json(text)
        cells, about = notebook["cells"], notebook.get("metadata", {})
    except (ValueError, KeyError, TypeError):
        raise InputError("It is not a notebook of format 4. Open it in Jupyter, and save it again.") from None
    language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language") or ""
    page = Page([], is_slugged=True)
    for at, cell in enumerate(cells):
        # The tags by which Jupyter Book and nbconvert leave things out of a published page.
        tags = {str(tag).replace("_", "-") for tag in cell.get("metadata", {}).get("tags", ())}
        source = _text(cell.get("source"))
        if "remove-cell" in tags:
            continue
        if cell["cell_type"] == "code":
            if source.strip() and "remove-input" not in tags:
                page.blocks.append(Code(source.strip("\n").rstrip(), re.sub(r"[^\w+#-]", "", language)))
            for output in () if "remove-output" in tags else cell.get("outputs", ()):
                page.blocks += _shown(output)
        elif at:
            page.blocks += markdown.read_given(f"<!---->\n{source}").blocks  # A rule is no front matter here.
        else:  # Quarto keeps front matter in the first cell.
            page = markdown.read_given(source)
    return page


def _shown(output: dict[str, Any]) -> Iterator[Block]:
    data = output.get("data", {})
    plain = _COLOURS.sub("", _text(output.get("text") or data.get("text/plain"))).strip("\n").rstrip()
    if "text/markdown" in data:
        yield from markdown.read_given(f"<!---->\n{_text(data['text/markdown'])}").blocks
    elif plain and not _MERE_OBJECT.fullmatch(plain):
        yield Code(plain if len(plain) <= MAX_OUTPUT else f"{plain[:MAX_OUTPUT]}…")
    elif "text/html" in data:
        yield from read_fragment(_text(data["text/html"])).blocks


def _text(lines: str | list[str] | None) -> str:
    return normalize("".join(lines or ""))
