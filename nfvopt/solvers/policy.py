"""A user's own algorithm in plain Python, against a view of the ledger by ids."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from nfvopt.engine.hops.draft import drafted_plan, new_draft
from nfvopt.engine.hops.offers import draft_through, offers_after
from nfvopt.engine.plan import Plan
from nfvopt.engine.state import State
from nfvopt.model.errors import InputError, InvalidSolutionError, UnsupportedError
from nfvopt.model.instance import Instance, Request
from nfvopt.model.solution import Placement
from nfvopt.model.validation import validate
from nfvopt.solvers.base import display_name
from nfvopt.solvers.online import SEQUENTIAL, OnlineSolver
from nfvopt.solvers.referee import Referee
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.resources import Resources


class Offer(NamedTuple):
    """A node for the next function. `cost` and `delay` are what the route there and the function would add."""

    node: str
    cost: float
    delay: float
    shared: bool  # no replica would start


class LedgerView(Resources):
    """What a policy sees: the free resources, and help with the request at hand. Nothing here changes the ledger."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._row, self._solver = 0, ""

    @property
    def random(self) -> np.random.Generator:
        """Seeded by the run's seed."""
        return self._state.random

    @property
    def revenue(self) -> float:
        """What the request earns if it is served."""
        return float(self._state.problem.requests[self._row]["revenue"])

    def offers(self, hosts: Sequence[str] = ()) -> list[Offer]:
        """Where the next function can run after the first ones have run on `hosts`, with the deadline in reach."""
        chain = self._chain()
        if len(hosts) >= len(chain):
            raise InputError(f"offers: the chain has only {len(chain)} functions; give fewer hosts than that")
        offers = offers_after(self._state, self._row, self._rows(hosts))
        return [Offer(self.network.nodes[row].id, cost, delay, shared) for row, cost, delay, shared in offers]

    def through(self, hosts: Sequence[str]) -> Placement | None:
        """The placement with a function on each of `hosts`, or None if that does not fit."""
        if len(hosts) != len(self._chain()):
            raise InputError(f"through: the chain has {len(self._chain())} functions; give one host for each")
        plan = drafted_plan(self._state.kept(new_draft), draft_through(self._state, self._row, self._rows(hosts)))
        return None if plan is None else self._state.placement(self._row, plan)

    def cost(self, placement: Placement) -> float:
        """The admission cost of a valid placement of the request."""
        return self._state.admission_cost(self._row, self._plan(placement))

    def _plan(self, placement: object) -> Plan:
        request = self._state.requests[self._row]
        try:
            if not isinstance(placement, Placement):
                raise InputError(f"it is of type {type(placement).__name__}; return a Placement, or None")
            checked = validate(Placement, asdict(placement))
            self._state.kept(Referee).check(self._solver, request, checked)
            return self._state.plan(self._row, checked)
        except InputError as error:
            message = f"the solver {self._solver!r} gave an invalid placement of {request.id!r}: {error}"
            raise InvalidSolutionError(message) from None

    def _chain(self) -> Sequence[object]:
        if self._state.problem.requests[self._row]["has_groups"]:
            raise UnsupportedError("offers and through do not handle parallel groups; build the Placement yourself")
        return self._state.requests[self._row].chain

    def _rows(self, hosts: Sequence[str]) -> list[int]:
        return [self._node(host) for host in hosts]


class Policy(OnlineSolver):
    """Base of a user's algorithm that places one request at a time."""

    handles = SEQUENTIAL

    @abstractmethod
    def decide(self, request: Request, ledger: LedgerView) -> Placement | None:
        """The request's placement, or None to reject it."""

    def place(self, state: State, request: int) -> Plan | None:
        view = state.kept(LedgerView)
        view._row, view._solver = request, display_name(self)
        placement = self.decide(state.requests[request], view)
        return None if placement is None else view._plan(placement)

    def prepare(self, instance: Instance) -> None:
        rehearse(Policy, instance, _exercise)  # a user's code is never shown the sample


def _exercise(sample: Instance) -> None:
    state = State(sample)
    view = LedgerView(state)
    if placement := view.through([view.offers()[0].node] * len(sample.requests[0].chain)):
        view.cost(placement)
    view.delay(sample.requests[0].source, sample.requests[0].target)
