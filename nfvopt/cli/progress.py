"""A line of live progress on standard error, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec

from nfvopt.solvers.run import Progress

News = ParamSpec("News")


@contextmanager
def live_line(first: str, wording: Callable[News, str]) -> Iterator[Callable[News, None] | None]:
    """Yields a callback that shows its arguments in that wording."""
    if not sys.stderr.isatty():
        yield None
        return

    from nfvopt.cli.terminal import console

    with console(stderr=True).status(first) as status:
        yield lambda *news, **named: status.update(wording(*news, **named))


def progress_in_words(progress: Progress) -> str:
    from nfvopt.cli.terminal import number

    parts = [f"{progress.seconds:.1f} s", progress.activity]
    if progress.served is not None:
        parts.append(f"{progress.served} served")
    if progress.objective is not None:
        parts.append(f"objective {number(progress.objective)}")
        if progress.bound and (gap := progress.bound.gap(progress.objective)) is not None:
            parts.append(f"gap {gap:.2%}")
    return "  ".join(parts)
