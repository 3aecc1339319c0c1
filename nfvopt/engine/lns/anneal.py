"""The annealing loop: small moves, and now and then a trip to other active nodes or replicas."""

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch
from nfvopt.engine.chance import exponential, uniform
from nfvopt.engine.compiled import inlined, kernel
from nfvopt.engine.groups.scratch import GroupSearch
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.lns.recreate import draw_tariff, recreate
from nfvopt.engine.lns.ruin import choose_ruin
from nfvopt.engine.lns.trips import choose_node_change, choose_tilt
from nfvopt.engine.lns.walk import NOW, STEP, TRIP, Walk, energy, keep_if_best, restore, save
from nfvopt.engine.problem import Problem

_TRIP_HEAT = 3.0  # times the temperature
_LEEWAY = 0.5  # units, times the root of the requests moved
_PATIENCE = 3.0  # polishing goes on while this many times its latest gain would do


@kernel
def anneal(
    problem: Problem,
    ledger: Ledger,
    walk: Walk,
    search: ChainSearch,
    groups: GroupSearch | None,
    until: int,
    cooling: float,
) -> None:
    """Walks until `settings.iterations` reaches `until`, or the ledger is cramped.

    Each iteration multiplies the temperature by `cooling`. How they are split over calls does not change the walk.
    """
    settings, dice = walk.settings[0], walk.dice
    while settings.iterations < until and not settings.cramped:
        work, polishing = settings.work, settings.polish_left > 0
        sets_out = not polishing and settings.trip_work < settings.trip_share * work
        lacking = walk.scores[NOW].served < len(walk.servable) and not polishing
        draw_tariff(problem, ledger, walk, uniform(dice) < (0.2 if sets_out else 0.05 * lacking))
        reward = settings.trip_reward if sets_out else settings.reward
        if sets_out:
            save(ledger, walk, TRIP)
            if uniform(dice) < settings.tilt_share:
                count = choose_tilt(problem, ledger, walk)
            else:
                count = choose_node_change(problem, ledger, walk, search)
            settings.trip_goal = energy(walk, reward) + _TRIP_HEAT * settings.temperature * exponential(dice)
            # A greedy rebuild looks worse than the polished solution that it would replace.
            threshold = settings.trip_goal + _LEEWAY * settings.unit * np.sqrt(count) * exponential(dice)
            settings.work += 4  # for choosing the nodes
        else:
            count = choose_ruin(problem, ledger, walk, search.delays)
            threshold = energy(walk, reward) + settings.temperature * (0.3 if polishing else 1.0) * exponential(dice)

        accepted = recreate(problem, ledger, walk, search, groups, count, reward, threshold)
        keep_if_best(problem, ledger, walk)
        if not accepted:
            restore(problem, ledger, walk, STEP)
        if sets_out and accepted and count:
            settings.polish_left = settings.polish_length = 4 + count
            settings.trip_energy = energy(walk, reward)
        elif polishing and _trip_has_failed(walk):
            restore(problem, ledger, walk, TRIP)
        save(ledger, walk, STEP)

        settings.trip_work += settings.work - work if sets_out or polishing else 0
        settings.iterations += 1
        settings.temperature *= cooling


@inlined
def _trip_has_failed(walk: Walk) -> bool:
    """Counts an iteration of polishing. After a stretch of them, another is granted if that promises success."""
    settings, reached = walk.settings[0], energy(walk, walk.settings[0].trip_reward)
    settings.polish_left -= 1
    lost = (settings.reward - settings.trip_reward) * (walk.scores[TRIP].served - walk.scores[NOW].served)
    if settings.polish_left or reached + lost <= settings.trip_goal:
        return False
    promised = reached - _PATIENCE * (settings.trip_energy - reached)
    if promised > settings.trip_goal or settings.polish_length > 4 * (len(walk.servable) + 4):
        return True
    settings.polish_length += settings.polish_length // 2
    settings.polish_left, settings.trip_energy = settings.polish_length, reached
    return False
