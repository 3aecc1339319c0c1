"""The `foresight` solver."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Floats
from nfvopt.engine.plan import Plan
from nfvopt.engine.state import State
from nfvopt.learned.foresight.history import History, new_history
from nfvopt.learned.foresight.network import OBJECTIVES, WEIGHTS
from nfvopt.learned.foresight.pricing import DECLINED, Desk, decide, new_desk
from nfvopt.learned.solver import LearnedSolver
from nfvopt.learned.weights import Arrays, require_fit
from nfvopt.model.wording import counted
from nfvopt.solvers.base import Handles


@dataclass(frozen=True)
class Foresight(LearnedSolver[dict[str, Floats]]):
    """Each request in turn, under learned prices that stand for future requests."""

    name = "foresight"
    handles = Handles(objectives=OBJECTIVES, groups=False)
    packages = ("safetensors",)

    def build(self, arrays: Arrays, sizes: dict[str, Any]) -> dict[str, Floats]:
        require_fit(arrays, dict.fromkeys(OBJECTIVES, (WEIGHTS,)))
        return {objective: weights.astype(np.float64) for objective, weights in arrays.items()}

    def place(self, state: State, request: int) -> Plan | None:
        history, desk = state.kept(_history_and_desk)
        length = decide(state.problem, state.ledger, history, desk, self.network[state.instance.objective], request)
        state.counts["declined"] += length == DECLINED
        return desk.search.plan[:length].copy() if length >= 0 else None

    def memory(self, state: State) -> tuple[NDArray[Any], ...]:
        return state.kept(_history_and_desk)[0].arrays()

    def notes(self, state: State) -> tuple[str, ...]:
        if not (declined := state.counts["declined"]):
            return ()
        return (f"To keep room for later ones, it declined {counted(declined, 'request')} that fitted.",)


def _history_and_desk(state: State) -> tuple[History, Desk]:
    return new_history(state), new_desk(state.problem, state.delays)
