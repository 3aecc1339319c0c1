"""The compact MILP as a last step, where it is small enough to close a gap in seconds."""

from dataclasses import replace

from nfvopt.model.bounds import tightest
from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance
from nfvopt.solvers.base import Answer, Solver, rank_of
from nfvopt.solvers.run import Run

_MOST_NONZEROS = 60_000
_MOST_REQUESTS = _MOST_NONZEROS // 100  # past this, the model is taken to be too large without an estimate


def prepare_finish(instance: Instance) -> None:
    # Elsewhere the model needs nothing compiled, and loading Pyomo would cost every run most of a second.
    if instance.objective == "latency" and len(instance.requests) <= _MOST_REQUESTS:
        _milp().prepare(instance)


def can_finish(instance: Instance, run: Run) -> bool:
    if run.over or len(instance.requests) > _MOST_REQUESTS:
        return False
    from nfvopt.formulations.size import estimate_size

    return estimate_size(instance).nonzeros <= _MOST_NONZEROS


def finish(instance: Instance, run: Run, answer: Answer) -> Answer:
    """`answer`, with the better solution and the tighter bound if the MILP finds them."""
    if not can_finish(instance, run):
        return answer
    exact = _milp().search(instance, run.part(warm_start=answer.solution))
    best = min(exact, answer, key=lambda each: rank_of(instance, evaluate(instance, each.solution).metrics))
    # The MILP began with our solution, so ours serves no more, and our bound holds for its count too.
    return replace(answer, solution=best.solution, bound=tightest(instance.objective, (answer.bound, exact.bound)))


def _milp() -> Solver:
    from nfvopt.solvers.milp import Milp

    return Milp()
