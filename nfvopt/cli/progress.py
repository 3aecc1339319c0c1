"""A line of live progress on standard error, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nfvopt.solvers.run import Progress


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return

    from nfvopt.cli.terminal import console, number

    def show(progress: Progress) -> None:
        parts = [f"{progress.seconds:.1f} s", progress.activity]
        if progress.served is not None:
            parts.append(f"{progress.served} served")
        if progress.objective is not None:
            parts.append(f"objective {number(progress.objective)}")
            if progress.bound and (gap := progress.bound.gap(progress.objective)) is not None:
                parts.append(f"gap {gap:.2%}")
        status.update("  ".join(parts))

    with console(stderr=True).status("starting") as status:
        yield show
