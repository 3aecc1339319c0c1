"""Solvers that place one request at a time, and the one loop that drives them all."""

from abc import abstractmethod
from collections.abc import Sequence

from nfvopt.engine.compiled import Records
from nfvopt.engine.plan import Plan
from nfvopt.engine.state import State
from nfvopt.model.instance import Instance
from nfvopt.model.wording import counted
from nfvopt.solvers.base import Answer, Handles, Solver
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run

SEQUENTIAL = Handles(objectives=("cost", "profit"), groups=False)  # the sharing paper's problem
_FIRST_ROOM = 256  # moves; spares a small run growing the ledger again and again


class OnlineSolver(Solver):
    """Sees the requests in order of arrival, and never moves one that it has placed."""

    @abstractmethod
    def place(self, state: State, request: int) -> Plan | None:
        """A plan that fits `state.ledger`, or None to reject. It leaves the ledger as it is, and keeps the plan's
        array unchanged afterwards."""

    def memory(self, state: State) -> Sequence[Records]:
        """The arrays in which it remembers earlier requests. A controller saves them, and undoes a quote's changes."""
        return ()

    def notes(self, state: State) -> tuple[str, ...]:
        """Remarks on a finished run, such as on what `state.counts` has tallied."""
        return ()

    def prepare(self, instance: Instance) -> None:
        rehearse(type(self), instance, lambda sample: self.search(sample, Run()))

    def search(self, instance: Instance, run: Run) -> Answer:
        state = State(instance, run.seed)
        plans, unseen = self.place_all(state, run)
        notes = self.notes(state)
        if unseen:
            notes += (f"The run ended with {counted(unseen, 'request')} not yet tried.",)
        return Answer(state.solution(plans), notes=notes, details=dict(state.counts))

    def place_all(self, state: State, run: Run) -> tuple[dict[int, Plan], int]:
        """Returns the plans, and how many requests the run left no time for. A batch keeps its warm start."""
        plans = state.plans_of(run.warm_start) if run.warm_start and not state.instance.timed else {}
        for request, kept in plans.items():
            state.reserve(request, kept)
        state.ledger = state.ledger.with_room(_FIRST_ROOM)
        state.must_stop = lambda: run.over
        for seen, request in enumerate(state.arrivals()):
            if request in plans:
                continue
            if not run.over and (plan := self.place(state, request)) is not None:
                state.reserve(request, plan)
                plans[request] = plan
                run.report("placing requests in turn", len(plans))
            elif run.over:
                return plans, len(state.instance.requests) - seen
        return plans, 0
