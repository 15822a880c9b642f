"""What a writer must know of a knowledge base: its live index, and the state index that orders writes to it."""

from dataclasses import dataclass, field

from kbsearch.catalog.creating import create, state_index
from kbsearch.catalog.finding import Index, index_among, mappings_of, require
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import call
from kbsearch.engine.identity import identify
from kbsearch.engine.replication import Primary, primary_of
from kbsearch.engine.steps import Flow, Request
from kbsearch.errors import MovedError
from kbsearch.schema import names
from kbsearch.schema.records import digest

_REFRESH_OF_FORMAT_1 = "30s"


@dataclass
class Target:
    """The index that a writer writes to, with what it has learnt about it."""

    index: Index
    # When the state index was created, in milliseconds. It tells one life of a knowledge base from the next.
    epoch: int
    # When this process last told syncs that it is saving.
    signed_at: float = field(default=0, compare=False)
    _primary: Primary | None = field(default=None, compare=False)

    @property
    def state(self) -> str:
        return names.side_index(self.index.name, "state")

    @property
    def state_alias(self) -> str:
        """Writers reach the state by this name, which a rebuild or a drop takes away. So they need not ask first."""
        return f"{self.state}-{digest(self.index.concrete, str(self.epoch), size=4)}"

    def primary(self) -> Flow[Primary]:
        self._primary = self._primary or (yield from primary_of(self.index.name))
        return self._primary

    def admit_writers(self) -> Flow[None]:
        """Add the alias, unless it is missing because this target is out of date."""
        current = yield from find_target(self.index.name)
        if current is None or current.state_alias != self.state_alias:
            raise MovedError(self.index.name)
        yield from identify(self.index.name)  # It refuses an engine that cannot serve, before anything is written.
        settings = f"/{self.index.concrete}/_settings"
        found = yield from call(Request("GET", f"{settings}/index.refresh_interval"), allow=[403])
        interval = found.body.get(self.index.concrete, {}).get("settings", {}).get("index", {}).get("refresh_interval")
        if interval == _REFRESH_OF_FORMAT_1:  # With it, a save with `wait=False` would stay unseen for 30 s.
            yield from call(Request("PUT", settings, {"index.refresh_interval": None}))
        yield from call(Request("PUT", f"/{self.state}/_alias/{self.state_alias}"))


def find_target(name: str) -> Flow[Target | None]:
    """In one request. None if the knowledge base or its state index is missing."""
    state = names.side_index(name, "state")
    found = yield from mappings_of(f"{name},{state}", patient=False)
    mark = found.pop(state, {}).get("kbsearch_state")
    index = index_among(found, name)
    return Target(index, mark.get("epoch", 0)) if index and mark else None


def open_target(name: str, creating_with: Vectorizer | None = None) -> Flow[Target]:
    """The knowledge base itself is created only if a vectorizer is given."""
    while not (target := (yield from find_target(name))):
        yield from create(name, {}, creating_with) if creating_with else require(name)
        yield from state_index(name)
    return target


def dismiss_writers(name: str) -> Flow[None]:
    """Make each writer look the knowledge base up again."""
    yield from call(Request("DELETE", f"/{(state := names.side_index(name, 'state'))}/_alias/{state}-*"), allow=[404])
