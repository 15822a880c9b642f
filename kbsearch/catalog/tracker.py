"""Keep track of the index that a knowledge base's name stands for, and of its settings."""

import time
from collections.abc import Callable

from kbsearch.catalog.finding import Index, require
from kbsearch.catalog.targets import Target, open_target
from kbsearch.embedding.vectorizer import Embedder, Vectorizer
from kbsearch.engine.steps import Cancel, Flow, Join, Spawn, T
from kbsearch.errors import KbsearchError, UnavailableError
from kbsearch.schema import names

_SETTINGS_SECONDS = 1.0


class IndexTracker:
    """Spares each read a look-up, while soon noticing settings that another client changed."""

    def __init__(self, name: str, embedder: Embedder | None = None) -> None:
        self.name = names.check_name(name)
        self.vectorizer = Vectorizer(embedder)
        self._index: Index | None = None
        self._fresh_until = 0.0
        self._target: Target | None = None
        self._target_found_at = 0.0

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_index": None, "_target": None}  # A copy may wake much later, by another machine's clock.

    def index(self) -> Flow[Index]:
        index = self._index
        if index is None or time.monotonic() > self._fresh_until:
            found = yield from require(self.name)
            index = index if index is not None and index == found else found  # Keeps its vocabulary.
            self._index, self._fresh_until = index, time.monotonic() + _SETTINGS_SECONDS
        return index

    def target(self, *, creates: bool = False, max_age: float = _SETTINGS_SECONDS) -> Flow[Target]:
        """What to write to. With `creates`, a knowledge base that is not there is made."""
        target = self._target
        if target is None or time.monotonic() - self._target_found_at >= max_age:
            found = yield from open_target(self.name, self.vectorizer if creates else None)
            target = target if target is not None and target == found else found  # Keeps what it has learnt.
            self._target, self._target_found_at = target, time.monotonic()
        return target

    def forget(self) -> None:
        self._index = self._target = None

    def reading(self, read: Callable[[Index], Flow[T]]) -> Flow[T]:
        """A read is done again if the settings have changed, or another client has just swapped the index."""
        is_old = time.monotonic() > self._fresh_until  # Read first, since another thread may renew both meanwhile.
        if (index := self._index) is None:
            index, is_old = (yield from self.index()), False
        # Old settings are checked beside the read, so that it need not wait for them.
        check = (yield Spawn(self.index())) if is_old else None
        try:
            result = yield from read(index)
        except Exception as error:
            if check:
                yield Cancel(check)
            if isinstance(error, UnavailableError) or not isinstance(error, KbsearchError):
                raise
            self._fresh_until = 0
            if (current := (yield from self.index())) == index:
                raise
        else:
            if not check or (current := (yield Join(check))) == index:
                return result
        return (yield from read(current))

    def changing(self, flow: Flow[T]) -> Flow[T]:
        try:
            return (yield from flow)
        finally:
            self.forget()
