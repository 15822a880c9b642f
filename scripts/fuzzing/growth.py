"""Look for text whose cost grows faster than its length. Coverage cannot, since it sees nothing inside a pattern."""

import random
import signal
import sys
import time
from collections.abc import Callable

from fuzzing.targets import TARGETS

SHORT = 12_000
TIMES_LONGER = 8
# Linear text takes 8 times as long and quadratic 64. What is quick even at that length is left alone.
WORST_RATIO = 24
NOTICEABLE_SECONDS = 0.5
HANG_SECONDS = 60


def seconds_for(check: Callable[[str], None], start: str, unit: str, end: str, size: int) -> float:
    text = start + unit * (size // len(unit)) + end
    began = time.process_time()
    check(text)
    return time.process_time() - began


def give_up(*_: object) -> None:
    raise AssertionError(f"still running after {HANG_SECONDS} s")


def main(name: str, seconds: str) -> int:
    (check, pieces), deadline = TARGETS[name], time.monotonic() + int(seconds)
    signal.signal(signal.SIGALRM, give_up)
    check("a")  # Its imports are not timed.
    tried = found = 0
    while time.monotonic() < deadline:
        start, unit, end = ("".join(random.choices(pieces, k=random.randint(*k))) for k in ((0, 3), (1, 3), (0, 2)))
        shape = f"{start!r} + {unit!r} * n + {end!r}"
        signal.alarm(HANG_SECONDS)
        try:
            short = seconds_for(check, start, unit, end, SHORT)
            if short * TIMES_LONGER**2 > NOTICEABLE_SECONDS:
                long = seconds_for(check, start, unit, end, SHORT * TIMES_LONGER)
                assert long < max(NOTICEABLE_SECONDS, short * WORST_RATIO), f"{short:.2f} s, then {long:.2f} s"
        except Exception as error:
            print(f"{name}: {shape}: {error!r:.200}", flush=True)
            found += 1
        tried += 1
    print(f"{name}: {found} faults in {tried:,} repeated shapes")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
