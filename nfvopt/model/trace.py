"""Follows one placement from source to target, checking the rules that concern it alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import prod

from nfvopt.model.instance import Group, Instance, Request
from nfvopt.model.limits import DECIMALS, TOLERANCE
from nfvopt.model.metrics import Rule, Violation
from nfvopt.model.paths import PathRanking
from nfvopt.model.solution import GroupStep, Placement, Step

ReplicaKey = tuple[str, str, int]  # node, VNF, number
Channel = tuple[str, str]  # what has a bandwidth: a link's ends as listed, or if duplex one direction


@dataclass(slots=True)
class Trace:
    """What one request uses, each with its rate, and how long it takes."""

    request: Request
    functions: list[tuple[ReplicaKey, float]] = field(default_factory=list)
    crossings: list[tuple[Channel, float]] = field(default_factory=list)
    branches: tuple[int, ...] = ()
    delay: float = 0.0
    skew: float = 0.0
    buffer: float = 0.0
    malformed: bool = False


class Tracer:
    def __init__(self, instance: Instance) -> None:
        self.violations: list[Violation] = []
        self._nodes = {node.id for node in instance.network.nodes}
        self._vnfs = {vnf.id: vnf for vnf in instance.vnfs}
        self._parallel = instance.parallel
        self._arcs: dict[tuple[str, str], tuple[Channel, float]] = {}
        for link in instance.network.links:
            forward, backward = (link.source, link.target), (link.target, link.source)
            self._arcs[forward] = forward, link.delay
            self._arcs[backward] = backward if instance.network.duplex else forward, link.delay
        limited = instance.objective == "latency"
        self._ranking = PathRanking(instance.network, instance.parallel.paths) if limited else None

    def follow(self, request: Request, placement: Placement) -> Trace:
        trace = Trace(request)
        if len(placement.steps) != len(request.chain) + 1:
            expected = f"{len(request.chain) + 1}: one for each stage and one to the target"
            self._malformed(trace, "chain", f"has {len(placement.steps)} steps, not {expected}")
            return trace
        node, rate, merged = request.source, request.rate, False
        for stage, step in zip((*request.chain, None), placement.steps, strict=True):
            if isinstance(step, Step) and (vnf := step.vnf) == stage:
                if merged and len(step.route) > 1:
                    self._broken(trace, "branches", f"moves on from the merge node {node!r} before its next step")
                node, delay = self._hop(trace, step, node, rate)
                trace.delay += delay
                if vnf is not None:
                    rate *= self._vnfs[vnf].rate_factor
                merged = False
            elif isinstance(step, GroupStep) and isinstance(stage, Group):
                node, merged = self._group(trace, stage, step, node, rate), True
                if trace.malformed:
                    return trace
                rate *= prod(self._vnfs[member].rate_factor for member in stage.parallel)
            else:
                found = "a group" if isinstance(step, GroupStep) else _name(step.vnf)
                self._malformed(trace, "chain", f"has {found} where its chain has {_name(stage)}")
                return trace
        if node != request.target:
            self._broken(trace, "route", f"ends at {node!r}, not at its target {request.target!r}")
        if request.max_delay is not None and _is_late(trace.delay, request.max_delay):
            self._broken(trace, "delay", f"takes {trace.delay:.10g} ms, and allows {request.max_delay:.10g}")
        return trace

    def _group(self, trace: Trace, group: Group, step: GroupStep, copy_node: str, rate: float) -> str:
        """Returns the merge node."""
        members = [[hop.vnf for hop in branch[:-1]] for branch in step.branches]
        if not all(members) or any(branch[-1].vnf is not None for branch in step.branches):
            self._malformed(trace, "branches", "has a branch that is not one or more functions and then a route")
            return copy_node
        if Counter(vnf for branch in members for vnf in branch) != Counter(group.parallel):
            self._malformed(trace, "branches", f"does not run each function of {list(group.parallel)} once")
            return copy_node
        if not _interleave(members, group.parallel):
            self._broken(trace, "branches", f"has a branch that leaves the listed order {list(group.parallel)}")
        if group.branches not in (None, len(members)):
            self._broken(trace, "branches", f"has {len(members)} branches, not {group.branches}")
        ends, delays = [], []
        for branch in step.branches:
            node, total = copy_node, 0.0
            for hop in branch:
                node, delay = self._hop(trace, hop, node, rate)
                total += delay
            ends.append(node)
            delays.append(total)
        if len(set(ends)) > 1:
            self._broken(trace, "branches", f"has branches that end at different nodes: {ends}")
        slowest = max(delays)
        skew = sum(slowest - delay for delay in delays)
        trace.delay += slowest + (len(delays) - 1) * (self._parallel.copy_delay + self._parallel.merge_delay)
        trace.skew += skew
        trace.buffer += rate * skew / 1000
        trace.branches += (len(delays),)
        return ends[0]

    def _hop(self, trace: Trace, step: Step, start: str, rate: float) -> tuple[str, float]:
        """Returns where the step ends, and its delay with that of its function."""
        route = step.route
        if not route or not self._nodes.issuperset(route):
            self._malformed(trace, "route", f"has a route that is empty or has an unknown node: {list(route)}")
            return start, 0.0
        if route[0] != start:
            self._broken(trace, "route", f"is at {start!r}, but its next route starts at {route[0]!r}")
        delay = self._cross(trace, route, rate) if len(route) > 1 else 0.0
        if step.vnf is None:
            if step.replica is not None:
                self._broken(trace, "replica", "names a replica on a step without a function")
        elif step.replica is None or step.replica < 0:
            self._malformed(trace, "replica", f"needs a replica number from 0 for {step.vnf!r}")
        else:
            trace.functions.append(((route[-1], step.vnf, step.replica), rate))
            delay += self._vnfs[step.vnf].delay
        return route[-1], delay

    def _cross(self, trace: Trace, route: Sequence[str], rate: float) -> float:
        total = 0.0
        for ends in pairwise(route):
            if arc := self._arcs.get(ends):
                trace.crossings.append((arc[0], rate))
                total += arc[1]
            else:
                self._malformed(trace, "route", f"goes from {ends[0]!r} to {ends[1]!r}, which no link joins")
        if len(set(route)) < len(route):
            self._broken(trace, "route", f"visits a node twice within one hop: {list(route)}")
        elif self._ranking and not trace.malformed and not self._ranking.allows(route):
            allowed = f"the {self._parallel.paths} least-delay paths"
            self._broken(trace, "paths", f"takes {list(route)}, which is not one of {allowed}")
        return total

    def _broken(self, trace: Trace, rule: Rule, complaint: str) -> None:
        self.violations.append(Violation(rule, f"request {trace.request.id!r} {complaint}"))

    def _malformed(self, trace: Trace, rule: Rule, complaint: str) -> None:
        self._broken(trace, rule, complaint)
        trace.malformed = True


def _is_late(delay: float, limit: float) -> bool:
    limit *= 1 + TOLERANCE
    return delay > limit and round(delay, DECIMALS) > limit


def _name(stage: str | Group | None) -> str:
    if stage is None:
        return "a route without a function"
    return "a group" if isinstance(stage, Group) else repr(stage)


def _interleave(branches: Sequence[Sequence[str | None]], listed: Sequence[str]) -> bool:
    """Whether `listed` can be dealt out to the branches in order. A repeated VNF may go to any that awaits it."""
    states = {tuple(tuple(branch) for branch in branches)}
    for vnf in listed:
        states = {
            (*state[:index], branch[1:], *state[index + 1 :])
            for state in states
            for index, branch in enumerate(state)
            if branch[:1] == (vnf,)
        }
    return bool(states)
