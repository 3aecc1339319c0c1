"""The paper's decision process: what the policy sees, and the reward of Eq. 5."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Flags, Records, inlined, kernel, routine
from nfvopt.engine.distances import distances_to
from nfvopt.engine.plan import NONE
from nfvopt.learned.pareto.moves import act, begin_request
from nfvopt.learned.pareto.options import OPTION_FEATURES, SLACK, list_options, squash
from nfvopt.learned.pareto.seat import DONE, FIRST_PATH, PHASES, Seat, new_seat, request_of
from nfvopt.learned.stepping.process import BEGIN, GIVE_UP, IDLE, UNDECIDED, Process, Singles
from nfvopt.learned.stepping.shelf import Shelf, take
from nfvopt.model.instance import Instance
from nfvopt.solvers.base import Handles

NODE_FEATURES, ARC_FEATURES, META_FEATURES = 9, 2, PHASES + 8
PRESENT, _FREE_CPU, _HOSTS_NEXT, _HOSTS_REST, _HERE, _MERGES, _TARGET, _FROM_HERE, _TO_TARGET = range(NODE_FEATURES)

FAILURE = -2.0  # the paper's M, where a request's estimated least delay is 1
_FAILURE_TOLL = 0.08  # a function's on a full network, so that failing early is no way around the toll


class Observations(NamedTuple):
    """By slot, and from -1 to 1. A network smaller than the arrays leaves the rest 0."""

    nodes: Singles  # [slot, node, feature]
    arcs: Singles  # [slot, arc, feature]: its delay over the longest, and its free share of bandwidth
    ends: NDArray[np.int64]  # [slot, arc, 2]
    meta: Singles  # [slot, feature]: the cursor and the request
    options: Singles  # [slot, action, feature]
    mask: Flags  # [slot, action]


def _new_observations(slots: int, instances: Sequence[Instance]) -> Observations:
    nodes = max(1, *(len(instance.network.nodes) for instance in instances))
    arcs = 2 * max(len(instance.network.links) for instance in instances)
    actions = FIRST_PATH + nodes * max(instance.parallel.paths for instance in instances)
    return Observations(
        nodes=np.zeros((slots, nodes, NODE_FEATURES), np.float32),
        arcs=np.zeros((slots, arcs, ARC_FEATURES), np.float32),
        ends=np.zeros((slots, arcs, 2), np.int64),
        meta=np.zeros((slots, META_FEATURES), np.float32),
        options=np.zeros((slots, actions, OPTION_FEATURES), np.float32),
        mask=np.zeros((slots, actions), bool),
    )


@kernel
def _play(shelf: Shelf, turns: Records, observations: Observations) -> None:
    ranks = (observations.mask.shape[1] - FIRST_PATH) // observations.nodes.shape[1]
    for slot, turn in enumerate(turns):
        if turn.task == IDLE:
            continue
        seat, mask = take(shelf.sample, shelf.rows[slot]), observations.mask[slot]
        if turn.task == BEGIN:
            begin_request(seat, turn.request)
        elif GIVE_UP < turn.action < len(mask) and mask[turn.action]:
            act(seat, turn.action, ranks)
        else:
            turn.length = NONE
        if turn.length == UNDECIDED:
            turn.length = _go_to_choice(seat, observations.options[slot], mask, ranks)
        if turn.length == UNDECIDED:
            _observe_network(seat, observations, slot)
            _observe_cursor(seat, observations, slot)
        turn.task, turn.reward = IDLE, _reward(seat) if turn.length >= 0 else FAILURE
        least_toll = _FAILURE_TOLL * request_of(seat).functions if turn.length == NONE else 0.0
        turn.toll = max(seat.cursor[0].toll, least_toll)


@routine
def _go_to_choice(seat: Seat, options: Singles, mask: Flags, ranks: int) -> int:
    """Takes every action that is the only one. Returns the plan's length, NONE or UNDECIDED."""
    cursor = seat.cursor[0]
    while cursor.phase != DONE:
        count = list_options(seat, options, mask, ranks) if cursor.scale < np.inf else 0
        if count != 1:
            return UNDECIDED if count else NONE
        act(seat, 1 + int(np.argmax(mask[1:])), ranks)
    return int(cursor.length)


@inlined
def _reward(seat: Seat) -> float:
    """0 for a request without skew at its estimated least delay, and always better than failing."""
    cursor = seat.cursor[0]
    return float(max(1 - (cursor.clock + seat.problem.skew_weight * cursor.skew) / cursor.scale, 0.9 * FAILURE))


@routine
def _observe_network(seat: Seat, observations: Observations, slot: int) -> None:
    problem, cursor, tip, wanted = seat.problem, seat.cursor[0], seat.draft.tip[0], request_of(seat)
    nodes, arcs, ends = observations.nodes[slot], observations.arcs[slot], observations.ends[slot]
    nodes[:], arcs[:], ends[:] = 0.0, 0.0, 0
    from_here, to_target = (
        distances_to(problem, seat.delays, tip.node),
        distances_to(problem, seat.delays, wanted.target),
    )
    for node, cpu in enumerate(problem.cpu):
        own, taken = nodes[node], seat.ledger.cpu_used[node] + seat.draft.cpu[node]
        own[PRESENT], own[_FREE_CPU] = 1.0, max(1 - taken / cpu, 0.0) if cpu else 0.0
        own[_HERE], own[_MERGES], own[_TARGET] = node == tip.node, node == cursor.merge, node == wanted.target
        own[_FROM_HERE] = squash(3 * from_here[node] / cursor.scale)
        own[_TO_TARGET] = squash(3 * to_target[node] / cursor.scale)
    for position in range(cursor.position, wanted.functions):
        for node in seat.estimates.hosts[position, : seat.estimates.host_count[position]]:
            nodes[node, _HOSTS_NEXT] += position == cursor.position + cursor.member
            nodes[node, _HOSTS_REST] = min(nodes[node, _HOSTS_REST] + 1 / (wanted.functions - cursor.position), 1.0)
    longest = 1e-300
    for arc in problem.arcs:
        longest = max(longest, arc.delay)
    for index, arc in enumerate(problem.arcs):
        taken, bandwidth = (
            seat.ledger.traffic[arc.channel] + seat.draft.traffic[arc.channel],
            problem.bandwidth[arc.channel],
        )
        arcs[index, 0], arcs[index, 1] = arc.delay / longest, max(1 - taken / bandwidth, 0.0) if bandwidth else 0.0
        ends[index, 0], ends[index, 1] = arc.tail, arc.head


@routine
def _observe_cursor(seat: Seat, observations: Observations, slot: int) -> None:
    cursor, wanted, meta = seat.cursor[0], request_of(seat), observations.meta[slot]
    best_slack = -1.0
    for action in range(1, observations.mask.shape[1]):
        if observations.mask[slot, action]:
            best_slack = max(best_slack, observations.options[slot, action, SLACK])
    skew = cursor.skew + cursor.closed * cursor.slowest - cursor.total
    figures = (
        cursor.position / max(wanted.functions, 1),
        squash(wanted.functions / 6),
        squash(cursor.branches / 3),
        squash(1.0 * (cursor.branches - cursor.closed)),
        squash(1.0 * cursor.closed),
        squash(3 * (wanted.max_delay / cursor.scale - 1)),
        squash(5 * skew / cursor.scale),
        float(best_slack),
    )
    meta[:], meta[cursor.phase] = 0.0, 1.0
    for index, figure in enumerate(figures):
        meta[PHASES + index] = figure


PARALLEL = Process(Handles(objectives=("latency",)), new_seat, _new_observations, _play)
