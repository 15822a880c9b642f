"""The versions that an app gives its documents, in the form in which they are compared."""

from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from kbsearch.errors import InputError

_START = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Version(NamedTuple):
    number: int
    # A row is often deleted under the version of its last save, so a removal wins a tie.
    is_removal: bool = False


def version_of(given: object, *, is_removal: bool = False) -> Version | None:
    """A time counts as its microseconds, in UTC if it has no zone."""
    if given is None:
        return None
    if isinstance(given, datetime):
        given = (given.replace(tzinfo=given.tzinfo or timezone.utc) - _START) // timedelta(microseconds=1)
    if isinstance(given, bool) or not isinstance(given, int) or abs(given) >= 2**63:
        raise InputError("A version must be a datetime, or an integer of up to 63 bits.")
    return Version(given, is_removal)


def newest(*versions: Version | None) -> Version | None:
    return max(filter(None, versions), default=None)
