"""Experience for the policy learners: the steps of whole requests, gathered from episodes that run side by side."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nfvopt.learned.networks import as_tensors
from nfvopt.learned.stepping.episodes import Episodes

Policy = Callable[[Any], NDArray[np.floating]]  # from observations to each action's log-probability


class Steps(NamedTuple):
    """The steps of one request stand together, in order."""

    observations: Any
    actions: Tensor
    log_chances: Tensor  # of the actions, when they were taken
    rewards: Tensor  # that of the step's request, which comes at its end
    last: Tensor  # whether the step ended its request


def select(observations: Any, rows: Any) -> Any:
    return observations._make(array[rows] for array in observations)


def rollouts(
    episodes: Episodes, policy: Policy, size: int, random: np.random.Generator, device: torch.device
) -> Iterator[Steps]:
    """Plays the episodes to their ends, and yields whenever `size` steps are complete, so the policy may change."""
    under_way: list[list[tuple[Any, ...]]] = [[] for _ in episodes.live]
    complete: list[tuple[Any, ...]] = []
    actions, yielded = np.zeros(len(episodes.live), int), False
    while len(slots := np.flatnonzero(episodes.live)):
        seen = select(episodes.observations, slots)
        with torch.inference_mode():
            log_chances = policy(as_tensors(seen, device))
        actions[slots] = (log_chances + random.gumbel(size=log_chances.shape)).argmax(axis=1)
        rewards, ended = episodes.step(actions)
        for row, slot in enumerate(slots.tolist()):
            under_way[slot].append((select(seen, row), actions[slot], log_chances[row, actions[slot]]))
            if ended[slot]:
                steps, under_way[slot] = under_way[slot], []
                complete += ((*step, rewards[slot], step is steps[-1]) for step in steps)
        # A small remainder would give a noisy update just before the epoch's weights are saved.
        if len(complete) >= size or (not episodes.live.any() and (not yielded or 2 * len(complete) >= size)):
            yield _stacked(complete, device)
            complete, yielded = [], True


def _stacked(steps: list[tuple[Any, ...]], device: torch.device) -> Steps:
    seen, *columns = zip(*steps, strict=True)
    observations = as_tensors(seen[0]._make(map(np.array, zip(*seen, strict=True))), device)
    kinds = np.int64, np.float32, np.float32, np.bool_
    tensors = (
        torch.as_tensor(np.array(column, kind), device=device) for column, kind in zip(columns, kinds, strict=True)
    )
    return Steps(observations, *tensors)
