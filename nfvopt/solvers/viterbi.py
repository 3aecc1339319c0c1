"""The multi-stage graph of Bari et al., which the sharing paper calls Graph-based."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Ints, Records, inlined, kernel, record, routine
from nfvopt.engine.distances import Distances, distances_to, new_distances
from nfvopt.engine.heap import ENTRY, drop_first, push
from nfvopt.engine.hops.draft import Draft, begin, begin_at, cross, drafted_plan, new_draft, pays, run_here, run_price
from nfvopt.engine.hops.routes import find_route, ways_from
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE, Plan
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.model.limits import MAX_CHAIN
from nfvopt.solvers.online import SEQUENTIAL, OnlineSolver

# The best way found to run a stage's function on a node. The route from `previous` is a stretch of `arcs`.
CELL = record(cost="f8", delay="f8", first_arc="i8", links="i4", previous="i4")
CANDIDATE = record(price="f8", to_target="f8", node="i4")
_NEEDS_ROOM = -2


class Trellis(NamedTuple):
    cells: Records  # [stage, node]; stage 0 is the source, and the last one the target
    candidates: Records  # of the stage being filled
    order: Records  # a heap of the stage before
    hosts: Ints  # [stage], while a path is traced
    fares: Distances  # the least per Mb/s, by any route


@dataclass(frozen=True)
class Viterbi(OnlineSolver):
    """The cheapest path through a graph with a stage for each function and a state for each node (Bari et al.).

    With `split_delay`, each hop gets an equal share of the delay that the functions leave, as in the paper.
    """

    name = "viterbi"
    handles = SEQUENTIAL

    split_delay: bool = True

    def place(self, state: State, request: int) -> Plan | None:
        draft, trellis, arcs = state.kept(new_draft), state.kept(_new_trellis), state.kept(_new_arcs)
        arguments = state.problem, state.ledger, draft, trellis, request, self.split_delay
        while (length := _viterbi(*arguments, arcs)) == _NEEDS_ROOM:
            arcs.resize(4 * len(arcs), refcheck=False)
        return drafted_plan(draft, length)


def _new_trellis(state: State) -> Trellis:
    problem, nodes = state.problem, len(state.problem.cpu)
    return Trellis(
        cells=np.empty((MAX_CHAIN + 2, nodes), CELL),
        candidates=np.empty(nodes, CANDIDATE),
        order=np.empty(nodes, ENTRY),
        hosts=np.empty(MAX_CHAIN + 2, np.int32),
        fares=new_distances(problem, problem.tariff.channel[problem.arcs["channel"]]),
    )


def _new_arcs(state: State) -> Ints:
    return np.empty(len(state.problem.cpu), np.int32)


@kernel
def _viterbi(
    problem: Problem, ledger: Ledger, draft: Draft, trellis: Trellis, request: int, split: bool, arcs: Ints
) -> int:
    wanted, cells, order = problem.requests[request], trellis.cells, trellis.order
    last = wanted.functions + 1
    for stage in range(last + 1):
        for cell in cells[stage]:
            cell.cost = cell.delay = np.inf
    cells[0, wanted.source].cost = cells[0, wanted.source].delay = 0.0
    begin(problem, draft, request)
    hop_limit, used = draft.tip[0].spare / last if split else np.inf, 0
    for stage in range(1, last + 1):
        count = _list_candidates(problem, ledger, draft, trellis, request, stage)
        # The cheapest predecessors go first, so that most transitions from the others fail a quick bound.
        waiting = 0
        for node in range(len(problem.cpu)):
            if cells[stage - 1, node].cost < np.inf:
                waiting = push(order, waiting, cells[stage - 1, node].cost, cells[stage - 1, node].delay, node)
        while waiting:
            _trace(problem, ledger, draft, trellis, arcs, request, stage - 1, order[0].subject)
            waiting = drop_first(order, waiting)
            used = _relax(problem, ledger, draft, trellis, arcs, used, count, hop_limit)
            if used == _NEEDS_ROOM:
                return _NEEDS_ROOM
    if cells[last, wanted.target].cost == np.inf:
        return NONE
    _trace(problem, ledger, draft, trellis, arcs, request, last, wanted.target)
    return int(draft.tip[0].length) if pays(problem, draft) else NONE


@inlined
def _list_candidates(problem: Problem, ledger: Ledger, draft: Draft, trellis: Trellis, request: int, stage: int) -> int:
    """The nodes within the deadline that have room for the stage's function, priced as if it were the only one."""
    wanted, count = problem.requests[request], 0
    begin_at(problem, draft, request, wanted.source, stage - 1)
    from_source = ways_from(problem, ledger, draft, wanted.source)
    to_target = ways_from(problem, ledger, draft, wanted.target)
    for node in range(len(problem.cpu)):
        if from_source[node].delay + to_target[node].delay <= draft.tip[0].spare:
            if stage <= wanted.functions:
                price = run_price(problem, ledger, draft, node)
            else:
                price = 0.0 if node == wanted.target else np.inf
            candidate = trellis.candidates[count]
            candidate.node, candidate.price, candidate.to_target = node, price, to_target[node].delay
            count += price < np.inf
    return count


@inlined
def _relax(
    problem: Problem, ledger: Ledger, draft: Draft, trellis: Trellis, arcs: Ints, used: int, count: int, limit: float
) -> int:
    """Makes the draft's end the predecessor of each candidate that it reaches more cheaply, or as cheaply and sooner.

    Returns how much of `arcs` is then in use.
    """
    tip = draft.tip[0]
    wanted, cells = problem.requests[tip.request], trellis.cells[tip.done + 1]
    volume, runs = tip.rate * wanted.lifetime, tip.done < wanted.functions
    ways, fares = ways_from(problem, ledger, draft, tip.node), distances_to(problem, trellis.fares, tip.node)
    for candidate in trellis.candidates[:count]:
        node = candidate.node
        cell, longest = cells[node], min(limit, tip.spare - candidate.to_target)
        if ways[node].delay > longest:
            continue
        cost = tip.cost + (run_price(problem, ledger, draft, node) if runs and draft.runs[node] else candidate.price)
        if not _is_better(cost + volume * fares[node], tip.delay + ways[node].delay, cell.cost, cell.delay):
            continue
        row = find_route(problem, ledger, draft, node, longest)
        if row == NONE:
            continue
        way = draft.ways[row, node]
        if _is_better(cost + volume * way.fare, tip.delay + way.delay, cell.cost, cell.delay):
            if used + way.links > len(arcs):
                return _NEEDS_ROOM
            cell.cost, cell.delay = cost + volume * way.fare, tip.delay + way.delay
            cell.previous, cell.first_arc, cell.links = tip.node, used, way.links
            used += way.links
            for position in range(used - 1, cell.first_arc - 1, -1):
                arcs[position] = draft.ways[row, node].arc
                node = problem.arcs[arcs[position]].tail
    return used


@inlined
def _is_better(cost: float, delay: float, other_cost: float, other_delay: float) -> bool:
    return cost < other_cost or (cost == other_cost < np.inf and delay < other_delay)


@routine
def _trace(
    problem: Problem, ledger: Ledger, draft: Draft, trellis: Trellis, arcs: Ints, request: int, stage: int, node: int
) -> None:
    """Makes the draft the path that leads to that cell."""
    for earlier in range(stage, 0, -1):
        trellis.hosts[earlier] = node
        node = trellis.cells[earlier, node].previous
    begin(problem, draft, request)
    for earlier in range(1, stage + 1):
        cell = trellis.cells[earlier, trellis.hosts[earlier]]
        for arc in arcs[cell.first_arc : cell.first_arc + cell.links]:
            cross(problem, draft, arc)
        if earlier <= problem.requests[request].functions:
            run_here(problem, ledger, draft)
