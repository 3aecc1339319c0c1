"""One call of `solve`: its clock, seed and warm start, how it is stopped, and how it reports progress."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from nfvopt.model.result import Bound
from nfvopt.model.solution import Solution

_REPORT_INTERVAL = 0.1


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
            if activity != previous or now - then >= _REPORT_INTERVAL:
                self._last_report = now, activity
                self.progress(Progress(now, activity, served, objective, bound))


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
