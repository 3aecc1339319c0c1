"""One call of `solve`: its clock, seed and warm start, how it is stopped, and how it reports progress."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral, Real

from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance
from nfvopt.model.result import Bound
from nfvopt.model.solution import Solution

_PROGRESS_INTERVAL = 0.1
_WRITE_UP_SECONDS = 2e-5  # for each function: to write its placement out, and to check it


@dataclass(frozen=True, slots=True)
class Progress:
    """The best so far by the solver's own count. `activity` says what it is doing."""

    seconds: float
    activity: str
    served: int | None = None
    objective: float | None = None
    bound: Bound | None = None


@dataclass
class Run:
    """A solver polls `over`, and returns its best once that is true."""

    seed: int = 0
    warm_start: Solution | None = None
    progress: Callable[[Progress], None] | None = None
    started: float = field(default_factory=time.perf_counter)
    deadline: float = math.inf
    limit_given: bool = False  # by the caller, who then wants the time used
    interrupt: threading.Event = field(default_factory=threading.Event)
    _last_report: tuple[float, str] = (0.0, "")

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    @property
    def remaining(self) -> float:
        """Seconds left; infinite without a time limit."""
        return 0.0 if self.interrupt.is_set() else max(self.deadline - time.perf_counter(), 0.0)

    @property
    def over(self) -> bool:
        return self.remaining == 0

    def part(self, seconds: float = math.inf, warm_start: Solution | None = None) -> "Run":
        """The run to hand to another solver that does part of the work, for at most `seconds`."""
        deadline = min(self.deadline, time.perf_counter() + seconds)
        return replace(self, deadline=deadline, warm_start=warm_start or self.warm_start)

    def report(
        self, activity: str, served: int | None = None, objective: float | None = None, bound: Bound | None = None
    ) -> None:
        """Tells the caller, ten times a second at most. Call it from the thread that called `solve`."""
        if self.progress:
            now, (then, previous) = self.elapsed, self._last_report
            if activity != previous or now - then >= _PROGRESS_INTERVAL:
                self._last_report = now, activity
                self.progress(Progress(now, activity, served, objective, bound))


def require_time_limit(seconds: object) -> None:
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
        raise InputError(f"the time limit must be a number of seconds above 0, not {seconds!r}")


def require_seed(seed: object) -> None:
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**63):
        raise InputError(f"the seed must be a whole number from 0 to 2**63 - 1, not {seed!r}")


def leaving_time_to_report(instance: Instance, run: Run) -> Run:
    """For a solver that would use all its time, so that the whole call keeps the limit on a large instance."""
    needed = _WRITE_UP_SECONDS * sum(len(request.chain) + 1 for request in instance.requests)
    return run.part(max(run.remaining - needed, run.remaining / 2))


@contextmanager
def catching_ctrl_c(interrupt: threading.Event) -> Iterator[None]:
    """The first Ctrl-C sets `interrupt`, and a second raises as usual. A program's own handler is left alone."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def handle(*_: object) -> None:
        interrupt.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
