"""How a chunk's vector is stored.

Some engine versions drop vectors from `_source` or garble them there. So the indexed field stays
out of it, and a compact copy serves rebuilds and spares unchanged chunks a second embedding.
"""

import base64
import struct
from collections.abc import Sequence
from typing import Any

from kbsearch.schema.records import digest, text_of

FIELDS = ("vector_key", "vector_bytes")


def text_to_embed(record: dict[str, Any]) -> str:
    return "\n".join(filter(None, dict.fromkeys((record["title"], record["section_heading"], text_of(record)))))


def key_of(record: dict[str, Any]) -> str:
    return digest(text_to_embed(record), size=12)


def pack(vector: Sequence[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}e", *vector)).decode()


def unpack(packed: str) -> tuple[float, ...]:
    data = base64.b64decode(packed)
    return struct.unpack(f"<{len(data) // 2}e", data)


def with_vector(record: dict[str, Any], key: str, packed: str) -> dict[str, Any]:
    return {**record, "vector_key": key, "vector_bytes": packed, "vector": unpack(packed)}


def without_vector(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in (*FIELDS, "vector")}
