"""Choosing the requests to take out and put back. Each function appends to `walk.pending`, and returns its length."""

import numpy as np

from nfvopt.engine.chance import below, uniform
from nfvopt.engine.compiled import inlined, routine
from nfvopt.engine.distances import Distances, distances_to
from nfvopt.engine.ledger import Ledger, booked_plan, free_bandwidth
from nfvopt.engine.lns.walk import NOW, Walk
from nfvopt.engine.plan import CROSS, NONE, RUN
from nfvopt.engine.problem import Problem, chain_of

ANY = -1
_TRIES = 30


@routine
def choose_ruin(problem: Problem, ledger: Ledger, walk: Walk, delays: Distances) -> int:
    """Picks requests that hold one another in place, and tilts the tariff so that they do not just fall back."""
    dice, count = walk.dice, 0
    size = 1 + below(dice, 4) + (below(dice, 8) if uniform(dice) < 0.3 else 0)
    if walk.scores[NOW].served < len(walk.servable):
        for _ in range(1 + below(dice, 3)):
            count = add_pending(walk, count, _promising_reject(ledger, walk))
        if count and uniform(dice) < 0.6:
            count = _add_obstacles(problem, ledger, walk, delays, count, size)
            return add_pending(walk, count, _any_served(ledger, walk))
    seed = _any_served(ledger, walk)
    if seed == NONE:
        return count
    count, plan, kind = add_pending(walk, count, seed), booked_plan(ledger, seed), uniform(dice)
    if len(plan) == 0 or kind < 0.25:
        for _ in range(size):
            count = add_pending(walk, count, _any_served(ledger, walk))
        return count
    move = plan[below(dice, len(plan))]
    if move.kind == CROSS:
        channel = problem.arcs[move.place].channel
        return add_users(problem, ledger, walk, count, size, CROSS, channel, ANY, ANY)
    if move.kind != RUN:
        return count
    vnf, node = problem.functions[move.function].vnf, move.place
    if kind < 0.75 or problem.vnfs[vnf].dedicated:
        return add_users(problem, ledger, walk, count, size, RUN, node, vnf if kind < 0.5 else ANY, ANY)
    # Empty a replica, and mostly make its return dear.
    row = _emptiest_replica(ledger, vnf, node)
    if ledger.replicas[row].users > 4 * size + 4:
        return add_users(problem, ledger, walk, count, size, RUN, node, vnf, ANY)
    count = add_users(problem, ledger, walk, count, 30, RUN, node, vnf, ledger.replicas[row].number)
    if uniform(dice) < 0.7:
        walk.tariff.deploy[vnf, node] += 4 * (walk.base.deploy[vnf, node] + abs(walk.base.upkeep[vnf, node]))
    return add_users(problem, ledger, walk, count, below(dice, size + 1), RUN, node, vnf, ANY)


@inlined
def add_pending(walk: Walk, count: int, request: int) -> int:
    if request == NONE or walk.is_pending[request]:
        return count
    walk.is_pending[request] = True
    walk.pending[count] = request
    return count + 1


@routine
def add_users(
    problem: Problem, ledger: Ledger, walk: Walk, count: int, most: int, kind: int, place: int, vnf: int, replica: int
) -> int:
    """Adds up to `most` random users of a channel (CROSS), or of a node, one of its VNFs or one replica (RUN)."""
    total, goal = len(walk.servable), count + most
    index, stride = below(walk.dice, total), _coprime(walk, total)
    for _ in range(total):
        if count >= goal:
            break
        index += stride - (total if index + stride >= total else 0)
        request = walk.servable[index]
        if not ledger.bookings[request].served:
            continue
        for move in booked_plan(ledger, request):
            if move.kind == kind and (
                problem.arcs[move.place].channel == place
                if kind == CROSS
                else move.place == place
                and (vnf == ANY or problem.functions[move.function].vnf == vnf)
                and (replica == ANY or move.replica == replica)
            ):
                count = add_pending(walk, count, request)
                break
    return count


@inlined
def _coprime(walk: Walk, total: int) -> int:
    """A stride that visits every index once."""
    while True:
        stride = 1 + below(walk.dice, total)
        if np.gcd(stride, total) == 1:
            return stride


@inlined
def _any_served(ledger: Ledger, walk: Walk) -> int:
    for _ in range(_TRIES):
        request = walk.servable[below(walk.dice, len(walk.servable))]
        if ledger.bookings[request].served:
            return int(request)
    return NONE


@inlined
def _promising_reject(ledger: Ledger, walk: Walk) -> int:
    """Of a few rejected requests, the one with the lowest handicap."""
    best, total = NONE, len(walk.servable)
    for _ in range(1 + below(walk.dice, 6)):
        index = below(walk.dice, total)
        stride = _coprime(walk, total)
        while ledger.bookings[walk.servable[index]].served:
            index += stride - (total if index + stride >= total else 0)
        if best == NONE or walk.scarcity.handicaps[walk.servable[index]] < walk.scarcity.handicaps[best]:
            best = walk.servable[index]
    return best


@inlined
def _add_obstacles(problem: Problem, ledger: Ledger, walk: Walk, delays: Distances, count: int, size: int) -> int:
    """Adds users of the full links on a short way of the first pending request, or of one of its nodes."""
    wanted, before = problem.requests[walk.pending[0]], count
    remaining = distances_to(problem, delays, wanted.target)
    node, visited = wanted.source, wanted.source
    for step in range(len(problem.cpu)):
        best, least = NONE, np.inf
        for index in range(problem.first_arc[node], problem.first_arc[node + 1]):
            arc = problem.arcs[index]
            through = (arc.delay + remaining[arc.head]) * (1 + 0.5 * uniform(walk.dice))
            if remaining[arc.head] < remaining[node] and through < least:
                best, least = index, through
        if best == NONE:
            break
        channel, node = problem.arcs[best].channel, problem.arcs[best].head
        visited = node if uniform(walk.dice) * (step + 2) < 1 else visited
        if free_bandwidth(problem, ledger, channel) < wanted.rate:
            count = add_users(problem, ledger, walk, count, 1 + below(walk.dice, size), CROSS, channel, ANY, ANY)
    if count == before:
        chain = chain_of(problem, walk.pending[0])
        vnf = chain[below(walk.dice, len(chain))].vnf if len(chain) and uniform(walk.dice) < 0.5 else ANY
        count = add_users(problem, ledger, walk, count, size, RUN, visited, vnf, ANY)
    return count


@inlined
def _emptiest_replica(ledger: Ledger, vnf: int, node: int) -> int:
    best = row = ledger.first_replica[vnf, node]
    while row != NONE:
        if ledger.replicas[row].load < ledger.replicas[best].load:
            best = row
        row = ledger.replicas[row].next
    return int(best)
