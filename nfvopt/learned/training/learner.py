"""The one interface of the training algorithms."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from nfvopt.learned.weights import Arrays
from nfvopt.model.instance import Instance

Figures = dict[str, float]


@dataclass(frozen=True)
class Workshop:
    """What a learner is given, beside its settings."""

    instances: Sequence[Instance]
    device: torch.device
    workers: int

    def draw(self, count: int, random: np.random.Generator) -> list[int]:
        """Positions of `count` instances, which repeat only if there are too few."""
        return list(random.choice(len(self.instances), count, replace=count > len(self.instances)))


class Tally:
    """The mean of each figure over an epoch; 0 if the epoch left no choice to learn from."""

    def __init__(self, *names: str) -> None:
        self._values: dict[str, list[float]] = {name: [] for name in names}

    def add(self, **figures: torch.Tensor) -> None:
        for name, value in figures.items():
            self._values[name].append(value.item())

    def means(self) -> Figures:
        return {name: sum(values) / max(len(values), 1) for name, values in self._values.items()}


class Learner(nn.Module, ABC):
    """All that lasts from one epoch to the next is a parameter, a buffer or in `optimizer`, so that a checkpoint
    holds it. Chance comes from the epoch's generator alone."""

    settings_type: ClassVar[type]

    network: nn.Module  # what the solver gets
    optimizer: torch.optim.Optimizer
    sizes: dict[str, Any]  # what the solver needs to build the network again

    @abstractmethod
    def epoch(self, random: np.random.Generator, progress: float) -> Figures:
        """Trains a while, `progress` from 0 to 1 into the run. Returns a point of each curve."""

    def anneal(self, learning_rate: float, progress: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate * (1 - 0.9 * progress)

    def descend(self, loss: torch.Tensor, gradient_clip: float | None = None) -> None:
        self.optimizer.zero_grad()
        torch.autograd.backward(loss)
        if gradient_clip:
            nn.utils.clip_grad_norm_(self.network.parameters(), gradient_clip, foreach=True)
        self.optimizer.step()

    def snapshot(self) -> Arrays:
        moments = self.optimizer.state_dict()["state"]
        tensors = {f"optimizer.{row}.{name}": value for row, entry in moments.items() for name, value in entry.items()}
        return arrays_of(self.state_dict() | tensors)

    def restore(self, arrays: Arrays) -> None:
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key in [key for key in tensors if key.startswith("optimizer.")]:
            _, row, name = key.split(".")
            moments.setdefault(int(row), {})[name] = tensors.pop(key)
        self.load_state_dict(tensors)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def arrays_of(tensors: dict[str, torch.Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}
