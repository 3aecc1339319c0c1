"""The exactly best placement of each request in turn."""

from dataclasses import dataclass
from math import inf

from pydantic import PositiveInt

from nfvopt.engine.placer import best_plan
from nfvopt.engine.plan import Plan
from nfvopt.engine.state import State
from nfvopt.model.wording import counted
from nfvopt.solvers.online import OnlineSolver


@dataclass(frozen=True)
class Myopic(OnlineSolver):
    """The exactly best placement of each request in turn.

    `work_limit` caps the partial plans that one request's search makes and compares.
    """

    name = "myopic"

    work_limit: PositiveInt = 2_000_000

    def place(self, state: State, request: int) -> Plan | None:
        cutoff = float(state.problem.requests[request]["revenue"]) if state.problem.profit else inf
        found = best_plan(state, request, self.work_limit, cutoff)
        state.counts["unproven"] += not found.proven
        return found.plan

    def notes(self, state: State) -> tuple[str, ...]:
        if not (unproven := state.counts["unproven"]):
            return ()
        requests = counted(unproven, "request")
        return (f"The work limit cut the search short for {requests}; each got the best found by then.",)
