"""A label is a partial plan. Its history says what it has taken that the ledger does not show yet."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Flags, Floats, Ints, Records, inlined, record
from nfvopt.engine.distances import Distances, new_distances
from nfvopt.engine.heap import ENTRY
from nfvopt.engine.plan import MOVE, NONE, Plan
from nfvopt.engine.problem import Problem, Tariff
from nfvopt.model.limits import MAX_CHAIN

SEEN, CONTESTED = 0, 1  # what is seen in one pass counts from the next
LABEL = record(
    cost="f8",
    delay="f8",
    rate="f8",  # of the move that made it
    crossed="i8",  # a bit for each channel crossed, modulo 64
    replica="i8",
    node="i4",
    done="i4",  # functions run so far
    parent="i4",
    arc="i4",  # NONE if its move ran a function
    last_run="i4",  # the latest label of its history that ran a function; itself, if it did
    next_settled="i4",
    started="?",  # its function started a replica
    opened="?",  # ... and made the node active
    burdened="?",  # its history uses something contested
)
OUTCOME = record(
    cost="f8",  # of the plan found
    floor="f8",  # no plan that passes the cutoff costs less
    proven="?",  # the plan is the cheapest, or none passes the cutoff
    hampered="?",  # the request's own use ruled a move out, on something not yet contested
    cut="?",  # the cutoff ruled a label out
    sharp="?",  # the estimates know which links are full
    labels="i4",
    queued="i4",
    length="i8",
    work="i8",
)


class Estimates(NamedTuple):
    """Lower bounds, by functions done and node."""

    price: Floats  # of running the next function here; infinite where it cannot run
    cost: Floats  # from here to the end
    delay: Floats
    hosts: Ints
    values: Floats
    weights: Floats  # [arc]


class ChainSearch(NamedTuple):
    """The scratch space of one thread."""

    delays: Distances
    fares: Distances  # per Mb/s, and never above the tariff's
    estimates: Estimates
    labels: Records
    queue: Records
    settled: Ints  # [functions done, node]: the latest label expanded there
    cheapest: Ints  # ... and the cheapest that came there over a link
    # Labels are compared on their use of a node or channel only once that has been seen to matter.
    contested_nodes: Ints  # NONE, SEEN or CONTESTED
    contested_channels: Ints
    banned_hosts: Flags  # [position in the chain, node]
    banned_arcs: Flags  # [functions done, arc]
    plan: Plan
    outcome: Records
    addresses: NDArray[np.int64]  # of this search and that for groups, for `find_plan`


def new_chain_search(problem: Problem, delays: Distances, tariff: Tariff, work_limit: int) -> ChainSearch:
    """Scratch for searches under `tariff`, or any with channel prices no lower, of up to `work_limit`."""
    nodes = len(problem.cpu)
    shape = MAX_CHAIN + 1, nodes
    labels = max(work_limit // 8, 4 * (MAX_CHAIN + 1) * (len(problem.arcs) + nodes))
    return ChainSearch(
        delays=delays,
        fares=new_distances(problem, tariff.channel[problem.arcs["channel"]]),
        estimates=Estimates(
            np.empty(shape),
            np.empty(shape),
            np.empty(shape),
            np.empty(nodes + 1, "i4"),
            np.empty(nodes),
            np.empty(len(problem.arcs)),
        ),
        labels=np.empty(min(labels, 2**22), LABEL),
        queue=np.empty(min(labels, 2**22), ENTRY),
        settled=np.empty(shape, np.int32),
        cheapest=np.empty(shape, np.int32),
        contested_nodes=np.empty(nodes, np.int32),
        contested_channels=np.empty(len(problem.bandwidth), np.int32),
        banned_hosts=np.zeros(shape, bool),
        banned_arcs=np.zeros((shape[0], len(problem.arcs)), bool),
        plan=np.empty((MAX_CHAIN + 1) * nodes, MOVE),
        outcome=np.zeros(1, OUTCOME),
        addresses=np.zeros(2, np.int64),
    )


def set_fares(problem: Problem, search: ChainSearch, channel_prices: Floats) -> None:
    """Readies `search` for tariffs with these channel prices or higher. The closer they are, the faster it is."""
    weights = channel_prices[problem.arcs["channel"]]
    if not np.array_equal(search.fares.weights, weights):
        search.fares.weights[:], search.fares.known[:] = weights, False


@inlined
def run_before(labels: Records, run: int) -> int:
    """The previous label of the history that ran a function, or NONE."""
    return int(labels[labels[run].parent].last_run)


@inlined
def runs_on(labels: Records, label: int, node: int) -> bool:
    run = labels[label].last_run
    while run != NONE and labels[run].node != node:
        run = run_before(labels, run)
    return bool(run != NONE)


@inlined
def own_cpu(labels: Records, chain: Records, label: int, node: int) -> float:
    cpu, run = 0.0, labels[label].last_run
    while run != NONE:
        if labels[run].node == node and labels[run].started:
            cpu += chain[labels[run].done - 1].cpu
        run = run_before(labels, run)
    return cpu


@inlined
def own_load(labels: Records, chain: Records, label: int, vnf: int, node: int, replica: int) -> float:
    load, run = 0.0, labels[label].last_run
    while run != NONE:
        earlier = labels[run]
        if earlier.node == node and earlier.replica == replica and chain[earlier.done - 1].vnf == vnf:
            load += earlier.rate
        run = run_before(labels, run)
    return load


@inlined
def own_traffic(labels: Records, arcs: Records, label: int, channel: int) -> float:
    traffic = 0.0
    while labels[label].crossed >> (channel & 63) & 1:
        if labels[label].arc != NONE and arcs[labels[label].arc].channel == channel:
            traffic += labels[label].rate
        label = labels[label].parent
    return traffic
