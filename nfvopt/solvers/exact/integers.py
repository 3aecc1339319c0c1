"""A program in whole numbers only, since CP-SAT mistreats any others. It takes variables that are never negative."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nfvopt.model.limits import TOLERANCE
from nfvopt.solvers.exact.program import Program, Vector

Whole = NDArray[np.int64]
UNLIMITED = 2**62
_COST_RANGE = 2.0**60
_ROW_DIGITS = 12  # a row's rounding errors then stay far below the model's tolerance
_NOISE = 1e-14  # relative: what is left of a decimal number after a few sums and products


@dataclass(frozen=True)
class IntegerProgram:
    """A value of the program is one of these ÷ `scales`. Its objective is at least `costs · x ÷ cost_scale`."""

    coefficients: Whole
    row_lower: Whole
    row_upper: Whole
    lower: Whole
    upper: Whole
    scales: Vector
    costs: Whole
    cost_scale: float


def in_integers(program: Program) -> IntegerProgram:
    """Each row is scaled by the least power of ten that makes it whole, and then loses nothing.

    A row that stays fractional is rounded at 12 digits and given a quarter of the model's tolerance: more than
    the rounding can take away, and less than the evaluator allows.
    """
    matrix, starts = program.matrix, program.matrix.indptr[:-1]
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    continuous = ~program.integer[matrix.indices]
    sides = np.where(np.isfinite(program.row_upper), program.row_upper, program.row_lower)
    sizes = np.abs(matrix.data) * np.where(continuous, program.upper[matrix.indices], 1)
    largest = np.maximum(np.maximum.reduceat(sizes, starts), np.abs(sides))
    finest = _ROW_DIGITS - np.floor(np.log10(np.where(largest > 0, largest, 1)))
    digits = finest.copy()
    for tried in range(int(finest.max()), -1, -1):
        whole = np.logical_and.reduceat(_is_whole(matrix.data * 10.0**tried), starts) & _is_whole(sides * 10.0**tried)
        digits[whole & (tried <= finest)] = tried

    # The continuous variables are delays, with coefficients of 1. They and their rows share one unit.
    timed = np.logical_or.reduceat(continuous, starts)
    if timed.any():
        digits[timed] = min(digits[timed].max(), finest[timed].min())
    scales = np.where(program.integer, 1.0, 10.0 ** digits[timed].max(initial=0))
    scaled, sides = matrix.data * 10.0 ** digits[rows] / scales[matrix.indices], sides * 10.0**digits
    exact = np.logical_and.reduceat(_is_whole(scaled), starts) & _is_whole(sides)
    slack = np.where(exact, 0, np.floor(largest * 10.0**digits * TOLERANCE / 4))
    upper = np.where(program.integer, program.upper, np.ceil(program.upper * scales * (1 + TOLERANCE)))
    costs, cost_scale = _whole_costs(program.costs, upper, scales)
    return IntegerProgram(
        coefficients=_whole(scaled),
        row_lower=_whole(np.where(np.isfinite(program.row_lower), sides - slack, -UNLIMITED)),
        row_upper=_whole(np.where(np.isfinite(program.row_upper), sides + slack, UNLIMITED)),
        lower=_whole(program.lower * scales),
        upper=_whole(upper),
        scales=scales,
        costs=costs,
        cost_scale=cost_scale,
    )


def _whole_costs(costs: Vector, upper: Vector, scales: Vector) -> tuple[Whole, float]:
    """Rounded down where they are not whole, so that a bound on them holds for the true costs."""
    costs = costs / scales
    most = _COST_RANGE / (float(np.abs(costs) @ np.maximum(upper, 1)) or 1.0)
    powers = (10.0**digits for digits in range(int(np.log10(most)) + 1))
    scale = next((power for power in powers if _is_whole(costs * power).all()), most)
    if scale == most and (finest := scales.max()) > 1 and most >= finest:
        # A delay's unit is so fine that its cost has few digits left: take the scale that rounds least off it.
        multiples = finest * np.maximum(most // finest - np.arange(10_000), 1)
        scaled = np.outer(multiples, np.unique(costs[scales > 1]))
        scale = float(multiples[np.argmin(np.abs(scaled - _rounded_down(scaled)).sum(axis=1) / multiples)])
    return _whole(_rounded_down(costs * scale)), scale


def _rounded_down(values: Vector) -> Vector:
    return np.where(_is_whole(values), np.rint(values), np.floor(values))


def _is_whole(values: Vector) -> NDArray[np.bool_]:
    whole: NDArray[np.bool_] = np.abs(values - np.rint(values)) <= _NOISE * np.abs(values)
    return whole


def _whole(values: Vector) -> Whole:
    return np.rint(values).astype(np.int64)
