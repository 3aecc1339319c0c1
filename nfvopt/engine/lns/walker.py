"""A walk with its ledger and scratch space, as Python drives it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from nfvopt.engine.chain.labels import set_fares
from nfvopt.engine.chain.search import QUICK
from nfvopt.engine.chance import Dice
from nfvopt.engine.compiled import Floats, padded
from nfvopt.engine.finder import new_searches
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.lns.anneal import anneal
from nfvopt.engine.lns.walk import BEST, begin, new_walk, restore
from nfvopt.engine.pace import Pace
from nfvopt.engine.problem import objective_tariff
from nfvopt.engine.state import State
from nfvopt.engine.survey import Survey


@dataclass(frozen=True)
class Incumbent:
    """A solution. Its `value` is the objective, negated under `profit`. Nobody changes its ledger."""

    ledger: Ledger
    served: int
    value: float


@dataclass(frozen=True)
class Cycle:
    """One cooling, from `hot` to `cold`. The other fields are those of SETTINGS."""

    iterations: int
    hot: float
    cold: float
    unit: float
    reward: float
    trip_share: float
    trip_reward: float
    tilt_share: float = 0.0
    guidance: float = 0.0
    steering: float = 0.0
    search_work: int = QUICK


class Walker:
    """One thread uses a walker at a time. Each long method returns early once `over()`."""

    def __init__(self, state: State, survey: Survey, dice: Dice) -> None:
        self._problem = problem = state.problem
        self.walk = new_walk(problem, objective_tariff(problem), survey.servable, survey.margins, dice)
        self._search, self._groups = new_searches(state, QUICK)
        self._pace = Pace()

    def cool(self, start: Incumbent, cycle: Cycle, favour: Floats, over: Callable[[], bool]) -> Incumbent:
        """The best solution met on the way from `start`."""
        problem, settings = self._problem, self.walk.settings[0]
        for name in asdict(cycle).keys() - {"iterations", "hot", "cold"}:
            settings[name] = getattr(cycle, name)
        settings.temperature, settings.work, settings.trip_work, settings.polish_left = cycle.hot, 0, 0, 0
        self.walk.favour[:] = favour
        self.walk.tariff.channel[:] = self.walk.base.channel + cycle.steering * self.walk.scarcity.channel
        set_fares(problem, self._search, self.walk.tariff.channel)
        ledger = self._with_room(start.ledger.copy(), 64)
        begin(problem, ledger, self.walk, start.value)
        cooling, end = (cycle.cold / cycle.hot) ** (1 / cycle.iterations), settings.iterations + cycle.iterations
        while settings.iterations < end and not over():
            with self._pace.slice() as iterations:
                until = min(settings.iterations + iterations, end)
                anneal(problem, ledger, self.walk, self._search, self._groups, until, cooling)
            if settings.cramped:
                ledger, settings.cramped = self._with_room(ledger, int(settings.cramped)), 0
        restore(problem, ledger, self.walk, BEST)
        best = self.walk.scores[BEST]
        return Incumbent(ledger, int(best.served), float(best.value))

    def _with_room(self, ledger: Ledger, moves: int) -> Ledger:
        ledger = ledger.with_room(moves)
        if self.walk.saved_moves.shape[1] < len(ledger.moves):
            self.walk = self.walk._replace(saved_moves=padded(self.walk.saved_moves, len(ledger.moves)))
        return ledger
