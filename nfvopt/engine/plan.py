"""A plan is a placement as compiled code sees it: an array of moves, in the order of the solution file.

CROSS takes the arc `place` at `rate`. RUN runs `function`, a row of `Problem.functions`, in the replica numbered
`replica` on the node `place`; that replica is started if it does not exist. MERGE ends a branch of a group.
A dedicated replica takes its function's row as its number, which no other can have.
"""

from typing import TypeAlias

from nfvopt.engine.compiled import Records, inlined, record

CROSS, RUN, MERGE = 0, 1, 2
MOVE = record(kind="i4", place="i4", function="i4", replica="i8", rate="f8")
NONE = -1  # no plan, label, node or replica

Plan: TypeAlias = Records


@inlined
def write_move(plan: Plan, position: int, kind: int, place: int, function: int, replica: int, rate: float) -> None:
    move = plan[position]
    move.kind, move.place, move.function, move.replica, move.rate = kind, place, function, replica, rate


@inlined
def copy_plan(plan: Plan, into: Records, start: int) -> None:
    for position in range(len(plan)):
        into[start + position] = plan[position]
