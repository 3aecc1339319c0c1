"""What the requests so far say about those to come: their sizes, deadlines and ends, and how fast they arrive."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Records, inlined, kernel, record
from nfvopt.engine.distances import Distances, distances_to
from nfvopt.engine.plan import RUN, Plan
from nfvopt.engine.problem import Problem, chain_of
from nfvopt.engine.state import State

PROBES = 192
_GUESSES = 40  # requests that the probes count as, among the crossings

SUMS = record(
    requests="i8",
    rate="f8",
    lifetime="f8",
    load="f8",  # the rates that enter the functions
    cpu="f8",  # that the requests' functions keep busy
    revenue="f8",
    deadlines="i8",  # requests that have one
    slack="f8",  # the deadline less the processing
    slack_squared="f8",
    first_arrival="f8",
    refusals="f8",  # a running share
    next_outlook="i8",  # the count of requests at which it is due
    unreached="f8",  # the share of the probes that no serving node reaches in time
)


class Outlook(NamedTuple):
    """By node."""

    serving: Flags  # it is active, and has room
    chosen: Flags  # it belongs to the set that would serve the probes most cheaply
    regret: Floats  # what taking it into that set would cost, in nodes
    reach: Floats  # in proportion to the probes that it reaches in time
    gain: Floats  # the share of the probes that it reaches, and no serving node does
    nearness: Floats


class History(NamedTuple):
    """A probe stands for a future request. The probes start as random pairs of nodes, and real ones replace them."""

    sums: Records
    detours: Floats  # [node, probe]: the least delay between the probe's ends through the node
    crossings: Floats  # [channel]: requests whose fastest path takes it
    busy_until: Floats  # [node]: the latest end among the requests placed there; never, with a running replica
    outlook: Outlook

    def arrays(self) -> tuple[Records, ...]:
        return *self[:-1], *self.outlook

    def copy(self) -> "History":
        return History._make([*map(np.copy, self[:-1]), Outlook._make(map(np.copy, self.outlook))])


def new_history(state: State) -> History:
    problem, delays, nodes = state.problem, state.delays, len(state.problem.cpu)
    outlook = Outlook(*np.zeros((2, nodes), bool), *np.zeros((4, nodes)))
    history = History(
        np.zeros(1, SUMS), np.zeros((nodes, PROBES)), np.zeros(len(problem.bandwidth)), np.zeros(nodes), outlook
    )
    history.busy_until[[state.translator.nodes[replica.node] for replica in state.instance.running]] = np.inf
    if not nodes:
        return history
    random = np.random.default_rng(0)
    sources = np.resize(random.permutation(nodes), PROBES)
    targets = (sources + random.integers(1, max(nodes, 2), PROBES)) % nodes
    for probe, (source, target) in enumerate(zip(sources.tolist(), targets.tolist(), strict=True)):
        _set_probe(problem, delays, history, probe, source, target, _GUESSES / PROBES)
    return history


@inlined
def note_arrival(problem: Problem, delays: Distances, history: History, request: int) -> None:
    wanted, sums = problem.requests[request], history.sums[0]
    _set_probe(problem, delays, history, sums.requests % PROBES, wanted.source, wanted.target, 1.0)
    if not sums.requests:
        sums.first_arrival = wanted.start
    sums.requests += 1
    sums.rate += wanted.rate
    sums.lifetime += wanted.lifetime
    sums.revenue += wanted.revenue
    slack = wanted.max_delay
    for function in chain_of(problem, request):
        vnf = problem.vnfs[function.vnf]
        sums.load += function.rate
        sums.cpu += vnf.cpu * (function.rate / vnf.capacity if problem.sharing or vnf.dedicated else 1.0)
        slack -= vnf.delay
    if slack < np.inf:
        sums.deadlines += 1
        sums.slack += slack
        sums.slack_squared += slack * slack


@inlined
def note_outcome(history: History, served: bool, plan: Plan, end: float) -> None:
    sums = history.sums[0]
    sums.refusals += 0.05 * ((not served) - sums.refusals)
    for move in plan:
        if move.kind == RUN:
            history.busy_until[move.place] = max(history.busy_until[move.place], end)


@inlined
def crossing_share(history: History, channel: int) -> float:
    return float(history.crossings[channel] / (history.sums[0].requests + _GUESSES))


@inlined
def contenders(history: History, now: float) -> float:
    """How many requests want the network at once: all so far in a batch, else arrival rate × lifetime."""
    sums = history.sums[0]
    if now == sums.first_arrival:
        return float(sums.requests)
    flow = (sums.requests - 1) / (now - sums.first_arrival) * sums.lifetime / sums.requests
    return float(min(max(flow, 1.0), 10.0 * sums.requests))  # a few close arrivals prove little


@inlined
def deadline_range(history: History) -> tuple[float, float]:
    """The top and width of a uniform distribution like the deadlines so far, widened while they are few."""
    sums = history.sums[0]
    if not sums.deadlines:
        return 1e300, 1.0
    mean = sums.slack / sums.deadlines
    squares = max(sums.slack_squared - sums.slack * mean, 0.0) + (0.5 * mean) ** 2
    width = np.sqrt(12 * squares / sums.deadlines) + 1e-9
    return mean + width / 2, width


@kernel
def _set_probe(
    problem: Problem, delays: Distances, history: History, probe: int, source: int, target: int, weight: float
) -> None:
    from_source, to_target = distances_to(problem, delays, source), distances_to(problem, delays, target)
    for node in range(len(problem.cpu)):
        history.detours[node, probe] = from_source[node] + to_target[node]
    node = source
    for _ in range(len(problem.cpu)):  # links without delay may lead in a circle
        if node == target or to_target[node] == np.inf:
            break
        best, least = 0, np.inf
        for index in range(problem.first_arc[node], problem.first_arc[node + 1]):
            arc = problem.arcs[index]
            if arc.delay + to_target[arc.head] < least:
                best, least = index, arc.delay + to_target[arc.head]
        history.crossings[problem.arcs[best].channel] += weight
        node = problem.arcs[best].head
