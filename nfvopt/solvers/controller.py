"""A network's live state, for a program that admits and releases requests as they come."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nfvopt.engine.live import LiveState
from nfvopt.engine.plan import RUN, Plan
from nfvopt.model.consistency import check_request
from nfvopt.model.errors import InputError, UnsupportedError
from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance, Request, require_instance
from nfvopt.model.output import PathLike
from nfvopt.model.solution import Placement, Solution
from nfvopt.model.validation import located, validate
from nfvopt.solvers.base import Solver, display_name
from nfvopt.solvers.checkpoint import Checkpoint, memory_texts, random_text, solver_name, solver_options
from nfvopt.solvers.online import OnlineSolver
from nfvopt.solvers.reasons import Judge, prepare_reasons
from nfvopt.solvers.referee import Referee
from nfvopt.solvers.registry import get_solver
from nfvopt.solvers.resources import Resources
from nfvopt.solvers.run import require_seed


@dataclass(frozen=True, slots=True)
class Decision:
    """A placement with its admission cost, revenue and delay, or else the reason why there is none."""

    request: str
    placement: Placement | None = None
    cost: float | None = None
    revenue: float | None = None
    delay: float | None = None
    reason: str | None = None

    @property
    def accepted(self) -> bool:
        return self.placement is not None

    def __bool__(self) -> bool:
        return self.accepted


class _Held(NamedTuple):
    row: int
    request: Request
    placement: Placement


class Controller:
    """Holds the network of `instance`. Of its requests it holds none, or those that `solution` places.

    `solver` is any that places one request at a time. Threads may share a controller.
    """

    def __init__(
        self, instance: Instance, solver: Solver | str = "myopic", *, solution: Solution | None = None, seed: int = 0
    ) -> None:
        require_instance(instance)
        chosen = get_solver(solver) if isinstance(solver, str) else solver
        self._name = display_name(chosen)
        if not isinstance(chosen, OnlineSolver):
            raise UnsupportedError(f"the solver {self._name!r} does not place one request at a time; 'myopic' does")
        if lacking := chosen.handles.lacks(replace(instance, requests=())):
            raise UnsupportedError(f"the solver {self._name!r} does not handle {lacking}; 'myopic' does")
        require_seed(seed)
        chosen.prepare(instance)
        prepare_reasons(instance)
        self._solver, self._state = chosen, LiveState(instance, seed)
        self._judge = Judge(self._state, "there is room for it, but the solver did not take it")
        self._dedicated = {vnf.id for vnf in instance.vnfs if vnf.dedicated}
        self._next_dedicated = 0  # such a replica keeps its number for good, whichever row its request has
        self._held: dict[str, _Held] = {}
        self._lock = threading.RLock()
        self.resources = Resources(self._state)
        if solution:
            self._adopt(instance.requests, solution)

    @property
    def placements(self) -> dict[str, Placement]:
        """Of the requests held, by id, in order of admission."""
        with self._lock:
            return {name: held.placement for name, held in self._held.items()}

    def admit(self, request: Request | Mapping[str, object]) -> Decision:
        """Places the request if the solver can, and holds its resources until `release`."""
        with self._lock, self._entered(request) as row:
            decision, plan = self._decide(row)
            if plan is not None and decision.placement:
                self._hold(row, plan, decision.placement)
            return decision

    def quote(self, request: Request | Mapping[str, object]) -> Decision:
        """What `admit` would answer now. Nothing changes."""
        with self._lock, self._entered(request) as row:
            bits, memory = self._state.random.bit_generator, self._solver.memory(self._state)
            drawn, remembered = bits.state, [array.copy() for array in memory]
            try:
                return self._decide(row)[0]
            finally:
                bits.state = drawn
                for array, before in zip(memory, remembered, strict=True):
                    array[...] = before

    def release(self, request: str) -> None:
        """Frees what the request of that id holds. Replicas that it leaves idle stop."""
        with self._lock:
            if str(request) not in self._held:
                raise InputError(f"no request {request!r} is held; release only what was accepted, and only once")
            self._state.remove(self._held.pop(str(request)).row)

    def snapshot(self, more: Iterable[Request | Mapping[str, object]] = ()) -> tuple[Instance, Solution]:
        """A batch of the requests held and `more`, and the present placements: a warm start for any solver."""
        with self._lock:
            requests = [*(held.request for held in self._held.values()), *map(_as_request, more)]
            return self._batch(requests), Solution(tuple(self.placements.values()))

    def save(self, path: PathLike) -> None:
        with self._lock:
            Checkpoint(
                format="nfvopt-controller/1",
                solver=solver_name(self._solver),
                options=solver_options(self._solver),
                instance=self._state.instance,
                requests=tuple(held.request for held in self._held.values()),
                placements=tuple(self.placements.values()),
                next_dedicated=self._next_dedicated,
                random=random_text(self._state.random),
                memory=memory_texts(self._solver.memory(self._state)),
            ).write(path)

    @classmethod
    def load(cls, path: PathLike, solver: Solver | str | None = None) -> "Controller":
        """The controller that was saved, with its solver unless another is given."""
        with located(path):
            saved = Checkpoint.read(path)
            controller = cls(saved.instance, solver or saved.saved_solver())
            controller._next_dedicated = saved.next_dedicated
            controller._adopt(saved.requests, Solution(saved.placements))
        saved.restore_random(controller._state.random)
        saved.restore_memory(controller._solver, controller._solver.memory(controller._state))
        return controller

    @contextmanager
    def _entered(self, given: Request | Mapping[str, object]) -> Iterator[int]:
        """A row for a new request, which is freed again unless the request is then held."""
        request = _as_request(given)
        with located(f"request {request.id!r}"):
            check_request(request, self._state.translator.nodes, self.resources.vnfs)
            if request.id in self._held:
                raise InputError("one of that id is held already; release it first, or choose another id")
        if not self._solver.handles.groups and not all(isinstance(stage, str) for stage in request.chain):
            raise UnsupportedError(f"the solver {self._name!r} does not handle parallel groups; 'myopic' does")
        row = self._state.add(request)
        try:
            yield row
        finally:
            if request.id not in self._held:
                self._state.remove(row)

    def _decide(self, row: int) -> tuple[Decision, Plan | None]:
        state, request = self._state, self._state.requests[row]
        plan = self._solver.place(state, row)
        if plan is None:
            return Decision(request.id, reason=self._judge.reason(row)), None
        if self._dedicated:
            plan, runs = plan.copy(), np.flatnonzero(plan["kind"] == RUN)
            own = runs[state.problem.vnfs["dedicated"][state.problem.functions["vnf"][plan["function"][runs]]]]
            plan["replica"][own] = self._next_dedicated + np.arange(len(own))
        placement = state.placement(row, plan)
        delay = state.kept(Referee).check(self._name, request, placement).delay
        revenue = float(state.problem.requests["revenue"][row])
        return Decision(request.id, placement, state.admission_cost(row, plan), revenue, delay), plan

    def _hold(self, row: int, plan: Plan, placement: Placement) -> None:
        self._state.reserve(row, plan)
        self._held[placement.request] = _Held(row, self._state.requests[row], placement)
        for step in placement.hops() if self._dedicated else ():
            if step.vnf in self._dedicated and step.replica is not None:
                self._next_dedicated = max(self._next_dedicated, step.replica + 1)

    def _adopt(self, requests: Iterable[Request], solution: Solution) -> None:
        requests = list(requests)
        if broken := evaluate(self._batch(requests), solution).violations:
            raise InputError(f"the placements do not fit the network all at once: {broken[0]}")
        by_id = {request.id: request for request in requests}
        for placement in solution.placements:
            row = self._state.add(by_id[placement.request])
            self._hold(row, self._state.plan(row, placement), placement)

    def _batch(self, requests: Iterable[Request]) -> Instance:
        timeless = tuple(replace(request, arrival=None, lifetime=None) for request in requests)
        return replace(self._state.instance, requests=timeless)


def _as_request(given: Request | Mapping[str, object]) -> Request:
    with located("request"):
        return given if isinstance(given, Request) else validate(Request, given)
