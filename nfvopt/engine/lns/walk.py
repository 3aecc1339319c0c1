"""One thread's walk among solutions: its ledger, its score, and the checkpoints that it can return to."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.chance import Dice
from nfvopt.engine.compiled import Flags, Floats, Ints, Records, inlined, kernel, record, routine
from nfvopt.engine.latency import plan_latency
from nfvopt.engine.ledger import BOOKING, Ledger, booked_plan, release, reserve
from nfvopt.engine.lns.scarcity import Scarcity
from nfvopt.engine.plan import CROSS, MOVE, RUN, Plan, copy_plan
from nfvopt.engine.problem import Problem, Tariff

STEP, TRIP, BEST = 0, 1, 2  # checkpoints: before this iteration, before this change of nodes, and the best so far
NOW = 3  # the present score stands after those of the checkpoints
LEAST_GAIN = 1e-10  # relative; a smaller one is rounding
SCORE = record(value="f8", burden="f8", served="i4", changes="i4")  # `value` is the objective, to be made small
SETTINGS = record(
    reward="f8",  # for each request served
    trip_reward="f8",  # ... on a trip, which may lose some for a while
    guidance="f8",  # the share of scarcity prices that counts in the energy
    steering="f8",  # ... and in the tariff
    temperature="f8",
    unit="f8",  # a typical request's value, activation aside
    trip_share="f8",  # of the work, spent on changing the active nodes
    tilt_share="f8",  # of the trips, which keep the active nodes and move load between them
    search_work="i8",  # the work limit of each search
    trip_work="i8",
    trip_goal="f8",  # the energy at which the present trip is a success
    trip_energy="f8",  # ... and that at which its latest stretch of polishing began
    polish_length="i8",
    polish_left="i8",
    work="i8",  # requests inserted or tried
    iterations="i8",
    cramped="i8",  # the length of a plan for which the ledger had no room
)


SKETCH_ROW = record(request="i4", node="i4", least="f8", second="f8", penalty="f8")


class Sketch(NamedTuple):
    """Scratch for choosing active nodes."""

    rows: Records
    costs: Floats  # [row, node]
    prices: Floats  # [node]: of opening it
    gains: Floats
    is_open: Flags


class Walk(NamedTuple):
    base: Tariff  # the objective's prices: the true ones, or zeros under `latency`
    tariff: Tariff  # this iteration's
    scarcity: Scarcity
    servable: Ints  # the requests that fit on the empty network
    floors: Floats  # [request]: about the least value that it can have
    favour: Floats  # [node]: the LP's advice on activating it, from 0 to 1
    pending: Ints  # the requests to insert
    is_pending: Flags
    keys: Floats  # [request]
    sketch: Sketch
    scores: Records  # [checkpoint, or NOW]
    # A checkpoint keeps plans where the ledger had them, and lists the requests changed since.
    saved_bookings: Records  # [checkpoint, request]
    saved_moves: Records
    changed: Ints
    is_changed: Flags
    settings: Records
    dice: Dice


def new_walk(problem: Problem, base: Tariff, servable: Ints, floors: Floats, dice: Dice) -> Walk:
    requests, nodes = len(problem.requests), len(problem.cpu)
    rows = min(len(servable), 400, max(200_000 // (nodes + 1), 40))
    return Walk(
        base=base,
        tariff=base.copy(),
        scarcity=Scarcity(np.zeros(len(problem.bandwidth)), np.zeros(nodes), floors),
        servable=servable,
        floors=floors,
        favour=np.zeros(nodes),
        pending=np.empty(requests, np.int32),
        is_pending=np.zeros(requests, bool),
        keys=np.empty(requests),
        sketch=Sketch(
            np.zeros(rows, SKETCH_ROW), np.empty((rows, nodes)), np.empty(nodes), np.empty(nodes), np.empty(nodes, bool)
        ),
        scores=np.zeros(NOW + 1, SCORE),
        saved_bookings=np.zeros((NOW, requests), BOOKING),
        saved_moves=np.zeros((NOW, 0), MOVE),
        changed=np.empty((NOW, requests), np.int32),
        is_changed=np.zeros((NOW, requests), bool),
        settings=np.zeros(1, SETTINGS),
        dice=dice,
    )


@kernel
def begin(problem: Problem, ledger: Ledger, walk: Walk, value: float) -> None:
    """Sets every checkpoint to the ledger's solution, whose objective is `value`."""
    now = walk.scores[NOW]
    now.value, now.burden, now.served = value, 0.0, ledger.totals[0].served
    for request in walk.servable:
        _touch(walk, request)
        if ledger.bookings[request].served:
            now.burden += burden(problem, walk.scarcity, booked_plan(ledger, request))
    for checkpoint in range(NOW):
        save(ledger, walk, checkpoint)


@inlined
def energy(walk: Walk, reward: float) -> float:
    """What annealing makes small. The burden shows progress towards room for one more request."""
    score, settings = walk.scores[NOW], walk.settings[0]
    return float(score.value + settings.guidance * score.burden - reward * score.served)


@inlined
def burden(problem: Problem, scarcity: Scarcity, plan: Plan) -> float:
    total = 0.0
    for move in plan:
        if move.kind == CROSS:
            total += move.rate * scarcity.channel[problem.arcs[move.place].channel]
        elif move.kind == RUN:
            vnf = problem.vnfs[problem.functions[move.function].vnf]
            total += move.rate * vnf.cpu / vnf.capacity * scarcity.cpu[move.place]
    return total


@routine
def put(problem: Problem, ledger: Ledger, walk: Walk, request: int, plan: Plan) -> None:
    _score(problem, ledger, walk, request, reserve(problem, ledger, request, plan), 1)


@routine
def take(problem: Problem, ledger: Ledger, walk: Walk, request: int) -> None:
    _score(problem, ledger, walk, request, release(problem, ledger, request), -1)


@inlined
def _score(problem: Problem, ledger: Ledger, walk: Walk, request: int, cost: float, sign: int) -> None:
    now, plan = walk.scores[NOW], booked_plan(ledger, request)
    cost = plan_latency(problem, request, plan) if problem.latency else cost
    now.value += sign * (cost - problem.requests[request].revenue if problem.profit else cost)
    now.served += sign
    if walk.settings[0].guidance:
        now.burden += sign * burden(problem, walk.scarcity, plan)
    _touch(walk, request)


@inlined
def _touch(walk: Walk, request: int) -> None:
    for checkpoint in range(NOW):
        if not walk.is_changed[checkpoint, request]:
            walk.is_changed[checkpoint, request] = True
            walk.changed[checkpoint, walk.scores[checkpoint].changes] = request
            walk.scores[checkpoint].changes += 1


@routine
def save(ledger: Ledger, walk: Walk, checkpoint: int) -> None:
    for request in walk.changed[checkpoint, : walk.scores[checkpoint].changes]:
        walk.saved_bookings[checkpoint, request] = ledger.bookings[request]
        copy_plan(booked_plan(ledger, request), walk.saved_moves[checkpoint], ledger.bookings[request].start)
        walk.is_changed[checkpoint, request] = False
    walk.scores[checkpoint] = walk.scores[NOW]


@kernel
def restore(problem: Problem, ledger: Ledger, walk: Walk, checkpoint: int) -> None:
    changed = walk.changed[checkpoint, : walk.scores[checkpoint].changes]
    for request in changed:
        _touch(walk, request)
        if ledger.bookings[request].served:
            release(problem, ledger, request)
    for request in changed:
        saved = walk.saved_bookings[checkpoint, request]
        if saved.served:
            reserve(problem, ledger, request, walk.saved_moves[checkpoint, saved.start : saved.start + saved.length])
        walk.is_changed[checkpoint, request] = False
    walk.scores[checkpoint].changes = 0
    walk.scores[NOW] = walk.scores[checkpoint]


@inlined
def keep_if_best(problem: Problem, ledger: Ledger, walk: Walk) -> None:
    now, best = walk.scores[NOW], walk.scores[BEST]
    more = 0 if problem.profit else now.served - best.served
    if more > 0 or (more == 0 and now.value < best.value - LEAST_GAIN * abs(best.value)):
        save(ledger, walk, BEST)
