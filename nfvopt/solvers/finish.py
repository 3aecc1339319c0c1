"""The compact MILP as a last step, where it is small enough to close a gap in seconds."""

from dataclasses import replace

from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance
from nfvopt.model.result import Bound, rank
from nfvopt.solvers.base import Answer, Solver
from nfvopt.solvers.run import Run

_MOST_NONZEROS = 60_000


def prepare_finish(instance: Instance) -> None:
    # Elsewhere the model needs nothing compiled, and loading Pyomo would cost every run most of a second.
    if instance.objective == "latency" and len(instance.requests) <= _MOST_NONZEROS // 100:
        _milp().prepare(instance)


def can_finish(instance: Instance, run: Run) -> bool:
    if run.over or len(instance.requests) > _MOST_NONZEROS // 100:
        return False
    from nfvopt.formulations.size import estimate_size

    return estimate_size(instance).nonzeros <= _MOST_NONZEROS


def finish(instance: Instance, run: Run, answer: Answer, settled: bool) -> Answer:
    """`answer`, with the better solution and the tighter bound if the MILP finds them."""
    if settled or not can_finish(instance, run):
        return answer
    exact = _milp().search(instance, run.part(warm_start=answer.solution))
    scores = [evaluate(instance, candidate.solution).metrics for candidate in (answer, exact)]
    ours, theirs = (rank(instance.objective, score.served, score.objective) for score in scores)
    best = exact if theirs <= ours else answer
    # The MILP began with our solution, so ours serves no more, and our bound holds for its count too.
    bounds = [bound for bound in (answer.bound, exact.bound) if bound]
    tightest = min if instance.objective == "profit" else max
    bound = Bound(min(b.served for b in bounds), tightest(b.objective for b in bounds)) if bounds else None
    return replace(answer, solution=best.solution, bound=bound)


def _milp() -> Solver:
    from nfvopt.solvers.milp import Milp

    return Milp()
