"""What the learned solvers share: the `weights` option, and loading them outside the time limit."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from nfvopt.learned.extra import require_extra
from nfvopt.learned.weights import Arrays, read_weights, shipped
from nfvopt.model.instance import Instance
from nfvopt.model.validation import located
from nfvopt.solvers.base import Answer
from nfvopt.solvers.online import OnlineSolver
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run

Network = TypeVar("Network")


@dataclass(frozen=True)
class LearnedSolver(OnlineSolver, Generic[Network]):
    packages: ClassVar[tuple[str, ...]] = ("torch", "safetensors")

    weights: Path | None = None

    @abstractmethod
    def build(self, arrays: Arrays, sizes: dict[str, Any]) -> Network:
        """The network that a weights file describes."""

    @cached_property
    def network(self) -> Network:
        require_extra(f"the solver {self.name!r}", *self.packages)
        path = self.weights or shipped(self.name)
        with located(path):
            arrays, header = read_weights(path, self.name)
            return self.build(arrays, header.network)

    def prepare(self, instance: Instance) -> None:
        self.network  # noqa: B018
        rehearse(self, instance, lambda sample: self.search(sample, Run()))


class PolicySolver(LearnedSolver[Callable[[Any], int]]):
    """Asks a torch network for one action at a time."""

    def search(self, instance: Instance, run: Run) -> Answer:
        from nfvopt.learned.networks import threads

        with threads(1):  # a step is too small to share among threads
            return super().search(instance, run)
