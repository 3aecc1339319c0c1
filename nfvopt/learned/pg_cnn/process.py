"""The paper's decision process: one step for each function, which action n + 1 runs on node n."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Records, inlined, kernel, routine
from nfvopt.engine.hops.draft import Draft, begin, best_replica, may_start, new_draft
from nfvopt.engine.hops.routes import advance, allowance, find_route, finish, ways_from
from nfvopt.engine.ledger import Ledger, free_bandwidth, free_cpu
from nfvopt.engine.plan import NONE, RUN, Plan
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.learned.stepping.process import BEGIN, GIVE_UP, IDLE, UNDECIDED, Process, Singles
from nfvopt.learned.stepping.shelf import Shelf, take
from nfvopt.model.instance import Instance
from nfvopt.solvers.online import SEQUENTIAL

FEATURES = 8
CPU, PROCESSING, DEPLOYMENT, FARE, LINKS, DELAY, BANDWIDTH, ACTIVE = range(FEATURES)

_PAPER_PER_VNF, _PAPER_PER_HOP = 0.22, 0.12  # the reward's revenue, for an instance that states none
_BEST_REWARD = 100.0


class Observations(NamedTuple):
    features: Singles  # [slot, node, feature], from 0 to 1; all 0 where the mask forbids the node
    mask: Flags  # [slot, action]


class Seat(NamedTuple):
    problem: Problem
    ledger: Ledger
    draft: Draft
    plan: Plan
    processing: Floats  # [vnf, node], over the dearest
    deployment: Floats  # [vnf], over the dearest
    idle_credit: Floats  # [vnf]: the fragmentation that a Mb/s removes
    widest: float  # the greatest limited bandwidth


def _new_seat(state: State) -> Seat:
    instance, problem, draft = state.instance, state.problem, new_draft(state)
    prices = [[node.processing_price(vnf.id) for node in instance.network.nodes] for vnf in instance.vnfs]
    processing, vnfs = np.array(prices, float).reshape(problem.hostable.shape), problem.vnfs
    return Seat(
        problem=problem,
        ledger=state.ledger,
        draft=draft,
        plan=draft.moves,
        processing=processing / (processing.max(initial=0) or 1),
        deployment=vnfs["deploy_cost"] / (vnfs["deploy_cost"].max(initial=0) or 1),
        idle_credit=instance.prices.idle_vnf_cpu * vnfs["cpu"] / vnfs["capacity"] * ~vnfs["dedicated"],
        widest=float(problem.bandwidth.max(initial=0, where=problem.bandwidth < np.inf) or 1),
    )


def _new_observations(slots: int, instances: Sequence[Instance]) -> Observations:
    nodes = max(len(instance.network.nodes) for instance in instances)
    return Observations(np.zeros((slots, nodes, FEATURES), np.float32), np.zeros((slots, nodes + 1), bool))


@kernel
def _play(shelf: Shelf, turns: Records, observations: Observations) -> None:
    for slot, turn in enumerate(turns):
        if turn.task == IDLE:
            continue
        seat, mask = take(shelf.sample, shelf.rows[slot]), observations.mask[slot]
        problem, ledger, draft = seat.problem, seat.ledger, seat.draft
        if turn.task == BEGIN:
            begin(problem, draft, turn.request)
        elif not (GIVE_UP < turn.action < len(mask) and mask[turn.action]):
            turn.length = NONE
        else:
            advance(problem, ledger, draft, turn.action - 1)
        if turn.length == UNDECIDED:
            if draft.tip[0].done == problem.requests[turn.request].functions:
                turn.length = finish(problem, ledger, draft)
            elif not _observe(seat, observations.features[slot], mask):
                turn.length = NONE
        turn.task, turn.reward = IDLE, _reward(seat) if turn.length >= 0 else 0.0


@routine
def _observe(seat: Seat, features: Singles, mask: Flags) -> bool:
    """Eq. 20–22 and the paper's five other features. Returns whether any node passes the filter."""
    problem, ledger, draft, tip = seat.problem, seat.ledger, seat.draft, seat.draft.tip[0]
    wanted, kind = problem.requests[tip.request], problem.functions[tip.function].vnf
    demand = problem.vnfs[kind].cpu * tip.rate / problem.vnfs[kind].capacity
    onwards = ways_from(problem, ledger, draft, wanted.target)
    features[:], mask[:], mask[GIVE_UP] = 0.0, False, True
    found, dearest, most_links, slowest = False, 1e-30, 1, 1e-30
    for node in range(len(problem.cpu)):
        shares = best_replica(problem, ledger, draft, node) != NONE
        if not (shares or may_start(problem, ledger, draft, node)):
            continue
        row = find_route(problem, ledger, draft, node, allowance(problem, ledger, draft, node))
        if row == NONE:
            continue
        way, own = draft.ways[row, node], features[node]
        room = min(_bottleneck(seat, draft.ways[row], node), _bottleneck(seat, onwards, node))
        own[CPU] = min(max(free_cpu(problem, ledger, node) - draft.cpu[node] - demand, 0.0) / problem.cpu[node], 1.0)
        own[PROCESSING], own[DEPLOYMENT] = seat.processing[kind, node], 0.0 if shares else seat.deployment[kind]
        own[FARE], own[LINKS], own[DELAY] = way.fare, way.links, way.delay
        own[BANDWIDTH] = min(max(room - tip.rate, 0.0) / seat.widest, 1.0)
        own[ACTIVE] = shares or ledger.first_replica[kind, node] != NONE
        dearest, most_links, slowest = max(dearest, own[FARE]), max(most_links, way.links), max(slowest, way.delay)
        found = mask[node + 1] = True
    hop_delay = wanted.max_delay / (wanted.functions + 1)
    for node in range(len(problem.cpu)):
        if mask[node + 1]:
            own = features[node]
            own[FARE] /= dearest
            own[LINKS] /= most_links
            own[DELAY] = min(max(hop_delay - own[DELAY], 0.0) / slowest, 1.0)
    return found


@inlined
def _bottleneck(seat: Seat, ways: Records, node: int) -> float:
    room = np.inf
    while ways[node].arc != NONE:
        arc = seat.problem.arcs[ways[node].arc]
        room = min(room, free_bandwidth(seat.problem, seat.ledger, arc.channel) - seat.draft.traffic[arc.channel])
        node = arc.tail
    return room


@inlined
def _reward(seat: Seat) -> float:
    """Eq. 23. The cost leaves out the credit for filling idle capacity, which could make it negative."""
    tip = seat.draft.tip[0]
    wanted, cost = seat.problem.requests[tip.request], tip.cost
    for move in seat.plan[: tip.length]:
        if move.kind == RUN:
            cost += move.rate * wanted.lifetime * seat.idle_credit[seat.problem.functions[move.function].vnf]
    price = _PAPER_PER_VNF * wanted.functions + _PAPER_PER_HOP * (wanted.functions + 1)
    revenue = wanted.revenue if wanted.revenue else wanted.rate * wanted.lifetime * price
    return float(revenue / max(cost, revenue / _BEST_REWARD))


SHARING = Process(SEQUENTIAL, _new_seat, _new_observations, _play)
