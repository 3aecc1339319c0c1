"""The scratch space of one thread's search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Floats, Ints, Records, record
from nfvopt.engine.distances import Distances, new_distances
from nfvopt.engine.groups.steps import STEP
from nfvopt.engine.heap import ENTRY
from nfvopt.engine.paths import Paths, new_paths
from nfvopt.engine.plan import MOVE, Plan
from nfvopt.engine.problem import Problem
from nfvopt.model.limits import MAX_CHAIN, MAX_GROUP

VALUE, DELAY = 0, 1  # what an estimate bounds

OUTCOME = record(
    cost="f8",  # the value of the plan found
    floor="f8",  # no plan that passes the cutoff has a lower value
    proven="?",  # the plan is the best, or none passes the cutoff
    length="i8",
    work="i8",
    latency_weight="f8",  # the caller's to set: at 0, plans under `latency` are valued by the tariff alone
    # The request, and how its plans are valued.
    call="i8",
    first_function="i8",
    stages="i8",
    lifetime="f8",
    max_delay="f8",
    branch_delay="f8",
    per_ms="f8",
    per_skew="f8",
    timing="f8",  # 0 if delay plays no part, else 1
    # The pass under way.
    threshold="f8",
    window="f8",  # how far above its own bound a group is followed
    cut="f8",  # the least bound that the threshold ruled out
    budget="i8",  # of work
    route_budget="i8",
    conflicts="i8",  # how often the request's own use ruled something out, in all calls
    unexplained="i8",  # the latest of those that was not simply for want of CPU or bandwidth
    repeats="?",  # two of its functions may meet in one replica
    rough="?",  # it wants some plan, and no proof
    narrow="?",  # it splits a wide group only into runs of neighbours
    lossy="?",  # something was left out for lack of room
    steps="i8",
    crossings="i8",
    points="i8",  # numbers given to the points that plans can visit
    visits="i8",
    uses="i8",
)
STAGE = record(
    first="i4",  # the position in the chain of its first function
    size="i4",  # 0 unless it is a group
    fewest="i4",  # branches
    most="i4",
    earlier_group="i4",
    rate="f8",
    volume="f8",  # rate × lifetime
    least_price="f8",  # of its functions together
    # Of a group, while it is being placed.
    copy="i4",
    merge="i4",
    after="f8",  # a bound on the value of the later stages
    allowance="f8",  # ms for the slowest of the fewest branches
    pace="f8",  # the slowest branch takes from `pace` to `slowest_pace` ms
    slowest_pace="f8",
    credit="f8",  # of the step that set the pace
    first_point="i8",
    first_split="i4",
    end_split="i4",
    end_choice="i4",
    end_tail="i4",
)
HOP = record(
    origin="i4",
    end="i4",
    stage="i4",
    position="i4",
    replica="i8",
    started="?",
    cpu="f8",  # 0 unless it started a replica
    processing="f8",
    least="f8",  # ms of its route: at least, as routed, and at most
    taken="f8",
    allowance="f8",
)
CROSSING = record(arc="i4", hop="i4", before="f8")  # the request's own traffic on that channel
WAY = record(delay="f8", fare="f8", room="f8")
SLOT = record(call="i8", origin="i4", end="i4", ways="i4")
OPTION = record(replica="i8", extra="f8", credit="f8", started="?")
VISIT = record(point="i8", value="f8", delay="f8", first_use="i4", end_use="i4", earlier="i4")
USE = record(amount="f8", resource="i8")  # the resources are the nodes, then the channels
# A tail leads from `node` through some functions to the merge node. One from the copy node is a whole branch.
TAIL = record(delay="f8", price="f8", node="i4", subset="i4")
SUBSET = record(first="i4", first_whole="i4", end="i4", size="i4", next="i4", least_price="f8", best="f8")
SPLIT = record(left="i4", size="i4", made="i4", first_choice="i4", end_choice="i4", rest="f8")
CHOICE = record(subset="i4", split="i4")


class Ways(NamedTuple):
    """Bounds for hops, over the links that have room and a finite price. They are kept while those stay the same."""

    delays: Distances
    fares: Distances
    slots: Records  # a cache of this call's hops
    ways: Records  # [slot, rank]


class Estimates(NamedTuple):
    price: Floats  # [position, node]: the least for running that function there, activation aside
    least_price: Floats  # [position]
    processing: Floats  # [position]
    hosts: Ints  # [position, :], and a last row for the target
    host_count: Ints
    rest: Floats  # [VALUE or DELAY, stage, node]: from where the stage begins its work, to the end
    drafts: Floats  # [3, node]


class Tables(NamedTuple):
    """What the branches of each group can be, between the copy and merge nodes being tried."""

    near: Ints  # [position, :]: the hosts worth trying
    near_count: Ints
    subsets: Records  # [stage, subset]
    tails: Records
    splits: Records
    choices: Records
    leading: Ints  # [member]: a list of the subsets that begin with it
    split_of: Ints  # [subset]
    heap: Records


class Trail(NamedTuple):
    """The partial plan of the current step."""

    hops: Records
    crossings: Records
    traffic: Floats  # [channel]
    blamed: NDArray[np.int64]  # [resource]: the latest conflict over it
    options: Records


class Visits(NamedTuple):
    latest: Ints  # a hash table by point
    rows: Records
    uses: Records


class GroupSearch(NamedTuple):
    delays: Distances  # on the empty network
    paths: Paths
    ways: Ways
    estimates: Estimates
    tables: Tables
    trail: Trail
    stages: Records  # and a last one for the hop to the target
    steps: Records  # a stack, with the current step in the last row
    visits: Visits
    plan: Plan
    outcome: Records


def new_group_search(problem: Problem, delays: Distances) -> GroupSearch:
    """Scratch for any request, tariff and work limit. Memory is touched only as it is needed."""
    nodes, rows, ways = len(problem.cpu), MAX_CHAIN + 1, problem.paths if problem.latency else 1
    hops, slots, tails = 2 * rows, 2**12 if nodes <= 64 else 2**15, 2**17
    weights, outcome = problem.arcs["delay"], np.zeros(1, OUTCOME)
    outcome["latency_weight"] = 1.0
    return GroupSearch(
        delays=delays,
        paths=new_paths(problem, ways),
        ways=Ways(
            new_distances(problem, weights),
            new_distances(problem, weights),
            np.zeros(slots, SLOT),
            np.empty((slots, ways), WAY),
        ),
        estimates=Estimates(
            price=np.empty((rows, nodes)),
            least_price=np.empty(rows),
            processing=np.empty(rows),
            hosts=np.empty((rows, nodes), np.int32),
            host_count=np.empty(rows, np.int32),
            rest=np.empty((2, rows, nodes)),
            drafts=np.empty((3, nodes)),
        ),
        tables=Tables(
            near=np.empty((rows, nodes), np.int32),
            near_count=np.empty(rows, np.int32),
            subsets=np.empty((rows, 2**MAX_GROUP), SUBSET),
            tails=np.empty(tails, TAIL),
            splits=np.empty(2**15, SPLIT),
            choices=np.empty(2**19 - 1, CHOICE),
            leading=np.empty(MAX_GROUP, np.int32),
            split_of=np.zeros(2**MAX_GROUP, np.int32),
            heap=np.empty(tails, ENTRY),
        ),
        trail=Trail(
            np.empty(hops, HOP),
            np.empty(hops * nodes, CROSSING),
            np.zeros(len(problem.bandwidth)),
            np.zeros(nodes + len(problem.bandwidth), np.int64),
            np.empty(256, OPTION),
        ),
        stages=np.zeros(rows, STAGE),
        steps=np.empty(2**14 + 64 * nodes, STEP),
        visits=Visits(np.empty(2**11, np.int32), np.empty(2**13, VISIT), np.empty(2**15 + hops * nodes, USE)),
        plan=np.empty(hops * nodes, MOVE),
        outcome=outcome,
    )
