"""The names of a knowledge base, its sources and its indices.

The indices all start with its name, so that rights on `docs*` are enough for `docs`.
"""

import re

from kbsearch.errors import InputError

DEFAULT_SOURCE = "default"

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_OWNED = re.compile(r"(?P<name>.+)-kb-(?:(?P<number>\d{6})|[a-z]+)")


def check_name(name: str) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name) or _OWNED.fullmatch(name):
        raise InputError(
            f"{name!r} is not a legal knowledge base name. Use up to 200 lower-case letters, digits, "
            "dots, dashes and underscores; start with a letter or digit, and do not end in -kb-<word>."
        )
    return name


def check_source(source: str) -> None:
    if not isinstance(source, str) or not source.strip() or len(source) > 255 or not source.isprintable():
        raise InputError(f"{source!r} cannot name a source. Use text of 1 to 255 printable characters.")


def versioned_index(name: str, number: int) -> str:
    return f"{name}-kb-{number:06}"


def side_index(name: str, purpose: str) -> str:
    return f"{name}-kb-{purpose}"


def owner_of(index: str) -> str | None:
    """The knowledge base whose naming scheme the index follows."""
    owned = _OWNED.fullmatch(index)
    return owned["name"] if owned else None


def number_of(index: str) -> int | None:
    owned = _OWNED.fullmatch(index)
    return int(owned["number"]) if owned and owned["number"] else None
