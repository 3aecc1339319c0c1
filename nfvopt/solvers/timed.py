"""`auto` on a timed instance: the best of the one-at-a-time solvers, then the MILP with hindsight."""

from dataclasses import replace
from importlib.util import find_spec

from nfvopt.engine.pricing import Pricer
from nfvopt.engine.state import State
from nfvopt.engine.survey import survey
from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance
from nfvopt.model.result import Bound
from nfvopt.solvers.base import Answer, Solver, rank_of
from nfvopt.solvers.finish import finish, prepare_finish
from nfvopt.solvers.registry import get_solver
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run

# `myopic` is best for each request, but another's habits may leave more room for those to come.
_CANDIDATES = ("myopic", "foresight", "rl-pareto", "bwga", "viterbi", "lba", "gaa")


def prepare_timed(instance: Instance) -> None:
    for solver in _candidates(instance):
        solver.prepare(instance)
    prepare_finish(instance)
    rehearse(prepare_timed, instance, lambda sample: _bound(sample, 0, Run()))


def search_timed(instance: Instance, run: Run) -> Answer:
    first, *others = _candidates(instance)
    answers = [first.search(instance, run), *([Answer(run.warm_start)] if run.warm_start else [])]
    scores = [evaluate(instance, answer.solution).metrics for answer in answers]
    one_pass = run.elapsed
    # Where no one request pays for a node, refusing every loss serves none; serving all may pay.
    serving_all = [(first, replace(instance, objective="cost"))] if instance.objective == "profit" else []
    for solver, variant in [*serving_all, *((solver, instance) for solver in others)]:
        if run.remaining > 3 * one_pass:
            answers.append(solver.search(variant, run.part(run.remaining / 2)))
            scores.append(evaluate(instance, answers[-1].solution).metrics)
    ranks = [rank_of(instance, score) for score in scores]
    winner = ranks.index(min(ranks))
    served, objective = scores[winner].served, scores[winner].objective
    bound = _bound(instance, served, run)
    answer = Answer(answers[winner].solution, bound, answers[winner].notes)
    return answer if bound.proves(instance.objective, served, objective) else finish(instance, run, answer)


def _candidates(instance: Instance) -> list[Solver]:
    suited = (solver for solver in map(get_solver, _CANDIDATES) if not solver.handles.lacks(instance))
    return [solver for solver in suited if all(map(find_spec, getattr(solver, "packages", ())))]  # the `learn` extra


def _bound(instance: Instance, served: int, run: Run) -> Bound:
    state = State(instance)
    alone = survey(Pricer(state), False, lambda: run.over)
    value = alone.floor(state.problem, served) + state.standing_value()
    return Bound(len(alone.servable), -value if state.problem.profit else max(value, 0.0))
