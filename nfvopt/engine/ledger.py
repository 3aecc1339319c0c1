"""The one account of what is taken: CPU, replicas and bandwidth, and the plan of each served request."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Floats, Ints, Records, inlined, kernel, padded, pasted, record, routine
from nfvopt.engine.plan import CROSS, MOVE, NONE, RUN, Plan, copy_plan
from nfvopt.engine.problem import SLACK, Problem

# The shared replicas of one VNF on one node form a list in order of number. Dedicated ones need no row.
REPLICA = record(number="i8", load="f8", next="i4", users="i4", running="?")
BOOKING = record(start="i8", length="i4", room="i4", served="?")  # a request's stretch of `moves`
TOTALS = record(moves="i8", replicas="i4", spare_replica="i4", served="i4")


class Ledger(NamedTuple):
    cpu_used: Floats  # [node]
    replica_count: Ints  # [node]; it is active while this is above 0
    traffic: Floats  # [channel]; kept only where bandwidth is limited
    first_replica: Ints  # [vnf, node]
    replicas: Records
    bookings: Records  # [request]
    moves: Records
    totals: Records  # one row: the rows in use, the head of the list of stopped replicas' rows, requests served

    def copy(self) -> "Ledger":
        return Ledger._make(array.copy() for array in self)

    def with_room(self, moves: int) -> "Ledger":
        """A ledger on these arrays, or on longer ones where needed, in which `has_room` holds."""
        totals = self.totals[0]
        return self._replace(
            moves=_at_least(self.moves, totals.moves + 2 * moves),
            replicas=_at_least(self.replicas, totals.replicas + moves),
        )


def _at_least(rows: Records, length: int) -> Records:
    return rows if length <= len(rows) else padded(rows, 2 * length)


def new_ledger(problem: Problem, running: list[tuple[int, int, float]]) -> Ledger:
    """A ledger that holds only the running replicas, given as (vnf, node, load) in file order."""
    ledger = Ledger(
        cpu_used=np.zeros(len(problem.cpu)),
        replica_count=np.zeros(len(problem.cpu), np.int32),
        traffic=np.zeros(len(problem.bandwidth)),
        first_replica=np.full(problem.hostable.shape, NONE, np.int32),
        replicas=np.zeros(len(running), REPLICA),
        bookings=np.zeros(len(problem.requests), BOOKING),
        moves=np.zeros(0, MOVE),
        totals=np.array([(0, 0, NONE, 0)], TOTALS),
    )
    for vnf, node, load in running:
        _add_running(problem, ledger, vnf, node, load)
    return ledger


@inlined
def has_room(ledger: Ledger, moves: int) -> bool:
    """Whether plans of that many moves in all can be reserved without longer arrays."""
    totals = ledger.totals[0]
    return bool(totals.moves + 2 * moves <= len(ledger.moves) and totals.replicas + moves <= len(ledger.replicas))


@inlined
def free_cpu(problem: Problem, ledger: Ledger, node: int) -> float:
    return float(problem.cpu[node] * SLACK - ledger.cpu_used[node])


@inlined
def free_bandwidth(problem: Problem, ledger: Ledger, channel: int) -> float:
    return float(problem.bandwidth[channel] * SLACK - ledger.traffic[channel])


@inlined
def free_capacity(problem: Problem, ledger: Ledger, vnf: int, row: int) -> float:
    replica = ledger.replicas[row]
    if replica.users and not problem.sharing:
        return 0.0
    return float(problem.vnfs[vnf].capacity * SLACK - replica.load)


@inlined
def tightest_replica(problem: Problem, ledger: Ledger, vnf: int, node: int, rate: float) -> int:
    """The row of the fullest replica that still has room for `rate`, or NONE."""
    best, least_room = NONE, np.inf
    row = ledger.first_replica[vnf, node]
    while row != NONE:
        room = free_capacity(problem, ledger, vnf, row)
        if rate <= room < least_room:
            best, least_room = row, room
        row = ledger.replicas[row].next
    return best


@inlined
def can_start(problem: Problem, ledger: Ledger, function: int, node: int) -> bool:
    """Whether a new replica on `node` could serve that row of `problem.functions`."""
    wanted = problem.functions[function]
    return bool(
        problem.hostable[wanted.vnf, node]
        and wanted.cpu <= free_cpu(problem, ledger, node)
        and wanted.rate <= problem.vnfs[wanted.vnf].capacity * SLACK
    )


@inlined
def unused_number(ledger: Ledger, vnf: int, node: int, lowest: int) -> int:
    """The first number from `lowest` on that no shared replica of `vnf` on `node` has."""
    row = ledger.first_replica[vnf, node]
    while row != NONE and ledger.replicas[row].number <= lowest:
        lowest += ledger.replicas[row].number == lowest
        row = ledger.replicas[row].next
    return lowest


@pasted
def booked_plan(ledger: Ledger, request: int) -> Plan:
    """The request's plan, which stays readable after its release until it is reserved again."""
    booking = ledger.bookings[request]
    return ledger.moves[booking.start : booking.start + booking.length]


@kernel
def reserve(problem: Problem, ledger: Ledger, request: int, plan: Plan) -> float:
    """Books a plan that fits, for which the ledger `has_room`. Returns its admission cost."""
    booking, totals = ledger.bookings[request], ledger.totals[0]
    if len(plan) > booking.room:
        booking.start, booking.room = totals.moves, len(plan) + len(plan) // 2
        totals.moves += booking.room
    copy_plan(plan, ledger.moves, booking.start)
    booking.length = len(plan)
    return _account(problem, ledger, request, 1)


@kernel
def try_reserve(problem: Problem, ledger: Ledger, request: int, plan: Plan) -> tuple[bool, float]:
    """Whether the ledger's arrays were long enough to book the plan, and if so its admission cost."""
    if has_room(ledger, len(plan)):
        return True, reserve(problem, ledger, request, plan)
    return False, 0.0


@kernel
def release(problem: Problem, ledger: Ledger, request: int) -> float:
    """Frees all that a served request holds, exactly. Returns what reserving it again would cost."""
    return _account(problem, ledger, request, -1)


@routine
def _account(problem: Problem, ledger: Ledger, request: int, sign: int) -> float:
    ledger.bookings[request].served = sign > 0
    ledger.totals[0].served += sign
    tariff, once, ongoing = problem.tariff, 0.0, 0.0
    for move in booked_plan(ledger, request):
        if move.kind == CROSS:
            channel = problem.arcs[move.place].channel
            ongoing += move.rate * tariff.channel[channel]
            if problem.bandwidth[channel] < np.inf:
                ledger.traffic[channel] += sign * _on_grid(move.rate, problem.bandwidth[channel])
        elif move.kind == RUN:
            node, function = move.place, problem.functions[move.function]
            vnf = function.vnf
            ongoing += move.rate * tariff.usage[vnf, node]
            if problem.vnfs[vnf].dedicated or _load_replica(problem, ledger, vnf, node, move.replica, move.rate, sign):
                once += tariff.deploy[vnf, node]
                ongoing += tariff.upkeep[vnf, node]
                if _load_node(problem, ledger, node, function.cpu, sign):
                    ongoing += tariff.activation[node]
    return float(once + problem.requests[request].lifetime * ongoing)


@inlined
def _on_grid(amount: float, limit: float) -> float:
    """`amount` without its bits below 1e-16 of `limit`. Sums of these up to the limit are exact, in any order."""
    anchor = 2 * min(limit, 1e300)
    return (amount + anchor) - anchor


@inlined
def _load_node(problem: Problem, ledger: Ledger, node: int, cpu: float, sign: int) -> bool:
    """Returns whether the node became active, or stopped being so."""
    ledger.cpu_used[node] += sign * _on_grid(cpu, problem.cpu[node])
    ledger.replica_count[node] += sign
    return bool(ledger.replica_count[node] == (sign > 0))


@inlined
def _load_replica(problem: Problem, ledger: Ledger, vnf: int, node: int, number: int, rate: float, sign: int) -> bool:
    """Returns whether the replica started or stopped."""
    totals = ledger.totals[0]
    before, row = NONE, ledger.first_replica[vnf, node]
    while row != NONE and ledger.replicas[row].number < number:
        before, row = row, ledger.replicas[row].next
    starts = row == NONE or ledger.replicas[row].number != number
    if starts:
        after, row = row, totals.spare_replica
        if row == NONE:
            row = totals.replicas
            totals.replicas += 1
        else:
            totals.spare_replica = ledger.replicas[row].next
        ledger.replicas[row].number, ledger.replicas[row].next = number, after
        _link(ledger, vnf, node, before, row)
    replica = ledger.replicas[row]
    replica.load += sign * _on_grid(rate, problem.vnfs[vnf].capacity)
    replica.users += sign
    stops = replica.users == 0 and not replica.running
    if stops:
        _link(ledger, vnf, node, before, replica.next)
        replica.next, totals.spare_replica = totals.spare_replica, row
    return bool(starts or stops)


@inlined
def _link(ledger: Ledger, vnf: int, node: int, before: int, row: int) -> None:
    if before == NONE:
        ledger.first_replica[vnf, node] = row
    else:
        ledger.replicas[before].next = row


@kernel
def _add_running(problem: Problem, ledger: Ledger, vnf: int, node: int, load: float) -> None:
    _load_replica(problem, ledger, vnf, node, unused_number(ledger, vnf, node, 0), load, 1)
    _load_node(problem, ledger, node, problem.vnfs[vnf].cpu, 1)
    replica = ledger.replicas[ledger.totals[0].replicas - 1]
    replica.running, replica.users = True, load > 0
