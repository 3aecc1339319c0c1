"""The ways from one node to another: under `latency` the K paths, otherwise one that bounds all routes."""

import numpy as np

from nfvopt.engine.compiled import Floats, Row, inlined, pasted, routine
from nfvopt.engine.distances import fill_row
from nfvopt.engine.groups.scratch import Ways
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.paths import Paths, paths_between
from nfvopt.engine.problem import Problem


@routine
def weigh_arcs(problem: Problem, ledger: Ledger, prices: Floats, ways: Ways, rate: float) -> None:
    """Closes the arcs that lack room for `rate`, and forgets the distances that may have changed."""
    new_delays = new_fares = False
    for index in range(len(problem.arcs)):
        arc = problem.arcs[index]
        delay, fare = arc.delay, prices[arc.channel]
        if fare == np.inf or free_bandwidth(problem, ledger, arc.channel) < rate:
            delay, fare = np.inf, np.inf if fare else 0.0  # where all is free, the fares then last
        new_delays |= ways.delays.weights[index] != delay
        new_fares |= ways.fares.weights[index] != fare
        ways.delays.weights[index], ways.fares.weights[index] = delay, fare
    for node in range(len(problem.cpu)):
        ways.delays.known[node] &= not new_delays
        ways.fares.known[node] &= not new_fares


@inlined
def measure_to(problem: Problem, ways: Ways, end: int) -> None:
    """Makes `rows[end]` of the delays and the fares valid."""
    if not (ways.delays.known[end] and ways.fares.known[end]):
        _fill_rows(problem, ways, end)


@routine
def _fill_rows(problem: Problem, ways: Ways, end: int) -> None:
    if not ways.delays.known[end]:
        fill_row(problem, ways.delays, end)
    if not ways.fares.known[end]:
        fill_row(problem, ways.fares, end)


@pasted
def find_ways(
    problem: Problem, ledger: Ledger, prices: Floats, paths: Paths, ways: Ways, task: Row, origin: int, end: int
) -> int:
    """The slot of that hop, valid until the next call."""
    index = (origin * len(problem.cpu) + end) & (len(ways.slots) - 1)
    slot = ways.slots[index]
    if slot.call != task.call or slot.origin != origin or slot.end != end:
        slot.call, slot.origin, slot.end = task.call, origin, end
        _fill_slot(problem, ledger, prices, paths, ways, index)
    return index


@routine
def _fill_slot(problem: Problem, ledger: Ledger, prices: Floats, paths: Paths, ways: Ways, index: int) -> None:
    slot = ways.slots[index]
    if not problem.latency:
        measure_to(problem, ways, slot.end)
        way = ways.ways[index, 0]
        way.delay, way.fare = ways.delays.rows[slot.end, slot.origin], ways.fares.rows[slot.end, slot.origin]
        way.room, slot.ways = np.inf, way.delay < np.inf
        return
    found = paths_between(problem, paths, slot.origin, slot.end)
    slot.ways = len(found)
    for rank in range(len(found)):
        path, way = found[rank], ways.ways[index, rank]
        way.delay, way.fare, way.room = path.delay, 0.0, np.inf
        for position in range(path.start, path.start + path.length):
            channel = problem.arcs[paths.arcs[position]].channel
            way.fare += prices[channel]
            way.room = min(way.room, free_bandwidth(problem, ledger, channel))
