"""A sync rewrites a document only if its fingerprint changed, so other chunks need another CHUNKER_VERSION."""

import io
import json
from pathlib import Path

import docx

from kbsearch import Document, chunk_document
from kbsearch.indexing.sources import ReadingOptions
from kbsearch.reading.chunker import CHUNKER_VERSION
from kbsearch.reading.registry import reader_for, suffixes
from kbsearch.schema.records import digest
from tests.office_files import deck, pdf
from tests.test_files import workbook

SAMPLES = Path(__file__).parent / "samples"
DIGESTS = json.loads((Path(__file__).parent / "formats/chunks.json").read_text())


def word_file():
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Leave", 2)
    document.add_paragraph("Ask first. ", "List Number").add_run("Hidden.").font.hidden = True
    for cell, text in zip(document.add_table(2, 2)._cells, ["Kind", "Days", "Annual", "25"], strict=True):
        cell.text = text
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_chunks_do_not_change_without_the_version(write):
    files = {path.name: path.read_bytes() for path in SAMPLES.iterdir()}
    files |= {
        "a.docx": word_file(),
        "a.pptx": deck(),
        "a.pdf": pdf("One", "Two"),
        "a.xlsx": workbook(["Title"], ["A", "B"], [0.15, True]),
    }
    assert set(map(reader_for, files)) == set(map(reader_for, suffixes()))
    reader = ReadingOptions("https://example.com/docs").reader_of(write(files))
    chunks = {
        name: [chunk for entry in reader.items(name) for chunk in entry.chunks(200).chunks] for name in sorted(files)
    }
    for format, name in (("markdown", "page.md"), ("html", "page.html")):
        chunks[f"Document of {name}"] = chunk_document(Document(id="a", text=files[name].decode(), format=format))
    found = {name: digest(*(chunk.model_dump_json() for chunk in own), size=6) for name, own in chunks.items()}
    advice = f"Raise CHUNKER_VERSION, and make this the only entry of formats/chunks.json: {json.dumps(found)}"
    assert found == DIGESTS.get(str(CHUNKER_VERSION)), advice
