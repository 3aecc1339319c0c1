"""What each request is worth alone on the network: the simplest proven bound, for any kind of instance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nfvopt.engine.chain.search import QUICK
from nfvopt.engine.compiled import Floats, Ints
from nfvopt.engine.plan import RUN
from nfvopt.engine.pricing import Pricer
from nfvopt.engine.problem import SLACK, Problem, Tariff


class Survey(NamedTuple):
    servable: Ints  # the requests not proven to fit nowhere
    floors: Floats  # [request]: proven shares of any solution's value; -inf where time ran out
    margins: Floats  # [request]: about the least that it adds to a solution; not proven

    def floor(self, problem: Problem, served: int) -> float:
        """Under the value, running replicas aside, of any solution that serves as many; under `profit`, of any."""
        floors = self.floors[self.servable]
        if problem.profit:
            return float(np.minimum(floors - problem.requests["revenue"][self.servable], 0.0).sum())
        floors = np.sort(floors)
        return float(floors[:served].sum() + np.minimum(floors[served:], 0.0).sum())


def first_pass_work(problem: Problem) -> int:
    """The work limit of a pass over all requests that needs no proofs."""
    return 20_000 if len(problem.requests) <= 2_000 else QUICK


def survey(pricer: Pricer, batch: bool, over: Callable[[], bool]) -> Survey:
    problem, requests = pricer.problem, np.arange(len(pricer.problem.requests), dtype=np.int32)
    tariff = _shared_out(pricer, batch)
    rows, moves = pricer.quote(tariff, requests, np.inf, first_pass_work(problem), over)
    runs = moves["kind"] == RUN
    pools = problem.functions["vnf"][moves["function"][runs]], moves["place"][runs]
    owners = np.repeat(requests, np.maximum(rows["length"], 0))[runs]
    shares = np.bincount(owners, moves["rate"][runs] * (tariff.usage - pricer.base.usage)[pools], len(requests))
    floors = np.maximum(rows["floor"], _without_search(problem, tariff))
    return Survey(requests[floors < np.inf], floors, np.where(floors < np.inf, floors - shares, 0.0))


def _shared_out(pricer: Pricer, batch: bool) -> Tariff:
    """Each function pays for the share of a replica and of a node that it fills, so no solution pays less."""
    problem, base, ledger = pricer.problem, pricer.base, pricer.ledger
    cpu, capacity, dedicated = (problem.vnfs[field][:, None] for field in ("cpu", "capacity", "dedicated"))
    node_share = cpu * base.activation * (ledger.replica_count == 0) / np.maximum(problem.cpu * SLACK, 1e-300)
    node_share *= problem.hostable
    # Over time, one start may serve any amount of traffic.
    replica = np.where(dedicated, 0.0, base.upkeep + base.deploy * batch) + node_share
    spreads = dedicated | ((replica > 0) & (ledger.first_replica < 0) & problem.sharing)
    usage = base.usage + np.where(spreads, replica / (capacity * SLACK), 0.0)
    upkeep = np.where(spreads, 0.0, np.minimum(replica, 0.0) if problem.sharing else replica)
    return Tariff(base.channel, 0 * base.activation, base.deploy * dedicated, upkeep, usage)


def _without_search(problem: Problem, tariff: Tariff) -> Floats:
    """Each function at its least price anywhere."""
    functions, requests = problem.functions, problem.requests
    usage, upkeep = tariff.usage.min(axis=1, initial=np.inf), tariff.upkeep.min(axis=1, initial=0.0)
    prices = functions["rate"] * usage[functions["vnf"]] + upkeep[functions["vnf"]]
    owners = np.repeat(np.arange(len(requests)), requests["functions"])
    floors: Floats = np.bincount(owners, prices, len(requests)) * requests["lifetime"]
    return floors
