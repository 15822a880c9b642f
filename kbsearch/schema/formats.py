"""The index formats. An index keeps the format that it was created in, and only a rebuild moves it on."""

from collections.abc import Callable
from typing import Any, TypeAlias

from kbsearch.schema import labels, sorting
from kbsearch.schema.forms import plain_form

Record: TypeAlias = dict[str, Any]

# The format of a new index.
FORMAT = 2
_DEEPEST_FOLDER = 8


def upgrade(record: Record, held_in: int, wanted: int) -> Record:
    """A record from an index of one format, as an index of another needs it."""
    for format in range(held_in, wanted):
        record = _UPGRADES[format](record)
    return record


def _to_format_2(record: Record) -> Record:
    """Add the labels, the folders and the boost, and put what is searched into its plain form."""
    title, heading, text = record["title"], record["section_heading"], record["text"]
    folders = record["doc_id"].split("/", _DEEPEST_FOLDER)[:-1]
    added: Record = {
        labels.FIELD: labels.labels_for("" if record["position"] else title, heading, record.get("defines", ())),
        "folders": ["/".join(folders[:depth]) for depth, name in enumerate(folders, 1) if name],
        sorting.BOOST_FIELD: sorting.boost_in(record["metadata"]),
    }
    if (plain := plain_form(text)) != text:
        record = record | {"text": plain, "text_as_given": text}
    if not all(map(str.isascii, record["search_terms"])):  # The search terms include the title and heading.
        added["search_terms"] = [*map(plain_form, record["search_terms"])]
    return record | added


# For each older format, how its records become those of the next. A step can be repeated, and an older index
# ignores the fields that it adds. So every index is written the newest records, and a rollback carries them back.
_UPGRADES: dict[int, Callable[[Record], Record]] = {1: _to_format_2}
