"""Compiled code cannot look at the clock, so it is given its work in slices."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_SLICE = 0.01  # seconds
_MOST_STEPS = 2000


class Pace:
    """Learns how many steps fill a slice."""

    def __init__(self) -> None:
        self._steps = 1

    @contextmanager
    def slice(self) -> Iterator[int]:
        began = time.perf_counter()
        yield self._steps
        growth = min(2, _SLICE / (time.perf_counter() - began + 1e-9))
        self._steps = min(max(1, int(self._steps * growth)), _MOST_STEPS)
