"""Three small perceptrons: one applied to every channel, one to every node, and one to the request.

They are compiled, not torch's: a call takes microseconds, and their training needs no gradients.
"""

import numpy as np

from nfvopt.engine.compiled import Floats, inlined, routine
from nfvopt.model.instance import Objective

OBJECTIVES: tuple[Objective, ...] = "cost", "profit"  # each has its own weights
CONTEXT = 6  # the inputs that all three have, which come first
CHANNEL_INPUTS, NODE_INPUTS, REQUEST_INPUTS = CONTEXT + 6, CONTEXT + 12, CONTEXT + 3
CHANNEL_OUTPUTS, NODE_OUTPUTS, REQUEST_OUTPUTS = 1, 4, 2
HIDDEN = 6
ROWS = NODE_INPUTS + HIDDEN + NODE_OUTPUTS

_SHAPES = (CHANNEL_INPUTS, CHANNEL_OUTPUTS), (NODE_INPUTS, NODE_OUTPUTS), (REQUEST_INPUTS, REQUEST_OUTPUTS)
_SIZES = [HIDDEN * inputs + outputs * (inputs + HIDDEN) for inputs, outputs in _SHAPES]
CHANNEL_START, NODE_START, REQUEST_START, WEIGHTS = (sum(_SIZES[:part]) for part in range(4))

_LIMIT = 12.0  # on an output, the logarithm of a price


def first_weights(random: np.random.Generator) -> Floats:
    """Random hidden units that nothing listens to yet, so that every output is 1."""
    weights = np.zeros(WEIGHTS)
    for start, (inputs, _) in zip((CHANNEL_START, NODE_START, REQUEST_START), _SHAPES, strict=True):
        weights[start : start + HIDDEN * inputs] = random.normal(0, inputs**-0.5, HIDDEN * inputs)
    return weights


@routine
def apply(weights: Floats, start: int, inputs: int, outputs: int, table: Floats) -> None:
    """`table[row, item]` holds the inputs; the hidden units are written below them, and then the outputs.

    An output is the exponential of a sum over both inputs and hidden units.
    """
    for unit in range(inputs, inputs + HIDDEN):
        start = _weigh(weights, start, inputs, table, unit)
        for item in range(table.shape[1]):
            table[unit, item] = max(table[unit, item], 0.0)
    for unit in range(inputs + HIDDEN, inputs + HIDDEN + outputs):
        start = _weigh(weights, start, inputs + HIDDEN, table, unit)
        for item in range(table.shape[1]):
            table[unit, item] = np.exp(min(max(table[unit, item], -_LIMIT), _LIMIT))


@inlined
def _weigh(weights: Floats, start: int, rows: int, table: Floats, unit: int) -> int:
    total = table[unit]
    total[:] = 0.0
    for row in range(rows):
        weight, values = weights[start + row], table[row]
        for item in range(len(total)):
            total[item] += weight * values[item]
    return start + rows
