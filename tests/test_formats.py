"""An index that any release wrote opens whole. The files in formats/ are frozen, and never regenerated."""

import json
from pathlib import Path

import pytest

from kbsearch import Document
from kbsearch.schema.formats import FORMAT


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_released_format_opens_whole(kb, engine, format):
    frozen = json.loads((Path(__file__).parent / f"formats/{format}.json").read_text())
    engine("PUT", f"/{kb.name}-kb-000001", frozen["index"] | {"aliases": {kb.name: {}}})
    for record_id, record in frozen["records"].items():
        engine("PUT", f"/{kb.name}/_doc/{record_id}?refresh=true", record)
    for _ in range(2):
        assert [chunk.section_heading for chunk in kb.get("hooks")] == ["Webhooks", "Retries"]
        for query in ("recieve 2.11.162", "callbacks", "retry count"):
            assert kb.search(query, filters={"team": "billing", "year": {"gt": 2020}}).total == 1
        kb.rebuild()
    assert kb.ingest([Document(id="hooks", text="Replaced")], source="site").updated == 1
    assert kb.info().chunks == 1
