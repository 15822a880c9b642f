"""Everything kbsearch raises. Each message is one line: the cause, then the next step."""

from collections.abc import Iterator
from contextlib import contextmanager


class KbsearchError(Exception):
    """Base of all kbsearch errors, whichever client was in use."""


class InputError(KbsearchError, ValueError):
    """A name, path, query, option or document cannot be used as given."""


class NotFoundError(KbsearchError):
    """The knowledge base does not exist, or the document to update does not."""


class ConflictError(KbsearchError):
    """Going on would harm something else: a foreign index, another source, or another run."""


class ForeignIndexError(ConflictError):
    """The name belongs to an index that is no knowledge base."""


class MovedError(ConflictError):
    """A rebuild or a drop came between a writer's look-up and its write."""

    def __str__(self) -> str:
        return f"The index of {self.args[0]!r} is gone or was swapped while it was being written to. Try again."


class EngineError(KbsearchError):
    """The cluster or the embedder refused a request, or answered only part of it."""


class UnavailableError(EngineError):
    """The cluster cannot be reached, or is too busy to answer."""


class TimedOutError(UnavailableError):
    """The caller's own timeout has passed, so the request is not sent again."""


class WriteBlockError(EngineError):
    """The index takes no writes, as it does not for the last moments of a rebuild."""


class AccessError(EngineError):
    """The cluster refused the credentials, or they lack a permission."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise KbsearchError(
            f"{feature} needs the '{extra}' extra ({error.name} is missing). "
            f"Install kbsearch[{extra}]; in a checkout: pip install '.[{extra}]'"
        ) from None
