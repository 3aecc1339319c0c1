"""A HiGHS object that works whatever else the program has done with HiGHS."""

from typing import Any

import highspy


def new_highs(**options: object) -> Any:
    """Silent, and on one thread."""
    highspy.Highs.resetGlobalScheduler(True)  # after a run with another thread count, it would solve nothing
    highs = highspy.Highs()
    for option, value in {"output_flag": False, "threads": 1, **options}.items():
        highs.setOptionValue(option, value)
    return highs
