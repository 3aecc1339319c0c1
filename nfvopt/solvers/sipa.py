"""The parallel paper's Algorithm 2."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags
from nfvopt.engine.hops.draft import new_draft
from nfvopt.engine.hops.matching import begin_draft, match_branch, nearest_hop, new_matching
from nfvopt.engine.plan import MERGE, MOVE, NONE, Plan
from nfvopt.engine.room import usable_nodes
from nfvopt.engine.state import State
from nfvopt.model.instance import Instance
from nfvopt.solvers.online import OnlineSolver
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run


@dataclass(frozen=True)
class Sipa(OnlineSolver):
    """The parallel paper's heuristic: the critical branch greedily, then the others to match its delay."""

    name = "sipa"

    def place(self, state: State, request: int) -> Plan | None:
        attempt = _Attempt(state, request)
        for number, phase in enumerate((attempt.place_critical, attempt.match_others, attempt.passes), 1):
            if not phase():
                state.counts[f"rejected_in_phase_{number}"] += 1
                return None
        return attempt.plan()

    def prepare(self, instance: Instance) -> None:
        rehearse(Sipa, instance, lambda sample: self.search(_with_slow_functions(sample), Run()))

    def notes(self, state: State) -> tuple[str, ...]:
        if not (unmatched := state.counts["branches_cut_short"]):
            return ()
        return (f"{unmatched} branches had too many ways to compare; each got the closest match found by then.",)


def _with_slow_functions(sample: Instance) -> Instance:
    """So that a group is worth splitting, and Phase II is compiled too."""
    return replace(sample, vnfs=tuple(replace(vnf, delay=1.0) for vnf in sample.vnfs))


def form_branches(delays: Sequence[float], count: int, branch_delay: float) -> list[list[int]]:
    """Deals a group's members out, longest first, each to the lightest branch. The heaviest branch comes first.

    For a `count` of 0, into as many branches as make the group fastest, links aside.
    """

    def weight(branch: Sequence[int]) -> float:
        return sum(delays[member] for member in branch)

    def dealt(count: int) -> list[list[int]]:
        branches: list[list[int]] = [[] for _ in range(count)]
        for member in sorted(range(len(delays)), key=lambda member: -delays[member]):
            min(branches, key=lambda branch: (weight(branch), len(branch))).append(member)
        return sorted(map(sorted, branches), key=lambda branch: -weight(branch))

    splits = map(dealt, [count] if count else range(1, len(delays) + 1))
    return min(splits, key=lambda branches: weight(branches[0]) + len(branches) * branch_delay)


class _Mark(NamedTuple):
    """Where the draft stood."""

    length: int
    node: int
    delay: float


class _Group(NamedTuple):
    others: list[list[int]]  # the branches beside the critical one, as rows of `Problem.functions`
    copy: _Mark
    merge: _Mark
    moves: list[slice]  # of those, once they are placed


class _Attempt:
    def __init__(self, state: State, request: int) -> None:
        self._state, self._wanted, self._draft = state, state.problem.requests[request], state.kept(new_draft)
        self._scratch = state.problem, state.ledger, self._draft, state.kept(new_matching)
        self._usable = usable_nodes(state.problem, state.ledger, request)
        self._groups: list[_Group] = []
        self._critical_moves, self._delay = 0, 0.0
        begin_draft(state.problem, self._draft, request)

    def place_critical(self) -> bool:
        """Phase I: from source to target through the critical branches, each function on the nearest host with room."""
        unmerged: tuple[list[list[int]], _Mark] | None = None
        rate, target = 0.0, int(self._wanted["target"])
        for stage_rate, is_group, (critical, *others) in self._stages():
            copy = self._mark()
            for function in critical:
                hop_rate = rate if unmerged else stage_rate
                arrival = _Mark(*nearest_hop(*self._scratch, self._hosts(function, target), function, hop_rate))
                if arrival.node == NONE:
                    return False
                if unmerged:  # this hop ended a critical branch
                    self._groups.append(_Group(*unmerged, arrival, []))
                    copy, unmerged = arrival, None
            rate, unmerged = stage_rate, (others, copy) if is_group else None
        self._critical_moves, _, self._delay = self._mark()
        self._delay += sum(len(group.others) for group in self._groups) * self._state.problem.branch_delay
        return True

    def match_others(self) -> bool:
        """Phase II: each other branch as near the critical one's delay as it gets without making the request late."""
        for group in self._groups:
            critical = slowest = group.merge.delay - group.copy.delay
            for branch in group.others:
                functions, start = [*branch, NONE], self._mark().length
                hosts = np.array([self._hosts(function, group.merge.node) for function in functions])
                longest = slowest + max(float(self._wanted["max_delay"]) - self._delay, 0.0)
                delay, complete = match_branch(
                    *self._scratch, hosts, np.array(functions, np.int32), group.copy.node, critical, longest
                )
                if not complete:
                    self._state.counts["branches_cut_short"] += 1
                if delay == inf:
                    return False
                self._delay, slowest = self._delay + max(delay - slowest, 0.0), max(slowest, delay)
                group.moves.append(slice(start, self._mark().length))
        return True

    def passes(self) -> bool:
        """Phase III: the whole delay, copy and merge included, meets the deadline."""
        pays = not self._state.problem.profit or self._draft.tip[0]["cost"] <= self._wanted["revenue"]
        return bool(self._delay <= self._wanted["max_delay"] and pays)

    def plan(self) -> Plan:
        merge = [(MERGE, NONE, NONE, NONE, 0.0)]
        moves, ordered, start = self._draft.moves[: self._mark().length].tolist(), [], 0
        for group in self._groups:
            for branch in (slice(start, group.merge.length), *group.moves):
                ordered += moves[branch] + merge
            start = group.merge.length
        return np.array(ordered + moves[start : self._critical_moves], MOVE)

    def _stages(self) -> Iterator[tuple[float, bool, list[list[int]]]]:
        """Each stage's rate, whether it is a group, and its branches; last the target, as the function NONE."""
        problem, row = self._state.problem, int(self._wanted["first_function"])
        end = row + int(self._wanted["functions"])
        while row < end:
            function = problem.functions[row]
            size = int(function["group_size"])
            delays = problem.vnfs["delay"][problem.functions["vnf"][row : row + (size or 1)]].tolist()
            branches = form_branches(delays, int(function["branches"]), problem.branch_delay)
            yield float(function["rate"]), size > 0, [[row + member for member in branch] for branch in branches]
            row += size or 1
        yield float(self._wanted["final_rate"]), False, [[NONE]]

    def _hosts(self, function: int, end: int) -> Flags:
        """Where the ledger has room for `function`; for NONE, just `end`."""
        hosts = np.arange(self._usable.shape[1]) == end
        return np.asarray(hosts if function == NONE else self._usable[function - self._wanted["first_function"]])

    def _mark(self) -> _Mark:
        tip = self._draft.tip[0]
        return _Mark(int(tip["length"]), int(tip["node"]), float(tip["delay"]))
