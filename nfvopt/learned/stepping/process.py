"""A decision process says what a policy sees and may choose. `Seats` runs one on several states at once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Records, record
from nfvopt.engine.plan import NONE, Plan
from nfvopt.engine.state import State
from nfvopt.learned.stepping.shelf import Shelf, new_shelf, put
from nfvopt.model.instance import Instance
from nfvopt.solvers.base import Handles

Singles = NDArray[np.float32]

GIVE_UP = 0  # the action that is always allowed; an action that the mask forbids does the same
# A turn's `task` is what the next compiled call does in that slot, and its `length` is what came of it.
IDLE, BEGIN, ACT = range(3)
UNDECIDED = -2
TURN = record(task="i4", request="i4", action="i4", length="i4", reward="f8", toll="f8")


class Process(NamedTuple):
    handles: Handles
    new_seat: Callable[[State], Any]  # a named tuple of `problem`, `ledger`, `plan` and scratch space
    new_observations: Callable[[int, Sequence[Instance]], Any]  # arrays by slot, `mask` among them, that fit them all
    play: Callable[[Shelf, Records, Any], None]  # a kernel: does each slot's task, and observes the outcome


class Seats:
    """A slot's observation is current while its turn's length is UNDECIDED."""

    def __init__(self, process: Process, slots: int, instances: Sequence[Instance]) -> None:
        self.observations = process.new_observations(slots, instances)
        self.turns = np.zeros(slots, TURN)
        self._process = process
        self._seats: list[Any] = [None] * slots
        self._shelf: Shelf | None = None

    def begin(self, slot: int, state: State, request: int) -> None:
        """The next `play` starts on that request."""
        seat, known = state.kept(self._process.new_seat), self._seats[slot]
        if known is None or known.problem is not state.problem or known.ledger is not state.ledger:
            self._seats[slot] = seat = seat._replace(problem=state.problem, ledger=state.ledger)
            self._shelf = self._shelf or new_shelf(seat, len(self._seats))
            put(self._shelf, slot, seat)
        self.turns[slot] = BEGIN, request, GIVE_UP, UNDECIDED, 0.0, 0.0

    def play(self) -> None:
        if self._shelf:
            self._process.play(self._shelf, self.turns, self.observations)

    def plan(self, slot: int) -> Plan | None:
        length = self.turns["length"][slot]
        return None if length == NONE else self._seats[slot].plan[:length].copy()


def place_with(process: Process, policy: Callable[[Any], int], state: State, request: int) -> Plan | None:
    """The plan that `policy` builds, given observations of one slot."""
    seats = state.kept(_one_seat, process)
    turn = seats.turns[0]
    seats.begin(0, state, request)
    seats.play()
    while turn.length == UNDECIDED:
        turn.task, turn.action = ACT, policy(seats.observations)
        seats.play()
    return seats.plan(0)


def _one_seat(state: State, process: Process) -> Seats:
    return Seats(process, 1, [state.instance])
