"""A solution: the placement of each served request. Only `evaluate` says whether it is valid."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Discriminator, Tag, with_config

from nfvopt.model.instance import Id, NotAFlag
from nfvopt.model.validation import CONFIG


@with_config(CONFIG)
@dataclass(frozen=True, slots=True)
class Step:
    """A route, both ends included. With `vnf`, that function runs in `replica` at the route's last node."""

    route: tuple[Id, ...]
    vnf: Id | None = None
    replica: Annotated[int, NotAFlag] | None = None


@with_config(CONFIG)
@dataclass(frozen=True, slots=True)
class GroupStep:
    """For each branch of a group: its function steps, then a route to the merge node."""

    branches: tuple[tuple[Step, ...], ...]


AnyStep = Annotated[
    Annotated[Step, Tag("<step>")] | Annotated[GroupStep, Tag("<group>")],
    Discriminator(
        lambda step: "<group>" if type(step) is GroupStep or (type(step) is dict and "branches" in step) else "<step>"
    ),
]


@with_config(CONFIG)
@dataclass(frozen=True, slots=True)
class Placement:
    """One step for each stage of the request's chain, then a last one to its target."""

    request: Id
    steps: tuple[AnyStep, ...]

    def hops(self) -> Iterator[Step]:
        """Every step in order, with groups flattened branch by branch."""
        for step in self.steps:
            if isinstance(step, Step):
                yield step
            else:
                for branch in step.branches:
                    yield from branch


@with_config(CONFIG | {"extra": "ignore"})  # what `solve` adds to the file is never trusted
@dataclass(frozen=True, slots=True)
class Solution:
    """The placements; a request without one is rejected."""

    placements: tuple[Placement, ...]
    format: Literal["nfvopt-solution/1"] = "nfvopt-solution/1"
