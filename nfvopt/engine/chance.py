"""Random numbers whose state is an array, so that a search replays on any thread."""

import math

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import inlined

Dice = NDArray[np.uint64]


def new_dice(*seeds: int) -> Dice:
    return np.random.SeedSequence(seeds).generate_state(1, np.uint64) | np.uint64(1)


@inlined
def uniform(dice: Dice) -> float:
    """In (0, 1), by xorshift."""
    bits = dice[0]
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    bits ^= bits << np.uint64(17)
    dice[0] = bits
    return (float(bits >> np.uint64(12)) + 0.5) / 2.0**52


@inlined
def below(dice: Dice, limit: int) -> int:
    return int(uniform(dice) * limit)


@inlined
def exponential(dice: Dice) -> float:
    return -math.log(uniform(dice))
