"""The `pg-cnn` solver."""

from dataclasses import dataclass
from typing import Any

from nfvopt.engine.plan import Plan
from nfvopt.engine.state import State
from nfvopt.learned.pg_cnn.process import SHARING
from nfvopt.learned.solver import PolicySolver
from nfvopt.learned.stepping.process import place_with
from nfvopt.learned.weights import Arrays
from nfvopt.model.validation import validate


@dataclass(frozen=True)
class PgCnn(PolicySolver):
    """A convolutional policy picks a node for each function in turn (Kibalya et al.)."""

    name = "pg-cnn"
    handles = SHARING.handles

    def build(self, arrays: Arrays, sizes: dict[str, Any]) -> Any:
        from nfvopt.learned.networks import greedy, load_into
        from nfvopt.learned.pg_cnn.network import NodePolicy, Sizes

        return greedy(load_into(lambda: NodePolicy(validate(Sizes, sizes)), arrays))

    def place(self, state: State, request: int) -> Plan | None:
        return place_with(SHARING, self.network, state, request)
