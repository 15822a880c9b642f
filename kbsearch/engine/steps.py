"""What a flow can ask its driver to do.

A flow is a generator that yields steps and is sent their results. It does no I/O of its own, so
the same flow serves every client.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

from pydantic_core import from_json, to_json

from kbsearch.errors import InputError

T = TypeVar("T")
Json: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """Answered with a Reply. A bytes body is newline-delimited JSON."""

    method: str
    path: str
    body: Json | bytes | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    # Set for work that may rightly take longer than a client's own timeout.
    timeout: float | None = None

    @property
    def content_type(self) -> str:
        return "application/x-ndjson" if isinstance(self.body, bytes) else "application/json"


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any
    from_elasticsearch: bool = False


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class Compute:
    """Blocking work, such as reading and parsing files. Answered with its result."""

    work: Callable[[], Any]


@dataclass(frozen=True)
class Spawn:
    """Run another flow meanwhile. Answered with a task to Join."""

    flow: "Flow[Any]"


@dataclass(frozen=True)
class Join:
    """Answered with the result of a spawned flow."""

    task: Any


@dataclass(frozen=True)
class Cancel:
    """End a spawned flow, by its next pause at the latest. Nothing waits for that."""

    task: Any


Step: TypeAlias = Request | Pause | Compute | Spawn | Join | Cancel
Flow: TypeAlias = Generator[Step, Any, T]


def compute(work: Callable[[], T]) -> Flow[T]:
    result: T = yield Compute(work)
    return result


def relay(flow: Flow[T], perform: Callable[[Step], Flow[Any]]) -> Flow[T]:
    """The flow, with each of its steps handed to `perform`, which may add steps of its own."""
    try:
        step = next(flow)
        while True:
            try:
                result = yield from perform(step)
            except GeneratorExit:
                raise
            except BaseException as error:
                step = flow.throw(error)
            else:
                step = flow.send(result)
    except StopIteration as finished:
        return cast("T", finished.value)


def encode(body: Json) -> bytes:
    try:
        return to_json(body)
    except ValueError:
        raise InputError("A path, id or value is not valid Unicode. Check its encoding.") from None


def decode(body: str | bytes) -> Any:
    """None unless it is JSON, as a proxy's error page is not."""
    try:
        return from_json(body)
    except ValueError:
        return None


def ndjson(*lines: Json) -> bytes:
    return b"".join([encode(line) + b"\n" for line in lines])
