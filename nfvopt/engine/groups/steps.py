"""A step is a partial plan that waits on the search's stack. `task` is the one row of `GroupSearch.outcome`."""

from nfvopt.engine.compiled import Records, Row, inlined, record
from nfvopt.engine.plan import NONE

# What a step has to decide next.
AT_STAGE, AT_MERGE, AT_PACE, AT_BRANCH, IN_BRANCH, ON_ROUTE, LEAVING = range(7)

STEP = record(
    bound="f8",
    tie="f8",  # a bound on the delay
    value="f8",  # so far
    delay="f8",  # of the stages done
    length="f8",  # ms of the current branch, or of the route so far; AT_PACE, the pace
    slowest="f8",  # of the group's finished branches; AT_PACE, the slowest pace
    credit="f8",  # the most that what it has started can save later
    replica="i8",  # LEAVING: the count of conflicts on arrival
    point="i8",  # LEAVING: the point visited
    kind="i4",
    siblings="i4",  # where they begin on the stack
    stage="i4",
    node="i4",
    subset="i4",  # the functions that the current branch has yet to run
    split="i4",  # what is left for the later branches
    prepaid="i4",  # a merge node whose activation is in `value`
    hops="i4",
    crossings="i4",
    routed="i4",  # hops
    # Its own move, made when it is taken from the stack.
    origin="i4",  # NONE if it makes no hop
    end="i4",
    way="i4",  # the path's rank; ON_ROUTE, an arc
    position="i4",  # of the function run at the end, or NONE
    hop_stage="i4",
    started="?",
)


@inlined
def passes(task: Row, bound: float) -> bool:
    """Whether plans with that bound are worth a look in this pass. A NaN, from 0 × infinity, is not."""
    if bound <= task.threshold:
        return True
    if bound < task.cut:
        task.cut = bound
    return False


@inlined
def add_step(steps: Records, task: Row, kind: int, bound: float) -> Row:
    """Pushes a copy of the current step, which makes no move yet."""
    if task.steps == len(steps) - 1:
        task.steps -= 1
        task.lossy = True
    steps[task.steps] = steps[len(steps) - 1]
    step = steps[task.steps]
    step.kind, step.bound, step.origin = kind, bound, NONE
    task.steps += 1
    task.work += 1
    return step
