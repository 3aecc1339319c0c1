"""What the ledger has free, by the instance's own ids."""

from math import ceil, inf, log10

from nfvopt.engine.plan import NONE
from nfvopt.engine.state import State
from nfvopt.model.errors import InputError, require_known


class Resources:
    """A read-only view of what is free at this moment."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.network = state.instance.network
        self.prices = state.instance.prices
        self.vnfs = {vnf.id: vnf for vnf in state.instance.vnfs}

    def free_cpu(self, node: str) -> float:
        row = self._node(node)
        return _left(self._state.problem.cpu[row], self._state.ledger.cpu_used[row])

    def is_active(self, node: str) -> bool:
        """Whether the node has a replica, and so pays its idle power already."""
        return bool(self._state.ledger.replica_count[self._node(node)])

    def free_bandwidth(self, source: str, target: str) -> float:
        """Mb/s on the link from `source` to `target`; infinite if it is unlimited."""
        problem, arc = self._state.problem, self._state.translator.arc_between.get((source, target))
        if arc is None:
            raise InputError(f"no link joins {source!r} and {target!r}; name two neighbours")
        channel = problem.arcs["channel"][arc]
        return _left(problem.bandwidth[channel], self._state.ledger.traffic[channel])

    def replicas(self, node: str, vnf: str) -> dict[int, float]:
        """The free Mb/s of each shared replica of `vnf` on `node`, by its number."""
        ledger, sharing, free = self._state.ledger, self._state.instance.sharing, {}
        require_known("VNF", vnf, self.vnfs)
        row = ledger.first_replica[self._state.translator.vnf_rows[vnf], self._node(node)]
        while row != NONE:
            number, load, row, users, _ = ledger.replicas[row].item()
            free[number] = _left(self.vnfs[vnf].capacity, load) if sharing or not users else 0.0
        return free

    def delay(self, source: str, target: str) -> float:
        """The least delay between two nodes on the empty network; infinite if no path joins them."""
        return float(self._state.delays_to(self._node(target))[self._node(source)])

    def _node(self, node: str) -> int:
        nodes = self._state.translator.nodes
        require_known("node", node, nodes)
        return nodes[node]


def _left(limit: float, used: float) -> float:
    """Without the noise of rounding, so that 0.2 is left of 0.3 after 0.1."""
    if limit in (0, inf) or not used:
        return float(limit)
    return round(float(limit - used), 13 - ceil(log10(limit)))
