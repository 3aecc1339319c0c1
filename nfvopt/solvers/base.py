"""The one interface of all solvers. No solver scores itself: `solve` has the evaluator do it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import partial
from typing import Any, ClassVar

from nfvopt.model.bounds import excess, is_refuted
from nfvopt.model.errors import InputError, InvalidSolutionError, UnsupportedError, require_type
from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance, Objective, require_instance
from nfvopt.model.metrics import Evaluation, Metrics
from nfvopt.model.result import Bound, Rejection, Result, rank
from nfvopt.model.solution import Solution
from nfvopt.solvers.run import Progress, Run, catching_ctrl_c, require_seed, require_time_limit

_OVERTIME = 0.04


@dataclass(frozen=True, slots=True)
class Handles:
    """The instances that a solver takes."""

    objectives: tuple[Objective, ...] = ("cost", "profit", "latency")
    groups: bool = True
    timed: bool = True

    def lacks(self, instance: Instance) -> str | None:
        """What `instance` has that is not handled, in words."""
        if instance.objective not in self.objectives:
            return f"the {instance.objective} objective"
        if not self.groups and instance.has_groups:
            return "parallel groups"
        if not self.timed and instance.timed:
            return "timed requests"
        return None


@dataclass(frozen=True, slots=True)
class Answer:
    """What a solver's search hands back, not yet checked."""

    solution: Solution
    bound: Bound | None = None
    notes: tuple[str, ...] = ()
    details: Mapping[str, float] = field(default_factory=dict)


class Solver(ABC):
    """Subclasses implement `search`. Their options are the keyword arguments of `__init__`."""

    name: ClassVar[str] = ""
    handles: ClassVar[Handles] = Handles()
    default_time_limit: ClassVar[float] = math.inf

    def prepare(self, instance: Instance) -> None:  # noqa: B027
        """Compiles or loads what `search` needs, outside the time limit. Cheap when called again."""

    @abstractmethod
    def search(self, instance: Instance, run: Run) -> Answer:
        """Finds a solution, and returns the best so far once `run.over`."""

    def require_handled(self, instance: Instance) -> None:
        if lacking := self.handles.lacks(instance):
            raise UnsupportedError(f"the solver {display_name(self)!r} does not handle {lacking}; 'auto' does")

    def solve(
        self,
        instance: Instance,
        *,
        time_limit: float | None = None,
        seed: int = 0,
        warm_start: Solution | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> Result:
        """Solves `instance` and checks the answer. The result is never worse than `warm_start`.

        Ctrl-C returns the best so far, marked `interrupted`.
        """
        name = display_name(self)
        require_instance(instance)
        self.require_handled(instance)
        warm = checked_start(instance, time_limit, seed, warm_start)
        self.prepare(instance)
        run = Run(int(seed), warm_start, progress, limit_given=time_limit is not None)
        run.deadline = run.started + (self.default_time_limit if time_limit is None else time_limit)
        with catching_ctrl_c(run.interrupt):
            answer = self.search(instance, run)
            seconds = run.elapsed
            require_type(answer, Answer, f"the `search` of {name!r} must return Answer(solution)")
            evaluation = evaluate(instance, answer.solution)
            if not evaluation.valid:
                raise InvalidSolutionError(f"the solver {name!r} gave an invalid answer: {_broken(evaluation)}")
            if warm_start and warm and rank_of(instance, warm.metrics) < rank_of(instance, evaluation.metrics):
                answer, evaluation = replace(answer, solution=warm_start), warm
            # Explaining is worth a little overtime, but must not undo a time limit.
            patience = max(run.remaining, _OVERTIME * seconds, 0.25)
            return Result(
                instance=instance,
                solution=answer.solution,
                metrics=evaluation.metrics,
                solver=name,
                seed=run.seed,
                seconds=seconds,
                bound=answer.bound and _checked_bound(name, instance, answer.bound, evaluation.metrics),
                interrupted=run.interrupt.is_set(),
                notes=answer.notes,
                details=answer.details,
                _explain=partial(_rejections, instance, answer.solution, patience),
            )


def display_name(solver: Solver) -> str:
    return solver.name or type(solver).__name__


def settings(solver: Solver) -> dict[str, Any]:
    """The solver's options, defaults included."""
    if is_dataclass(solver):
        return {option.name: getattr(solver, option.name) for option in fields(solver) if option.init}
    return dict(vars(solver))


def rank_of(instance: Instance, metrics: Metrics) -> tuple[int, float]:
    return rank(instance.objective, metrics.served, metrics.objective)


def checked_start(instance: Instance, time_limit: object, seed: object, start: Solution | None) -> Evaluation | None:
    """Refuses unusable settings, and returns the evaluation of `start`."""
    require_time_limit(time_limit)
    require_seed(seed)
    evaluation = evaluate(instance, start) if start else None
    if evaluation and not evaluation.valid:
        raise InputError(f"the given solution is not valid for this instance: {_broken(evaluation)}")
    return evaluation


def _rejections(instance: Instance, solution: Solution, seconds: float) -> tuple[Rejection, ...]:
    if len(solution.placements) == len(instance.requests):
        return ()
    from nfvopt.solvers.reasons import explain_rejections  # loads numba, which `check` must not

    return explain_rejections(instance, solution, seconds)


def _broken(evaluation: Evaluation) -> str:
    more = len(evaluation.violations) - 1
    return f"{evaluation.violations[0]}" + (f" (and {more} more)" if more else "")


def _checked_bound(solver: str, instance: Instance, bound: Bound, metrics: Metrics) -> Bound:
    """A bound may pass the solution by rounding alone; anything more means that it is not one."""
    kind = instance.objective
    scale = max(abs(metrics.objective), metrics.revenue if kind == "profit" else 0.0)
    if is_refuted(kind, bound, metrics.served, metrics.objective, scale):
        found = f"{metrics.served} served at {metrics.objective!r}"
        raise InvalidSolutionError(f"the solver {solver!r} claims {bound}, which its own answer ({found}) passes")
    reached = excess(kind, bound, metrics.objective) > -1e-12 * scale
    return Bound(bound.served, metrics.objective) if reached else bound
