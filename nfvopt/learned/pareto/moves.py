"""What an action does: it extends the plan, and moves the cursor to the next choice."""

import numpy as np

from nfvopt.engine.compiled import inlined, routine
from nfvopt.engine.hops.draft import begin, best_replica, cross, run
from nfvopt.engine.paths import paths_between
from nfvopt.engine.plan import MERGE, NONE, write_move
from nfvopt.learned.pareto.estimates import branch_delay, estimate_stages, list_hosts
from nfvopt.learned.pareto.seat import (
    CLOSE,
    DONE,
    FIRST_BRANCH,
    FIRST_PATH,
    HOST,
    LAST,
    MEETING,
    MEMBER,
    PARTITION,
    Seat,
    aim_at,
    function_at,
    is_single,
    link_toll,
    node_toll,
    processing_at,
    request_of,
)


@routine
def begin_request(seat: Seat, request: int) -> None:
    cursor, wanted = seat.cursor[0], seat.problem.requests[request]
    begin(seat.problem, seat.draft, request)
    list_hosts(seat, 0)
    estimate_stages(seat)
    cursor.length, cursor.clock, cursor.skew, cursor.toll = 0, 0.0, 0.0, 0.0
    cursor.scale = max(seat.estimates.onwards[0, wanted.source], 1e-9)
    _enter_stage(seat, 0)


@routine
def act(seat: Seat, action: int, ranks: int) -> None:
    """Takes an action that the mask allows, where each node has `ranks` actions."""
    cursor = seat.cursor[0]
    node, rank = divmod(action - FIRST_PATH, ranks)
    if cursor.phase == MEETING:
        _meet_at(seat, node)
    elif cursor.phase == PARTITION:
        _assign(seat, action - FIRST_BRANCH)
    elif cursor.phase == LAST:
        cursor.clock += _follow(seat, node, rank)
        cursor.phase = DONE
    elif cursor.phase == CLOSE:
        _close_branch(seat, cursor.branch_clock + _follow(seat, node, rank))
    else:
        delay = _follow(seat, node, rank) + processing_at(seat, seat.draft.tip[0].done)
        _run_here(seat)
        _keep(seat, seat.draft.tip[0].length - 1)
        if cursor.phase == HOST:
            cursor.clock += delay
            _enter_stage(seat, cursor.position + 1)
        else:
            cursor.branch_clock += delay
            _next_member(seat)


@routine
def _enter_stage(seat: Seat, position: int) -> None:
    cursor, tip = seat.cursor[0], seat.draft.tip[0]
    cursor.position, cursor.member, cursor.branches, cursor.closed, cursor.merge = position, 0, 0, 0, NONE
    cursor.slowest = cursor.total = cursor.branch_clock = 0.0
    if position == request_of(seat).functions:
        cursor.phase, tip.rate = LAST, request_of(seat).final_rate
    elif is_single(seat, position):
        cursor.phase = HOST
        aim_at(seat, position)
    else:
        cursor.phase, cursor.copy = MEETING, tip.node
        list_hosts(seat, position)


@routine
def _meet_at(seat: Seat, node: int) -> None:
    """The function after the group takes its room now, so that the branches cannot."""
    cursor, tip = seat.cursor[0], seat.draft.tip[0]
    after = cursor.position + function_at(seat, cursor.position).group_size
    cursor.phase, cursor.merge, cursor.held = PARTITION, node, NONE
    if is_single(seat, after):
        aim_at(seat, after)
        cursor.held, tip.node = tip.length, node
        _run_here(seat)
        list_hosts(seat, cursor.position)
    tip.node = cursor.copy


@routine
def _assign(seat: Seat, branch: int) -> None:
    cursor = seat.cursor[0]
    if branch == cursor.branches:
        seat.members[branch] = 0
        cursor.branches += 1
    seat.members[branch] |= 1 << cursor.member
    cursor.member += 1
    if cursor.member == function_at(seat, cursor.position).group_size:
        cursor.clock += (cursor.branches - 1) * seat.problem.branch_delay
        for other in range(cursor.branches):
            seat.least[other] = branch_delay(seat, cursor.position, seat.members[other], cursor.copy, cursor.merge)
        _next_branch(seat)


@routine
def _next_branch(seat: Seat) -> None:
    """The slowest goes first, since the others can be stretched to match it."""
    cursor = seat.cursor[0]
    cursor.branch = np.argmax(seat.least[: cursor.branches])
    cursor.reference, cursor.branch_clock = max(cursor.slowest, seat.least[cursor.branch]), 0.0
    seat.least[cursor.branch], seat.draft.tip[0].node = NONE, cursor.copy
    _next_member(seat)


@routine
def _next_member(seat: Seat) -> None:
    cursor = seat.cursor[0]
    waiting = seat.members[cursor.branch]
    cursor.phase, cursor.member = MEMBER if waiting else CLOSE, 0
    while waiting and not waiting >> cursor.member & 1:
        cursor.member += 1
    seat.members[cursor.branch] &= waiting - 1
    aim_at(seat, cursor.position + cursor.member)  # all of a group's functions have the rate of its links


@routine
def _close_branch(seat: Seat, delay: float) -> None:
    cursor = seat.cursor[0]
    write_move(seat.plan, cursor.length, MERGE, NONE, NONE, NONE, seat.draft.tip[0].rate)
    cursor.length += 1
    cursor.closed += 1
    cursor.slowest, cursor.total = max(cursor.slowest, delay), cursor.total + delay
    if cursor.closed < cursor.branches:
        _next_branch(seat)
        return
    cursor.clock += cursor.slowest
    cursor.skew += cursor.branches * cursor.slowest - cursor.total
    after = cursor.position + function_at(seat, cursor.position).group_size
    if cursor.held != NONE:
        _keep(seat, cursor.held)
        cursor.clock += processing_at(seat, after)
    _enter_stage(seat, after + (cursor.held != NONE))


@routine
def _follow(seat: Seat, node: int, rank: int) -> float:
    """Takes that path to `node`, and returns its delay."""
    path, delay = paths_between(seat.problem, seat.paths, seat.draft.tip[0].node, node)[rank], 0.0
    for arc in seat.paths.arcs[path.start : path.start + path.length]:
        seat.cursor[0].toll += link_toll(seat, arc)
        cross(seat.problem, seat.draft, arc)
        _keep(seat, seat.draft.tip[0].length - 1)
        delay += seat.problem.arcs[arc].delay
    return delay


@inlined
def _run_here(seat: Seat) -> None:
    problem, ledger, draft = seat.problem, seat.ledger, seat.draft
    seat.cursor[0].toll += node_toll(seat, draft.tip[0].done, draft.tip[0].node)
    run(problem, ledger, draft, best_replica(problem, ledger, draft, draft.tip[0].node))


@inlined
def _keep(seat: Seat, move: int) -> None:
    """Copies a move of the draft to the end of the plan."""
    seat.plan[seat.cursor[0].length] = seat.draft.moves[move]
    seat.cursor[0].length += 1
