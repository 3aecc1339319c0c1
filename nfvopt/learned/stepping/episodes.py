"""Whole instances, side by side: one compiled call takes a step in each."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nfvopt.engine.compiled import Flags, Floats
from nfvopt.engine.plan import Plan
from nfvopt.engine.state import State
from nfvopt.learned.stepping.process import ACT, GIVE_UP, UNDECIDED, Process, Seats
from nfvopt.model.instance import Instance
from nfvopt.model.solution import Solution

Fallback = Callable[[State, int], Plan | None]


@dataclass
class _Episode:
    state: State
    arrivals: Iterator[int]
    plans: dict[int, Plan] = field(default_factory=dict)


class Episodes:
    """A request that leaves no choice is settled unseen. A slot whose instance is over allows only GIVE_UP."""

    def __init__(
        self,
        process: Process,
        slots: int,
        instances: Sequence[Instance],
        fallback: Fallback | None = None,
        toll_weight: float = 0.0,
    ) -> None:
        """`instances` are all that may be started, and `fallback` tries the requests that the actions fail."""
        self._seats, self._fallback = Seats(process, slots, instances), fallback
        self._toll_weight = toll_weight
        self._episodes: dict[int, _Episode] = {}
        self.observations = self._seats.observations  # overwritten by each step
        self.live: Flags = np.zeros(slots, bool)
        self.counts: Counter[str] = Counter()

    def start(self, slot: int, instance: Instance) -> None:
        state = State(instance)
        self._episodes[slot] = _Episode(state, state.arrivals())
        self.live[slot] = True
        self._next_request(slot)
        self._settle(self._play())

    def step(self, actions: ArrayLike) -> tuple[Floats, Flags]:
        """Takes an action for each slot. Returns the rewards, and where the action was the last of its request."""
        turns = self._seats.turns
        turns["task"][self.live], turns["action"] = ACT, actions
        self.counts["steps"] += int(self.live.sum())
        decided = self._play()
        rewards, ended = np.zeros(len(turns)), np.zeros(len(turns), bool)
        rewards[decided], ended[decided] = (turns["reward"] - self._toll_weight * turns["toll"])[decided], True
        self._settle(decided)
        return rewards, ended

    def solution(self, slot: int) -> Solution:
        return self._episodes[slot].state.solution(self._episodes[slot].plans)

    def _play(self) -> NDArray[np.intp]:
        self._seats.play()
        return np.flatnonzero(self.live & (self._seats.turns["length"] != UNDECIDED))

    def _settle(self, decided: NDArray[np.intp]) -> None:
        while len(decided):
            for slot in decided.tolist():
                self._book(slot)
                self._next_request(slot)
            decided = self._play()

    def _book(self, slot: int) -> None:
        episode, request, plan = self._episodes[slot], int(self._seats.turns["request"][slot]), self._seats.plan(slot)
        self.counts["requests"] += 1
        if plan is None and self._fallback:
            self.counts["fallbacks"] += 1
            plan = self._fallback(episode.state, request)
        if plan is not None:
            self.counts["served"] += 1
            episode.state.reserve(request, plan)
            episode.plans[request] = plan

    def _next_request(self, slot: int) -> None:
        episode = self._episodes[slot]
        if (request := next(episode.arrivals, None)) is not None:
            self._seats.begin(slot, episode.state, request)
        else:
            self.live[slot] = False
            for array in self.observations:
                array[slot] = 0
            self.observations.mask[slot, GIVE_UP] = True
