"""The solvers `rl-pareto`, `ppo` and `dqn`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from nfvopt.engine.plan import Plan
from nfvopt.engine.state import State
from nfvopt.learned.pareto.process import PARALLEL
from nfvopt.learned.solver import PolicySolver
from nfvopt.learned.stepping.process import place_with
from nfvopt.learned.weights import Arrays
from nfvopt.model.validation import validate
from nfvopt.model.wording import counted
from nfvopt.solvers.sipa import Sipa


@dataclass(frozen=True)
class Ppo(PolicySolver):
    """The network of `rl-pareto`, trained by PPO alone, without a fallback."""

    name = "ppo"
    handles = PARALLEL.handles
    acts_by_q: ClassVar[bool] = False

    def build(self, arrays: Arrays, sizes: dict[str, Any]) -> Any:
        from nfvopt.learned.networks import greedy, load_into
        from nfvopt.learned.pareto.network import ParetoNetwork, Sizes

        network = load_into(lambda: ParetoNetwork(validate(Sizes, sizes)), arrays)
        return greedy(network.q_values if self.acts_by_q else network)

    def place(self, state: State, request: int) -> Plan | None:
        return place_with(PARALLEL, self.network, state, request)


@dataclass(frozen=True)
class Dqn(Ppo):
    """The network of `rl-pareto`, trained by Double DQN alone, without a fallback."""

    name = "dqn"
    acts_by_q = True


@dataclass(frozen=True)
class RlPareto(Ppo):
    """A graph transformer splits each group and places its branches, with SIPA as fallback (Kumar et al.)."""

    name = "rl-pareto"

    fallback: bool = True

    def place(self, state: State, request: int) -> Plan | None:
        plan = super().place(state, request)
        falls_back = plan is None and self.fallback
        plan = Sipa().place(state, request) if falls_back else plan
        state.counts["fallbacks"] += falls_back
        state.counts["served_by_fallback"] += falls_back and plan is not None
        return plan

    def notes(self, state: State) -> tuple[str, ...]:
        if not (fallbacks := state.counts["fallbacks"]):
            return ()
        served = state.counts["served_by_fallback"]
        return (f"The policy found no place for {counted(fallbacks, 'request')}; the SIPA fallback served {served:,}.",)
