"""The master problem without its columns: which rows and variables it has, and how its duals become a tariff."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Flags, Floats, Ints
from nfvopt.engine.plan import NONE
from nfvopt.engine.pricing import NODE_CHARGE, START_CHARGE, TERM
from nfvopt.engine.problem import SLACK, Tariff
from nfvopt.engine.state import State

Keys = NDArray[np.int64]


class RowMap(NamedTuple):
    """The row of each limit, or NONE. Each is scaled so that a full channel, replica or node counts 1."""

    request: Ints  # its columns and its rejection add up to 1
    channel: Ints
    load: Ints  # [vnf, node]: within the replicas counted
    needed: Ints  # [vnf, node]: no more replicas than are used; only where a start has a negative price
    cpu: Ints  # [node]
    running: Ints  # [vnf, node]: not rows, but how many replicas run already
    awake: Flags  # [node]: some do
    # Rows that tie one request to a node or a replica count are too many to list. They have keys from here on.
    first_key: int


class Layout:
    """`prices` are what the objective counts; with `counting`, each rejection costs 1 and nothing else does."""

    def __init__(self, state: State, prices: Tariff, servable: Ints, counting: bool) -> None:
        problem = state.problem
        self.problem, self.servable, self.counting = problem, servable, counting
        self.prices = prices = Tariff._make(0 * part for part in prices) if counting else prices
        vnfs, (kinds, nodes) = problem.vnfs, problem.hostable.shape
        self.running_loads: dict[tuple[int, int], list[float]] = {}
        running, spare = np.zeros((kinds, nodes), np.int32), np.zeros((kinds, nodes))
        for vnf, node, load in state.running:
            pool = vnf, node
            self.running_loads.setdefault(pool, []).append(load)
            running[pool] += 1
            spare[pool] += problem.sharing * max(1 - load / (vnfs["capacity"][vnf] * SLACK), 0.0)
        awake, node_cpu = running.sum(axis=0) > 0, np.maximum(problem.cpu * SLACK, 1e-300)
        self.shared = shared = ~vnfs["dedicated"][:, None]
        self.footprint = vnfs["cpu"][:, None] / node_cpu * (problem.cpu > 0)  # of one replica, as a share of its node
        self.taken = (running * self.footprint).sum(axis=0)
        most = np.floor((1 - self.taken) / np.maximum(self.footprint, 1e-9) + 1e-9) * (problem.hostable & shared)
        most = np.clip(most, 0, np.bincount(problem.functions["vnf"], minlength=kinds)[:, None])
        start = (prices.deploy + prices.upkeep) * shared

        self._lower: list[Floats] = []
        self._upper: list[Floats] = []
        self.rows = RowMap(
            request=self._add_rows(np.isin(np.arange(len(problem.requests)), servable), 1.0, 1.0),
            channel=self._add_rows((problem.bandwidth > 0) & (problem.bandwidth < np.inf), -np.inf, 1.0),
            load=self._add_rows((most > 0) | (running > 0), -np.inf, spare),
            needed=self._add_rows((most > 0) & (start < 0), -np.inf, 0.0),
            cpu=self._add_rows(problem.cpu > 0, -np.inf, -self.taken),
            running=running,
            awake=awake,
            first_key=0,
        )
        totals = self._add_rows(np.ones(1 + kinds, bool), 0.0, 0.0)
        (self.count_row,) = self._add_rows(np.ones(1, bool), -np.inf, float(len(servable)))
        self.row_lower, self.row_upper = np.concatenate(self._lower), np.concatenate(self._upper)
        self.rows = self.rows._replace(first_key=len(self.row_lower))

        # The variables: active nodes in all, each node, replicas of each VNF in all, each pool, each rejection.
        sizes = np.cumsum([1, nodes, kinds, kinds * nodes, len(servable)])
        self.nodes_active, self.active, self.vnf_total, pools, self.rejected = np.split(
            np.arange(sizes[-1]), sizes[:-1]
        )
        self.replicas = pools.reshape(kinds, nodes)
        self.costs, self.lower, self.upper = np.zeros((3, sizes[-1]))
        self.costs[self.active] = prices.activation * ~awake
        self.costs[self.replicas], self.costs[self.rejected] = start, counting
        self.upper[self.active], self.upper[self.replicas], self.upper[self.rejected] = problem.cpu > 0, most, 1
        self.lower[self.active] = (problem.cpu > 0) & (self.costs[self.active] == 0)
        self.upper[self.nodes_active], self.upper[self.vnf_total] = nodes, most.sum(axis=1)
        self.entries = _joined(
            (self.rows.load, self.replicas, -1.0),
            (self.rows.needed, self.replicas, 1.0),
            (self.rows.cpu, self.replicas, self.footprint * (most > 0)),
            (self.rows.cpu, self.active, -1.0),
            (totals[0], self.active, 1.0),
            (totals[0], self.nodes_active, -1.0),
            (totals[1:, None], self.replicas, 1.0 * (most > 0)),
            (totals[1:], self.vnf_total, -1.0),
            (self.rows.request[servable], self.rejected, 1.0),
            (self.count_row, self.rejected, 1.0),
        )

    def _add_rows(self, wanted: Flags, lower: float, upper: Floats | float) -> Ints:
        rows = np.full(wanted.shape, NONE, np.int32)
        rows[wanted] = sum(map(len, self._lower)) + np.arange(wanted.sum())
        self._lower.append(np.full(wanted.sum(), lower))
        self._upper.append(np.broadcast_to(upper, wanted.shape)[wanted])
        return rows

    def tie_parts(self, keys: Keys) -> tuple[Keys, Keys, Keys]:
        """The request, VNF (NONE for a tie to the node itself) and node of each key."""
        kinds, nodes = self.replicas.shape
        rest, node = np.divmod(keys - self.rows.first_key, nodes)
        request, vnf = np.divmod(rest, kinds + 1)
        return request, vnf - 1, node

    def tied_variables(self, keys: Keys) -> Keys:
        _, vnf, node = self.tie_parts(keys)
        variables: Keys = self.active[node]
        variables[vnf != NONE] = self.replicas[vnf[vnf != NONE], node[vnf != NONE]]
        return variables

    def tariff(self, duals: Floats, upper: Floats) -> Tariff:
        """What a plan costs under the duals of the listed rows. A node or pool that is held at 0 is closed."""
        problem, rows, prices, capacity = self.problem, self.rows, self.prices, self.problem.vnfs["capacity"][:, None]
        price = np.append(-duals[: rows.first_key], 0.0)  # NONE reads the last
        usage = np.where(
            self.shared,
            price[rows.load] * problem.sharing / (capacity * SLACK),
            price[rows.cpu] * self.footprint / capacity,
        )
        upkeep = price[rows.load] * (not problem.sharing) - price[rows.needed]
        return Tariff(
            channel=prices.channel + price[rows.channel] / np.maximum(problem.bandwidth * SLACK, 1e-300),
            activation=np.where(upper[self.active] == 0, np.inf, 0.0),
            deploy=prices.deploy * ~self.shared,
            upkeep=np.where(self.shared & (upper[self.replicas] == 0), np.inf, upkeep),
            usage=prices.usage + usage,
        )

    def charges(self, keys: Keys, duals: Floats) -> NDArray[np.void]:
        """The pricing terms of the tie rows with these keys and duals."""
        priced = duals < 0
        terms = np.zeros(priced.sum(), TERM)
        terms["request"], terms["index"], terms["place"] = self.tie_parts(keys[priced])
        terms["kind"], terms["amount"] = np.where(terms["index"] == NONE, NODE_CHARGE, START_CHARGE), -duals[priced]
        return terms


def _joined(*blocks: tuple[object, object, object]) -> tuple[Keys, Keys, Floats]:
    """The rows, variables and coefficients of blocks that each broadcast, without those in no row."""
    parts = [[array.ravel() for array in np.broadcast_arrays(*map(np.asarray, block))] for block in blocks]
    rows, variables, values = map(np.concatenate, zip(*parts, strict=True))
    kept = (rows != NONE) & (values != 0)
    return rows[kept], variables[kept], values[kept]
