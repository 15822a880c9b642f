"""What one crawl leaves for the next. An unchanged page sends no links, so each address that was ever found is kept."""

import base64
import zlib
from dataclasses import astuple, dataclass, field
from typing import Any

from pydantic_core import from_json, to_json


@dataclass
class KnownPage:
    """What one crawl remembers of a page for the next."""

    url: str
    # How many links lead from the start to it.
    depth: int
    # The headers that ask whether it has changed. The rest holds only while it has not.
    conditions: dict[str, str] = field(default_factory=dict)
    digest: str = ""
    left_out_as: str = ""
    canonical: str = ""
    is_gone: bool = False


def packed(pages: dict[str, KnownPage], root: str, reading: str) -> dict[str, Any]:
    rows = to_json({page_id: astuple(known) for page_id, known in pages.items()})
    return {"root": root, "reading": reading, "pages": base64.b64encode(zlib.compress(rows)).decode()}


def unpacked(record: dict[str, Any], root: str, reading: str) -> dict[str, KnownPage]:
    """By id. `reading` stands for how pages are read. If that has changed, each must be downloaded again."""
    if record.get("root") != root:
        return {}
    rows = from_json(zlib.decompress(base64.b64decode(record["pages"])))
    return {page_id: KnownPage(*(row if record["reading"] == reading else row[:2])) for page_id, row in rows.items()}
