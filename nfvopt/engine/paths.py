"""The K least-delay simple paths between two nodes of the empty network: computed on demand, and kept."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Ints, Records, kernel, pasted, record
from nfvopt.engine.path_ranking import Scratch, new_scratch, rank_paths
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State

PATH = record(delay="f8", start="i4", length="i4")  # a stretch of `Paths.arcs`
_PAIR = record(source="i4", target="i4", first="i4", count="i4")  # a stretch of `Paths.found`
_USED = record(pairs="i4", paths="i4", arcs="i4")
_KEPT_PATHS = 2**20


class Paths(NamedTuple):
    """The table of one thread. When it is full it starts afresh, so name a path by its ends and its rank."""

    pair_of: Ints  # [source, target]: a row of `pairs`, unless that row names other ends
    pairs: Records
    found: Records
    arcs: Ints
    used: Records
    scratch: Scratch


def new_paths(problem: Problem, count: int) -> Paths:
    """An empty table of `count` paths for each pair of nodes."""
    nodes = len(problem.cpu)
    paths = max(min(nodes * nodes * count, _KEPT_PATHS), count)
    return Paths(
        pair_of=np.zeros((nodes, nodes), np.int32),
        pairs=np.empty(paths // count, _PAIR),
        found=np.empty(paths, PATH),
        arcs=np.empty(paths * min(nodes, 16) + count * nodes, np.int32),
        used=np.zeros(1, _USED),
        scratch=new_scratch(nodes, len(problem.arcs), count),
    )


def least_delay_paths(state: State, source: int, target: int, count: int) -> list[tuple[float, Ints]]:
    """For Python: the delay and the arcs of up to `count` paths, best first. Callers share the list: leave it be."""
    paths, known = state.kept(_python_table, count)
    if (source, target) not in known:
        row = find_paths(state.problem.first_arc, state.problem.arcs, paths, int(source), int(target))
        *_, first, number = paths.pairs[row].item()
        rows = paths.found[first : first + number].tolist()
        known[source, target] = [(delay, paths.arcs[start : start + length].copy()) for delay, start, length in rows]
    return known[source, target]


def _python_table(state: State, count: int) -> tuple[Paths, dict[tuple[int, int], list[tuple[float, Ints]]]]:
    return new_paths(state.problem, count), {}


@pasted
def paths_between(problem: Problem, paths: Paths, source: int, target: int) -> Records:
    """For compiled code: PATH rows, best first, valid until the next call. From a node to itself, one of no arcs."""
    row = paths.pair_of[source, target]
    if row >= paths.used[0].pairs or paths.pairs[row].source != source or paths.pairs[row].target != target:
        row = find_paths(problem.first_arc, problem.arcs, paths, source, target)
    return paths.found[paths.pairs[row].first : paths.pairs[row].first + paths.pairs[row].count]


@kernel
def find_paths(first_arc: Ints, arcs: Records, paths: Paths, source: int, target: int) -> int:
    """Adds the pair to the table, and returns its row of `paths.pairs`."""
    scratch, used = paths.scratch, paths.used[0]
    count = rank_paths(first_arc, arcs, scratch, source, target)
    if used.pairs == len(paths.pairs) or used.arcs + count * len(scratch.leads) > len(paths.arcs):
        used.pairs = used.paths = used.arcs = 0
    pair = paths.pairs[used.pairs]
    pair.source, pair.target, pair.first, pair.count = source, target, used.paths, count
    for rank in range(count):
        draft, path = scratch.drafts[rank], paths.found[used.paths + rank]
        path.delay, path.start, path.length = draft.delay, used.arcs, draft.length
        for position in range(draft.length):
            paths.arcs[used.arcs + position] = scratch.draft_arcs[draft.row, position]
        used.arcs += draft.length
    paths.pair_of[source, target] = used.pairs
    used.pairs += 1
    used.paths += count
    return int(used.pairs - 1)
