"""Why each rejected request was rejected, in words that a planner can act on."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from math import inf
from typing import Any

import numpy as np

from nfvopt.engine.chain.search import QUICK
from nfvopt.engine.compiled import Flags, Floats
from nfvopt.engine.distances import spread
from nfvopt.engine.least_delay import least_delay
from nfvopt.engine.placer import Found, best_plan
from nfvopt.engine.plan import CROSS
from nfvopt.engine.problem import SLACK
from nfvopt.engine.room import usable_nodes
from nfvopt.engine.state import State
from nfvopt.model.bulk import building_in_bulk
from nfvopt.model.instance import Instance
from nfvopt.model.result import Rejection
from nfvopt.model.solution import Solution
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run, catching_ctrl_c

_NAMED = 3  # full links or nodes in one reason
_THOROUGH = 20_000  # the work limit of a second search
_UNTAKEN = "there was room when it arrived, but the solver did not take it"
_UNFOUND = "there is room for it, but the solver did not find it; try 'auto', or a longer time limit"


def prepare_reasons(instance: Instance) -> None:
    rehearse(prepare_reasons, instance, lambda sample: _explained(sample, Solution(()), Run()))


@building_in_bulk()
def explain_rejections(instance: Instance, solution: Solution, seconds: float) -> tuple[Rejection, ...]:
    """Judges each against what was left: at its arrival if timed, else at the end.

    Stops looking after `seconds`, or at Ctrl-C, which must not cost the caller a result that is not yet saved.
    """
    run = Run()
    with catching_ctrl_c(run.interrupt):
        prepare_reasons(instance)
        return _explained(instance, solution, run, seconds)


def _explained(instance: Instance, solution: Solution, run: Run, seconds: float = inf) -> tuple[Rejection, ...]:
    state = State(instance)
    judge, plans = Judge(state, _UNTAKEN if instance.timed else _UNFOUND), state.plans_of(solution)
    run = run.part(seconds)
    reasons = {}
    for request in (
        state.arrivals() if instance.timed else [*plans, *sorted({*range(len(instance.requests))} - {*plans})]
    ):
        if request in plans:
            state.reserve(request, plans[request])
        elif not run.over:
            reasons[request] = judge.reason(request)
        else:
            reasons[request] = "no place was found for it within the time limit"
    return tuple(Rejection(instance.requests[request].id, reasons[request]) for request in sorted(reasons))


class Judge:
    """Made while the ledger is still empty. `overlooked` is the reason to give for a request that fits."""

    def __init__(self, state: State, overlooked: str) -> None:
        self._overlooked = overlooked
        self._state = state
        self._empty = state.ledger.copy()
        self._nodes = [node.id for node in state.instance.network.nodes]
        # Columns by themselves: one field of a record takes numpy longer to read than a small array takes to sum.
        self._channels, self._delays = (state.problem.arcs[field].copy() for field in ("channel", "delay"))

    def reason(self, request: int) -> str:
        hosts = usable_nodes(self._state.problem, self._empty, request)
        reason = self._impossible(request, hosts) or self._declined(request) or self._short_of_nodes(request, hosts)
        return (
            reason
            or self._short_of_bandwidth(request)
            or "each of its functions has room, but no place was found for all of them together"
        )

    def _impossible(self, request: int, usable: Flags) -> str | None:
        state, wanted = self._state, self._state.requests[request]
        needed = least_delay(state, request, usable)
        if needed == inf and self._delays_to_ends(request)[0][state.problem.requests["source"][request]] == inf:
            return f"no path joins {wanted.source!r} and {wanted.target!r}: they are in different components"
        for name, function in self._homeless(request, usable) if needed == inf else ():
            capacity = state.problem.vnfs[function["vnf"]]["capacity"]
            if function["rate"] > capacity * SLACK:
                return f"brings {function['rate']:g} Mb/s to {name!r}, of which one replica takes {capacity:g}"
            return f"no node may host {name!r} and has the {function['cpu']:g} CPU for it"
        if needed == inf:
            return "the nodes that can run its functions cannot all be reached from its source"
        if wanted.max_delay is not None and needed > wanted.max_delay * SLACK:
            digits = next((d for d in range(1, 9) if f"{needed:.{d}f}" != f"{wanted.max_delay:.{d}f}"), 9)
            return f"needs at least {needed:.{digits}f} ms, allows {wanted.max_delay:.{digits}f}"
        return None

    def _declined(self, request: int) -> str | None:
        if self._cut_off(request):  # spares the search, which is at its slowest where nothing fits
            return None
        found = _some_plan(self._state, request)
        if found.plan is None:
            return None
        revenue = self._state.problem.requests["revenue"][request]
        if self._state.problem.profit and found.value > revenue:
            return f"would earn {revenue:.6g} and cost about {found.value:.6g}"
        return self._overlooked

    def _cut_off(self, request: int) -> bool:
        """Whether full links leave no way to the target in time, even without visiting any function."""
        state, problem = self._state, self._state.problem
        requests = problem.requests
        full = problem.bandwidth * SLACK - state.ledger.traffic < min(self._rates(request))
        if not full.any():
            return False
        to_target = np.full(len(problem.cpu), inf)
        to_target[requests["target"][request]] = 0.0
        delays = np.where(full[self._channels], inf, self._delays)
        spread(problem.first_arc, problem.arcs, delays, 1.0, to_target, state.delays.heap)
        needed = to_target[requests["source"][request]]
        return bool(needed == inf or needed > requests["max_delay"][request])

    def _short_of_nodes(self, request: int, hosts: Flags) -> str | None:
        state, problem = self._state, self._state.problem
        max_delay = problem.requests["max_delay"][request]
        usable = usable_nodes(problem, state.ledger, request)
        lost = hosts > usable
        if lost.any() and ((needed := least_delay(state, request, usable)) > max_delay or needed == inf):
            for name, function in self._homeless(request, usable):
                return f"no replica of {name!r} has {function['rate']:g} Mb/s free, and no node the CPU for another"
            to_target, from_source = self._delays_to_ends(request)
            filled = np.flatnonzero(lost.any(axis=0))
            nearest = filled[np.argsort((from_source + to_target)[filled], kind="stable")][:_NAMED]
            return "the nodes near enough have no CPU left: " + ", ".join(repr(self._nodes[n]) for n in nearest)
        return None

    def _short_of_bandwidth(self, request: int) -> str | None:
        """Names the links that stand in the way of a plan that fits but for them, so that widening those helps."""
        problem, unlimited = self._state.problem, copy(self._state)
        unlimited.problem = problem._replace(bandwidth=np.full_like(problem.bandwidth, inf))
        plan, _, proven = _some_plan(unlimited, request)
        if plan is None:
            return "its functions together need more CPU than is free on the nodes near enough" if proven else None
        crossings = plan[plan["kind"] == CROSS]
        arcs: dict[int, Any] = {}
        needs: defaultdict[int, float] = defaultdict(float)
        for arc, rate in zip(problem.arcs[crossings["place"]], crossings["rate"].tolist(), strict=True):
            arcs.setdefault(arc.channel, arc)
            needs[arc.channel] += rate
        free = problem.bandwidth * SLACK - self._state.ledger.traffic
        if not (short := [channel for channel, need in needs.items() if need > free[channel]]):
            return self._overlooked
        names = [
            f"{self._nodes[arcs[channel].tail]!r} to {self._nodes[arcs[channel].head]!r}"
            f" ({round(float(free[channel]), 3):g} free)"
            for channel in short[:_NAMED]
        ]
        more = f" and {len(short) - _NAMED} more" if len(short) > _NAMED else ""
        return f"needs {max(needs[channel] for channel in short):g} Mb/s, and links are full: {', '.join(names)}{more}"

    def _rates(self, request: int) -> list[float]:
        return [self._state.problem.requests["final_rate"][request], *self._state.functions(request)["rate"].tolist()]

    def _homeless(self, request: int, usable: Flags) -> Iterator[tuple[str, Any]]:
        """The functions that no node can run, each with its VNF's id."""
        for function in self._state.functions(request)[~usable.any(axis=1)]:
            yield self._state.instance.vnfs[function["vnf"]].id, function

    def _delays_to_ends(self, request: int) -> tuple[Floats, Floats]:
        """Each node's least delay to the request's target, and from its source."""
        state, requests = self._state, self._state.problem.requests
        return state.delays_to(requests["target"][request]), state.delays_to(requests["source"][request])


def _some_plan(state: State, request: int) -> Found:
    """A quick search can miss a plan whose parts compete for room."""
    found = best_plan(state, request, QUICK)
    return found if found.plan is not None or found.proven else best_plan(state, request, _THOROUGH)
