"""The instance as arrays. Nodes, VNFs and requests keep the positions that they have in the file."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Ints, Records, inlined, pasted, record
from nfvopt.model.limits import TOLERANCE

# Just inside the evaluator's tolerance, so that summing in another order cannot carry a plan past it.
SLACK = 1 + 0.99 * TOLERANCE

# An arc is one direction of a link. A channel is what has a bandwidth: a link, or if duplex one of its arcs.
ARC = record(tail="i4", head="i4", channel="i4", reverse="i4", delay="f8")
VNF = record(cpu="f8", capacity="f8", delay="f8", deploy_cost="f8", rate_factor="f8", dedicated="?")
REQUEST = record(
    source="i4",
    target="i4",
    first_function="i4",
    functions="i4",
    rate="f8",
    final_rate="f8",
    max_delay="f8",  # with the tolerance; infinite if there is none
    start="f8",
    end="f8",
    lifetime="f8",
    revenue="f8",
    has_groups="?",
    needs_group_search="?",  # it has groups, or the objective is `latency`
)
FUNCTION = record(
    vnf="i4",
    stage="i2",
    group_size="i2",  # 0 outside a group
    branches="i2",  # of its group; 0 where the solver chooses
    first_use="i2",  # the positions in the chain of the first and last functions of this VNF
    last_use="i2",
    rate="f8",
    cpu="f8",  # what a replica started for it takes
)


class Tariff(NamedTuple):
    """Prices per unit of time, `deploy` aside. An infinite one forbids; `channel` and `activation` are not negative."""

    channel: Floats  # per Mb/s
    activation: Floats  # [node], while it is active
    deploy: Floats  # [vnf, node], once for each start
    upkeep: Floats  # [vnf, node], for each replica; with `usage` it holds energy and fragmentation
    usage: Floats  # [vnf, node], per Mb/s

    def copy(self) -> "Tariff":
        return Tariff(*(prices.copy() for prices in self))


class Problem(NamedTuple):
    cpu: Floats  # [node]
    first_arc: Ints  # [node + 1]: the arcs that leave a node are together, by head
    arcs: Records
    bandwidth: Floats  # [channel]; infinite if unlimited
    vnfs: Records
    hostable: Flags  # [vnf, node]: a replica may start here
    requests: Records
    functions: Records
    tariff: Tariff  # the true costs
    sharing: bool
    latency: bool  # the objective; `cost` if neither
    profit: bool
    branch_delay: float  # copy and merge, for each branch after the first
    skew_weight: float
    paths: int


def objective_tariff(problem: Problem) -> Tariff:
    """The prices that the objective counts: the true costs, or none under `latency`."""
    return Tariff._make(np.zeros_like(prices) for prices in problem.tariff) if problem.latency else problem.tariff


@pasted
def chain_of(problem: Problem, request: int) -> Records:
    wanted = problem.requests[request]
    return problem.functions[wanted.first_function : wanted.first_function + wanted.functions]


@inlined
def hop_rate(problem: Problem, request: int, done: int) -> float:
    """The rate that travels on once `done` functions have run."""
    wanted = problem.requests[request]
    return float(problem.functions[wanted.first_function + done].rate if done < wanted.functions else wanted.final_rate)


@inlined
def delay_for_links(problem: Problem, request: int) -> float:
    """What the deadline leaves when the functions run one after another."""
    spare = problem.requests[request].max_delay
    for function in chain_of(problem, request):
        spare -= problem.vnfs[function.vnf].delay
    return float(spare)


@inlined
def start_price(tariff: Tariff, vnf: int, node: int, lifetime: float) -> float:
    return float(tariff.deploy[vnf, node] + lifetime * tariff.upkeep[vnf, node])
