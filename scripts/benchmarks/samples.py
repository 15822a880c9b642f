"""The same real text, saved in each format."""

import csv
import html
import itertools
import json
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

import docx
import openpyxl
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

# Each section's heading and text.
Page: TypeAlias = Sequence[tuple[str, str]]

_LINES_ON_A_SHEET = 70


def write_markdown(page: Page, path: Path) -> None:
    path.write_text("".join(f"## {heading}\n\n{text}\n\n" for heading, text in page), "utf-8")


def write_html(page: Page, path: Path) -> None:
    body = "".join(f"<h2>{html.escape(heading)}</h2><p>{html.escape(text)}</p>" for heading, text in page)
    path.write_text(f"<!doctype html><nav><a href='/'>Home</a></nav><main>{body}</main>", "utf-8")


def write_rst(page: Page, path: Path) -> None:
    path.write_text("".join(f"{heading}\n{'=' * len(heading)}\n\n{text}\n\n" for heading, text in page), "utf-8")


def write_jsonl(page: Page, path: Path) -> None:
    rows = ({"id": f"{path.stem}-{at}", "title": heading, "text": text} for at, (heading, text) in enumerate(page))
    path.write_text("\n".join(map(json.dumps, rows)))


def write_csv(rows: Iterable[Sequence[object]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def write_xlsx(rows: Iterable[Sequence[object]], path: Path) -> None:
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def write_docx(page: Page, path: Path) -> None:
    document = docx.Document()
    for heading, text in page:
        document.add_heading(heading, 2)
        document.add_paragraph(text)
    document.save(str(path))


def write_pdf(page: Page, path: Path) -> None:
    lines = (line for section in page for part in section for line in textwrap.wrap(part, 110))
    with rc_context({"pdf.use14corefonts": True, "text.parse_math": False}), PdfPages(path) as pdf:
        while sheet := list(itertools.islice(lines, _LINES_ON_A_SHEET)):
            figure = Figure((8.3, 11.7))
            figure.text(0.05, 0.95, "\n".join(sheet), size=9, va="top", family="Helvetica", weight="medium")
            pdf.savefig(figure)


WRITERS: dict[str, Callable[[Page, Path], None]] = {
    "md": write_markdown,
    "mdx": write_markdown,
    "txt": write_rst,
    "html": write_html,
    "rst": write_rst,
    "jsonl": write_jsonl,
    "csv": write_csv,
    "xlsx": write_xlsx,
    "docx": write_docx,
    "pdf": write_pdf,
}
