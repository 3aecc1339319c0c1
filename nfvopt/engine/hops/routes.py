"""A draft's routes: the least-delay path among the links that have room. Ties go to fewer links, then the cheaper."""

import numpy as np

from nfvopt.engine.compiled import Records, inlined, pasted, routine
from nfvopt.engine.heap import drop_first, push
from nfvopt.engine.hops.draft import Draft, best_replica, can_cross, cross, may_start, pays, run_here
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem


@pasted
def ways_from(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> Records:
    """The WAY to each node on the empty network. Its delay is also that of the way back."""
    if not draft.known[node]:
        _fill_row(problem, ledger, draft, node)
    return draft.ways[node, :]


@inlined
def allowance(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> float:
    """The most that the route to `node` may take, if the deadline is still to be met from there."""
    tip = draft.tip[0]
    return float(tip.spare - ways_from(problem, ledger, draft, problem.requests[tip.request].target)[node].delay)


@inlined
def find_route(problem: Problem, ledger: Ledger, draft: Draft, node: int, limit: float) -> int:
    """The row for which `draft.ways[row, node]` is the route from the tip, or NONE if none takes at most `limit`."""
    tip = draft.tip[0]
    ways = ways_from(problem, ledger, draft, tip.node)
    if ways[node].delay > limit or ways[node].delay == np.inf:
        return NONE
    arc = ways[node].arc
    while arc != NONE and can_cross(problem, ledger, draft, arc):
        arc = ways[problem.arcs[arc].tail].arc
    if arc == NONE:
        return int(tip.node)
    detours = len(draft.known)
    size = _plant(draft, detours, tip.node) if tip.queued == NONE else tip.queued
    tip.queued = _grow(problem, ledger, draft, detours, size, node, limit)
    delay = draft.ways[detours, node].delay
    return detours if delay <= limit and delay < np.inf else NONE


@routine
def is_candidate(problem: Problem, ledger: Ledger, draft: Draft, node: int, routed: bool) -> bool:
    """Whether `node` is connected to the tip and has room for the next function; if `routed`, within the deadline."""
    if not (may_start(problem, ledger, draft, node) or best_replica(problem, ledger, draft, node) != NONE):
        return False
    if routed:
        return find_route(problem, ledger, draft, node, allowance(problem, ledger, draft, node)) != NONE
    return bool(ways_from(problem, ledger, draft, draft.tip[0].node)[node].delay < np.inf)


@routine
def travel(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> bool:
    """Takes the route to `node`, if there is one that leaves the deadline within reach."""
    row = find_route(problem, ledger, draft, node, allowance(problem, ledger, draft, node))
    if row == NONE:
        return False
    # A route reads backwards, so its arcs first go to the moves that they are about to become.
    first, links = draft.tip[0].length, draft.ways[row, node].links
    for position in range(first + links - 1, first - 1, -1):
        draft.moves[position].place = draft.ways[row, node].arc
        node = problem.arcs[draft.moves[position].place].tail
    for position in range(first, first + links):
        cross(problem, draft, draft.moves[position].place)
    return True


@inlined
def advance(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> bool:
    """Travels to `node`, and runs the next function there. If False, nothing changed."""
    fits = is_candidate(problem, ledger, draft, node, False)
    return fits and travel(problem, ledger, draft, node) and run_here(problem, ledger, draft)


@inlined
def finish(problem: Problem, ledger: Ledger, draft: Draft) -> int:
    """Travels to the target after the last function. Returns the plan's length; NONE if it cannot, or does not pay."""
    tip = draft.tip[0]
    arrived = travel(problem, ledger, draft, problem.requests[tip.request].target)
    return int(tip.length) if arrived and pays(problem, draft) else NONE


@routine
def _fill_row(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> None:
    draft.tip[0].queued = NONE  # the search for detours loses its heap
    _grow(problem, ledger, draft, node, _plant(draft, node, node), NONE, np.inf)
    draft.known[node] = True


@routine
def _plant(draft: Draft, row: int, root: int) -> int:
    for way in draft.ways[row]:
        way.delay, way.fare, way.arc, way.links = np.inf, 0.0, NONE, 0
    draft.ways[row, root].delay = 0.0
    return push(draft.heap, 0, 0.0, 0.0, root)


@routine
def _grow(problem: Problem, ledger: Ledger, draft: Draft, row: int, size: int, goal: int, limit: float) -> int:
    """Dijkstra, up to `goal` or `limit`; with no goal, on the empty network. Returns the heap's size."""
    ways, heap = draft.ways[row], draft.heap
    while size and heap[0].key <= (limit if goal == NONE else min(limit, ways[goal].delay)):
        delay, links, node = heap[0].key, heap[0].tie, heap[0].subject
        size = drop_first(heap, size)
        here = ways[node]
        if delay != here.delay or links != here.links:
            continue
        for index in range(problem.first_arc[node], problem.first_arc[node + 1]):
            arc = problem.arcs[index]
            way, through = ways[arc.head], delay + arc.delay
            if through > way.delay or (goal != NONE and not can_cross(problem, ledger, draft, index)):
                continue
            shorter = through < way.delay or here.links + 1 < way.links
            fare = here.fare + problem.tariff.channel[arc.channel]
            if shorter or (here.links + 1 == way.links and fare < way.fare):
                way.delay, way.fare, way.arc, way.links = through, fare, index, here.links + 1
            if shorter:
                size = push(heap, size, through, float(way.links), arc.head)
    return size
