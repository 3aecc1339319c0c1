"""A draft is a plan in the making. It counts its own use beside the ledger's, which it never changes."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Ints, Records, inlined, record, routine
from nfvopt.engine.heap import ENTRY
from nfvopt.engine.ledger import Ledger, can_start, free_bandwidth, free_capacity, free_cpu, unused_number
from nfvopt.engine.plan import CROSS, MOVE, NONE, RUN, Plan, write_move
from nfvopt.engine.problem import SLACK, Problem, delay_for_links, hop_rate, start_price
from nfvopt.engine.state import State
from nfvopt.model.limits import MAX_CHAIN

TIP = record(
    cost="f8",  # the admission cost so far
    delay="f8",
    spare="f8",  # the delay left for links: that of all functions is taken off at the start. Always finite
    rate="f8",  # of the next hop
    overwritten="f8",  # the draft's own traffic or CPU before the last move
    request="i4",
    length="i4",
    node="i4",
    done="i4",  # functions run so far
    function="i4",  # the next one's row in `Problem.functions`
    last_run="i4",  # the latest move that ran a function
    queued="i4",  # the size of the heap in the search for detours from here; NONE until that begins
    started="?",  # the last move started a replica
)
WAY = record(delay="f8", fare="f8", arc="i4", links="i4")  # to a node: `fare` is per Mb/s, `arc` is its last


class Draft(NamedTuple):
    tip: Records  # one row: where the draft stands
    moves: Plan
    before: Records  # [move]: the tip before it
    traffic: Floats  # [channel], the draft's own
    cpu: Floats  # [node], the draft's own
    runs: Ints  # [node]: the draft's functions there
    ways: Records  # [from, to] on the empty network; the last row has the detours from the tip
    known: Flags  # [from]
    heap: Records


def new_draft(state: State) -> Draft:
    """For `state.kept`."""
    nodes, channels = len(state.problem.cpu), len(state.problem.bandwidth)
    moves = (MAX_CHAIN + 1) * nodes
    return Draft(
        tip=np.zeros(1, TIP),
        moves=np.empty(moves, MOVE),
        before=np.empty(moves, TIP),
        traffic=np.zeros(channels),
        cpu=np.zeros(nodes),
        runs=np.zeros(nodes, np.int32),
        ways=np.empty((nodes + 1, nodes), WAY),
        known=np.zeros(nodes, bool),
        heap=np.empty(len(state.problem.arcs) + 1, ENTRY),
    )


def drafted_plan(draft: Draft, length: int) -> Plan | None:
    """The plan whose length, or NONE, a kernel has returned."""
    return None if length == NONE else draft.moves[:length].copy()


@inlined
def begin(problem: Problem, draft: Draft, request: int) -> None:
    """Empties the draft, and puts it at the request's source."""
    begin_at(problem, draft, request, problem.requests[request].source, 0)


@routine
def begin_at(problem: Problem, draft: Draft, request: int, node: int, done: int) -> None:
    """Empties the draft, and puts it at `node` as if `done` functions had run: to try out part of a chain."""
    rewind(problem, draft, 0)
    tip = draft.tip[0]
    tip.request, tip.node, tip.cost, tip.delay, tip.last_run, tip.queued = request, node, 0.0, 0.0, NONE, NONE
    tip.spare = min(delay_for_links(problem, request), 1e300)
    _turn_to(problem, draft, done)


@inlined
def rewind(problem: Problem, draft: Draft, length: int) -> None:
    """Takes back all but the first `length` moves."""
    tip = draft.tip[0]
    while tip.length > length:
        move = draft.moves[tip.length - 1]
        if move.kind == CROSS:
            draft.traffic[problem.arcs[move.place].channel] = tip.overwritten
        else:
            draft.cpu[move.place] = tip.overwritten
            draft.runs[move.place] -= 1
        draft.tip[0] = draft.before[tip.length - 1]


@inlined
def can_cross(problem: Problem, ledger: Ledger, draft: Draft, arc: int) -> bool:
    channel = problem.arcs[arc].channel
    return bool(draft.traffic[channel] + draft.tip[0].rate <= free_bandwidth(problem, ledger, channel))


@inlined
def cross(problem: Problem, draft: Draft, arc: int) -> None:
    tip, link = draft.tip[0], problem.arcs[arc]
    _add_move(draft, CROSS, arc, NONE, NONE)
    tip.overwritten = draft.traffic[link.channel]
    draft.traffic[link.channel] += tip.rate
    tip.cost += tip.rate * problem.requests[tip.request].lifetime * problem.tariff.channel[link.channel]
    tip.delay += link.delay
    tip.spare -= link.delay
    tip.node = link.head


@routine
def shared_replica(problem: Problem, ledger: Ledger, draft: Draft, node: int, above: float) -> tuple[int, float]:
    """The fullest replica on `node` that has room for the next function, and more than `above` Mb/s free.

    Returns its number or NONE, and what it has free. The draft's own replicas count.
    """
    tip = draft.tip[0]
    vnf, best, least = problem.functions[tip.function].vnf, NONE, np.inf
    row = ledger.first_replica[vnf, node]
    while row != NONE:
        number = ledger.replicas[row].number
        room = free_capacity(problem, ledger, vnf, row) - _own_load(problem, draft, node, number)
        if tip.rate <= room and above < room < least:
            best, least = number, room
        row = ledger.replicas[row].next
    run = tip.last_run if draft.runs[node] and not problem.vnfs[vnf].dedicated else NONE
    while run != NONE:
        if _started_here(problem, draft, run, node):
            number = draft.moves[run].replica
            room = problem.vnfs[vnf].capacity * SLACK - _own_load(problem, draft, node, number)
            if tip.rate <= room and above < room < least:
                best, least = number, room
        run = draft.before[run].last_run
    return best, least


@inlined
def best_replica(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> int:
    """The number of the fullest replica on `node` with room for the next function, or NONE."""
    return shared_replica(problem, ledger, draft, node, 0.0)[0]


@inlined
def may_start(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> bool:
    """Whether a new replica on `node` could run the next function."""
    function = draft.tip[0].function
    fits = draft.cpu[node] + problem.functions[function].cpu <= free_cpu(problem, ledger, node)
    return bool(fits and can_start(problem, ledger, function, node))


@inlined
def run_price(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> float:
    """What the next function costs on `node`, in the best replica or else a new one. Infinite if it has no room."""
    starts = best_replica(problem, ledger, draft, node) == NONE
    if starts and not may_start(problem, ledger, draft, node):
        return np.inf
    return _price(problem, ledger, draft, node, starts)


# As routines, this and `run_here` would be inlined or not as their first caller was: a quarter of `bwga`'s time.
@inlined
def run(problem: Problem, ledger: Ledger, draft: Draft, replica: int) -> None:
    """Runs the next function where the draft stands, in a replica that has room or, for NONE, in a new one."""
    tip, starts = draft.tip[0], replica == NONE
    node, function = tip.node, problem.functions[tip.function]
    price = _price(problem, ledger, draft, node, starts)
    _add_move(draft, RUN, node, tip.function, _new_number(problem, ledger, draft) if starts else replica)
    tip.overwritten, tip.last_run, tip.started = draft.cpu[node], tip.length - 1, starts
    draft.cpu[node] += function.cpu if starts else 0.0
    draft.runs[node] += 1
    tip.cost += price
    tip.delay += problem.vnfs[function.vnf].delay
    _turn_to(problem, draft, tip.done + 1)


@inlined
def run_here(problem: Problem, ledger: Ledger, draft: Draft) -> bool:
    """Runs the next function where the draft stands, in the best replica or else a new one, if there is room."""
    replica = best_replica(problem, ledger, draft, draft.tip[0].node)
    if replica == NONE and not may_start(problem, ledger, draft, draft.tip[0].node):
        return False
    run(problem, ledger, draft, replica)
    return True


@inlined
def pays(problem: Problem, draft: Draft) -> bool:
    """False if the objective is profit and the draft costs more than its request earns."""
    tip = draft.tip[0]
    return bool(not problem.profit or tip.cost <= problem.requests[tip.request].revenue)


@inlined
def _turn_to(problem: Problem, draft: Draft, done: int) -> None:
    tip = draft.tip[0]
    tip.done, tip.function = done, problem.requests[tip.request].first_function + done
    tip.rate = hop_rate(problem, tip.request, done)


@inlined
def _add_move(draft: Draft, kind: int, place: int, function: int, replica: int) -> None:
    tip = draft.tip[0]
    tip.queued = NONE
    draft.before[tip.length] = tip
    write_move(draft.moves, tip.length, kind, place, function, replica, tip.rate)
    tip.length += 1
    tip.started = False


@inlined
def _price(problem: Problem, ledger: Ledger, draft: Draft, node: int, starts: bool) -> float:
    tip, tariff = draft.tip[0], problem.tariff
    vnf, lifetime = problem.functions[tip.function].vnf, problem.requests[tip.request].lifetime
    price = tip.rate * lifetime * tariff.usage[vnf, node]
    if starts:
        price += start_price(tariff, vnf, node, lifetime)
        if not (ledger.replica_count[node] or draft.runs[node]):
            price += lifetime * tariff.activation[node]
    return float(price)


@inlined
def _is_alike(problem: Problem, draft: Draft, run: int, node: int) -> bool:
    """Whether that move ran the next function's VNF on `node`."""
    move, functions = draft.moves[run], problem.functions
    return bool(move.place == node and functions[move.function].vnf == functions[draft.tip[0].function].vnf)


@inlined
def _started_here(problem: Problem, draft: Draft, run: int, node: int) -> bool:
    tip = draft.tip[0]
    started = tip.started if run + 1 == tip.length else draft.before[run + 1].started
    return bool(started and _is_alike(problem, draft, run, node))


@inlined
def _own_load(problem: Problem, draft: Draft, node: int, replica: int) -> float:
    load, run = 0.0, draft.tip[0].last_run if draft.runs[node] else NONE
    while run != NONE:
        if draft.moves[run].replica == replica and _is_alike(problem, draft, run, node):
            load += draft.moves[run].rate if problem.sharing else np.inf
        run = draft.before[run].last_run
    return load


@inlined
def _new_number(problem: Problem, ledger: Ledger, draft: Draft) -> int:
    tip = draft.tip[0]
    vnf, lowest, run = problem.functions[tip.function].vnf, 0, tip.last_run
    if problem.vnfs[vnf].dedicated:
        return int(tip.function)
    while run != NONE:
        if _started_here(problem, draft, run, tip.node):
            lowest = max(lowest, draft.moves[run].replica + 1)
        run = draft.before[run].last_run
    return unused_number(ledger, vnf, tip.node, lowest)
