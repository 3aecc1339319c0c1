"""The sharing paper's Algorithm 1."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from nfvopt.engine.compiled import Ints, Records, inlined, kernel, record
from nfvopt.engine.hops.draft import Draft, begin, begin_at, cross, drafted_plan, new_draft, pays, run_here
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.paths import Paths, new_paths, paths_between
from nfvopt.engine.plan import NONE, Plan
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.model.limits import MAX_CHAIN, MAX_PATHS
from nfvopt.solvers.online import SEQUENTIAL, OnlineSolver

# The best hosts for the rest of the chain on the rest of a path, and how many functions are done after its first node.
HOSTS = record(count="f8", free_cpu="f8", done="i4")


@dataclass(frozen=True)
class Bwga(OnlineSolver):
    """Bandwidth greedy: the shortest path that can take the chain, and on it the fewest and fullest nodes.

    `paths` is the paper's K.
    """

    name = "bwga"
    handles = SEQUENTIAL

    paths: Annotated[int, Field(ge=1, le=MAX_PATHS)] = 3

    def place(self, state: State, request: int) -> Plan | None:
        draft, (paths, table) = state.kept(new_draft), state.kept(_new_scratch, self.paths)
        return drafted_plan(draft, _bwga(state.problem, state.ledger, draft, paths, table, request))


def _new_scratch(state: State, count: int) -> tuple[Paths, Records]:
    return new_paths(state.problem, count), np.empty((len(state.problem.cpu) + 1, MAX_CHAIN + 1), HOSTS)


@kernel
def _bwga(problem: Problem, ledger: Ledger, draft: Draft, paths: Paths, table: Records, request: int) -> int:
    wanted, tip = problem.requests[request], draft.tip[0]
    for path in paths_between(problem, paths, wanted.source, wanted.target):
        arcs = paths.arcs[path.start : path.start + path.length]
        begin(problem, draft, request)
        if path.delay <= tip.spare and _choose_hosts(problem, ledger, draft, arcs, table, request):
            begin(problem, draft, request)
            for step in range(len(arcs) + 1):
                for _ in range(table[step, tip.done].done - tip.done):
                    run_here(problem, ledger, draft)
                if step < len(arcs):
                    cross(problem, draft, arcs[step])
            if pays(problem, draft):
                return int(tip.length)
    return NONE


@inlined
def _choose_hosts(problem: Problem, ledger: Ledger, draft: Draft, arcs: Ints, table: Records, request: int) -> bool:
    """Fills `table[step of the path, functions done]` from the target backwards. Returns whether the chain fits."""
    wanted, tip = problem.requests[request], draft.tip[0]
    for done in range(wanted.functions + 1):
        beyond = table[len(arcs) + 1, done]
        beyond.count, beyond.free_cpu = 0.0 if done == wanted.functions else np.inf, 0.0
    for step in range(len(arcs), -1, -1):
        node = problem.arcs[arcs[step - 1]].head if step else wanted.source
        onward = free_bandwidth(problem, ledger, problem.arcs[arcs[step]].channel) if step < len(arcs) else np.inf
        for done in range(wanted.functions + 1):
            best = table[step, done]
            best.count = best.free_cpu = np.inf
            begin_at(problem, draft, request, node, done)
            while True:
                rest, hosts = table[step + 1, tip.done], tip.done > done
                count = rest.count + hosts
                free_cpu = rest.free_cpu + hosts * (problem.cpu[node] - ledger.cpu_used[node])
                if tip.rate <= onward and (count < best.count or (count == best.count and free_cpu <= best.free_cpu)):
                    best.count, best.free_cpu, best.done = count, free_cpu, tip.done
                if tip.done == wanted.functions or not run_here(problem, ledger, draft):
                    break
    return bool(table[0, 0].count < np.inf)
