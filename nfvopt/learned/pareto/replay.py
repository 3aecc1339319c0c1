"""Prioritised experience replay, in buffers so that a checkpoint holds it."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from nfvopt.learned.training.rollouts import Steps

_STORED = {torch.float32: torch.float16, torch.int64: torch.int16}  # ample for features and node numbers
_LEAST_PRIORITY = 1e-3


class Sample(NamedTuple):
    rows: Tensor
    weights: Tensor  # undo the bias of drawing by priority
    observations: Any
    actions: Tensor
    rewards: Tensor
    last: Tensor
    next_observations: Any  # meaningless after a request's last step


class Replay(nn.Module):
    """A ring of steps. Each is followed by the next of its request, which is never overwritten before it."""

    actions: Tensor
    rewards: Tensor
    last: Tensor
    priorities: Tensor
    added: Tensor

    def __init__(self, capacity: int, like: Any) -> None:
        super().__init__()
        self._like, self._capacity = like, capacity
        for name, array in like._asdict().items():
            kind = _STORED.get(array.dtype, array.dtype)
            self.register_buffer(name, torch.zeros((capacity, *array.shape[1:]), dtype=kind))
        kinds = {"actions": torch.int64, "rewards": torch.float32, "last": torch.bool, "priorities": torch.float32}
        for name, kind in kinds.items():
            self.register_buffer(name, torch.zeros(capacity, dtype=kind))
        self.register_buffer("added", torch.zeros(1, dtype=torch.int64))

    def add(self, steps: Steps, errors: Tensor) -> None:
        newest = slice(-self._capacity, None)
        rows = (self.added + torch.arange(len(errors), device=errors.device))[newest] % self._capacity
        columns = {"actions": steps.actions, "rewards": steps.rewards, "last": steps.last}
        for name, values in (steps.observations._asdict() | columns).items():
            self.get_buffer(name)[rows] = values[newest].to(self.get_buffer(name).dtype)
        self.prioritise(rows, errors[newest])
        self.added += len(errors)

    def prioritise(self, rows: Tensor, errors: Tensor) -> None:
        self.priorities[rows] = errors.detach().abs() + _LEAST_PRIORITY

    def sample(self, size: int, alpha: float, beta: float, random: np.random.Generator) -> Sample:
        chances = self.priorities[: int(self.added)].cpu().numpy().astype(float) ** alpha
        drawn = np.unique(random.choice(len(chances), size, p=chances / chances.sum()))
        rows = torch.as_tensor(drawn, device=self.added.device)
        weights = torch.as_tensor(chances[drawn] ** -beta).to(self.rewards)
        following = self._observations((rows + ~self.last[rows]) % self._capacity)
        steps = self._observations(rows), self.actions[rows], self.rewards[rows], self.last[rows]
        return Sample(rows, weights / weights.mean(), *steps, following)

    def _observations(self, rows: Tensor) -> Any:
        like = self._like._asdict()
        return self._like._make(self.get_buffer(name)[rows].to(array.dtype) for name, array in like.items())
