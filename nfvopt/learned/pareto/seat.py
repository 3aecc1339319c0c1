"""A request with groups in the course of being placed: the cursor, and the scratch space around it."""

from typing import Any, NamedTuple

import numpy as np

from nfvopt.engine.compiled import Floats, Ints, Records, inlined, record
from nfvopt.engine.distances import Distances
from nfvopt.engine.hops.draft import Draft, new_draft
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.paths import Paths, new_paths
from nfvopt.engine.plan import MOVE, Plan
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.model.limits import MAX_CHAIN, MAX_GROUP

# What is being chosen: a function's node and path outside a group; a group's merge node; a function's branch;
# a function's node and path in a branch; the path that ends a branch; the path to the target.
PHASES = 6
HOST, MEETING, PARTITION, MEMBER, CLOSE, LAST = range(PHASES)
DONE = PHASES

# After GIVE_UP come the branches, and then each node's paths.
FIRST_BRANCH, FIRST_PATH = 1, 1 + MAX_GROUP

CURSOR = record(
    phase="i4",
    position="i4",  # in the chain, of the stage's first function
    member="i4",  # in the group, of the function whose branch or node is being chosen
    branches="i4",  # opened so far
    branch="i4",  # being placed
    closed="i4",
    copy="i4",
    merge="i4",
    held="i4",  # the draft's move that runs the function after the group, or NONE
    length="i4",  # of the plan
    clock="f8",  # the delay before this stage; once the group is split, with its copying and merging
    branch_clock="f8",
    slowest="f8",  # of the closed branches
    total="f8",  # ... and their sum
    reference="f8",  # the delay that the slowest branch will at least have
    skew="f8",  # of the groups before
    toll="f8",
    scale="f8",  # the estimate of the whole delay, made at the start
)


class Estimates(NamedTuple):
    hosts: Ints  # [position, :host_count[position]]: the nodes with room for the function
    host_count: Ints
    landing: Floats  # [position, node]: to the end, if the stage does its work there (a group: copies there)
    onwards: Floats  # [position, node]: to the end, if the stage before ended there
    masks: Ints  # [branch]: its members as bits, in a trial partition
    delays: Floats  # [branch] of that partition
    alone: Floats  # [member]: its delay as a branch of its own
    layers: Floats  # [2, host]


class Seat(NamedTuple):
    problem: Problem
    ledger: Ledger
    draft: Draft  # counts what the request has taken, in the order of the choices
    plan: Plan
    paths: Paths
    delays: Distances
    cursor: Records
    members: Ints  # [branch]: as bits, its functions that are still to be placed
    least: Floats  # [branch]: its least delay; NONE once it has been begun
    estimates: Estimates


def new_seat(state: State) -> Seat:
    problem, draft, nodes = state.problem, new_draft(state), len(state.problem.cpu)
    moves = (2 * MAX_CHAIN + 1) * (nodes + 1)  # each function may be a branch, with a hop to the merge
    by_position = MAX_CHAIN + 1, nodes
    return Seat(
        problem=problem,
        ledger=state.ledger,
        draft=draft._replace(moves=np.empty(moves, MOVE), before=np.empty(moves, draft.before.dtype)),
        plan=np.empty(moves, MOVE),
        paths=new_paths(problem, problem.paths),
        delays=state.delays,
        cursor=np.zeros(1, CURSOR),
        members=np.zeros(MAX_GROUP, np.int32),
        least=np.zeros(MAX_GROUP),
        estimates=Estimates(
            hosts=np.empty(by_position, np.int32),
            host_count=np.zeros(MAX_CHAIN, np.int32),
            landing=np.empty(by_position),
            onwards=np.empty(by_position),
            masks=np.zeros(MAX_GROUP, np.int32),
            delays=np.zeros(MAX_GROUP),
            alone=np.zeros(MAX_GROUP),
            layers=np.empty((2, nodes)),
        ),
    )


@inlined
def request_of(seat: Seat) -> Any:
    return seat.problem.requests[seat.draft.tip[0].request]


@inlined
def function_at(seat: Seat, position: int) -> Any:
    return seat.problem.functions[request_of(seat).first_function + position]


@inlined
def processing_at(seat: Seat, position: int) -> float:
    return float(seat.problem.vnfs[function_at(seat, position).vnf].delay)


@inlined
def is_single(seat: Seat, position: int) -> bool:
    """Whether a function outside any group stands there."""
    return bool(position < request_of(seat).functions and function_at(seat, position).group_size == 0)


@inlined
def aim_at(seat: Seat, position: int) -> None:
    """Makes that function the draft's next."""
    tip = seat.draft.tip[0]
    tip.done, tip.function = position, request_of(seat).first_function + position
    tip.rate = function_at(seat, position).rate


@inlined
def link_toll(seat: Seat, arc: int) -> float:
    """The share of its bandwidth that the next crossing takes, weighted by how full it is."""
    channel = seat.problem.arcs[arc].channel
    taken = seat.ledger.traffic[channel] + seat.draft.traffic[channel]
    return _toll(seat.draft.tip[0].rate, taken, seat.problem.bandwidth[channel])


@inlined
def node_toll(seat: Seat, position: int, node: int) -> float:
    taken = seat.ledger.cpu_used[node] + seat.draft.cpu[node]
    return _toll(function_at(seat, position).cpu, taken, seat.problem.cpu[node])


@inlined
def _toll(amount: float, taken: float, limit: float) -> float:
    return min(amount / limit, 0.05) * min((taken + amount) / limit, 1.0) ** 2


@inlined
def count_bits(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count
