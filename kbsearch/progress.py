"""How long work reports on itself."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the stage's name, how much of it is done, and its total if that is known.
OnProgress: TypeAlias = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass
